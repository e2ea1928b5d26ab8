# Built from the project's Dockerfile, and pushed to where the cluster can pull it.
image: outply:0.1.0
# Actors and evaluators can run outply-worker, unless they must run a network that needs libtorch. `cluster up` sets this.
lightWorkers: false
# The Dockerfile's target `worker`, without libtorch, for light workers. If empty, they run `outply` from `image`.
workerImage: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# The --run that `cluster up` was given, by which it tells two runs of one name apart.
run: ""
# The run's settings, as the TOML that `outply train --config` reads.
config: |
  minutes = 60
# The text of the file that --model names. The learner finds it at /etc/outply/config/network.py.
classSource: ""
# Generated once if empty.
token: ""
# All traffic is encrypted anyway. This gives gRPC a key that only the learner has, in place of one from the token.
tls: false
# s3://BUCKET/FOLDER. Give the learner its AWS_ variables through learner.envFrom.
mirror: ""
# How long workers wait for a learner that is pending or restarting.
patienceSeconds: 1800

# The run directory. The claim outlives the release, so installing again resumes.
storage:
  size: 20Gi
  className: ""
  accessMode: ReadWriteOnce

# These go into every pod's spec. A role may have its own, which then wins.
serviceAccountName: ""
runtimeClassName: ""
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

# Each role also takes envFrom, volumes and volumeMounts.
# A worker's memory, if empty, is 1280Mi and another 256Mi for each Stockfish that it may run.
learner:
  gpus: 1
  cpus: 4
  memory: 8Gi
actor:
  count: 4
  cpus: 4
  memory: ""
evaluator:
  count: 1
  cpus: 2
  memory: ""

# Serves the run's charts and downloads. A ReadWriteOnce volume belongs to one node at a time, so with one this
# starts only when the release is upgraded after the learner has ended.
dashboard:
  enabled: false
  cpus: 1
  memory: 1Gi

# A PodMonitor, for the Prometheus operator.
monitor:
  enabled: false
  labels: {}
