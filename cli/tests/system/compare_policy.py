"""Prints the largest difference between the expected probabilities and PyTorch's, or onnxruntime's.

Then it fine-tunes the policy towards each position's first move, and saves it as `tuned`.
"""

import json
import sys

import chess
import outply
import torch

model, cases_path, *runtime = sys.argv[1:]
policy = outply.load(model)
with open(cases_path) as lines:
    cases = [json.loads(line) for line in lines]
boards = [chess.Board() for _ in cases]
for board, case in zip(boards, cases, strict=True):
    for move in case["moves"]:
        board.push_uci(move)

if runtime:
    import onnxruntime

    outply.export_onnx(policy, "model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    names = [each.name for each in session.get_inputs()]

    def forward(*inputs):
        feeds = {name: each.numpy() for name, each in zip(names, inputs, strict=True)}
        return torch.from_numpy(session.run(["logits"], feeds)[0])

    policy.forward = forward

found = [*policy.probabilities(boards[:-1]), policy.probabilities(boards[-1])]
assert [each.keys() for each in found] == [case["expected"].keys() for case in cases]
pairs = zip(found, cases, strict=True)
print(
    max(abs(own[move] - chance) for own, case in pairs for move, chance in case["expected"].items())
)
assert policy.probabilities(chess.Board().fen()) == policy.probabilities(chess.Board())
assert policy.probabilities(["7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"]) == [{}]

if not runtime:
    optimizer, losses = torch.optim.Adam(policy.parameters(), 1e-3), []
    inputs, mask = policy.encode(boards[:32]), policy.mask(boards[:32])
    for _ in range(5):
        loss = -policy(*inputs).masked_fill(~mask, -torch.inf).log_softmax(-1)[:, 0].mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0]
    outply.save(policy, "tuned")
    assert outply.load("tuned").probabilities(boards[0]) == policy.probabilities(boards[0])
