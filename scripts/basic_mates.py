"""Counts how often a checkpoint mates a bare king that Stockfish defends, with a queen or a rook.

    python scripts/basic_mates.py runs/a@best

The positions are random, and the rules' draws apply. It needs python-chess.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path

import chess


def positions(piece: chess.PieceType, count: int, seed: int) -> list[str]:
    """Different positions with the stronger side to move."""
    rng = random.Random(seed)
    found: dict[str, None] = {}
    while len(found) < count:
        board = chess.Board(None)
        board.turn = rng.choice(chess.COLORS)
        men = [(chess.KING, board.turn), (piece, board.turn), (chess.KING, not board.turn)]
        for square, man in zip(rng.sample(chess.SQUARES, 3), men, strict=True):
            board.set_piece_at(square, chess.Piece(*man))
        if board.is_valid() and not board.is_game_over():
            found[board.fen()] = None
    return list(found)


def mates(checkpoint: str, fens: list[str], depth: int) -> int:
    """A match plays each position from both sides, and a bare king never wins."""
    with tempfile.TemporaryDirectory() as folder:
        book = Path(folder, "book.epd")
        book.write_text("\n".join(fens) + "\n")
        command = [os.environ.get("OUTPLY", "outply"), "eval", "match", "--json", "--a", checkpoint]
        command += ["--b", f"stockfish:depth={depth}", f"--book={book}", f"--games={2 * len(fens)}"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit(f"failed: {' '.join(command)}")
    return int(json.loads(done.stdout)["wins"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("checkpoint", metavar="CHECKPOINT")
    parser.add_argument("--games", type=int, default=300, help="for each piece (default: 300)")
    parser.add_argument("--depth", type=int, default=4, help="of the defender (default: 4)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not 1 <= args.games <= 100_000:
        parser.error("--games must be from 1 to 100000")
    for piece in (chess.QUEEN, chess.ROOK):
        won = mates(args.checkpoint, positions(piece, args.games, args.seed), args.depth)
        print(f"{chess.piece_name(piece)}: mated in {won} of {args.games} games")


if __name__ == "__main__":
    main()
