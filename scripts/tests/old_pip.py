"""Runs a copy of the set-up with an old pip, against a stand-in for PyTorch's index.

Usage: old_pip.py PIP_VERSION, in an empty folder
"""

import functools
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


def publish(project: str, name: str, version: str, requires: str, files: dict[str, Any]) -> None:
    """Like PyTorch's index, this offers the metadata apart, with the wheel's own spelling."""
    folder, info = Path("index", project), f"{name}-{version}.dist-info"
    folder.mkdir(parents=True)
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}"
    wheel = f"{name}-{version}-py3-none-any.whl"
    tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    own = {f"{info}/METADATA": metadata, f"{info}/WHEEL": tags, f"{info}/RECORD": ""}
    with zipfile.ZipFile(folder / wheel, "w") as archive:
        for path, content in (files | own).items():
            archive.writestr(path, content)
    (folder / f"{wheel}.metadata").write_text(metadata)
    link = f'<a href="{wheel}" data-dist-info-metadata="true">{wheel}</a>'
    (folder / "index.html").write_text(f"<!DOCTYPE html>{link}")


library = Path("/bin/true").read_bytes()
version = "#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR 11\n"
libtorch: dict[str, Any] = {
    f"torch/lib/{name}.so": library for name in ["libtorch", "libtorch_cpu"]
}
libtorch["torch/include/torch/headeronly/version.h"] = version
publish("torch", "torch", "2.11.0", "Requires-Dist: typing-extensions>=99\n", libtorch)
publish("typing-extensions", "typing_extensions", "99", "", {"typing_extensions.py": ""})
handler = functools.partial(SimpleHTTPRequestHandler, directory="index")
server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
threading.Thread(target=server.serve_forever, daemon=True).start()

shutil.copytree(Path(__file__).parents[1], "checkout/scripts")
Path("checkout/scripts/tools.txt").write_text("test pypi six\n")
subprocess.run([sys.executable, "-m", "venv", "system"], check=True)
subprocess.run(["system/bin/pip", "install", "--quiet", f"pip=={sys.argv[1]}"], check=True)
# Only the system's own programs are on this PATH, and micromamba is made to be none of them.
Path("bin").mkdir()
for program in Path("/usr/bin").iterdir():
    if program.name != "micromamba":
        Path("bin", program.name).symlink_to(program)
ours = ("OUTPLY_", "PYTHON", "LIBTORCH")
environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)} | {
    "PATH": f"{Path.cwd()}/system/bin:{Path.cwd()}/bin",
    "XDG_CACHE_HOME": f"{Path.cwd()}/cache",
    "OUTPLY_CUDA": "0",
    "OUTPLY_TORCH_INDEX": f"http://127.0.0.1:{server.server_port}",
}
setup = ["checkout/scripts/setup.sh", "test", "true"]
subprocess.run(setup, env=environment, check=True)
subprocess.run(["cache/outply/venv/bin/python", "-c", "import six"], env=environment, check=True)
assert Path("cache/outply/torch-2.11.0-cpu/typing_extensions.py").exists()

# On another processor, conda-forge is asked for the build that exists there.
shutil.rmtree("cache/outply/torch-2.11.0-cpu")
fakes = {
    "uname": '[ "$1" = -m ] && echo aarch64 || echo Linux',
    "micromamba": 'echo "$@" >asked; exit 1',
}
for name, body in fakes.items():
    Path("system/bin", name).write_text(f"#!/bin/sh\n{body}\n")
    Path("system/bin", name).chmod(0o755)
subprocess.run(setup, env=environment, check=False)
assert "libtorch=2.12.1=cpu_generic*" in Path("asked").read_text()
