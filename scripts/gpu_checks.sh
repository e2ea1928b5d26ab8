#!/usr/bin/env bash
# Usage: scripts/gpu_checks.sh OUT [PUZZLES.csv]
#
# Checks outply on a machine with a GPU, in about fifteen minutes, and leaves the results in OUT. It needs
# only the binary (set OUTPLY), libtorch and Stockfish. A check that fails does not stop the others.
# docs/training.md shows how to rehearse it without a GPU.
set -uo pipefail

outply=${OUTPLY:-target/release/outply}
device=${DEVICE:-cuda}
out=${1:?give a directory for the results}
seconds=${BENCH_SECONDS:-10}
batch=${BATCH:-1024}
mkdir -p "$out" || exit
failed=()

record() {
    echo "== $1" >&2
    "$outply" "${@:2}" --json | tee "$out/$1.json" || failed+=("$1")
}

record doctor doctor --device "$device"

# Each design trains, saves, resumes and plays. Three layers give the graph design attention, and all but
# sparse use Muon.
short=(--set evaluation.games=4 --set evaluation.promotion_games=4 --set evaluation.final_games=8)
for design in sparse deep graph attention; do
    model=(--set model.design="$design")
    [[ $design == sparse ]] || model+=(--set model.layers=3)
    for steps in 8 16; do
        record "$design-$steps" train --device "$device" --run "$out/$design" --steps "$steps" \
            "${model[@]}" "${short[@]}"
    done
    record "$design-plays" eval match --device "$device" --a "$out/$design@latest" --b random --games 20
done

# The device plays for actors that have no weights, with a network that they could not afford.
record served train --device "$device" --run "$out/served" --minutes "${SERVED_MINUTES:-1}" \
    --set model.design=graph --set model.size="${SERVED:-medium}" --set play.inference=learner "${short[@]}"

record train train --config "${RECIPE:-gpu}" --device "$device" --run "$out/run" --minutes "${MINUTES:-8}"
record strength eval match --device cpu --a "$out/run@best" --b stockfish:depth=1 --games "${GAMES:-1000}"
record pipeline bench --config "${RECIPE:-gpu}" --device "$device" --init "$out/run@latest" --seconds "$seconds"
for recipe in gpu cluster; do
    record "learner-$recipe" bench --learner-only --config "$recipe" --device "$device" --seconds "$seconds"
done
for size in tiny "${LARGE:-large}"; do
    record "learner-$size" bench --learner-only --device "$device" --seconds "$seconds" \
        --set model.design=graph --set model.size="$size" --set grpo.groups_per_step="$batch"
done
if (($# > 1)); then
    record puzzles eval puzzles --device "$device" --player "$out/run@best" --puzzles "$2"
fi

if ((${#failed[@]})); then
    printf 'failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
