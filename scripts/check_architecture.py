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

# The workspace crates that each may use. A new crate needs a line here.
LIBRARIES: dict[str, set[str]] = {
    "chess": set(),
    "rating": set(),
    "reward": {"chess"},
    "model": {"chess"},
    "proto": {"chess"},
    "uci": {"chess", "model", "rating"},
    "llm-env": {"chess", "rating", "reward", "uci"},
    "run": {"chess", "model", "proto", "rating", "reward", "uci"},
    "dashboard": {"chess", "model", "rating", "run"},
}
ROLES = {"actor", "learner", "evaluator"}
MAY_USE = (
    LIBRARIES
    | {role: set(LIBRARIES) for role in ROLES}
    | {"launch": set(LIBRARIES) | ROLES, "python": {"chess", "model"}}
    | {"outply": set(LIBRARIES) | ROLES | {"launch"}}
)

TORCH = {"tch", "torch-sys"}
TORCH_USERS = {"model", "learner"}
# clippy.toml forbids the methods that bypass `upload` and `download`. It cannot name conversions.
CONVERSION = re.compile(r"\bTensor::(?:try_)?from\(|\b(?:Vec(?:::<[^(]*>)?|f32|f64)::try_from\(")

# The folders below src/ that only compute.
PURE = {"chess": "rules", "learner": "objective", "rating": "", "reward": ""}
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
    # Tests may borrow any library, but nothing else that the crate itself may not use.
    members = (crate.uses | (crate.tests_use - LIBRARIES.keys())) & MAY_USE.keys()
    for other in sorted(members - MAY_USE[crate.name]):
        yield f"{manifest}: {crate.name} may not depend on {other}"
    if everything & TORCH and crate.name not in TORCH_USERS:
        yield f"{manifest}: only model and learner may name tch"
    for cycle in cycles(crate.directory / "src"):
        yield f"{crate.directory}: modules import each other: {cycle}; move what they share apart"
    if crate.name in TORCH_USERS:
        yield from found_in(crate.directory / "src", CONVERSION, "use `upload` or `download`")
    if crate.name in PURE:
        complaint = "this folder does no I/O; move this to its caller"
        yield from found_in(crate.directory / "src" / PURE[crate.name], INPUT_OUTPUT, complaint)


def found_in(folder: Path, pattern: re.Pattern[str], complaint: str) -> Iterator[str]:
    for path in sorted(folder.rglob("*.rs")):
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
