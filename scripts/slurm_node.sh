#!/usr/bin/env bash
# Usage: scripts/slurm_node.sh DIR [CONTROLLER_PORT NODE_PORT]
#
# Runs a one-node Slurm on loopback until it is interrupted, for trying `outply cluster`. Its settings,
# keys and logs are all in DIR. It needs Debian's slurm-wlm and munge.
set -euo pipefail
PATH=$PATH:/usr/sbin

mkdir -p "${1:?give a directory}"/{state,spool}
folder=$(realpath "$1")
user=$(id --user --name)
export SLURM_CONF=$folder/slurm.conf

# The node claims 16 cores and 64 GB whatever it has, so that a small machine can run every role. Like a real
# site, it tracks memory and limits a job's time.
cat >"$SLURM_CONF" <<CONF
ClusterName=outply
SlurmctldHost=$(hostname --short)(127.0.0.1)
SlurmctldPort=${2:-16817}
SlurmdPort=${3:-16818}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
EnforcePartLimits=ALL
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname=$(hostname --short) NodeAddr=127.0.0.1 CPUs=16 RealMemory=65536
PartitionName=main Nodes=node Default=YES State=UP MaxTime=45
CONF

daemons=()
stop() {
    scancel --user="$user" 2>/dev/null || true
    # Jobs report their end through the daemons, and the daemons need munge to the last.
    for _ in {1..80}; do
        [[ -n $(squeue --noheader 2>/dev/null) ]] || break
        sleep 0.5
    done
    for ((at = ${#daemons[@]} - 1; at >= 0; at--)); do
        if kill "${daemons[at]}" 2>/dev/null; then wait "${daemons[at]}" || true; fi
    done
}
trap stop EXIT
trap exit INT TERM

(umask 077 && head --bytes=128 /dev/urandom >"$folder/munge.key")
munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munged.pid" --seed-file="$folder/munge.seed" 2>"$folder/munged.log" &
daemons+=($!)
for _ in {1..100}; do [[ -S $folder/munge.socket ]] || sleep 0.1; done
slurmctld -D -c 2>"$folder/slurmctld.log" &
daemons+=($!)
slurmd -D -N node 2>"$folder/slurmd.log" &
daemons+=($!)

until [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; do
    if ((SECONDS > 60)); then
        tail "$folder"/*.log >&2
        echo "Slurm did not start; its logs are above" >&2
        exit 1
    fi
    sleep 0.5
done
printf 'Slurm is up. In another shell: export SLURM_CONF=%q\n' "$SLURM_CONF"
wait -n
