"""A fingerprint of the source that goes into a module's kernels."""

import hashlib
import re
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).resolve().parents[2]  # the folder that holds the package
_IMPORT = re.compile(r"^from (cladebench[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _file_of(module: str) -> Path:
    return _SOURCE.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _imports(module: str) -> list[str]:
    """The modules of ours that one imports at its top level."""
    named = []
    for origin, names in _IMPORT.findall(_file_of(module).read_text("utf-8")):
        named += [origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))]
    return [name for name in dict.fromkeys(named) if _file_of(name).is_file()]


def imported_files(module: str) -> list[Path]:
    """A module's file, and those of every module of ours that it imports, however indirectly."""
    found = [module]
    for each in found:
        found += [name for name in _imports(each) if name not in found]
    return sorted(map(_file_of, found))


@cache
def source_hash(module: str) -> str:
    """A hash that changes with any function or constant that a module's kernels can use."""
    source = b"".join(path.read_bytes() for path in imported_files(module))
    return hashlib.sha256(source).hexdigest()[:16]
