"""Reading and writing model files, and exporting them to ONNX."""

import hashlib
import json
import os
from pathlib import Path

import chess
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from outply import _core
from outply._base import BasePolicy
from outply._deep import DeepPolicy
from outply._policy import Policy
from outply._sparse import SparsePolicy

# The earliest format that has each design and version that this package can compute.
_FORMATS = {
    ("attention", 1): 1,
    ("graph", 1): 2,
    ("sparse", 1): 3,
    ("sparse", 2): 4,
    ("deep", 1): 4,
}


def load(path: str | os.PathLike[str]) -> Policy | SparsePolicy | DeepPolicy:
    """Reads what `outply checkpoints pull` writes, a file or a folder, in fp32 on the CPU."""
    path = Path(path, "model.safetensors") if os.path.isdir(path) else Path(path)
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["outply"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] > _core.FORMAT:
            raise ValueError(f"{path} has format {header['format']}; upgrade the outply package")
        if header.get("head") == "value":
            raise ValueError(f"{path} is a reward model; give a policy's checkpoint")
        design, version = header.get("design", "attention"), header.get("version", 1)
        if (design, version) not in _FORMATS:
            raise ValueError(
                f"{path} holds version {version} of the design {design}, which this package lacks;"
                " upgrade it"
            )
        policy: Policy | SparsePolicy | DeepPolicy
        if design == "sparse":
            rows, width = tensors["table"].shape
            policy = SparsePolicy(rows, width, len(tensors["output"]))
        elif design == "deep":
            shapes = tensors["table"].shape, tensors["squares"].shape
            policy = DeepPolicy(header["architecture"], *shapes)
        else:
            policy = Policy(**header["architecture"], design=design)
        policy.load_state_dict(tensors)
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise ValueError(
            f"{path} is not a whole outply model; pull the checkpoint again"
        ) from error
    policy.step, policy.parent = header["step"], hashlib.sha256(path.read_bytes()).hexdigest()
    return policy.eval()


def save(policy: BasePolicy, path: str | os.PathLike[str]) -> None:
    """Writes a file that outply plays, and that names the file that the policy was loaded from."""
    tensors = {
        name: each.detach().float().cpu().contiguous() for name, each in policy.state_dict().items()
    }
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise ValueError(
                f"{name} holds NaN or infinity, so the policy could not play; nothing is saved"
            )
    header = {
        "format": _FORMATS[policy.design, policy.version],
        "architecture": policy.architecture,
        "step": policy.step,
        "design": policy.design,
        "version": policy.version,
        "parent": policy.parent,
    }
    partial = Path(path).with_name(f".{Path(path).name}.partial")
    partial.write_bytes(safetensors.torch.save(tensors, {"outply": json.dumps(header)}))
    partial.replace(path)


def export_onnx(policy: BasePolicy, path: str | os.PathLike[str]) -> None:
    """Writes one ONNX file. It takes what `policy.encode` makes, and gives `logits`."""
    # The exporter would take two sizes that happen to be equal in the example to be always so.
    example = policy.encode([chess.STARTING_FEN, "r3k2r/8/8/3q4/4N3/8/8/R3K2R w KQkq - 0 1"])
    positions, moves, free = (
        torch.export.Dim("positions"),
        torch.export.Dim("moves"),
        torch.export.Dim.DYNAMIC,
    )
    by_move = {0: positions, 1: moves}
    shapes: tuple[object, ...]
    if policy.design in ("sparse", "deep"):
        shapes = ({0: positions, 1: free}, {**by_move, 2: free}, {**by_move, 2: free})
        if policy.design == "deep":
            shapes += ({0: positions, 1: free}, {**by_move, 3: free})
    else:
        shapes = ({0: positions}, by_move, by_move)
        shapes += (({0: positions}, by_move),) if policy.design == "graph" else ()
    torch.onnx.export(
        policy,
        tuple(example),
        path,
        input_names=list(policy._INPUTS)[: len(example)],
        output_names=["logits"],
        dynamic_shapes=shapes,
        dynamo=True,
        external_data=False,
        verbose=False,
    )
