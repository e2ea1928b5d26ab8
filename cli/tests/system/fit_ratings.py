"""Prints Bradley-Terry ratings of a PGN file's players, by Zermelo's iteration."""

import json
import math
import sys

import chess.pgn

POINTS = {"1-0": 1, "1/2-1/2": 0.5, "0-1": 0}

results = []
with open(sys.argv[1]) as file:
    while game := chess.pgn.read_game(file):
        assert not game.errors
        white, black, points = (
            game.headers["White"],
            game.headers["Black"],
            POINTS[game.headers["Result"]],
        )
        results += [(white, black, points), (black, white, 1 - points)]

strength = {name: 1.0 for name, _, _ in results}
for _ in range(2000):
    for name in strength:
        own = [(other, points) for player, other, points in results if player == name]
        expected = sum(1 / (strength[name] + strength[other]) for other, _ in own)
        strength[name] = sum(points for _, points in own) / expected

elo = {name: 400 * math.log10(value) for name, value in strength.items()}
print(json.dumps({name: value - sum(elo.values()) / len(elo) for name, value in elo.items()}))
