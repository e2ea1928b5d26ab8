"""Prints the largest difference between the Python module's probabilities and the expected ones."""

import json
import sys

import chess
import outply

policy = outply.load(sys.argv[1])
worst = 0.0
with open(sys.argv[2]) as cases:
    for case in map(json.loads, cases):
        board = chess.Board()
        for move in case["moves"]:
            board.push_uci(move)
        found = policy.probabilities(board)
        assert found.keys() == case["expected"].keys()
        worst = max(
            worst, *(abs(found[move] - chance) for move, chance in case["expected"].items())
        )
assert policy.probabilities(chess.Board().fen()) == policy.probabilities(chess.Board())
print(worst)
