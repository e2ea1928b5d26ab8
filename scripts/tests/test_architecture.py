"""The architecture check finds each kind of breach, and nothing else."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from check_architecture import Crate, violations


def check(name: str, uses: str = "", tests_use: str = "", source: str = "") -> str:
    with tempfile.TemporaryDirectory() as directory:
        (Path(directory) / "src").mkdir()
        (Path(directory) / "src/lib.rs").write_text(source)
        crate = Crate(name, Path(directory), frozenset(uses.split()), frozenset(tests_use.split()))
        return "\n".join(violations(crate))


class Architecture(unittest.TestCase):
    def test_a_role_may_use_libraries_but_no_role_even_in_tests(self) -> None:
        self.assertEqual(check("actor", "model proto tokio"), "")
        self.assertIn("may not depend on learner", check("actor", "learner"))
        self.assertIn("may not depend on learner", check("actor", tests_use="learner"))

    def test_a_library_may_use_only_its_listed_neighbours(self) -> None:
        self.assertEqual(check("engine", "game"), "")
        self.assertIn("may not depend on model", check("engine", "model"))
        self.assertIn("add newcomer to LIBRARIES", check("newcomer"))

    def test_only_model_and_learner_name_tch(self) -> None:
        self.assertEqual(check("learner", "tch"), "")
        self.assertIn("tch", check("outply", "tch"))

    def test_a_pure_crate_does_no_input_or_output(self) -> None:
        self.assertEqual(check("game", "serde", source="/// println!()\nuse std::{fmt, ops};"), "")
        self.assertIn("tokio", check("game", "tokio"))
        for source in ["\nuse std::fs;", "use std::{fmt,\n net::TcpStream};", '\neprintln!("");']:
            self.assertIn("lib.rs:2:", check("rating", source=source))
