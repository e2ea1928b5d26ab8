"""Replays each history that `Witness` saw with python-chess, and checks the rest against it.

Prints the longest history, in training and in play.
"""

import json
from pathlib import Path

import chess
import torch

longest = {}
for path in Path().glob("seen-*.pt"):
    seen, board = torch.load(path), chess.Board()
    if not seen["whole_game"]:
        # Only a position that a new network is tried on begins elsewhere.
        assert not len(seen["history"]) and (seen["pieces"] > 0).sum() == 9
        continue

    def view(square, board=board):
        return square if board.turn else chess.square_mirror(square)

    def move(origin, target, promotion):
        return chess.Move(view(origin), view(target), promotion or None)

    for each in seen["history"].tolist():
        assert move(*each) in board.legal_moves
        board.push(move(*each))
    pieces = [board.piece_at(view(square)) for square in chess.SQUARES]
    numbers = [it.piece_type + 6 * (it.color != board.turn) if it else 0 for it in pieces]
    assert seen["pieces"].tolist() == numbers
    for number, plane in zip(range(1, 13), [*range(6), *range(15, 21)], strict=True):
        assert torch.equal(seen["planes"][plane].flatten().bool(), seen["pieces"] == number)
    moves = [move(*each) for each in seen["moves"][seen["mask"]].tolist()]
    assert torch.equal(seen["mask"], seen["legal"]) and set(moves) <= set(board.legal_moves)
    assert seen["checks"][seen["mask"]].tolist() == [board.gives_check(it) for it in moves]
    kind = path.name.split("-")[1]
    assert kind == "training" or len(moves) in (board.legal_moves.count(), 8)
    longest[kind] = max(longest.get(kind, 0), len(board.move_stack) - board.halfmove_clock)
print(json.dumps(longest))
