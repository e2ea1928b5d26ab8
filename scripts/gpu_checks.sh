#!/usr/bin/env bash
# Usage: scripts/gpu_checks.sh OUT [PUZZLES.csv]
#
# Checks outply on a machine with a GPU, in about six minutes, and leaves the results in OUT. It needs
# only the binary (set OUTPLY), libtorch and Stockfish. DEVICE=cpu rehearses it without a GPU.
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
record bench-tiny bench --device "$device" --init "$out/run@reference"
record bench-large bench --device "$device" --set model.size="${LARGE:-large}" \
    --set grpo.groups_per_step="${BATCH:-1024}"
record on-cpu eval match --device cpu --a "$out/run@latest" --b random --games 200
if (($# > 1)); then
    record puzzles eval puzzles --device "$device" --player "$out/run@latest" --puzzles "$2"
fi
