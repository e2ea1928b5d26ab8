"""Puts the built Python package and binary in the wheel, and marks it as one for this platform."""

import os
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        project = Path(self.root).parent
        binary = project / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "outply"
        sources = {project / "python" / "outply": "outply", binary: "outply/bin/outply"}
        build_data["force_include"] = {str(source): place for source, place in sources.items()}
        build_data["pure_python"] = False
        build_data["tag"] = "cp310-abi3-" + sysconfig.get_platform().replace("-", "_")
