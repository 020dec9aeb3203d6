"""Let Python keep its bytecode in a checkout's own environment.

Where PYTHONDONTWRITEBYTECODE is set, as in many containers, each job would otherwise compile NumPy
and Snakemake again. uv's `compile-bytecode` prevents that too, but checks every file on every call.
"""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Under a limit on the size of files, Python 3.11 would cut bytecode short, and fail ever after.
_LINE = (
    "import resource, sys; sys.dont_write_bytecode = '-B' in sys.orig_argv or "
    "resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY\n"
)


class KeepBytecode(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" and os.name == "posix":
            path = Path(self.directory, "_cladebench_bytecode.pth")
            path.write_text(_LINE)
            build_data["force_include_editable"] = {str(path): path.name}
