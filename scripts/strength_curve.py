"""Matches the best checkpoint of each run against one opponent, and plots Elo against compute.

    python scripts/strength_curve.py runs/minute runs/default --book book.pgn --out curve.svg

A run's core-minutes are its own clock times --cores. It needs matplotlib.
"""

import argparse
import os
from pathlib import Path

from compare_methods import outply
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    parser.add_argument("--book", required=True, help="openings that no run has trained on")
    parser.add_argument("--opponent", default="stockfish:depth=1", metavar="PLAYER")
    parser.add_argument("--games", type=int, default=600, help="of each match (default: 600)")
    parser.add_argument("--cores", type=int, default=os.cpu_count(), help="that each run had")
    args = parser.parse_args()

    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    print("| Run | Core-minutes | Elo | 95% interval |\n| --- | --- | --- | --- |")
    for run in args.runs:
        progress = outply("checkpoints", "show", f"{run}@latest")["manifest"]["progress"]
        cost = args.cores * progress["seconds"] / 60
        players = ["--a", f"{run}@best", "--b", args.opponent]
        match = outply("eval", "match", *players, "--games", args.games, "--book", args.book)
        elo, low, high = (match[key] for key in ("elo", "elo_low", "elo_high"))
        print(f"| {run} | {cost:.1f} | {elo:+.0f} | {low:+.0f} to {high:+.0f} |", flush=True)
        axes.errorbar(cost, elo, [[elo - low], [high - elo]], fmt="o", color="tab:blue", alpha=0.7)
    axes.axhline(0, color="grey", linewidth=1)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.set_xlabel(f"Core-minutes of training; each point is a run, in {args.games} games")
    axes.set_ylabel(f"Elo over {args.opponent}")
    figure.savefig(args.out)


if __name__ == "__main__":
    main()
