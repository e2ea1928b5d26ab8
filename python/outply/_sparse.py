"""The sparse design. Its network mirrors crates/model/src/network/sparse.rs.

Its facts come from `outply features`, so that they are defined in one place.
"""

import atexit
import json
import os
import subprocess
import threading
from typing import Any

import chess
import torch
from torch import nn

from outply import _program
from outply._base import BasePolicy

_LOGIT_GAIN = 4
# Row 0 of the table stands for no fact, and pads a set of rows.
_NO_FACT = 0

_lock = threading.Lock()
# By process id, so that a forked worker starts its own.
_programs: dict[int, "subprocess.Popen[str]"] = {}


@atexit.register
def _stop() -> None:
    if program := _programs.pop(os.getpid(), None):
        program.terminate()
        program.communicate()


def _features(board: chess.Board) -> dict[str, Any]:
    """Asks `outply features`, which is started on first use and then kept running."""
    request = {"fen": board.root().fen(), "moves": [move.uci() for move in board.move_stack]}
    with _lock:
        if os.getpid() not in _programs:
            command = [_program.find(), "features", "--json"]
            pipe = subprocess.PIPE
            _programs[os.getpid()] = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
            )
        program = _programs[os.getpid()]
        assert program.stdin
        assert program.stdout
        try:
            print(json.dumps(request), file=program.stdin, flush=True)
            answer: dict[str, Any] = json.loads(program.stdout.readline() or "{}")
            if "moves" not in answer:
                cause = answer.get("error", "`outply features` stopped; run it to see why")
                raise ValueError(f"{board.fen()}: {cause}")
        except BaseException:
            # Its next line might answer this request and not the next.
            _stop()
            raise
    return answer


def _padded(sets: list[list[int]]) -> torch.Tensor:
    length = max(map(len, sets), default=0)
    rows = [each + [_NO_FACT] * (length - len(each)) for each in sets]
    return torch.tensor(rows, dtype=torch.long).view(len(sets), length)


class SparsePolicy(BasePolicy):
    """A network that scores each move from facts about the position that it leaves."""

    def __init__(self, rows: int, width: int, hidden: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(rows, width))
        self.linear = nn.Parameter(torch.zeros(width))
        self.hidden = nn.Linear(width, hidden)
        self.output = nn.Parameter(torch.zeros(hidden))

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

    def encode(self, board: chess.Board) -> list[torch.Tensor]:
        """The arguments of `forward` for one position, in the order of `board.legal_moves`."""
        found = _features(board)
        by_name = {move["uci"]: move for move in found["moves"]}
        moves = [by_name[board.uci(move, chess960=False)] for move in board.legal_moves]
        changes = [_padded([move[key] for move in moves]) for key in ("added", "removed")]
        inputs = [torch.tensor(found["rows"]), *changes]
        return [tensor[None].to(self.table.device) for tensor in inputs]
