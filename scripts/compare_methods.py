"""Trains one base by each method for the same wall-clock time, and matches the results against it.

    python scripts/compare_methods.py --base runs/a@reference --out runs/comparison

It makes each method's data once, takes that time off the method's own, and leaves the rest to
`outply sweep`. It writes results.json, table.md and plot.svg. Run it again to go on after an
interruption.
"""

import argparse
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Both sets have as many pairs as the slower, off-policy source yields in this share of the time.
PAIRS_SHARE = 0.7


def outply(*arguments: object) -> Json:
    command = [os.environ.get("OUTPLY", "outply"), *map(str, arguments), "--json"]
    quiet = {"OUTPLY_LOG": "warn", **os.environ}
    done = subprocess.run(command, stdout=subprocess.PIPE, env=quiet, check=False)
    if done.returncode:
        raise SystemExit(f"failed: {' '.join(command)}")
    result: Json = json.loads(done.stdout)
    return result


def timed(*arguments: object) -> float:
    began = time.monotonic()
    outply(*arguments)
    return time.monotonic() - began


def minutes(seconds: float) -> float:
    """A run stops training a tenth early, or 10 s if that is less, to leave time for matches."""
    return max(min(seconds / 0.9, seconds + 10), 2) / 60


def prepare(base: str, seconds: float, seed: int) -> Json:
    """Makes the data, and gives each method's settings and the seconds that its data took."""
    sample = max(10, min(5000, int(25 * seconds)))
    rate = sample / timed("pairs", "--out", "off-policy.jsonl", "--count", sample)
    count = max(2, int(rate * seconds * PAIRS_SHARE))
    pairs = ["pairs", "--count", count, "--seed", seed, "--out"]
    off = timed(*pairs, "off-policy.jsonl")
    on = timed(*pairs, "on-policy.jsonl", "--policy", base)
    shutil.rmtree("reward-model", ignore_errors=True)
    fit = ["reward-model", "--run", "reward-model", "--init", base, "--pairs", "on-policy.jsonl"]
    fitting = timed(*fit, "--minutes", minutes((seconds - on) / 2))
    # DPO stops early if dpo.passes comes first. Filling the time with more passes would overfit.
    methods = {
        "More warm start": ('method = "warm-start"', 0),
        "GRPO: none, k3": ('grpo.scale = "none"', 0),
        "GRPO: std, k3": ('grpo.scale = "std"', 0),
        "GRPO: none, k3-corrected": ('grpo.kl = "k3-corrected"', 0),
        "GRPO: none, exact KL": ('grpo.kl = "exact"', 0),
        "GRPO: reward model": ('scoring.reward_model = "reward-model@latest"', on + fitting),
        "DPO: on-policy": ('method = "dpo"\ndata.pairs = "on-policy.jsonl"', on),
        "DPO: off-policy": ('method = "dpo"\ndata.pairs = "off-policy.jsonl"', off),
    }
    for name, (settings, spent) in methods.items():
        Path(name).write_text(f"minutes = {minutes(seconds - spent)}\n{settings}\n")
    return {"pairs": count, "data_seconds": {name: spent for name, (_, spent) in methods.items()}}


def table(arms: Json) -> str:
    rows = ["| Method | Seconds | Elo over the base | 95% interval | Drawn |", "| --- " * 5 + "|"]
    for name, arm in sorted(arms.items(), key=lambda item: -item[1]["elo"]):
        ends = arm if arm["elo_low"] is not None else arm["match"]
        interval = f"{ends['elo_low']:+.0f} to {ends['elo_high']:+.0f}"
        draws, games = (sum(each[key] for each in arm["matches"]) for key in ("draws", "games"))
        cells = [name, f"{arm['seconds']:.0f}", f"{arm['elo']:+.0f}", interval]
        rows.append(f"| {' | '.join(cells)} | {draws / games:.0%} |")
    return "\n".join(rows) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--base", required=True, metavar="CHECKPOINT")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--seconds", type=float, default=120, help="for each run (default: 120)")
    parser.add_argument("--games", type=int, default=2000, help="of each match (default: 2000)")
    parser.add_argument("--seed", type=int, default=1000, help="the first (default: 1000)")
    parser.add_argument("--seeds", type=int, default=1, help="runs of each method (default: 1)")
    args = parser.parse_args()
    base = outply("checkpoints", "show", args.base)["sha256"]
    plan = {"base": base, "seconds": args.seconds, "games": args.games, "seed": args.seed}
    saved = args.out.resolve() / "results.json"
    results: Json = json.loads(saved.read_text()) if saved.exists() else {"plan": plan}
    if results["plan"] != plan:
        raise SystemExit(f"{saved} is of another comparison; choose another --out")
    outply("checkpoints", "pull", args.base, "--out", args.out / "base.safetensors")
    if program := shutil.which(os.environ.get("OUTPLY", "outply")):
        os.environ["OUTPLY"] = os.path.abspath(program)
    os.chdir(args.out)

    def save(more: Json) -> None:
        results.update(more)
        saved.with_suffix(".partial").write_text(json.dumps(results, indent=2))
        saved.with_suffix(".partial").replace(saved)

    if "data_seconds" not in results:
        save(prepare("base.safetensors", args.seconds, args.seed))
    names = results["data_seconds"]
    files = ",".join(map(json.dumps, names))
    flags = ["--init=base.safetensors", f"--seed={args.seed}", f"--seeds={args.seeds}"]
    games = {"games": 2, "promotion_games": 2, "final_games": args.games}
    flags += [f"--set=evaluation.{key}={count}" for key, count in games.items()]
    swept = outply("sweep", "--run=sweep", f"--vary=config={files}", *flags)
    for name, arm in zip(names, swept["arms"], strict=True):
        checkpoint = f"{Path(arm['runs'][0]).resolve()}@latest"
        trained = outply("checkpoints", "show", checkpoint)["manifest"]["progress"]["seconds"]
        arm.update(checkpoint=checkpoint, seconds=names[name] + trained, match=arm["matches"][0])
    save({"arms": dict(zip(names, swept["arms"], strict=True))})
    Path("table.md").write_text(table(results["arms"]))
    shutil.copyfile("sweep/results.svg", "plot.svg")
    print(f"{table(results['arms'])}\nEach set has {results['pairs']} pairs.")
    if args.seeds == 1:
        print("With one seed, the intervals are those of the games alone; --seeds 3 widens them.")


if __name__ == "__main__":
    main()
