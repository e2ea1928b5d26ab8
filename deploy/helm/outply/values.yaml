# Built from the project's Dockerfile, and pushed to where the cluster can pull it.
image: outply:0.1.0
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# The run's settings, as the TOML that `outply train --config` reads.
config: |
  minutes = 60
# Generated once if empty.
token: ""
# s3://BUCKET/FOLDER. Give the learner its AWS_ variables through learner.envFrom.
mirror: ""
# How long workers wait for a learner that is pending or restarting.
patienceSeconds: 1800

# The run directory. The claim outlives the release, so installing again resumes.
storage:
  size: 20Gi
  className: ""

# Each role also takes nodeSelector, tolerations, affinity, envFrom, volumes and volumeMounts.
learner:
  gpus: 1
  cpus: 4
  memory: 8Gi
actor:
  count: 4
  cpus: 4
  memory: 2Gi
evaluator:
  count: 1
  cpus: 2
  memory: 2Gi

# Serves the volume once the learner has finished, for its charts and downloads.
dashboard:
  enabled: false
  cpus: 1
  memory: 1Gi

# A PodMonitor, for the Prometheus operator.
monitor:
  enabled: false
  labels: {}
