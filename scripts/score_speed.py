"""Times `/score` against `/reset` and `/step`, on eight random moves in each of 200 positions.

    python scripts/score_speed.py [DEPTH]

It needs the Python package, and `outply` on the PATH.
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import chess
from outply.client import Client, Json

POSITIONS, REPLIES, CLIENTS = 200, 8, 8


def main(depth: int) -> None:
    client, rng = Client(), random.Random(0)
    tasks = client.post("tasks", count=POSITIONS, seed=0)["tasks"]
    legal = [[move.uci() for move in chess.Board(task["fen"]).legal_moves] for task in tasks]
    replies = [rng.choices(moves, k=REPLIES) for moves in legal]

    def episode(task: Json, reply: str) -> None:
        settings = {"max_agent_moves": 1, "grader_depth": depth}
        begun = client.post("reset", task=task, settings=settings)
        client.post("step", episode=begun["episode"], reply=reply)

    began = time.monotonic()
    items = [{"fen": task["fen"], "replies": own} for task, own in zip(tasks, replies, strict=True)]
    client.post("score", items=items, depth=depth)
    batched = time.monotonic() - began

    began = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        each_task = [task for task in tasks for _ in range(REPLIES)]
        list(pool.map(episode, each_task, [reply for own in replies for reply in own]))
    single = time.monotonic() - began
    print(f"/score {batched:.2f} s, /reset and /step {single:.2f} s: {single / batched:.1f} times")
    client.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
