# For `promtool test rules`. Each alert must fire for the instance `bad`, and not for `good`.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="outply-learner",instance="bad"}', values: '0x30'}
      - {series: 'outply_run_done_share{job="outply-learner",instance="bad"}', values: '0.5'}
      - {series: 'up{job="outply-learner",instance="good"}', values: '0x30'}
      - {series: 'outply_run_done_share{job="outply-learner",instance="good"}', values: '0.99'}
    alert_rule_test:
      - eval_time: 25m
        alertname: OutplyLearnerDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, job: outply-learner}
            exp_annotations:
              summary: The learner does not answer, and its run was not over. Read its log; starting it again resumes the run.
  - interval: 1m
    input_series:
      - {series: 'outply_actors{instance="bad"}', values: '0x30'}
      - {series: 'outply_run_done_share{instance="bad"}', values: '0.5x30'}
      - {series: 'outply_actors{instance="good"}', values: '2x30'}
      - {series: 'outply_run_done_share{instance="good"}', values: '0.5x30'}
    alert_rule_test:
      - eval_time: 25m
        alertname: OutplyNoActors
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: No actor is connected. Read the actors' logs.
  - interval: 1m
    input_series:
      - {series: 'outply_learner_steps_total{instance="bad"}', values: '7x30'}
      - {series: 'outply_actors{instance="bad"}', values: '2x30'}
      - {series: 'outply_learner_steps_total{instance="good"}', values: '0+9x30'}
      - {series: 'outply_actors{instance="good"}', values: '2x30'}
    alert_rule_test:
      - eval_time: 25m
        alertname: OutplyStalled
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: Actors are connected, but the learner takes no steps. Look for stale or rejected groups.
  - interval: 1m
    input_series:
      - {series: 'outply_entropy{instance="bad"}', values: '0.1x30'}
      - {series: 'outply_groups_total{instance="bad"}', values: '1+9x30'}
      - {series: 'outply_entropy{instance="good"}', values: '0.9x30'}
      - {series: 'outply_groups_total{instance="good"}', values: '1+9x30'}
    alert_rule_test:
      - eval_time: 25m
        alertname: OutplyEntropyCollapse
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: The policy has stopped exploring. Raise grpo.beta, or lower grpo.learning_rate.
  - interval: 1m
    input_series:
      - {series: 'outply_flat_groups_total{instance="bad"}', values: '0+70x30'}
      - {series: 'outply_groups_total{instance="bad"}', values: '0+100x30'}
      - {series: 'outply_flat_groups_total{instance="good"}', values: '0+30x30'}
      - {series: 'outply_groups_total{instance="good"}', values: '0+100x30'}
    alert_rule_test:
      - eval_time: 25m
        alertname: OutplyMostlyFlat
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: Most groups teach nothing. Raise play.temperature or grpo.group_size.
  - interval: 1m
    input_series:
      - {series: 'outply_rejected_groups_total{instance="bad"}', values: '0+1x30'}
      - {series: 'outply_rejected_groups_total{instance="good"}', values: '4x30'}
    alert_rule_test:
      - eval_time: 25m
        alertname: OutplyRejectingGroups
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: An actor sends impossible groups. The dashboard's table of workers names it.
  - interval: 1m
    input_series:
      - {series: 'outply_unevaluated_checkpoints{instance="bad"}', values: '3x30'}
      - {series: 'outply_unevaluated_checkpoints{instance="good"}', values: '1x30'}
    alert_rule_test:
      - eval_time: 25m
        alertname: OutplyEvaluationsBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: Checkpoints wait for matches. Add evaluators, or raise checkpoint.every_steps.
