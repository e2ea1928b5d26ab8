"""A module's tensors under the names that a model file gives them."""

import re
from collections.abc import Iterable

import safetensors.torch
import torch
from torch import nn

from outply._faults import ClassError

Tensors = dict[str, torch.Tensor]

# What torch.compile and peft put into the names of the modules that they wrap.
_WRAPPERS = re.compile(r"(?:^|(?<=\.))(?:_orig_mod|base_layer|base_model\.model)\.")


def _stored_name(name: str) -> str:
    return _WRAPPERS.sub("", name)


def is_adapter(name: str) -> bool:
    return ".lora_" in name


def _listed(names: Iterable[str]) -> str:
    first, *others = sorted(names)
    return f"{first} and {len(others)} more" if others else first


def tensors_of(module: nn.Module) -> Tensors:
    """Its parameters and buffers. Compiling it or adding adapters renames none."""
    state = module.state_dict()
    tensors = {_stored_name(name): each for name, each in state.items()}
    if len(tensors) < len(state) or not all(map(torch.is_tensor, state.values())):
        raise ClassError("its state_dict must hold only tensors, whose names stay apart unwrapped")
    return tensors


def load_tensors(module: nn.Module, tensors: Tensors) -> bool:
    """Returns whether the module has adapters that `tensors` lack, which are left as they are."""
    names = {_stored_name(name): name for name in module.state_dict()}
    missing, remedy = names.keys() - tensors.keys(), "give its own class and arguments"
    if extra := tensors.keys() - names.keys():
        raise ClassError(f"the checkpoint has {_listed(extra)}, and the class has not; {remedy}")
    if missing and (any(map(is_adapter, tensors)) or not all(map(is_adapter, missing))):
        raise ClassError(f"the class has {_listed(missing)}, and the checkpoint has not; {remedy}")
    for name, own in tensors_of(module).items():
        if (shape := tensors.get(name, own).shape) != own.shape:
            shapes = f"{list(own.shape)} in the class, and {list(shape)} in the checkpoint"
            raise ClassError(f"{name} is {shapes}; {remedy}")
    module.load_state_dict({names[name]: each for name, each in tensors.items()}, strict=False)
    return bool(missing)


def to_file(tensors: Tensors, metadata: dict[str, str]) -> bytes:
    """Safetensors. Tied weights are each written in full, and a NaN is refused."""
    for name, each in tensors.items():
        if each.is_floating_point() and each.isnan().any():
            raise ClassError(f"{name} holds NaN, so nothing is saved")
    copies = {name: each.detach().cpu().contiguous().clone() for name, each in tensors.items()}
    return safetensors.torch.save(copies, metadata)
