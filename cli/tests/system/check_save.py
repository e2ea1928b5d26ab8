"""What `outply.save` does with a changed policy: a file that plays as it does, or no file."""

import copy
from pathlib import Path

import chess
import outply
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune


def saved(policy):
    Path("saved").unlink(missing_ok=True)
    try:
        outply.save(policy, "saved")
    except ValueError:
        assert not Path("saved").exists()
        return None
    return outply.load("saved")


original, fen = outply.load("model"), chess.STARTING_FEN
compiled, inner, pruned, normed, hooked, wider, broken = (copy.deepcopy(original) for _ in range(7))
inner.score = torch.compile(inner.score, backend="eager")
prune.l1_unstructured(pruned.hidden, "weight", 0.5)
for policy in (torch.compile(compiled, backend="eager"), inner, pruned):
    assert saved(policy).probabilities(fen) == policy.probabilities(fen)
assert (outply.load("saved").hidden.weight == 0).float().mean() == 0.5

parametrizations.weight_norm(normed.hidden)
hooked.score.register_forward_hook(lambda _, __, output: -10 * output)
wider.hidden = nn.Linear(16, 17)
broken.hidden.bias.data[0] = torch.inf
for policy in (normed, hooked, wider, broken, nn.Sequential(original)):
    assert saved(policy) is None
