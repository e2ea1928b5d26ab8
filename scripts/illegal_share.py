"""Measures how often a class, sampling without the legal mask, would name an illegal move.

Usage: python scripts/illegal_share.py FILE.py:CLASS GAMES.pgn CHECKPOINT...

The share is the mean probability of all illegal moves, over every position of the games. Its 95%
interval takes each game as one sample. Each later checkpoint is also compared with the first.
"""

import argparse
from collections.abc import Iterator

import chess
import chess.pgn
import numpy as np
import outply
import torch
from numpy.typing import NDArray


def games(path: str) -> Iterator[list[chess.Board]]:
    with open(path, encoding="utf-8-sig") as file:
        while game := chess.pgn.read_game(file):
            if boards := [node.parent.board() for node in game.mainline()]:
                yield boards


def estimate(sums: NDArray[np.float64], counts: NDArray[np.float64]) -> str:
    """A ratio of totals, with the interval of the delta method."""
    share = sums.sum() / counts.sum()
    margin = 1.96 * (sums - share * counts).std(ddof=1) / counts.mean() / len(counts) ** 0.5
    return f"{share:.1%} [{share - margin:.1%}, {share + margin:.1%}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("games")
    parser.add_argument("checkpoints", nargs="+", help="pulled files")
    args = parser.parse_args()
    networks = [outply.load(name, args.model) for name in args.checkpoints]
    rows = []
    for boards in games(args.games):
        batch = outply.Batch.of(boards, networks[0], legal_mask=False)
        with torch.no_grad():
            sums = [float(each(batch).softmax(-1)[~batch.legal].sum()) for each in networks]
        rows.append([len(boards), *sums])
    counts, *illegal = np.array(rows).T
    for name, own in zip(args.checkpoints, illegal, strict=True):
        change = "" if own is illegal[0] else f", a change of {estimate(own - illegal[0], counts)}"
        print(f"{name}: {estimate(own, counts)}{change}")


if __name__ == "__main__":
    main()
