"""The transformers. They mirror crates/model/src/transformer/ and designs/, name for name."""

from typing import ClassVar

import torch
from torch import nn

from outply import _core
from outply._base import BasePolicy

_SUM_SCALE = 0.3
_LOGIT_GAIN = 4
_KINGS = [5, 20]


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, mlp_ratio: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.mlp_norm = nn.LayerNorm(width)
        self.up = nn.Linear(width, mlp_ratio * width)
        self.down = nn.Linear(mlp_ratio * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        qkv = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1))
        mixed = nn.functional.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4))
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        x = x + self.down(self.up(self.mlp_norm(x)).relu())
        return x


class _GraphBlock(nn.Module):
    def __init__(self, width: int, mlp_ratio: int) -> None:
        super().__init__()
        self.message_norm = nn.LayerNorm(width)
        self.message = nn.Linear(width, width)
        self.out = nn.Linear(width, width)
        self.mlp_norm = nn.LayerNorm(width)
        self.up = nn.Linear(width, mlp_ratio * width)
        self.down = nn.Linear(mlp_ratio * width, width)

    def forward(self, x: torch.Tensor, attacks: torch.Tensor) -> torch.Tensor:
        sent, half = self.message(self.message_norm(x)).relu(), x.shape[-1] // 2
        heard = [attacks @ sent[..., :half], attacks.transpose(1, 2) @ sent[..., half:]]
        x = x + self.out(torch.cat(heard, -1) * _SUM_SCALE)
        x = x + self.down(self.up(self.mlp_norm(x)).relu())
        return x


class Policy(BasePolicy):
    """A network over the 64 squares, of the design `attention` or `graph`."""

    _INPUTS: ClassVar = {
        "squares": False,
        "from_to": True,
        "facts": False,
        "attacks": False,
        "reach": False,
    }

    def __init__(
        self, layers: int, width: int, heads: int, mlp_ratio: int, design: str = "attention"
    ) -> None:
        super().__init__()
        self.is_graph = design == "graph"
        self.embed = nn.Linear(_core.PLANES, width)
        self.square = nn.Parameter(torch.zeros(64, width))
        self.blocks = nn.Sequential()
        for layer in range(layers):
            passes = self.is_graph and layer % 3 != 2
            self.blocks.append(
                _GraphBlock(width, mlp_ratio) if passes else _Block(width, heads, mlp_ratio)
            )
        self.norm = nn.LayerNorm(width)
        if self.is_graph:
            self.squares = nn.Linear(3 * width, width)
            self.facts = nn.Linear(_core.FACTS, width)
            self.context = nn.Linear(3 * width, width)
            self.hidden = nn.Linear(width, width)
            self.score = nn.Linear(width, 1 + _core.FACTS)
        else:
            self.origin = nn.Linear(width, width)
            self.target = nn.Linear(width, width)
            self.facts = nn.Linear(width, _core.FACTS)

    def forward(
        self,
        squares: torch.Tensor,
        from_to: torch.Tensor,
        facts: torch.Tensor,
        *lines: torch.Tensor,
    ) -> torch.Tensor:
        """Logits, `[positions, moves]`, of inputs such as `encode` makes."""
        if self.is_graph:
            return self._graph(squares, from_to, facts, *lines)
        x = self.norm(self.blocks(self.embed(squares) + self.square))
        target = self.target(x)
        pairs = (self.origin(x) @ target.transpose(1, 2)).flatten(1) * x.shape[-1] ** -0.5
        worth = self.facts(target).gather(1, (from_to % 64)[..., None].expand_as(facts))
        logits: torch.Tensor = pairs.gather(1, from_to) + (worth * facts).sum(-1)
        return logits

    def _graph(
        self,
        squares: torch.Tensor,
        from_to: torch.Tensor,
        facts: torch.Tensor,
        attacks: torch.Tensor,
        reach: torch.Tensor,
    ) -> torch.Tensor:
        x = self.embed(squares) + self.square
        for block in self.blocks:
            x = block(x, attacks) if isinstance(block, _GraphBlock) else block(x)
        x = self.norm(x)
        places = [
            end[..., None].expand(-1, -1, x.shape[-1]) for end in (from_to // 64, from_to % 64)
        ]
        ends = [x.gather(1, place) for place in places]
        whole = torch.cat([x.mean(1), (squares[..., _KINGS].transpose(1, 2) @ x).flatten(1)], -1)
        first = self.squares(torch.cat([*ends, reach @ x * _SUM_SCALE], -1))
        first = first + self.facts(facts) + self.context(whole)[:, None]
        scores = self.score(self.hidden(first.relu()).relu())
        logits: torch.Tensor = (scores[..., 0] + (scores[..., 1:] * facts).sum(-1)) * _LOGIT_GAIN
        return logits
