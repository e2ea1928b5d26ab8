"""Finding a user's class, and making networks of it."""

import random
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chess
import numpy as np
import torch
from torch import nn

from outply._adapters import adapted_layers
from outply._batch import Batch
from outply._faults import ClassError, NotFiniteError, Retrace
from outply._tensors import Tensors, load_tensors

# As in the learner. It is finite so that `0 * logit` is 0.
PADDING_LOGIT = -1e9


def sample_boards() -> list[chess.Board]:
    """Positions to try a network on. Their moves and histories differ in number."""
    opened = chess.Board()
    for move in ("e2e4", "d7d5", "e4d5"):
        opened.push_uci(move)
    return [chess.Board(), opened, chess.Board("r3k2r/1P6/8/3q4/4N3/8/8/R3K2R w KQkq - 0 1")]


def import_class(file: Path, name: str) -> type[nn.Module]:
    """Runs `file`, which may import others from its folder."""
    module = types.ModuleType(f"outply_model_{len(sys.modules)}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    sys.path.append(str(file.parent))
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    found = getattr(module, name, None)
    if isinstance(found, type) and issubclass(found, nn.Module):
        return found
    own = [
        key
        for key, each in vars(module).items()
        if isinstance(each, type) and each.__module__ == module.__name__
    ]
    raise ClassError(
        f"it has no torch.nn.Module named {name}; it defines {', '.join(own) or 'none'}"
    )


def logits_of(network: nn.Module, batch: Batch, source: Path) -> torch.Tensor:
    """A checked forward pass: `[positions, moves]` in fp32, with the padding masked."""
    given, shape = network(batch), batch.mask.shape
    if not (torch.is_tensor(given) and given.is_floating_point() and given.shape == shape):
        what = f"{given.dtype} {list(given.shape)}" if torch.is_tensor(given) else type(given)
        raise ClassError(
            f"forward gave {what}; it must give a logit for each move, as floats of the shape"
            f" [positions, moves], which here is {list(shape)}",
            Retrace(lambda: network(batch), source).last,
        )
    logits: torch.Tensor = given.float().masked_fill(~batch.mask, PADDING_LOGIT)
    if not logits.detach().sum().isfinite():
        lines = Retrace(lambda: network(batch), source)
        raise NotFiniteError(
            "a logit is NaN or infinite; look for a division by zero or the like here, or lower"
            " the learning rate",
            lines.first_nan or lines.last,
        )
    return logits


def sample_chances(network: nn.Module, source: Path) -> torch.Tensor:
    """The probabilities that a network gives in `sample_boards`."""
    with torch.no_grad():
        return logits_of(network, Batch.of(sample_boards(), network), source).softmax(-1)


def are_alike(chances: torch.Tensor, others: torch.Tensor, network: nn.Module) -> bool:
    """Whether two sets of probabilities differ by no more than the network's rounding."""
    is_coarse = any(each.element_size() < 4 for each in network.parameters())
    return torch.allclose(chances.cpu(), others.cpu(), atol=0.03 if is_coarse else 1e-3)


@contextmanager
def _seeded(seed: int, device: str) -> Iterator[None]:
    """What a constructor draws and does not store must be the same in every network made of it."""
    before = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(devices=[] if device == "cpu" else [device]):
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])


def build(
    cls: type[nn.Module],
    source: Path,
    info: dict[str, Any],
    tensors: Tensors | None,
    *,
    device: str = "cpu",
    trains: bool = False,
) -> nn.Module:
    """A network in evaluation mode. `info` has the constructor's `arguments` and `seed`."""
    with _seeded(info["seed"], device):
        network = cls(**info["arguments"]).to(device).eval()
        # This also gives lazy layers their shapes.
        sample_chances(network, source)
    if tensors is not None and load_tensors(network, tensors):
        adapted = sample_chances(network, source)
        for layer in adapted_layers(network):
            layer.enable_adapters(False)
        if trains:
            if not are_alike(adapted, sample_chances(network, source), network):
                raise ClassError("new adapters must begin by changing nothing, as plain LoRA's do")
            for layer in adapted_layers(network):
                layer.enable_adapters(True)
    return network
