"""Trains one base by each method for the same wall-clock time, and matches each result against it.

    python scripts/compare_methods.py --base runs/a@reference --out runs/comparison

It writes results.json, table.md and plot.svg. Run it again to go on after an interruption.
The time of an arm includes making its data and its reward model. It needs matplotlib.
"""

import argparse
import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

Json = dict[str, Any]

# A run's own matches would come out of its time, so they are as short as they can be.
NO_MATCHES = [f"--set=evaluation.{key}=2" for key in ("games", "promotion_games", "final_games")]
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


@dataclass
class Arm:
    """One method's folder and clock."""

    folder: Path
    base: str
    seconds: float
    pairs: int
    seed: int
    began: float = field(default_factory=time.monotonic)

    def spent(self) -> float:
        return time.monotonic() - self.began

    def train(self, command: str, *flags: object, share: float = 1) -> str:
        """Trains for a share of the time that is left."""
        left = share * (self.seconds - self.spent())
        # A run stops training a tenth early, or 25 s if that is less, to leave time for matches.
        minutes = max(min(left / 0.9, left + 25), 2) / 60
        run = self.folder / command
        common = ["--run", run, "--init", self.base, "--minutes", minutes, "--seed", self.seed]
        outply(command, *common, *NO_MATCHES, *flags)
        return f"{run}@latest"

    def make_pairs(self, *flags: object) -> Path:
        out = self.folder / "pairs.jsonl"
        outply(
            "pairs",
            "--out",
            out,
            "--count",
            max(2, self.pairs),
            "--seed",
            self.seed,
            *flags,
        )
        return out

    def grpo(self, setting: str) -> str:
        return self.train("train", "--set", setting)

    def dpo(self, *flags: object) -> str:
        # It stops early if dpo.passes comes first. Filling the time with more passes would overfit.
        return self.train("dpo", "--pairs", self.make_pairs(*flags))

    def against_reward_model(self) -> str:
        pairs = self.make_pairs("--policy", self.base)
        model = self.train("reward-model", "--pairs", pairs, share=0.5)
        return self.grpo(f"scoring.reward_model={json.dumps(model)}")


METHODS: dict[str, Callable[[Arm], str]] = {
    "More warm start": lambda arm: arm.train("pretrain"),
    "GRPO: none, k3": lambda arm: arm.grpo("grpo.scale=none"),
    "GRPO: std, k3": lambda arm: arm.grpo("grpo.scale=std"),
    "GRPO: none, k3-corrected": lambda arm: arm.grpo("grpo.kl=k3-corrected"),
    "GRPO: none, exact KL": lambda arm: arm.grpo("grpo.kl=exact"),
    "GRPO: reward model": Arm.against_reward_model,
    "DPO: on-policy": lambda arm: arm.dpo("--policy", arm.base),
    "DPO: off-policy": lambda arm: arm.dpo(),
}


def affordable_pairs(out: Path, seconds: float) -> int:
    began, sample = time.monotonic(), out / "sample.jsonl"
    count = outply("pairs", "--out", sample, "--count", max(10, min(5000, int(25 * seconds))))[
        "pairs"
    ]
    sample.unlink()
    return int(count / (time.monotonic() - began) * seconds * PAIRS_SHARE)


def table(results: Json) -> str:
    rows = ["| Method | Seconds | Elo over the base | 95% interval | Drawn |", "| --- " * 5 + "|"]
    for name, arm in ranked(results):
        match = arm["match"]
        interval = f"{match['elo_low']:+.0f} to {match['elo_high']:+.0f}"
        drawn = match["draws"] / match["games"]
        rows.append(
            f"| {name} | {arm['seconds']:.0f} | {match['elo']:+.0f} | {interval} | {drawn:.0%} |"
        )
    return "\n".join(rows) + "\n"


def ranked(results: Json) -> list[tuple[str, Json]]:
    return sorted(results["arms"].items(), key=lambda item: -item[1]["match"]["elo"])


def plot(results: Json, path: Path) -> None:
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, arm in reversed(ranked(results)):
        match = arm["match"]
        axes.plot([match["elo_low"], match["elo_high"]], [name, name], color="tab:blue")
        axes.plot([match["elo"]], [name], "o", color="tab:blue")
    axes.axvline(0, color="grey", linewidth=1)
    plan = results["plan"]
    axes.set_xlabel(
        f"Elo over the base after {plan['seconds']:g} s; 95% intervals of {plan['games']} games"
    )
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--base", required=True, metavar="CHECKPOINT")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--seconds", type=float, default=120, help="for each method (default: 120)")
    parser.add_argument("--games", type=int, default=2000, help="of each match (default: 2000)")
    parser.add_argument("--seed", type=int, default=1000, help="not the base's own (default: 1000)")
    args = parser.parse_args()
    out: Path = args.out.resolve()
    base = outply("checkpoints", "show", args.base)["sha256"]
    plan = {"base": base, "seconds": args.seconds, "games": args.games, "seed": args.seed}
    out.mkdir(parents=True, exist_ok=True)
    saved = out / "results.json"
    results: Json = {"plan": plan, "arms": {}}
    if saved.exists():
        results = json.loads(saved.read_text())
    if results["plan"] != plan:
        raise SystemExit(f"{saved} is of another comparison; choose another --out")
    results["pairs"] = results.get("pairs") or affordable_pairs(out, args.seconds)

    for number, (name, method) in enumerate(METHODS.items(), 1):
        if name in results["arms"]:
            continue
        # An arm that was cut short starts again, so that its clock is true.
        shutil.rmtree(out / f"arm-{number}", ignore_errors=True)
        arm = Arm(out / f"arm-{number}", args.base, args.seconds, results["pairs"], args.seed)
        checkpoint, seconds = method(arm), arm.spent()
        players = ["--a", checkpoint, "--b", args.base]
        match = outply("eval", "match", *players, "--games", args.games, "--seed", args.seed + 1)
        results["arms"][name] = {"checkpoint": checkpoint, "seconds": seconds, "match": match}
        saved.with_suffix(".partial").write_text(json.dumps(results, indent=2))
        saved.with_suffix(".partial").replace(saved)
        print(f"{name}: {match['elo']:+.0f} Elo", flush=True)
    (out / "table.md").write_text(table(results))
    plot(results, out / "plot.svg")
    print(f"\n{table(results)}\nEach set has {results['pairs']} pairs. The plot is in {out}.")


if __name__ == "__main__":
    main()
