"""Which libtorch the set-up chooses, in a copy of the scripts with a cache of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# `make test` has run the set-up, so the checkout names a real libtorch.
REAL = Path((ROOT / ".cargo/config.toml").read_text().split('LIBTORCH = "')[1].split('"')[0])


class SetUp(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="set up "))
        self.addCleanup(shutil.rmtree, self.home)
        shutil.copytree(ROOT / "scripts", self.home / "scripts")
        (self.home / "scripts/tools.txt").write_text("")
        self.config = self.home / ".cargo/config.toml"
        self.cached = self.home / "cache/outply/torch-2.11.0/torch"
        # A Python with no torch, whose pip is cut off once it has written a whole libtorch.
        self.python(
            '[ "$2" = --version ] && exit; [ "$2" = install ] || exit 1\n'
            'while [ "$1" != --target ]; do shift; done\n'
            f'mkdir -p "$2" && ln -s "{REAL}" "$2/torch"; exit 1'
        )

    def python(self, body: str) -> None:
        (self.home / "python3").write_text(f"#!/bin/sh\n{body}\n")
        (self.home / "python3").chmod(0o755)

    def set_up(
        self, libtorch: Path | str = "", cuda: str = "0", path: str = os.environ["PATH"]
    ) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {
            "LIBTORCH": str(libtorch),
            "OUTPLY_CUDA": cuda,
            "PATH": f"{self.home}:{path}",
            "XDG_CACHE_HOME": str(self.home / "cache"),
        }
        command = [str(self.home / "scripts/setup.sh"), "build", "echo", "built"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def test_a_cached_libtorch_is_reused_and_a_second_run_is_silent(self) -> None:
        self.cached.parent.mkdir(parents=True)
        self.cached.symlink_to(REAL)
        self.assertEqual(self.set_up().stdout, "built\n")
        self.assertEqual(self.config.read_text(), f'[env]\nLIBTORCH = "{self.cached}"\n')
        again = self.set_up()
        self.assertEqual((again.stdout, again.stderr), ("built\n", ""))

    def test_pythons_own_torch_is_reused(self) -> None:
        self.python(f'echo "{REAL}"')
        self.assertEqual(self.set_up().stdout, "built\n")
        self.assertIn(f'"{REAL}"', self.config.read_text())

    def test_the_variable_wins_and_the_users_other_settings_stay(self) -> None:
        self.config.parent.mkdir()
        self.config.write_text('[env]\nLIBTORCH = "/old"\nA = "b"\n[build]\njobs = 1\n')
        self.assertEqual(self.set_up(REAL).stdout, "built\n")
        expected = f'[env]\nLIBTORCH = "{REAL}"\nA = "b"\n[build]\njobs = 1\n'
        self.assertEqual(self.config.read_text(), expected)

    def test_a_wrong_variable_is_refused_with_its_cause(self) -> None:
        for name, minor in [("old", 9), ("broken", 11)]:
            header = self.home / name / "include/torch/headeronly/version.h"
            header.parent.mkdir(parents=True)
            header.write_text(f"#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR {minor}")
            (self.home / name / "lib").mkdir()
            (self.home / name / "lib/libtorch.so").touch()
        for libtorch, cause in [
            (self.home / "old", "is libtorch 2.9"),
            (self.home / "broken", "is incomplete"),
            (self.home / "absent", "does not hold libtorch"),
            (Path("torch"), "not an absolute path"),
        ]:
            result = self.set_up(libtorch)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn(cause, result.stderr)
        self.assertFalse(self.config.exists())

    def test_an_install_that_is_cut_off_does_not_count(self) -> None:
        (self.home / "df").write_text("#!/bin/sh\necho 99999\n")
        (self.home / "df").chmod(0o755)
        for _ in range(2):
            result = self.set_up(cuda="1")
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn("GB to download", result.stderr)
        self.assertFalse(self.cached.exists() or self.config.exists())

    @unittest.skipIf(Path("/proc/driver/nvidia").exists(), "this machine has a driver")
    def test_cuda_follows_the_driver(self) -> None:
        for name in ["df", "micromamba"]:
            (self.home / name).write_text(f"#!/bin/sh\necho 99999; [ {name} = df ]\n")
            (self.home / name).chmod(0o755)
        for library, has_cuda in [("libc.so.6", False), ("libcuda.so.1", True)]:
            (self.home / "ldconfig").write_text(f"#!/bin/sh\necho {library}\n")
            (self.home / "ldconfig").chmod(0o755)
            told = self.set_up(cuda="").stderr
            self.assertEqual(
                ("with CUDA" in told, "cpu_mkl" in told), (has_cuda, not has_cuda), told
            )

    @unittest.skipUnless(os.environ.get("CI") and shutil.which("micromamba"), "downloads 258 MB")
    def test_without_a_driver_no_cuda_is_installed_until_it_is_asked_for(self) -> None:
        result = self.set_up()
        self.assertEqual(result.stdout, "built\n", result.stderr)
        installed = {path.name for path in (self.home / "cache").rglob("lib*.so*")}
        self.assertIn("libtorch_cpu.so", installed)
        self.assertFalse(installed & {"libtorch_cuda.so", "libcudart.so.13", "libcudnn.so.9"})
        self.assertEqual(self.set_up().stderr, "")
        (self.home / "df").write_text("#!/bin/sh\necho 99999\n")
        (self.home / "df").chmod(0o755)
        self.assertIn("with CUDA", self.set_up(cuda="1").stderr)

    def test_without_micromamba_pip_is_asked_for_the_cpu_build(self) -> None:
        self.python(f'[ "$2" = --version ] && exit; echo "$@" >"{self.home}/asked"; exit 1')
        tools = self.home / "tools"
        tools.mkdir()
        for tool in Path("/usr/bin").iterdir():
            if tool.name != "micromamba":
                (tools / tool.name).symlink_to(tool)
        self.assertIn("for the CPU", self.set_up(path=str(tools)).stderr)
        self.assertIn("/whl/cpu torch==2.11.0", (self.home / "asked").read_text())

    @unittest.skipUnless(os.environ.get("CI") and sys.version_info < (3, 12), "downloads old pips")
    def test_it_works_with_the_pip_of_ubuntu_22_04_and_of_debian_12(self) -> None:
        for pip in ["22.0.2", "23.0.1"]:
            with tempfile.TemporaryDirectory() as folder:
                command = [sys.executable, str(ROOT / "scripts/tests/old_pip.py"), pip]
                result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
                self.assertEqual(result.returncode, 0, result.stderr.decode())

    def test_a_malformed_tool_is_refused_by_its_line(self) -> None:
        (self.home / "scripts/tools.txt").write_text("# Tools\r\n\r\ntest debian jq\r\n")
        self.assertIn("tools.txt:3:", self.set_up(REAL).stderr)
