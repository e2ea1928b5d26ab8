"""What the networks of every design have in common."""

import chess
import torch
from torch import nn


class BasePolicy(nn.Module):
    """A module whose `forward` gives logits, `[positions, moves]`, for what `encode` makes."""

    def encode(self, board: chess.Board) -> list[torch.Tensor]:
        """The arguments of `forward` for one position, in the order of `board.legal_moves`."""
        raise NotImplementedError

    @torch.no_grad()
    def probabilities(self, position: str | chess.Board) -> dict[str, float]:
        """The chance of each legal move in UCI notation, likeliest first.

        Give a board with its moves, not a FEN, for the policy to see repetitions.
        """
        board = chess.Board(position) if isinstance(position, str) else position
        legal = [move.uci() for move in board.legal_moves]
        if not legal:
            return {}
        chances = self(*self.encode(board))[0].softmax(-1).tolist()
        return dict(sorted(zip(legal, chances, strict=True), key=lambda pair: -pair[1]))
