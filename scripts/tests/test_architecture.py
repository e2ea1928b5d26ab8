"""The architecture check finds each kind of breach, and nothing else."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from check_architecture import Crate, violations


def check(name: str, uses: str = "", tests_use: str = "", source: str = "", **modules: str) -> str:
    with tempfile.TemporaryDirectory() as directory:
        (Path(directory) / "src").mkdir()
        (Path(directory) / "src/lib.rs").write_text(source)
        for module, code in modules.items():
            (Path(directory) / f"src/{module}.rs").write_text(code)
        crate = Crate(name, Path(directory), frozenset(uses.split()), frozenset(tests_use.split()))
        return "\n".join(violations(crate))


class Architecture(unittest.TestCase):
    def test_a_role_may_use_libraries_but_no_role_even_in_tests(self) -> None:
        self.assertEqual(check("actor", "model proto tokio"), "")
        self.assertIn("may not depend on learner", check("actor", "learner"))
        self.assertIn("may not depend on learner", check("actor", tests_use="learner"))

    def test_a_library_may_use_only_its_listed_neighbours(self) -> None:
        self.assertEqual(check("reward", "chess"), "")
        self.assertIn("may not depend on model", check("reward", "model"))
        self.assertIn("add newcomer to LIBRARIES", check("newcomer"))

    def test_the_launcher_may_use_roles_but_no_role_may_use_it(self) -> None:
        self.assertEqual(check("launch", "learner"), "")
        self.assertIn("may not depend on launch", check("learner", "launch"))

    def test_modules_may_not_import_each_other_in_a_circle(self) -> None:
        chain = {"a": "use crate::b::B;", "b": "fn f() { super::c::g() }"}
        self.assertEqual(check("actor", **chain, c="// use crate::a::A;"), "")
        self.assertIn("a -> b -> c -> a", check("actor", **chain, c="use crate::{a::A, d};"))

    def test_a_circle_through_a_re_export_counts_and_one_through_tests_does_not(self) -> None:
        crate = {"source": "pub use a::A;", "a": "use crate::b::B;"}
        self.assertIn("a -> b -> a", check("actor", **crate, b="use crate::A;"))
        self.assertEqual(check("actor", **crate, b="#[cfg(test)]\nmod tests { use crate::A; }"), "")

    def test_only_model_and_learner_name_tch(self) -> None:
        self.assertEqual(check("learner", "tch"), "")
        self.assertIn("tch", check("outply", "tch"))

    def test_a_pure_crate_does_no_input_or_output(self) -> None:
        self.assertEqual(check("reward", source="/// println!()\nuse std::{fmt, ops};"), "")
        for source in ["\nuse std::fs;", "use std::{fmt,\n net::TcpStream};", '\neprintln!("");']:
            self.assertIn("lib.rs:2:", check("rating", source=source))
