"""outply in Python: your own networks, checkpoints as modules, stored scores, and rewards.

import outply
policy = outply.load("best.safetensors")
policy.probabilities("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")

from outply.gym import ChessEnv
from outply.rewards import chess_reward
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from outply._batch import TOKENS, Batch, Facts
    from outply._deep import DeepPolicy
    from outply._files import export_onnx, load, save
    from outply._policy import Policy
    from outply._scores import scores
    from outply._sparse import SparsePolicy

__all__ = [
    "TOKENS",
    "Batch",
    "DeepPolicy",
    "Facts",
    "Policy",
    "SparsePolicy",
    "export_onnx",
    "load",
    "save",
    "scores",
]


def __getattr__(name: str) -> object:
    """PyTorch takes seconds to import, and neither the environment nor the scores need it."""
    if name not in __all__:
        raise AttributeError(f"module 'outply' has no attribute {name!r}")
    homes = {"scores": "_scores", "TOKENS": "_batch", "Batch": "_batch", "Facts": "_batch"}
    found = globals()[name] = getattr(
        importlib.import_module(f"outply.{homes.get(name, '_files')}"), name
    )
    return found
