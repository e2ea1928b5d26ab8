"""The networks of a user's class, and all that outply may ask of them.

crates/model/src/python/instance.rs calls these methods. Each takes a request's binary data and its
arguments, and returns those of any reply. No loss is computed here, and no file is written.
"""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from outply._adapters import adapter_files, frozen_norms, merge
from outply._batch import Batch, facts_version
from outply._classes import are_alike, build, import_class, logits_of, sample_chances
from outply._faults import ClassError, NotFiniteError, definition
from outply._tensors import Tensors, is_adapter, load_tensors, tensors_of, to_file
from outply._training import Training

_PROTOCOL = 1

Reply = tuple[dict[str, Any], bytes]


class Networks:
    """One network that may be trained, and any number that are only read."""

    def __init__(self) -> None:
        self.source = Path()
        # Where a fault is said to be, if no line of the user's code was running.
        self.fallback = ""
        self.networks: dict[int, nn.Module] = {}
        self.training: Training
        # The frozen parameters of the network in training.
        self.frozen: dict[str, nn.Parameter] = {}
        self.has_given_nan = False

    def open(
        self, _: bytes, protocol: int, file: str, name: str, device: str, threads: int
    ) -> None:
        self.source, self.fallback, self.device = Path(file), file, device
        if protocol != _PROTOCOL:
            raise ClassError("the outply program and its Python package are of different releases")
        torch.set_num_threads(threads)
        self.cls = import_class(self.source, name)
        self.fallback = definition(self.cls, self.source)

    def build(
        self, file: bytes, network: int, arguments: dict[str, Any], seed: int, trains: bool
    ) -> Reply:
        info = {"arguments": arguments, "seed": seed}
        tensors = safetensors.torch.load(file) if file else None
        made = build(self.cls, self.source, info, tensors, device=self.device, trains=trains)
        self.networks[network] = made
        if trains:
            self.training = Training(made)
            self.frozen = {name: it for name, it in made.named_parameters() if not it.requires_grad}
        # So the reference and the checkpoints of a run with adapters cost only their adapters.
        for name, own in made.named_parameters():
            if name in self.frozen and torch.equal(own, self.frozen[name]):
                own.data = self.frozen[name].data
        count = sum(each.numel() for each in made.parameters())
        return {"parameters": count, "facts": facts_version(made)}, b""

    def forget(self, _: bytes, network: int) -> None:
        del self.networks[network]

    def forward(self, arrays: bytes, network: int, trains: bool, threads: int) -> Reply:
        if threads != torch.get_num_threads():
            torch.set_num_threads(threads)
        module, batch = self.networks[network], Batch(arrays, self.device)
        if module.training != trains:
            module.train(trains)
            for layer in frozen_norms(module):
                layer.eval()
        try:
            if trains:
                logits = self.training.forward(batch, self.source)
            else:
                with torch.no_grad():
                    logits = logits_of(module, batch, self.source)
        except NotFiniteError:
            self.has_given_nan = True
            raise
        return {}, logits.detach().cpu().numpy().tobytes()

    def backward(self, gradient: bytes, is_loss_finite: bool) -> None:
        self.training.backward(gradient, is_loss_finite)

    def gradient_norm(self, _: bytes) -> Reply:
        return {"norm": self.training.gradient_norm()}, b""

    def step(self, _: bytes, peak: float, share: float, settings: dict[str, float]) -> None:
        self.training.step(peak, share, settings)

    def restore_optimizer(self, file: bytes) -> None:
        self.training.restore_optimizer(file)

    def save_optimizer(self, _: bytes) -> Reply:
        return {}, self.training.optimizer_file()

    def save(self, _: bytes, network: int, header: str, merges: bool) -> Reply:
        module, info = self.networks[network], json.loads(header)
        tensors = tensors_of(module)
        if merges:
            adapters = (each.numel() for name, each in tensors.items() if is_adapter(name))
            info["class"]["parameters"] -= sum(adapters)
            before = sample_chances(module, self.source)
            tensors = merge(
                module, lambda: are_alike(before, sample_chances(module, self.source), module)
            )
        elif self.training.is_half_updated:
            raise ClassError("the optimiser failed within a step, so nothing is saved")
        elif self.has_given_nan and self._has_diverged(info["class"], tensors):
            raise ClassError("its weights have diverged, so they are not saved")
        return {}, to_file(tensors, {"outply": json.dumps(info)})

    def save_adapter(self, _: bytes, network: int) -> Reply:
        return adapter_files(self.networks[network])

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
