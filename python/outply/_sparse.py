"""The sparse design. It mirrors crates/model/src/designs/sparse/network.rs."""

from typing import ClassVar

import torch
from torch import nn

from outply._base import BasePolicy

_LOGIT_GAIN = 4
# Row 0 of the table stands for no fact, and pads a set of rows.
_NO_FACT = 0


def sum_rows(table: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    """The sum of the table's rows over the last dimension of `rows`."""
    return (nn.functional.embedding(rows, table) * (rows != _NO_FACT)[..., None]).sum(-2)


class SparsePolicy(BasePolicy):
    """A network that scores each move from facts about the position that it leaves."""

    _INPUTS: ClassVar = {"rows": True, "added": True, "removed": True}

    def __init__(self, rows: int, width: int, hidden: int, has_values: bool) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(rows, width))
        self.linear = nn.Parameter(torch.zeros(width))
        self.hidden = nn.Linear(width, hidden)
        self.output = nn.Parameter(torch.zeros(hidden))
        if has_values:
            # Only outply's training reads the value head. It is kept so that a saved file has it.
            self.value = nn.ParameterDict(
                {"linear": torch.zeros(width), "output": torch.zeros(hidden)}
            )

    def forward(
        self, rows: torch.Tensor, added: torch.Tensor, removed: torch.Tensor
    ) -> torch.Tensor:
        """Logits, `[positions, moves]`.

        `rows` are each position's rows of the table, `[positions, n]`. `added` and `removed` are
        what each move changes, `[positions, moves, n]`. All three are padded with 0.
        """
        x = sum_rows(self.table, rows)[:, None] + sum_rows(self.table, added)
        x = x - sum_rows(self.table, removed)
        hidden: torch.Tensor = self.hidden(x.relu()).relu()
        return (hidden @ self.output + x @ self.linear) * _LOGIT_GAIN
