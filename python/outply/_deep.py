"""The deep design. It mirrors crates/model/src/designs/deep/network.rs."""

from typing import ClassVar

import torch
from torch import nn

from outply._base import BasePolicy
from outply._sparse import sum_rows


def _norm(x: torch.Tensor) -> torch.Tensor:
    return x * (x.square().mean(-1, keepdim=True) + 1e-5).rsqrt()


class _Block(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.up = nn.Parameter(torch.zeros(hidden, width))
        self.down = nn.Parameter(torch.zeros(width, hidden))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + (_norm(x) @ self.up.T).relu().square() @ self.down.T


class DeepPolicy(BasePolicy):
    """A residual MLP on each move's facts, and on those of its two squares."""

    _INPUTS: ClassVar = dict.fromkeys(["rows", "added", "removed", "whole", "ends"], True)

    def __init__(
        self, architecture: dict[str, int], table: torch.Size, squares: torch.Size
    ) -> None:
        super().__init__()
        width, hidden = architecture["width"], architecture["width"] * architecture["mlp_ratio"]
        self.table = nn.Parameter(torch.zeros(table))
        self.squares = nn.Parameter(torch.zeros(squares))
        self.entry = nn.Parameter(torch.zeros(width, 4 * table[1]))
        self.blocks = nn.Sequential(*(_Block(width, hidden) for _ in range(architecture["layers"])))
        # Its second row is the value head, which only outply's own training reads.
        self.head = nn.Parameter(torch.zeros(2, width))

    def forward(
        self,
        rows: torch.Tensor,
        added: torch.Tensor,
        removed: torch.Tensor,
        whole: torch.Tensor,
        ends: torch.Tensor,
    ) -> torch.Tensor:
        """Logits, `[positions, moves]`.

        The first three are as for the sparse design. `whole` has the rows of the position as a
        whole, `[positions, n]`, and `ends` those of a move's squares, `[positions, moves, 2, n]`.
        """
        change = sum_rows(self.table, added) - sum_rows(self.table, removed)
        after = sum_rows(self.table, rows)[:, None] + change
        squares = sum_rows(self.squares, whole)[:, None, None] + sum_rows(self.squares, ends)
        x = self.blocks(torch.cat([after, change, squares.flatten(2)], -1) @ self.entry.T)
        return _norm(x) @ self.head[0]
