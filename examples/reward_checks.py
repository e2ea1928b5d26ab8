"""A reward that pays for checks. Use it with --set reward.command="python3 reward_checks.py"."""

import json
import sys

import chess

for line in sys.stdin:
    rewards = []
    for group in json.loads(line)["groups"]:
        board = chess.Board(group["fen"])
        checks = {move.uci() for move in board.legal_moves if board.gives_check(move)}
        scored = zip(group["moves"], group["rewards"], strict=True)
        rewards.append([usual + 2 * (move in checks) for move, usual in scored])
    print(json.dumps({"rewards": rewards}), flush=True)
