"""outply's chess environment, as a verifiers taskset."""

from outply_chess.taskset import ChessEnv, ChessTaskset

__all__ = ["ChessEnv", "ChessTaskset"]
