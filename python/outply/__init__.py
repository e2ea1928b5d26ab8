"""Load an outply checkpoint as a PyTorch module.

import outply
policy = outply.load("best.safetensors")
policy.probabilities("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")
"""

from outply._policy import Policy, load

__all__ = ["Policy", "load"]
