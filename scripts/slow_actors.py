"""Measures what three slow actors cost a normal one, and what they add.

Usage: python scripts/slow_actors.py CHECKPOINT [--depth D] [--seconds S] [--rounds N]

A slow actor's Stockfish waits 0.15 s before each search. In each round the normal actor works
alone, and then beside the slow ones, which start first. Rates are in groups a second.
"""

import argparse
import json
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

SLOW_ENGINE = """#!/bin/bash
while read -r line; do
    if [[ $line == go* ]]; then sleep 0.15; fi
    echo "$line"
done | {stockfish}
"""
SETTLING_SECONDS = 6


@contextmanager
def running(command: list[str]) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def measure(args: argparse.Namespace, slow_actors: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as processes:
        run, engine = Path(folder, "run"), Path(folder, "slow.sh")
        stockfish = shutil.which("stockfish") or "/usr/games/stockfish"
        engine.write_text(SLOW_ENGINE.format(stockfish=shlex.quote(stockfish)))
        engine.chmod(0o755)

        def start(*words: str) -> None:
            processes.enter_context(running([args.outply, *words]))

        def delivered() -> tuple[float, dict[str, int]]:
            status = json.loads((run / "status.json").read_text())
            return status["seconds"], {w["name"]: w["delivered"] for w in status["workers"]}

        depth = [f"--set=scoring.depth={args.depth}", "--set=scoring.late_fraction=0"]
        start("learner", f"--run={run}", f"--init={args.checkpoint}", "--minutes=600", *depth)
        actor = ["actor", f"--learner={run}", "--engines=1"]
        for number in range(slow_actors):
            start(*actor, f"--name=slow-{number}", f"--engine={engine}")
        time.sleep(SETTLING_SECONDS)
        start(*actor, "--name=normal", f"--engine={stockfish}")
        time.sleep(SETTLING_SECONDS)
        began, before = delivered()
        time.sleep(args.seconds)
        ended, after = delivered()
        rates = {name: (after[name] - before[name]) / (ended - began) for name in after}
        rows = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        stale = statistics.fmean(row["stale_share"] for row in rows if row["seconds"] > began)
        return {"normal": rates["normal"], "total": sum(rates.values()), "stale_share": stale}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--depth", type=int, default=0, help="scoring.depth")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--outply", default="target/release/outply")
    args = parser.parse_args()
    for _ in range(args.rounds):
        alone, beside = (measure(args, n) for n in (0, 3))
        kept = beside["normal"] / alone["normal"]
        print(json.dumps({"alone": alone, "beside_slow": beside, "kept": kept}), flush=True)


if __name__ == "__main__":
    main()
