"""The optimiser of a user's network: its own, or else AdamW."""

import json
import sys
from typing import Any

import safetensors.torch
import torch
from torch import nn

from outply import _core
from outply._tensors import Tensors, to_file


def _pack(value: Any, tensors: Tensors) -> Any:  # noqa: ANN401
    """An optimiser's state as JSON, in which each tensor is a key of `tensors`."""
    if torch.is_tensor(value):
        tensors[key := str(len(tensors))] = value
        return {"tensor": key}
    if isinstance(value, dict):
        return {"items": [[key, _pack(each, tensors)] for key, each in value.items()]}
    return [_pack(each, tensors) for each in value] if isinstance(value, list | tuple) else value


def _unpack(value: Any, tensors: Tensors) -> Any:  # noqa: ANN401
    if isinstance(value, dict) and "tensor" in value:
        return tensors[value["tensor"]]
    if isinstance(value, dict):
        return {key: _unpack(each, tensors) for key, each in value["items"]}
    return [_unpack(each, tensors) for each in value] if isinstance(value, list) else value


def empty_file() -> bytes:
    """The file of an optimiser that has taken no step."""
    return _file([])


def _file(states: list[dict[str, Any]]) -> bytes:
    tensors: Tensors = {}
    header = {"format": _core.FORMAT, "design": "python", "states": _pack(states, tensors)}
    return to_file(tensors, {"outply": json.dumps(header)})


class Optimizer:
    """What `make_optimizer(peak)` gives, under outply's schedule."""

    def __init__(
        self, network: nn.Module, peak: float, settings: dict[str, float], file: bytes
    ) -> None:
        made: Any
        if callable(make := getattr(network, "make_optimizer", None)):
            made = make(peak)
        else:
            made = torch.optim.AdamW(
                [each for each in network.parameters() if each.requires_grad],
                peak,
                (settings["beta1"], settings["beta2"]),
                settings["epsilon"],
                settings["weight_decay"],
                fused=True,
            )
        self.parts: list[torch.optim.Optimizer] = (
            list(made) if isinstance(made, list | tuple) else [made]
        )
        self.first_groups = [[dict(group) for group in part.param_groups] for part in self.parts]
        shapes = [
            [[list(it.shape) for it in group["params"]] for group in groups]
            for groups in self.first_groups
        ]
        self.kinds = [
            [type(part).__name__, own] for part, own in zip(self.parts, shapes, strict=True)
        ]
        self._restore(file)

    def step(self, share: float) -> None:
        """Each group's rate is this share of the one that it was made with."""
        for part, firsts in zip(self.parts, self.first_groups, strict=True):
            for group, first in zip(part.param_groups, firsts, strict=True):
                group["lr"] = first["lr"] * share
            part.step()

    def to_file(self) -> bytes:
        """Of the groups it keeps only what the optimiser changed, so that new settings apply."""
        states = []
        for part, firsts, kind in zip(self.parts, self.first_groups, self.kinds, strict=True):
            changes = [
                {
                    key: value
                    for key, value in group.items()
                    if key not in ("lr", "params") and value is not first.get(key)
                }
                for group, first in zip(part.param_groups, firsts, strict=True)
            ]
            states.append({"kind": kind, "state": part.state_dict()["state"], "groups": changes})
        return _file(states)

    def _restore(self, file: bytes) -> None:
        header = json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")])["__metadata__"]
        states = _unpack(json.loads(header["outply"])["states"], safetensors.torch.load(file))
        if [each["kind"] for each in states] != self.kinds:
            if states:
                print("the optimiser is not the saved one, so it starts afresh", file=sys.stderr)
            return
        for part, firsts, saved in zip(self.parts, self.first_groups, states, strict=True):
            part.load_state_dict({**part.state_dict(), "state": saved["state"]})
            for group, first, changes in zip(
                part.param_groups, firsts, saved["groups"], strict=True
            ):
                group.update(first | changes)
