#!/usr/bin/env bash
# Usage: scripts/gpu_checks.sh OUT [PUZZLES.csv]
#
# Checks outply on a machine with a GPU, in about six minutes, and leaves the results in OUT. It needs
# only the binary (set OUTPLY), libtorch and Stockfish. DEVICE=cpu rehearses it without a GPU.
# With BASELINE set to the baseline's folder, it also times that program's learner on the same device.
set -euo pipefail

outply=${OUTPLY:-target/release/outply}
device=${DEVICE:-cuda}
out=${1:?give a directory for the results}
mkdir -p "$out"

record() {
    echo "== $1" >&2
    "$outply" "${@:2}" --json | tee "$out/$1.json"
}

# The device check compares a loss and its gradient with the CPU's.
record doctor doctor --device "$device"
record train train --device "$device" --run "$out/run" --minutes "${MINUTES:-3}"
record bench-sparse bench --device "$device" --init "$out/run@reference" --seconds "${BENCH_SECONDS:-20}"
record learner-sparse bench --learner-only --device "$device" --seconds "${BENCH_SECONDS:-20}" \
    --set grpo.groups_per_step="${BATCH:-1024}"
for size in tiny "${LARGE:-large}"; do
    record "learner-$size" bench --learner-only --device "$device" --seconds "${BENCH_SECONDS:-20}" \
        --set model.size="$size" --set grpo.groups_per_step="${BATCH:-1024}"
done
if [[ -n ${BASELINE:-} ]]; then
    python3 "$(dirname "$0")/eager_learner.py" "$BASELINE" "$device" "${BATCH:-1024}" | tee "$out/eager-tiny.json"
fi
record on-cpu eval match --device cpu --a "$out/run@latest" --b random --games 200
if (($# > 1)); then
    record puzzles eval puzzles --device "$device" --player "$out/run@latest" --puzzles "$2"
fi
