"""Writing files whole or not at all, and never over a user's own."""

import hashlib
import json
import tempfile
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from pathlib import Path

from cladebench.core.errors import InputError
from cladebench.formats.results import Files

_RECORD = ".cladebench-files.json"


def write_file(path: Path, content: Iterable[str] | bytes) -> None:
    """Write bytes, a text, or pieces of text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines([content] if isinstance(content, str) else content)


def write_files(folder: Path, files: Files) -> None:
    """Write files into a folder."""
    for name, content in files.items():
        write_file(folder / name, content)


def file_digest(path: Path) -> str:
    """A hash of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _record(folder: Path) -> dict[str, list[str]]:
    """The digests of what earlier commands wrote here, by file name."""
    path = folder / _RECORD
    return dict(json.loads(path.read_text("utf-8"))) if path.is_file() else {}


def _is_ours(path: Path, record: dict[str, list[str]]) -> bool:
    return path.is_file() and file_digest(path) in record.get(path.name, ())


def claim_folder(folder: Path, patterns: Collection[str]) -> None:
    """Make a folder for files with these names, unless it has a user's, or another command's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    record = _record(folder)
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        if not _is_ours(path, record):
            raise InputError(
                f"{path} was not written by cladebench, or has been edited since; "
                "move it, or choose another folder"
            )
    for name in record:
        if not any(fnmatch(name, each) for each in patterns) and _is_ours(folder / name, record):
            raise InputError(f"{folder} has the results of another command; choose another folder")


def publish(folder: Path, files: Files, patterns: Collection[str]) -> None:
    """Put a command's files, which `patterns` cover, in place of those from its last run."""
    claim_folder(folder, patterns)
    record = _record(folder)
    with tempfile.TemporaryDirectory(prefix=".cladebench-", dir=folder) as name:
        stage = Path(name)
        write_files(stage, files)
        stale = [
            path for path in folder.iterdir() if path.name in record and _is_ours(path, record)
        ]
        both = record | {
            name: [file_digest(stage / name), *record.get(name, ())[:1]] for name in files
        }
        write_file(stage / _RECORD, json.dumps(both))
        (stage / _RECORD).replace(folder / _RECORD)
        for path in stale:
            path.unlink()
        for name in files:
            (stage / name).replace(folder / name)
