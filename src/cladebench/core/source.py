"""Where our own files are, and which release this is."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the workflow inside the package; in a checkout it is the repository's root.
WORKFLOW = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parent.parent


@cache
def versions(*more: str) -> dict[str, str]:
    """The versions of Python and of the packages that compute."""
    packages = ("cladebench", "numba", "numpy", *more)
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def release() -> str:
    """The version of cladebench."""
    return versions()["cladebench"]
