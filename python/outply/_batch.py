"""What a user's network is given. crates/model/src/python/batch.rs makes the arrays."""

import functools
from collections.abc import Iterable

import safetensors.torch
import torch
from torch import nn

from outply import _core
from outply._positions import Position, request

TOKENS = len(_core.MOVES)
"""How many moves have a token: every pair of squares, and every promotion. Token 0 is no move."""


@functools.cache
def _moves(device: torch.device) -> torch.Tensor:
    return torch.tensor(_core.MOVES, device=device)


class Batch:
    """Positions, their histories, and the moves that need a logit.

    Squares count from a1 = 0 to h8 = 63, as the mover sees them: Black's board is turned over from
    top to bottom. Rows of moves are padded to the longest, and the logits there are ignored.
    """

    pieces: torch.Tensor
    """`[positions, 64]`: 0 is empty, 1-6 the mover's pawn to king, and 7-12 the opponent's."""
    tokens: torch.Tensor
    """`[positions, moves]`: each move as one number below `outply.TOKENS`."""
    mask: torch.Tensor
    """`[positions, moves]`: true for a move, and false for padding."""
    legal: torch.Tensor
    """`[positions, moves]`. Only without the legal mask does this differ from `mask`."""
    checks: torch.Tensor
    """`[positions, moves]`: whether a move gives check."""
    repeats: torch.Tensor
    """`[positions, moves]`: whether it reaches a position that the game has seen."""
    history: torch.Tensor
    """`[positions, plies]`: the tokens of the game so far, each as its own mover saw it. Rows are
    padded on the left with 0, so the last column is the opponent's last move."""
    whole_game: torch.Tensor
    """`[positions]`: whether the history goes back to the initial position."""

    def __init__(self, arrays: bytes, device: torch.device | str = "cpu") -> None:
        sent = {name: each.to(device) for name, each in safetensors.torch.load(arrays).items()}
        self.pieces, self.tokens = sent["pieces"].long(), sent["tokens"].long()
        self.history, self.whole_game = sent["history"].long(), sent["whole_game"]
        flags = ((sent["flags"] & bit).bool() for bit in (1, 2, 4, 8))
        self.mask, self.legal, self.checks, self.repeats = flags
        self._bitboards, self._moves = sent["bitboards"], _moves(self.pieces.device)
        self._facts = (sent["fact_rows"], sent["fact_starts"]) if "fact_rows" in sent else None

    @classmethod
    def of(
        cls,
        positions: Iterable[Position],
        network: nn.Module | None = None,
        *,
        legal_mask: bool = True,
    ) -> "Batch":
        """A batch of FENs or boards, on the device of `network` and with any facts that it reads.

        Moves are in the order of `legal_moves`, or without the mask in that of their tokens.
        """
        requests = [request(each, whole_game=True) for each in positions]
        facts = None if network is None else facts_version(network)
        weight = None if network is None else next(network.parameters(), None)
        device = "cpu" if weight is None else weight.device
        return cls(_core.batch(requests, legal_mask, facts), device)

    @property
    def moves(self) -> torch.Tensor:
        """`[positions, moves, 3]`: from, to, and promotion, which is 0 or a number of `pieces`."""
        return self.squares(self.tokens)

    def squares(self, tokens: torch.Tensor) -> torch.Tensor:
        """Any tokens as from, to and promotion, in a new last dimension."""
        return nn.functional.embedding(tokens, self._moves)

    @property
    def planes(self) -> torch.Tensor:
        """`[positions, 32, 8, 8]` of 0.0 and 1.0, by rank and then by file.

        For the mover and then the opponent: 6 kinds of piece, the squares that each kind attacks,
        those attacked once or more, twice or more, and pinned pieces. Then the rooks that may
        castle, and the en passant square.
        """
        files = torch.arange(8, dtype=torch.uint8, device=self._bitboards.device)
        return (self._bitboards[..., None] >> files & 1).float()


class Facts(nn.Module):
    """A learnt vector for each fact of the sparse design, summed over the position after a move."""

    def __init__(self, width: int, version: int = 2) -> None:
        super().__init__()
        if not 1 <= version <= len(_core.FACT_ROWS):
            raise ValueError(f"the facts have versions 1 to {len(_core.FACT_ROWS)}")
        self.version = version
        self.table = nn.EmbeddingBag(_core.FACT_ROWS[version - 1], width, mode="sum")
        nn.init.uniform_(self.table.weight, -0.05, 0.05)

    def forward(self, batch: Batch) -> torch.Tensor:
        """`[positions, moves, width]`"""
        if batch._facts is None:
            raise ValueError("the batch has no facts; give Batch.of the network that reads them")
        # Each position's own facts, and then what each of its moves adds and removes.
        sums: torch.Tensor = self.table(*batch._facts).unflatten(0, (len(batch.pieces), -1))
        return sums[:, :1] + sums[:, 1::2] - sums[:, 2::2]


def facts_version(network: nn.Module) -> int | None:
    """The facts are dear to work out, so a batch has them only for a network that reads them."""
    versions = {each.version for each in network.modules() if isinstance(each, Facts)}
    if len(versions) > 1:
        raise ValueError("all of a network's outply.Facts must have the same version")
    return versions.pop() if versions else None
