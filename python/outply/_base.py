"""What the networks of every design have in common."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, overload

import numpy as np
import torch
from torch import nn

from outply import _core
from outply._positions import Position, as_board, request

# Positions in one forward pass of `probabilities`, which bounds its memory.
_BATCH = 32


class BasePolicy(nn.Module):
    """A module whose `forward` gives logits, `[positions, moves]`, for what `encode` makes."""

    # The arguments of `forward`, and whether each holds indices. The others hold 0 and 1.
    _INPUTS: ClassVar[dict[str, bool]]

    design: str
    version: int
    # The training steps of the file that it was loaded from.
    step: int

    def encode(self, board: Position | Sequence[Position]) -> list[torch.Tensor]:
        """The arguments of `forward`, with each position's moves in the order of `legal_moves`.

        A position with fewer moves than another is padded, and `mask` tells which logits count.
        """
        boards = [board] if isinstance(board, Position) else board
        requests = [request(each, whole_game=False) for each in boards]
        weight = next(self.parameters())
        arrays = _core.encode(self.design, self.version, requests)
        return [
            torch.tensor(
                np.frombuffer(data, "<u2").reshape(shape).astype(np.int32),
                dtype=torch.long if are_indices else weight.dtype,
                device=weight.device,
            )
            for (data, shape), are_indices in zip(arrays, self._INPUTS.values(), strict=False)
        ]

    def mask(self, positions: Sequence[Position]) -> torch.Tensor:
        """`[positions, moves]`: true where a logit is of a move, and false for padding."""
        counts = torch.tensor([as_board(each).legal_moves.count() for each in positions])
        mask = torch.arange(max(1, int(counts.max()))) < counts[:, None]
        return mask.to(next(self.parameters()).device)

    @overload
    def probabilities(self, position: Position) -> dict[str, float]: ...  # type: ignore[overload-overlap]
    @overload
    def probabilities(self, position: Iterable[Position]) -> list[dict[str, float]]: ...

    def probabilities(
        self, position: Position | Iterable[Position]
    ) -> dict[str, float] | list[dict[str, float]]:
        """The chance of each legal move in UCI notation, likeliest first. A list gives a list.

        Give a board with its moves, not a FEN, for the policy to see repetitions.
        """
        if isinstance(position, Position):
            return self.probabilities([position])[0]
        boards, found = [as_board(each) for each in position], []
        for start in range(0, len(boards), _BATCH):
            batch = boards[start : start + _BATCH]
            with torch.no_grad():
                logits = self(*self.encode(batch))
            for board, row in zip(batch, logits, strict=True):
                legal = [move.uci() for move in board.legal_moves]
                chances = zip(legal, row[: len(legal)].softmax(-1).tolist(), strict=True)
                found.append(dict(sorted(chances, key=lambda pair: -pair[1])))
        return found
