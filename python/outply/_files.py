"""Reading and writing model files, and exporting them to ONNX."""

import hashlib
import inspect
import json
import os
import warnings
from pathlib import Path
from typing import Any, overload

import chess
import safetensors.torch
import torch
from torch import nn

from outply import _classes, _core
from outply._base import BasePolicy
from outply._deep import DeepPolicy
from outply._policy import Policy
from outply._sparse import SparsePolicy
from outply._tensors import Tensors, tensors_of, to_file

_Path = str | os.PathLike[str]


def _built_in(header: dict[str, Any], tensors: Tensors) -> BasePolicy:
    design = header["design"]
    policy: BasePolicy
    if design == "sparse":
        rows, width = tensors["table"].shape
        policy = SparsePolicy(rows, width, len(tensors["output"]), "value.linear" in tensors)
    elif design == "deep":
        shapes = tensors["table"].shape, tensors["squares"].shape
        policy = DeepPolicy(header["architecture"], *shapes)
    elif design in ("attention", "graph"):
        policy = Policy(**header["architecture"], design=design)
    else:
        raise ValueError(f"only the outply program can compute the design {design}")
    policy.load_state_dict(tensors)
    policy.design, policy.version, policy.step = design, header["version"], header["step"]
    return policy.eval()


def _read(file: bytes, model: str | type[nn.Module] | None) -> nn.Module:
    """The Rust core checks the file, as it does for the outply program."""
    header = json.loads(_core.read_header(file))
    tensors = safetensors.torch.load(file)
    if header["head"] == "value":
        raise ValueError("this is a reward model; give a policy's checkpoint")
    if "class" not in header:
        network: nn.Module = _built_in(header, tensors)
    elif model is None:
        name = header["class"]["name"]
        raise ValueError(f'a checkpoint never runs code by itself; give model="FILE.py:{name}"')
    else:
        if isinstance(model, str):
            source, _, name = model.rpartition(":")
            model = _classes.import_class(Path(source).absolute(), name)
        network = _classes.build(model, _source(model), header["class"], tensors)
    vars(network)["_outply_header"] = header | {"parent": hashlib.sha256(file).hexdigest()}
    return network


def _source(cls: type[nn.Module]) -> Path:
    return Path(getattr(inspect.getmodule(cls), "__file__", "<notebook>"))


@overload
def load(path: _Path) -> BasePolicy: ...
@overload
def load(path: _Path, model: str | type[nn.Module]) -> nn.Module: ...


def load(path: _Path, model: str | type[nn.Module] | None = None) -> nn.Module:
    """Reads what `outply checkpoints pull` writes, a file or a folder, on the CPU.

    A checkpoint that was trained with `--model` needs that `model`: `FILE.py:CLASS`, or the class.
    """
    path = Path(path, "model.safetensors") if os.path.isdir(path) else Path(path)
    try:
        network = _read(path.read_bytes(), model)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if trained := vars(network)["_outply_header"].get("class"):
        source = _source(type(network))
        sha256 = hashlib.sha256(source.read_bytes()).hexdigest() if source.is_file() else None
        if (type(network).__name__, sha256) != (trained["name"], trained["sha256"]):
            warnings.warn(f"{source} is not the source that {path} was trained with", stacklevel=2)
    return network


def _chances(network: nn.Module) -> torch.Tensor:
    was_training, boards = network.training, _classes.sample_boards()
    try:
        network.eval()
        if not isinstance(network, BasePolicy):
            return _classes.sample_chances(network, _source(type(network)))
        return torch.tensor(
            [it[move] for it in network.probabilities(boards) for move in sorted(it)]
        )
    finally:
        network.train(was_training)


def save(policy: nn.Module, path: _Path) -> None:
    """Writes a file that outply plays, and that names the file that the policy was loaded from.

    The policy may have been trained, compiled or pruned. If the file would not play as the policy
    does, as after a change to its layers, this raises `ValueError` and writes nothing.
    """
    policy = getattr(policy, "_orig_mod", policy)
    if (header := vars(policy).get("_outply_header")) is None:
        raise ValueError("only a policy from outply.load can be saved, and not a wrapper around it")
    tensors = tensors_of(policy)
    for name in [name.removesuffix("_mask") for name in tensors if name.endswith("_mask")]:
        if f"{name}_orig" in tensors:
            tensors[name] = tensors.pop(f"{name}_orig") * tensors.pop(f"{name}_mask")
    if isinstance(policy, BasePolicy):
        tensors = {name: each.float() for name, each in tensors.items()}
    try:
        file = to_file(tensors, {"outply": json.dumps(header)})
        if not _classes.are_alike(_chances(policy), _chances(_read(file, type(policy))), policy):
            raise ValueError("it computes something that its tensors do not hold")
    except (ValueError, RuntimeError) as error:
        cause = str(error).split(";")[0]
        raise ValueError(f"{path} is not written, since it would not play: {cause}") from error
    partial = Path(path).with_name(f".{Path(path).name}.partial")
    partial.write_bytes(file)
    partial.replace(path)


def export_onnx(policy: BasePolicy, path: _Path) -> None:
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
