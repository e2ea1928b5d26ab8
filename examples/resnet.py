"""A residual convolutional network, as in AlphaZero, on the board's planes.

outply train --model examples/resnet.py:ResNet --minutes 2
"""

import outply
import torch
from torch import nn


def convolution(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs)
    )


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = convolution(width, width), convolution(width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(x + self.second(self.first(x).relu()))


class ResNet(nn.Module):
    def __init__(self, blocks: int = 2, width: int = 32) -> None:
        super().__init__()
        tower = (Block(width) for _ in range(blocks))
        self.tower = nn.Sequential(convolution(32, width), nn.ReLU(), *tower)
        self.promotion = nn.Embedding(6, width)
        # A move is scored from its two squares, and whether it gives check or repeats a position.
        self.head = nn.Sequential(nn.Linear(2 * width + 2, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, batch: outply.Batch) -> torch.Tensor:
        squares = self.tower(batch.planes).flatten(2).mT  # [positions, 64, width]
        origin, target, promotion = batch.moves.unbind(-1)  # each [positions, moves]
        rows = torch.arange(len(squares), device=squares.device)[:, None]
        ends = squares[rows, origin], squares[rows, target] + self.promotion(promotion)
        facts = torch.stack([batch.checks, batch.repeats], -1)
        logits: torch.Tensor = self.head(torch.cat([*ends, facts], -1))
        return logits.squeeze(-1)
