"""Checks the invariants of ARCHITECTURE.md against `cargo metadata` and the crates' source."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from module_cycles import cycles

ROOT = Path(__file__).resolve().parent.parent

# The workspace crates that each library may use. A new library needs a line here.
LIBRARIES: dict[str, set[str]] = {
    "game": set(),
    "rating": set(),
    "reward": {"game"},
    "formats": {"game"},
    "engine": {"game"},
    "sparse": {"game"},
    "model": {"game", "sparse"},
    "scores": {"engine", "formats", "game"},
    "store": {"rating"},
    "dashboard": {"game", "model", "rating", "store"},
    "mirror": {"store"},
    "textenv": {"game", "engine", "formats", "rating"},
    "proto": {"game"},
    "config": {"formats", "model", "proto", "rating", "reward", "store"},
    "checkpoints": {"config", "mirror", "model", "proto", "rating", "store"},
}
ROLES = {"actor", "learner", "evaluator"}
TOOLS = {"bench", "doctor", "launch", "matches", "offline", "python", "sweep", "uci"}
MAY_USE = (
    LIBRARIES
    | {role: set(LIBRARIES) for role in ROLES}
    | {tool: set(LIBRARIES) | ROLES | TOOLS for tool in TOOLS | {"worker"}}
    | {"outply": set(LIBRARIES) | ROLES | TOOLS | {"worker"}}
)

TORCH = {"tch", "torch-sys"}
TORCH_USERS = {"model", "learner"}
# clippy.toml forbids the methods that bypass `upload` and `download`. It cannot name conversions.
CONVERSION = re.compile(r"\bTensor::(?:try_)?from\(|\b(?:Vec(?:::<[^(]*>)?|f32|f64)::try_from\(")

PURE = {"game", "reward", "rating", "sparse"}
# Dependencies that the pure crates use for computation alone.
COMPUTATION = {
    "fearless_simd",
    "rand",
    "rand_chacha",
    "rand_distr",
    "serde",
    "shakmaty",
    "statrs",
    "thiserror",
}
INPUT_OUTPUT = re.compile(
    r"\bstd::(?:\{[^;]*?\b)?(?:env|fs|io|net|os|process)\b|\b(?:e?print(?:ln)?|dbg)!"
)


@dataclass(frozen=True)
class Crate:
    """A workspace member, named without the `outply-` prefix."""

    name: str
    directory: Path
    uses: frozenset[str] = frozenset()
    tests_use: frozenset[str] = frozenset()


def read_workspace() -> list[Crate]:
    command = ["cargo", "metadata", "--format-version", "1", "--no-deps"]
    metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
    crates = []
    for package in metadata["packages"]:
        named = [(d["name"].removeprefix("outply-"), d["kind"]) for d in package["dependencies"]]
        crates.append(
            Crate(
                name=package["name"].removeprefix("outply-"),
                directory=Path(package["manifest_path"]).parent,
                uses=frozenset(name for name, kind in named if kind != "dev"),
                tests_use=frozenset(name for name, kind in named if kind == "dev"),
            )
        )
    return crates


def violations(crate: Crate) -> Iterator[str]:
    manifest = crate.directory / "Cargo.toml"
    if crate.name not in MAY_USE:
        yield f"{manifest}: add {crate.name} to LIBRARIES in scripts/check_architecture.py"
        return
    everything = crate.uses | crate.tests_use
    # Tests may borrow any library, but no role or tool that the crate itself may not use.
    members = (crate.uses & MAY_USE.keys()) | (crate.tests_use & (ROLES | TOOLS))
    for other in sorted(members - MAY_USE[crate.name]):
        yield f"{manifest}: {crate.name} may not depend on {other}"
    if everything & TORCH and crate.name not in TORCH_USERS:
        yield f"{manifest}: only model and learner may name tch"
    for cycle in cycles(crate.directory / "src"):
        yield f"{crate.directory}: modules import each other: {cycle}; move what they share apart"
    if crate.name in TORCH_USERS:
        yield from found_in(crate, CONVERSION, "use outply_model::upload or download")
    if crate.name in PURE:
        for other in sorted(crate.uses - COMPUTATION - MAY_USE.keys()):
            yield f"{manifest}: {crate.name} does no I/O, and {other} is not listed in COMPUTATION"
        complaint = f"{crate.name} does no I/O; move this to its caller"
        yield from found_in(crate, INPUT_OUTPUT, complaint)


def found_in(crate: Crate, pattern: re.Pattern[str], complaint: str) -> Iterator[str]:
    for path in sorted((crate.directory / "src").rglob("*.rs")):
        code = re.sub(r"//.*", "", path.read_text(encoding="utf-8"))
        for use in pattern.finditer(code):
            line = code.count("\n", 0, use.end()) + 1
            yield f"{path}:{line}: {complaint}"


def main() -> int:
    crates = read_workspace()
    found = [violation for crate in crates for violation in violations(crate)]
    print("\n".join(found) or f"{len(crates)} crates keep the invariants")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
