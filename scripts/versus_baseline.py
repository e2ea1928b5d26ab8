"""Times `outply bench` and the PyTorch baseline in turn, and prints the medians and their ratio.

    python scripts/versus_baseline.py --baseline DIR --weights warm.pt --init runs/a@reference

DIR holds the baseline's run.py, and this Python must be able to run it. Give both programs weights
from equally long warm starts: a sharper policy makes more flat groups, which are cheap.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path


def run(*command: object) -> dict[str, float]:
    environment = {"OUTPLY_LOG": "warn", "PYTHONDONTWRITEBYTECODE": "1", **os.environ}
    result: dict[str, float] = json.loads(
        subprocess.check_output([*map(str, command)], env=environment)
    )
    return result


def useful(result: dict[str, float]) -> float:
    return result["groups_per_second"] * (1 - result["flat_fraction"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--baseline", required=True, type=Path, metavar="DIR")
    parser.add_argument("--weights", required=True, help="the baseline's warm start")
    parser.add_argument("--init", required=True, metavar="CHECKPOINT", help="outply's warm start")
    parser.add_argument("--seconds", type=float, default=30, help="of each timing (default: 30)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--depth", type=int, default=1)
    args = parser.parse_args()
    common = ["--seconds", args.seconds, "--depth", args.depth]
    ours, theirs = [], []
    print("Groups a second that are not flat\nRound    outply  Baseline  Of the engine's limit")
    for number in range(1, args.rounds + 1):
        bench = run(
            os.environ.get("OUTPLY", "outply"), "bench", "--json", "--init", args.init, *common
        )
        ours.append(useful(bench))
        theirs.append(
            useful(run(sys.executable, args.baseline / "run.py", "--load", args.weights, *common))
        )
        share = bench["groups_per_second"] / bench["engine_limit"]
        print(f"{number:<7}{ours[-1]:>8.0f}{theirs[-1]:>10.0f}{share:>23.0%}", flush=True)
    a, b = statistics.median(ours), statistics.median(theirs)
    print(f"Median {a:>8.0f}{b:>10.0f}\nRatio  {a / b:>8.2f}")


if __name__ == "__main__":
    main()
