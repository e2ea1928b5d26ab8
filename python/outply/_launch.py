"""The wheel's `outply` command. It runs the binary on the installed PyTorch's libtorch."""

import os
import sys
from importlib import metadata
from pathlib import Path

_TORCH = "2.11."


def main() -> None:
    remedy = f"run: {sys.executable} -m pip install 'torch=={_TORCH}*'"
    try:
        torch = metadata.distribution("torch")
    except metadata.PackageNotFoundError:
        sys.exit(f"error: outply needs libtorch, which comes with PyTorch; {remedy}")
    if not torch.version.startswith(_TORCH):
        sys.exit(f"error: outply was not built for PyTorch {torch.version}; {remedy}")
    folders = [str(torch.locate_file("torch/lib")), os.environ.get("LD_LIBRARY_PATH", "")]
    # A class that `--model` names then runs in this same Python.
    environment = {"OUTPLY_PYTHON": sys.executable, **os.environ}
    environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    os.execve(Path(__file__).with_name("bin") / "outply", ["outply", *sys.argv[1:]], environment)
