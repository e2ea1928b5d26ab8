groups:
  - name: outply
    rules:
      - alert: OutplyLearnerDown
        expr: up{job="outply-learner"} == 0 unless on (job, instance) last_over_time(outply_run_done_share[1d]) > 0.95
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The learner does not answer, and its run was not over. Read its log; starting it again resumes the run.
      - alert: OutplyNoActors
        expr: outply_actors == 0 and outply_run_done_share < 0.95
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No actor is connected. Read the actors' logs.
      - alert: OutplyStalled
        expr: increase(outply_learner_steps_total[10m]) == 0 and outply_actors > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Actors are connected, but the learner takes no steps. Look for stale or rejected groups.
      - alert: OutplyEntropyCollapse
        expr: avg_over_time(outply_entropy[5m]) < 0.25 and outply_groups_total > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The policy has stopped exploring. Raise grpo.beta, or lower grpo.learning_rate.
      - alert: OutplyMostlyFlat
        expr: rate(outply_flat_groups_total[5m]) / rate(outply_groups_total[5m]) > 0.6
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Most groups teach nothing. Raise play.temperature or grpo.group_size.
      - alert: OutplyRejectingGroups
        expr: increase(outply_rejected_groups_total[10m]) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: An actor sends impossible groups. The dashboard's table of workers names it.
      - alert: OutplyEvaluationsBehind
        expr: outply_unevaluated_checkpoints >= 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Checkpoints wait for matches. Add evaluators, or raise checkpoint.every_steps.
