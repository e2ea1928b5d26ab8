"""Measures what it costs to train a PyTorch class through outply, and not in a loop of its own.

Usage: python scripts/class_overhead.py GAMES.pgn [--width W] [--seconds S] [--rounds N]

Both imitate moves with the network below, AdamW and clipping, on one thread. The bare loop's
batches are ready before it starts, while `outply pretrain` reads, encodes and sends its own.
Choose the width at which a bare step takes as long as you care about.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

import chess
import outply
import torch
from torch import nn

POSITIONS = 128


class Net(nn.Module):
    """Its cost hardly depends on the number of moves, so both loops do the same work."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.board = nn.Embedding(13, 8)
        hidden = [nn.Linear(512, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()]
        self.body = nn.Sequential(*hidden, nn.Linear(width, outply.TOKENS))

    def forward(self, batch: outply.Batch) -> torch.Tensor:
        logits: torch.Tensor = self.body(self.board(batch.pieces).flatten(1))
        return logits.gather(1, batch.tokens)


def ready_batch(rng: random.Random) -> outply.Batch:
    boards = [chess.Board() for _ in range(POSITIONS)]
    for board in boards:
        for _ in range(rng.randrange(60)):
            board.push(rng.choice(list(board.legal_moves)))
            if board.is_game_over():
                board.pop()
    return outply.Batch.of(boards)


def bare_loop(batches: list[outply.Batch], width: int, seconds: float) -> float:
    network = Net(width)
    optimizer = torch.optim.AdamW(network.parameters(), 1e-4, fused=True)
    targets = [torch.multinomial(batch.mask.float(), 1).squeeze(1) for batch in batches]
    steps, began = 0, time.monotonic()
    while time.monotonic() - began < seconds:
        batch, target = batches[steps % len(batches)], targets[steps % len(batches)]
        loss = nn.functional.cross_entropy(network(batch).masked_fill(~batch.mask, -1e9), target)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        steps += 1
    return steps / (time.monotonic() - began)


def through_outply(args: argparse.Namespace) -> float:
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "method": "imitation",
            "data.games": json.dumps([args.games]),
            "imitation.learning_rate": 1e-4,
            "imitation.positions_per_step": POSITIONS,
            "model.arguments.width": args.width,
            "evaluation.wait_seconds": 0,
        }
        command = [args.outply, "learner", f"--run={folder}/run", f"--model={__file__}:Net"]
        command += ["--threads=1", "--device=cpu", f"--minutes={(args.seconds + 6) / 60}"]
        command += [f"--set={key}={value}" for key, value in settings.items()]
        subprocess.run(command, check=True, capture_output=True)
        lines = Path(folder, "run/metrics.jsonl").read_text().splitlines()
        first, *_, last = map(json.loads, lines[4:])
        return float((last["step"] - first["step"]) / (last["seconds"] - first["seconds"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games")
    parser.add_argument("--width", type=int, default=320)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--outply", default="target/release/outply")
    args = parser.parse_args()
    torch.set_num_threads(1)
    batches = [ready_batch(random.Random(seed)) for seed in range(8)]
    for _ in range(args.rounds):
        bare, own = bare_loop(batches, args.width, args.seconds), through_outply(args)
        rates = {"bare_milliseconds": 1e3 / bare, "bare": bare, "outply": own, "share": own / bare}
        print(json.dumps({name: round(value, 3) for name, value in rates.items()}), flush=True)


if __name__ == "__main__":
    main()
