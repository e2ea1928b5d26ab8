"""Times the baseline's GRPO step in eager PyTorch, to set beside `outply bench --learner-only`.

Usage: python scripts/eager_learner.py BASELINE_DIR DEVICE BATCH

Its batch is encoded once and stays on the device, which favours it.
"""

import copy
import json
import random
import sys
import time

import torch

SECONDS = 10


def main(baseline: str, device: str, size: int) -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, baseline)
    from board import Batch, Game, advance, encode
    from policy import Policy

    games = [Game() for _ in range(size)]
    for _ in range(40):
        advance(games, [random.randrange(len(game.moves)) for game in games])
    batch = Batch(*(tensor.to(device) for tensor in vars(encode(games)).values()))
    policy = Policy(2, 64, 4).to(device)
    reference, optimizer = copy.deepcopy(policy), torch.optim.AdamW(policy.parameters(), 1e-6)
    choices = torch.multinomial(batch.legal.float(), 8, replacement=True)
    advantages = torch.randn(size, 8, device=device)

    def step() -> float:
        chosen = policy(batch).gather(1, choices)
        with torch.no_grad():
            anchor = reference(batch).gather(1, choices)
        gap = anchor - chosen
        loss = -(advantages * chosen).mean() + 0.02 * (gap.expm1() - gap).mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 1.0)
        optimizer.step()
        return float(loss.detach())

    step()
    began, steps = time.monotonic(), 0
    while time.monotonic() - began < SECONDS:
        step()
        steps += 1
    print(json.dumps({"groups_per_second": steps * size / (time.monotonic() - began)}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
