"""Prints, for each model in cases.json, how far PyTorch's or onnxruntime's probabilities are off.

With PyTorch, it then fine-tunes the model towards each position's first move, as `NAME-tuned`.
"""

import json
import sys

import chess
import outply
import torch


def run_on_onnx(policy):
    import onnxruntime

    outply.export_onnx(policy, "model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    names = [each.name for each in session.get_inputs()]

    def forward(*inputs):
        feeds = {name: each.numpy() for name, each in zip(names, inputs, strict=True)}
        return torch.from_numpy(session.run(["logits"], feeds)[0])

    policy.forward = forward


def largest_difference(policy, boards, expected):
    found = [*policy.probabilities(boards[:-1]), policy.probabilities(boards[-1])]
    assert [each.keys() for each in found] == [each.keys() for each in expected]
    assert policy.probabilities(chess.Board().fen()) == policy.probabilities(chess.Board())
    assert policy.probabilities(["7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"]) == [{}]
    pairs = zip(found, expected, strict=True)
    return max(abs(own[move] - other[move]) for own, other in pairs for move in other)


def fine_tune(policy, boards, path):
    optimizer, losses = torch.optim.Adam(policy.parameters(), 1e-3), []
    inputs, mask = policy.encode(boards), policy.mask(boards)
    for _ in range(5):
        loss = -policy(*inputs).masked_fill(~mask, -torch.inf).log_softmax(-1)[:, 0].mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0]
    outply.save(policy, path)
    assert outply.load(path).probabilities(boards[0]) == policy.probabilities(boards[0])


with open("cases.json") as file:
    cases = json.load(file)
boards = [chess.Board() for _ in cases["games"]]
for board, moves in zip(boards, cases["games"], strict=True):
    for move in moves:
        board.push(chess.Move.from_uci(move))

worst = {}
for name, expected in cases["expected"].items():
    policy = outply.load(name)
    if sys.argv[1] == "onnx":
        run_on_onnx(policy)
    worst[name] = largest_difference(policy, boards, expected)
    if sys.argv[1] == "torch":
        fine_tune(policy, boards[:32], f"{name}-tuned")
print(json.dumps(worst))
