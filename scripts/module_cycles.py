"""Finds modules of a crate that import each other in a circle.

Modules are compared with their siblings, each together with its own submodules. A parent and its
children are one unit, so a child may use what its parent defines. A name that is imported through
a re-export counts for the module that defines it. Tests are left out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

COMMENT_OR_TEXT = re.compile(r'//[^\n]*|"(?:\\.|[^"\\])*"|\'"\'', re.DOTALL)
TESTS = re.compile(r"#\[cfg\(test\)\]\s*mod \w+ \{.*", re.DOTALL)
USE = re.compile(r"\buse ([^;]+);")
INLINE_PATH = re.compile(r"\b(?:crate|super)(?:::\w+)+")


def read_modules(source: Path) -> dict[Module, str]:
    """The code of each module, without comments, strings and tests."""
    modules = {}
    for path in sorted(source.rglob("*.rs")):
        parts = path.relative_to(source).with_suffix("").parts
        if "tests" not in parts:
            code = TESTS.sub("", COMMENT_OR_TEXT.sub("", path.read_text(encoding="utf-8")))
            is_index = parts[-1] == "mod" or parts in (("lib",), ("main",))
            modules[parts[:-1] if is_index else parts] = code
    return modules


def expand(tree: str) -> Iterator[tuple[str, Module]]:
    """The names that a `use` brings in, each with its path: `a::{b, c::d as e}` gives b and e."""
    prefixes: list[list[str]] = [[]]
    for text, delimiter in re.findall(r"([^{},]*)([{},]|$)", tree):
        path, _, alias = text.strip().partition(" as ")
        words = prefixes[-1] + [word for word in path.split("::") if word]
        if delimiter == "{":
            prefixes.append(words)
            continue
        if path:
            words = words[:-1] if words[-1] == "self" else words
            yield alias or words[-1], tuple(words)
        if delimiter == "}":
            prefixes.pop()


class Imports:
    """What each module of one crate imports."""

    def __init__(self, source: Path) -> None:
        self.code = read_modules(source)
        self.names = {
            module: dict(name for tree in USE.findall(code) for name in expand(tree))
            for module, code in self.code.items()
        }

    def owner(self, module: Module, path: Module) -> Module:
        """The module that defines what `path` names when `module` writes it."""
        for at, word in enumerate(path):
            if word == "crate":
                module = ()
            elif word == "super":
                module = module[:-1]
            elif (*module, word) in self.code:
                module = (*module, word)
            elif at > 0 and word in self.names.get(module, {}):
                return self.owner(module, self.names[module][word])
            elif word != "self":
                break
        return module

    def of(self, module: Module) -> set[Module]:
        inline = [tuple(path.split("::")) for path in INLINE_PATH.findall(self.code[module])]
        return {self.owner(module, path) for path in [*self.names[module].values(), *inline]}


def cycles(source: Path) -> Iterator[str]:
    """One circle, such as `a -> b -> a`, for each set of sibling modules that has any."""
    imports = Imports(source)
    graphs: dict[Module, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for user in imports.code:
        for used in imports.of(user):
            for depth, (ours, theirs) in enumerate(zip(user, used, strict=False)):
                if ours != theirs:
                    graphs[user[:depth]][ours].add(theirs)
                    break
    for parent, graph in sorted(graphs.items()):
        try:
            TopologicalSorter({name: sorted(used) for name, used in graph.items()}).prepare()
        except CycleError as error:
            yield " -> ".join("::".join((*parent, name)) for name in reversed(error.args[1]))
