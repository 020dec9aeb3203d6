"""Let Python keep its bytecode in a checkout's own environment.

Where PYTHONDONTWRITEBYTECODE is set, as in many containers, each job would otherwise compile NumPy
and Snakemake again. uv's `compile-bytecode` prevents that too, but checks every file on every call.
"""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_LINE = "import sys; sys.dont_write_bytecode = '-B' in sys.orig_argv\n"


class KeepBytecode(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" and os.name == "posix":
            path = Path(self.directory, "_cladebench_bytecode.pth")
            path.write_text(_LINE)
            build_data["force_include_editable"] = {str(path): path.name}
