"""Measures what served inference costs an actor, with and without a slow link.

Usage: python scripts/served_speed.py CHECKPOINT [--depth D] [--delay MS] [--seconds S]

A learner and one actor share the machine. Each round gives the groups a second with local
inference, with served inference, and with served inference behind a proxy that adds the delay
to every round trip.
"""

import argparse
import asyncio
import json
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from slow_actors import running

SETTLING_SECONDS = 5


async def forward(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
    held: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def release() -> None:
        while True:
            due, data = await held.get()
            await asyncio.sleep(due - time.monotonic())
            sink.write(data)

    releasing = asyncio.create_task(release())
    while data := await source.read(1 << 20):
        held.put_nowait((time.monotonic() + delay, data))
    releasing.cancel()
    sink.close()


async def delaying_proxy(port: int, round_trip: float) -> asyncio.Server:
    async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        back, onward = await asyncio.open_connection("127.0.0.1", port)
        halves = forward(reader, onward, round_trip / 2), forward(back, writer, round_trip / 2)
        # A measurement ends while its connections are still open.
        with suppress(asyncio.CancelledError):
            await asyncio.gather(*halves, return_exceptions=True)

    return await asyncio.start_server(join, "127.0.0.1", 0)


async def measure(args: argparse.Namespace, inference: str, round_trip: float) -> float:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as processes:
        run = Path(folder, "run")

        def start(*words: str) -> None:
            processes.enter_context(running([args.outply, *words]))

        def delivered() -> tuple[float, int]:
            status = json.loads((run / "status.json").read_text())
            return status["seconds"], status["workers"][0]["delivered"]

        settings = [f"--set=scoring.depth={args.depth}", "--set=scoring.late_fraction=0"]
        settings.append(f"--set=play.inference={inference}")
        start("learner", f"--run={run}", f"--init={args.checkpoint}", "--minutes=600", *settings)
        deadline = time.monotonic() + 60
        while not (run / "endpoints.json").exists() and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        port = int(json.loads((run / "endpoints.json").read_text())["grpc"].rpartition(":")[2])
        if round_trip:
            port = (await delaying_proxy(port, round_trip)).sockets[0].getsockname()[1]
        start("actor", f"--learner=http://127.0.0.1:{port}")
        await asyncio.sleep(SETTLING_SECONDS)
        began, before = delivered()
        await asyncio.sleep(args.seconds)
        ended, after = delivered()
        return (after - before) / (ended - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--depth", type=int, default=0, help="scoring.depth")
    parser.add_argument("--delay", type=float, default=50, help="milliseconds")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--outply", default="target/release/outply")
    args = parser.parse_args()
    ways = {"local": ("local", 0), "served": ("learner", 0), "far": ("learner", args.delay / 1e3)}
    for _ in range(args.rounds):
        rates = {name: round(asyncio.run(measure(args, *way))) for name, way in ways.items()}
        print(json.dumps(rates), flush=True)


if __name__ == "__main__":
    main()
