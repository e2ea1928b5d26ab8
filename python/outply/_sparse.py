"""The sparse design. It mirrors crates/model/src/designs/sparse/network.rs."""

import json
from typing import ClassVar

import torch
from torch import nn

from outply import _core
from outply._base import BasePolicy

_LOGIT_GAIN = 4
# Row 0 of the table stands for no fact, and pads a set of rows.
_NO_FACT = 0


class SparsePolicy(BasePolicy):
    """A network that scores each move from facts about the position that it leaves."""

    _INPUTS: ClassVar = {"rows": True, "added": True, "removed": True}
    design = "sparse"

    def __init__(self, rows: int, width: int, hidden: int) -> None:
        super().__init__()
        self.architecture = json.loads(_core.sparse_architecture(width))
        # Each version of the facts has its own number of rows.
        self.version = 1 + _core.SPARSE_ROWS.index(rows)
        self.table = nn.Parameter(torch.zeros(rows, width))
        self.linear = nn.Parameter(torch.zeros(width))
        self.hidden = nn.Linear(width, hidden)
        self.output = nn.Parameter(torch.zeros(hidden))
        if self.version > 1:
            # Only outply's training reads the value head. It is kept so that a saved file has it.
            self.value = nn.ParameterDict(
                {"linear": torch.zeros(width), "output": torch.zeros(hidden)}
            )

    def _sum(self, rows: torch.Tensor) -> torch.Tensor:
        vectors = nn.functional.embedding(rows, self.table)
        return (vectors * (rows != _NO_FACT)[..., None]).sum(-2)

    def forward(
        self, rows: torch.Tensor, added: torch.Tensor, removed: torch.Tensor
    ) -> torch.Tensor:
        """Logits, `[positions, moves]`.

        `rows` are each position's rows of the table, `[positions, n]`. `added` and `removed` are
        what each move changes, `[positions, moves, n]`. All three are padded with 0.
        """
        x = self._sum(rows)[:, None] + self._sum(added) - self._sum(removed)
        hidden: torch.Tensor = self.hidden(x.relu()).relu()
        return (hidden @ self.output + x @ self.linear) * _LOGIT_GAIN
