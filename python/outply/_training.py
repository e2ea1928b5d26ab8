"""The network that is being trained: its gradient, and its steps."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from outply import _optimizer
from outply._batch import Batch
from outply._classes import logits_of
from outply._faults import ClassError


class Training:
    """A step is any number of `forward` and `backward`, then `gradient_norm`, then `step`."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        self.parameters = {n: each for n, each in network.named_parameters() if each.requires_grad}
        if not self.parameters:
            raise ClassError("the network has no parameter to train")
        self.statistics = [each for name, each in network.named_buffers() if "running_" in name]
        self.optimizer: _optimizer.Optimizer | bytes = _optimizer.empty_file()
        # The logits that wait for their gradient.
        self.logits = torch.empty(0)
        self.is_loss_finite = True
        # Set only while the gradient is fit for a step.
        self.norm: float | None = None
        self.is_half_updated = False

    def forward(self, batch: Batch, source: Path) -> torch.Tensor:
        """A pass that fails must not leave a NaN in a batch norm's statistics, which get saved."""
        kept = [each.clone() for each in self.statistics]
        try:
            self.logits = logits_of(self.network, batch, source)
        except BaseException:
            for buffer, before in zip(self.statistics, kept, strict=True):
                buffer.copy_(before)
            raise
        return self.logits

    def backward(self, gradient: bytes, is_loss_finite: bool) -> None:
        slopes = np.frombuffer(gradient, np.float32).reshape(self.logits.shape)
        self.is_loss_finite &= is_loss_finite and bool(np.isfinite(slopes).all())
        torch.autograd.backward(self.logits, torch.tensor(slopes, device=self.logits.device))
        self.logits = torch.empty(0)

    def gradient_norm(self) -> float | None:
        """A loss that is not finite is the learner's to skip. Any other NaN is the class's."""
        if not self.is_loss_finite:
            return None
        given = {name: each.grad for name, each in self.parameters.items() if each.grad is not None}
        dense = {name: it.coalesce().values() if it.is_sparse else it for name, it in given.items()}
        norm = float(nn.utils.get_total_norm(list(dense.values())))
        if not np.isfinite(norm):
            names = (name for name, each in dense.items() if not each.isfinite().all())
            raise ClassError(
                f"the gradient of {next(names, 'the network')} is NaN or infinite; look for an"
                " operation that has no slope at 0, such as sqrt or log"
            )
        self.norm = norm
        return norm

    def step(self, peak: float, share: float, settings: dict[str, float]) -> None:
        norm, self.norm = self.norm, None
        if norm is not None:
            self.is_half_updated = True
            if isinstance(self.optimizer, bytes):
                self.optimizer = _optimizer.Optimizer(self.network, peak, settings, self.optimizer)
            if norm > (most := settings["max_gradient_norm"]):
                nn.utils.clip_grads_with_norm_(self.parameters.values(), most, torch.tensor(norm))
            self.optimizer.step(share)
            self.is_half_updated = False
        for parameter in self.parameters.values():
            parameter.grad = None
        self.is_loss_finite = True

    def restore_optimizer(self, file: bytes) -> None:
        """It stays a file until the next step, which knows the rate. With none it starts afresh."""
        self.optimizer = file or _optimizer.empty_file()

    def optimizer_file(self) -> bytes:
        return self.optimizer if isinstance(self.optimizer, bytes) else self.optimizer.to_file()
