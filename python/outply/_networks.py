"""The networks of a user's class, and all that outply may ask of them.

crates/model/src/python/instance.rs calls these methods. Each takes a request's binary data and its
arguments, and returns a reply's. No loss is computed here, and no file is written.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import nn

from outply import _optimizer
from outply._batch import Batch, facts_version
from outply._classes import are_alike, build, import_class, logits_of, sample_chances
from outply._faults import ClassError, NotFiniteError, definition
from outply._tensors import (
    Tensors,
    adapted_layers,
    adapter_files,
    frozen_norms,
    is_adapter,
    load_tensors,
    tensors_of,
    to_file,
)

_PROTOCOL = 1

Reply = tuple[dict[str, Any], bytes] | None


class Networks:
    """One network that may be trained, and any number that are only read."""

    def __init__(self) -> None:
        self.source = Path()
        # Where a fault is said to be, if no line of the user's code was running.
        self.fallback = ""
        self.networks: dict[int, nn.Module] = {}
        self.trained = nn.Module()
        self.optimizer: _optimizer.Optimizer | None = None
        # What the optimiser is restored from, when the first step makes it.
        self.optimizer_file = _optimizer.empty_file()
        # The logits that wait for their gradient.
        self.logits = torch.empty(0)
        self.is_loss_finite = True
        # Set only while the gradient is fit for a step.
        self.norm: float | None = None
        self.is_half_updated = False
        self.has_given_nan = False

    def open(
        self, _: bytes, protocol: int, file: str, name: str, device: str, threads: int
    ) -> Reply:
        self.source, self.fallback, self.device = Path(file), file, device
        if protocol != _PROTOCOL:
            raise ClassError("the outply program and its Python package are of different releases")
        torch.set_num_threads(threads)
        self.cls = import_class(self.source, name)
        self.fallback = definition(self.cls, self.source)
        return None

    def build(
        self, file: bytes, network: int, arguments: dict[str, Any], seed: int, trains: bool
    ) -> Reply:
        info = {"arguments": arguments, "seed": seed}
        tensors = safetensors.torch.load(file) if file else None
        made = build(self.cls, self.source, info, tensors, device=self.device, trains=trains)
        self.networks[network] = made
        if trains:
            self.trained = made
            self.parameters = {n: each for n, each in made.named_parameters() if each.requires_grad}
            self.statistics = [each for name, each in made.named_buffers() if "running_" in name]
            if not self.parameters:
                raise ClassError("the network has no parameter to train")
        else:
            self._share_frozen(made)
        count = sum(each.numel() for each in made.parameters())
        return {"parameters": count, "facts": facts_version(made)}, b""

    def _share_frozen(self, network: nn.Module) -> None:
        """So the reference and the checkpoints of a run with adapters cost only their adapters."""
        frozen = {n: each for n, each in self.trained.named_parameters() if not each.requires_grad}
        for name, own in network.named_parameters():
            if name in frozen and torch.equal(own, frozen[name]):
                own.data = frozen[name].data

    def forget(self, _: bytes, network: int) -> Reply:
        del self.networks[network]
        return None

    def forward(self, arrays: bytes, network: int, trains: bool, threads: int) -> Reply:
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)
        module, batch = self.networks[network], Batch(arrays, self.device)
        if module.training != trains:
            module.train(trains)
            for layer in frozen_norms(module):
                layer.eval()
        # A pass that fails must not leave a NaN in a batch norm's statistics, which are then saved.
        kept = [(each, each.clone()) for each in self.statistics] if trains else []
        try:
            with torch.set_grad_enabled(trains):
                logits = logits_of(module, batch, self.source)
        except BaseException as error:
            self.has_given_nan |= isinstance(error, NotFiniteError)
            for buffer, before in kept:
                buffer.copy_(before)
            raise
        if trains:
            self.logits = logits
        return {}, logits.detach().cpu().numpy().tobytes()

    def backward(self, gradient: bytes, is_loss_finite: bool) -> Reply:
        slopes = np.frombuffer(gradient, np.float32).reshape(self.logits.shape)
        self.is_loss_finite &= is_loss_finite and bool(np.isfinite(slopes).all())
        torch.autograd.backward(self.logits, torch.tensor(slopes, device=self.device))
        self.logits = torch.empty(0)
        return None

    def _gradients(self) -> dict[str, torch.Tensor]:
        given = {name: each.grad for name, each in self.parameters.items() if each.grad is not None}
        return {n: it.coalesce().values() if it.is_sparse else it for n, it in given.items()}

    def gradient_norm(self, _: bytes) -> Reply:
        """A loss that is not finite is the learner's to skip. Any other NaN is the class's."""
        if not self.is_loss_finite:
            return {"norm": None}, b""
        gradients = self._gradients()
        norm = float(nn.utils.get_total_norm(list(gradients.values())))
        if not np.isfinite(norm):
            name = next(
                (n for n, it in gradients.items() if not it.isfinite().all()), "the network"
            )
            raise ClassError(
                f"the gradient of {name} is NaN or infinite; look for an operation that has no"
                " slope at 0, such as sqrt or log"
            )
        self.norm = norm
        return {"norm": norm}, b""

    def step(self, _: bytes, peak: float, share: float, settings: dict[str, float]) -> Reply:
        norm, self.norm = self.norm, None
        if norm is not None:
            self.is_half_updated = True
            if self.optimizer is None:
                self.optimizer = _optimizer.Optimizer(
                    self.trained, peak, settings, self.optimizer_file
                )
                self.optimizer_file = b""
            if norm > (most := settings["max_gradient_norm"]):
                nn.utils.clip_grads_with_norm_(self.parameters.values(), most, torch.tensor(norm))
            self.optimizer.step(share)
            self.is_half_updated = False
        for parameter in self.parameters.values():
            parameter.grad = None
        self.is_loss_finite = True
        return None

    def restore_optimizer(self, file: bytes) -> Reply:
        """With no file, it starts afresh."""
        self.optimizer, self.optimizer_file = None, file or _optimizer.empty_file()
        return None

    def save_optimizer(self, _: bytes) -> Reply:
        return {}, self.optimizer.to_file() if self.optimizer else self.optimizer_file

    def save(self, _: bytes, network: int, header: str, merges: bool) -> Reply:
        if self.is_half_updated:
            raise ClassError("the optimiser failed within a step, so nothing is saved")
        tensors = tensors_of(self.networks[network])
        if self.has_given_nan and self._has_diverged(json.loads(header)["class"], tensors):
            raise ClassError("its weights have diverged, so they are not saved")
        if merges:
            module, info = self._adapted(network), json.loads(header)
            before = sample_chances(module, self.source)
            for layer in adapted_layers(module):
                layer.merge()
            if not are_alike(before, sample_chances(module, self.source), module):
                raise ClassError("merging changes its moves, as with tied weights; pull it whole")
            info["class"]["parameters"] -= sum(
                t.numel() for n, t in tensors.items() if is_adapter(n)
            )
            tensors = {n: each for n, each in tensors_of(module).items() if not is_adapter(n)}
            header = json.dumps(info)
        return {}, to_file(tensors, {"outply": header})

    def _has_diverged(self, info: dict[str, Any], tensors: Tensors) -> bool:
        """Whether a new network is sound until it gets these weights, so that no run resumes."""
        is_sound = False
        try:
            fresh, is_sound = build(self.cls, self.source, info, None, device=self.device), True
            load_tensors(fresh, tensors)
            sample_chances(fresh, self.source)
        except NotFiniteError:
            return is_sound
        return False

    def save_adapter(self, _: bytes, network: int) -> Reply:
        module = self._adapted(network)
        for name, each in module.named_parameters():
            if each.requires_grad and not is_adapter(name):
                raise ClassError(f"{name} is trained as well as the adapters; pull it --merged")
        return adapter_files(module)

    def _adapted(self, network: int) -> nn.Module:
        layers = adapted_layers(self.networks[network])
        if not layers or layers[0].disable_adapters:
            raise ClassError("this checkpoint has no LoRA adapters; pull it whole")
        return self.networks[network]
