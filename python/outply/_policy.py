"""The transformers, and the loader. They mirror crates/model/src/network/, name for name."""

import json
import os

import chess
import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from outply import _encoding
from outply._base import BasePolicy
from outply._sparse import SparsePolicy

_FORMAT = 3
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

    def __init__(
        self, layers: int, width: int, heads: int, mlp_ratio: int, design: str = "attention"
    ) -> None:
        super().__init__()
        self.is_graph = design == "graph"
        self.embed = nn.Linear(_encoding.PLANES, width)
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
            self.facts = nn.Linear(_encoding.FACTS, width)
            self.context = nn.Linear(3 * width, width)
            self.hidden = nn.Linear(width, width)
            self.score = nn.Linear(width, 1 + _encoding.FACTS)
        else:
            self.origin = nn.Linear(width, width)
            self.target = nn.Linear(width, width)
            self.facts = nn.Linear(width, _encoding.FACTS)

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
        ends = [x.take_along_dim(end[..., None], 1) for end in (from_to // 64, from_to % 64)]
        whole = torch.cat([x.mean(1), (squares[..., _KINGS].transpose(1, 2) @ x).flatten(1)], -1)
        first = self.squares(torch.cat([*ends, reach @ x * _SUM_SCALE], -1))
        first = first + self.facts(facts) + self.context(whole)[:, None]
        scores = self.score(self.hidden(first.relu()).relu())
        logits: torch.Tensor = (scores[..., 0] + (scores[..., 1:] * facts).sum(-1)) * _LOGIT_GAIN
        return logits

    def encode(self, board: chess.Board) -> list[torch.Tensor]:
        """The arguments of `forward` for one position, in the order of `board.legal_moves`."""
        legal = list(board.legal_moves)
        inputs = [_encoding.squares(board), *_encoding.moves(board, legal)]
        inputs += _encoding.lines(board, legal) if self.is_graph else ()
        return [tensor[None].to(self.square.device) for tensor in inputs]


def load(path: str | os.PathLike[str]) -> Policy | SparsePolicy:
    """Reads a model file, such as `outply checkpoints pull` writes, in fp32 on the CPU."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["outply"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] > _FORMAT:
            raise ValueError(f"{path} has format {header['format']}; upgrade the outply package")
        if header.get("head") == "value":
            raise ValueError(f"{path} is a reward model; give a policy's checkpoint")
        design = header.get("design", "attention")
        policy: Policy | SparsePolicy
        if design == "sparse":
            rows, width = tensors["table"].shape
            policy = SparsePolicy(rows, width, len(tensors["output"]))
        else:
            policy = Policy(**header["architecture"], design=design)
        policy.load_state_dict(tensors)
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise ValueError(
            f"{path} is not a whole outply model; pull the checkpoint again"
        ) from error
    return policy.eval()
