"""LoRA adapters that a class has added with peft, which is not imported here."""

from collections.abc import Callable
from typing import Any

from torch import nn

from outply._faults import ClassError
from outply._tensors import Tensors, is_adapter, tensors_of, to_file


def adapted_layers(module: nn.Module) -> list[Any]:
    return [each for each in module.modules() if hasattr(each, "lora_A")]


def frozen_norms(module: nn.Module) -> list[nn.Module]:
    """The batch norms of a base that has adapters. Training mode would move their statistics."""
    norms = (each for each in module.modules() if hasattr(each, "running_mean"))
    frozen = [each for each in norms if not any(it.requires_grad for it in each.parameters())]
    return frozen if frozen and adapted_layers(module) else []


def _active_layers(module: nn.Module) -> list[Any]:
    layers = adapted_layers(module)
    if not layers or layers[0].disable_adapters:
        raise ClassError("this checkpoint has no LoRA adapters; pull it whole")
    return layers


def merge(module: nn.Module, plays_as_before: Callable[[], bool]) -> Tensors:
    """Adds the adapters into the weights that they adapt, and returns the tensors that are left."""
    for layer in _active_layers(module):
        layer.merge()
    if not plays_as_before():
        raise ClassError("merging changes its moves, as with tied weights; pull it whole")
    return {name: each for name, each in tensors_of(module).items() if not is_adapter(name)}


def adapter_files(module: nn.Module) -> tuple[dict[str, Any], bytes]:
    """The configuration and the tensors that `peft.PeftModel.from_pretrained` reads."""
    _active_layers(module)
    for name, each in module.named_parameters():
        if each.requires_grad and not is_adapter(name):
            raise ClassError(f"{name} is trained as well as the adapters; pull it --merged")
    owner: Any = next(each for each in module.modules() if hasattr(each, "peft_config"))
    [(adapter, config)] = owner.peft_config.items()
    tensors = {
        "base_model.model." + name.replace(f".{adapter}", ""): each
        for name, each in tensors_of(owner).items()
        if is_adapter(name)
    }
    return config.to_dict(), to_file(tensors, {"format": "pt"})
