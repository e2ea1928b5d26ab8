"""Classes for `--model`. The tests find a fault's line by the comment on it."""

import os
import random
import time
from pathlib import Path

import outply
import torch
from torch import nn

Path("was-run").touch()


class Net(nn.Module):
    def __init__(self, width=16, fault="", after=0):
        super().__init__()
        self.piece, self.square = nn.Embedding(13, width), nn.Embedding(64, width)
        self.norm = nn.BatchNorm1d(width)
        self.head = nn.LazyLinear(1)
        # Drawn at random, and in no checkpoint.
        self.gain = torch.rand(width) + random.random()
        self.fault, self.passes_left = fault, after

    def forward(self, batch):  # forward
        origin, target, _ = batch.moves.unbind(-1)
        x = self.piece(batch.pieces.gather(1, origin)) * self.piece(batch.pieces.gather(1, target))
        self.passes_left -= self.training
        fault = self.fault if self.passes_left < 0 else ""
        if fault == "raise":
            raise KeyError("a bug")  # raise
        if fault == "nan":
            x = (x - 1000).log()  # nan
        if fault == "slope":
            x = x + (0 * x).sqrt()
        if fault == "hang":
            time.sleep(1000)  # hang
        if fault == "crash":
            os.abort()
        x = self.norm((x + self.square(target) * self.gain).mT).mT
        print("what a class prints is no result")
        if fault == "shape":
            return self.head(x)  # shape
        return self.head(x.relu()).squeeze(-1)


class Diverging(Net):
    def make_optimizer(self, learning_rate):
        return torch.optim.SGD(self.parameters(), 1e30)


class Adapted(Net):
    def __init__(self, rank=0, bias="none"):
        super().__init__()
        self.head = nn.Linear(16, 1)
        if rank:
            import peft

            config = peft.LoraConfig(r=rank, bias=bias, target_modules=["head"])
            peft.inject_adapter_in_model(config, self)


class Counter(torch.optim.SGD):
    """Writes down its steps, which it counts in its state, and its rate."""

    def step(self):
        group = self.param_groups[0]
        state = self.state[group["params"][0]]
        group["steps"] = group.get("steps", 0) + 1
        state["steps"] = state.get("steps", torch.tensor(0.0)) + 1
        with open("steps.jsonl", "a") as file:
            print([group["steps"], float(state["steps"]), group["lr"]], file=file)
        super().step()


class OwnOptimizer(nn.Module):
    def __init__(self):
        super().__init__()
        self.facts, self.head = outply.Facts(8), torch.compile(nn.Linear(8, 1), backend="eager")

    def forward(self, batch):
        return self.head(self.facts(batch).relu()).squeeze(-1)

    def make_optimizer(self, learning_rate):
        own = Counter(self.head.parameters(), 10 * learning_rate)
        return [own, torch.optim.Adam(self.facts.parameters(), learning_rate)]


class Witness(nn.Module):
    """Writes down a sample of what it is shown, in training and in play."""

    def __init__(self):
        super().__init__()
        self.logit = nn.Parameter(torch.zeros(outply.TOKENS))

    def forward(self, batch):
        names = ["pieces", "moves", "mask", "legal", "checks", "history", "whole_game", "planes"]
        seen = {name: getattr(batch, name)[-1].clone() for name in names}
        seen["history"] = batch.squares(seen["history"][seen["history"] > 0])
        kind = "training" if self.training else "play"
        torch.save(seen, f"seen-{kind}-{time.time_ns()}.pt")
        return self.logit[batch.tokens]
