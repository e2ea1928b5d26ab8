"""Adapters for outply: a checkpoint as a PyTorch module, and the chess environment for Gymnasium.

import outply
policy = outply.load("best.safetensors")
policy.probabilities("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")

from outply.gym import ChessEnv
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from outply._policy import Policy, load
    from outply._sparse import SparsePolicy

__all__ = ["Policy", "SparsePolicy", "load"]


def __getattr__(name: str) -> object:
    """PyTorch takes seconds to import, and the environment does not need it."""
    if name not in __all__:
        raise AttributeError(f"module 'outply' has no attribute {name!r}")
    return getattr(importlib.import_module("outply._policy"), name)
