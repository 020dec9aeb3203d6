"""Writing a command's files into a folder, never over a user's own."""

import json
import tempfile
from collections.abc import Collection
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from cladebench.core.errors import InputError
from cladebench.core.files import Files, atomically, file_digest, fill, write_file

_RECORD = ".cladebench-files.json"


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
    earlier = [folder / name for name in record if _is_ours(folder / name, record)]
    with ExitStack() as stack:  # none takes its place until all are written
        for name, content in files.items():
            draft = stack.enter_context(atomically(folder / name))
            fill(draft, content)
            record[name] = [file_digest(draft), *record.get(name, ())[:1]]
        write_file(folder / _RECORD, json.dumps(record))
        for path in earlier:
            path.unlink()
