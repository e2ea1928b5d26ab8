#!/bin/bash
# Runs one role of an outply run. The launcher puts `prologue`, `role`, `learner_job` and `metrics` below.
# Functions that only a trap calls look unreachable.
# shellcheck disable=SC2317
# DEFINITIONS

# Slurm may signal this script alone. The role must hear it too, and have time to save.
stop_role() {
    trap '' TERM USR1
    # shellcheck disable=SC2046
    kill $(jobs -p) 2>/dev/null
    wait
}
# An array's last task has the array's own id, which would requeue every task.
requeue() {
    scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
    exit 1
}
trap 'stop_role; exit 1' TERM
progress() { stat --format=%s "${metrics:?}" 2>/dev/null || echo 0; }
at_time_limit() {
    stop_role
    [[ $(progress) == "$progress_at_start" ]] || requeue
    echo "error: the run took no step during this job, so it is not requeued; the other logs may say why" >&2
    exit 1
}
progress_at_start=$(progress)
# This comes shortly before the time limit, after which Slurm would not requeue the job.
trap at_time_limit USR1

prologue

# Slurm requeues a job that is pre-empted or loses its node. This restarts one that crashes.
for pause in 1 5 15 60 0; do
    # A trap runs at once only while the shell is in `wait`.
    "${role[@]:?}" &
    wait $!
    status=$?
    # 0: the run is over. 2: bad input, which another try would not mend.
    if ((status == 0 || status == 2)); then break; fi
    # A worker that has given up on a learner in the queue waits there too.
    if [[ $(squeue --me --all --format=%T --states=PENDING "${learner_job[@]:?}" 2>/dev/null) == *PENDING* ]]; then
        requeue
    fi
    sleep "$pause" &
    wait $!
done
exit "$status"
