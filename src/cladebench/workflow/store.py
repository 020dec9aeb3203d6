"""The store: every result that a study has made, each in a folder that is never changed.

A result is at `store/PLACE/KEY`. Its place says what it is, such as `scores/DATASET/METHOD`, and
its key is a hash of all that made it. One that has to be made again under the same key, because it
was damaged or the user asked, goes beside it as `KEY.2`, then `KEY.3`.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from cladebench.core.errors import InputError
from cladebench.core.files import file_digest, write_file
from cladebench.formats.results import LaterFormatError, read_versioned_json, versioned_json

STORE = "store"
RECEIPT = ".receipt.json"
AFRESH = ".afresh"  # ends the name of a result for which no earlier analysis may be used
_KEY_LENGTH = 16
# The first part of each kind of place, and what the other parts name.
PLACES = {
    "matrices": ("dataset", "batch"),
    "analyses": ("dataset", "method", "batch"),
    "hypotheses": ("dataset", "experiment", "hypothesis", "method"),
    "scores": ("dataset", "method"),
    "tables": (),
    "comparison": ("matrix",),
    "diagnoses": ("matrix",),
    "places": ("matrix",),
    "costs": ("matrix",),
    "characters": ("matrix",),
    "prior": ("matrix",),
    "maps": ("matrix",),
    "generators": ("dataset",),
    "power": ("matrix", "hypothesis", "method"),
    "trust": ("matrix",),
    "figures": (),
    "report": (),
}


def key_of(*parts: Any) -> str:
    """A hash of some JSON values."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_KEY_LENGTH]


def digests(folder: Path) -> dict[str, str]:
    """The digest of each file within a folder, by its path there. Hidden files are left out."""
    found = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            found[path.relative_to(folder).as_posix()] = file_digest(path)
    return dict(sorted(found.items()))


def has_content(path: Path | str, digest: str) -> bool:
    """Whether a file is there, and has this digest."""
    try:
        return file_digest(path) == digest
    except FileNotFoundError, NotADirectoryError, IsADirectoryError:
        return False


class Sealed(BaseModel):
    """What a folder held when it was finished.

    Attributes
    ----------
    files
        The digest of each of its files.
    releases
        Those of cladebench that made them.
    finished
        When, in seconds since 1970. It only ever decides which of two equal results is used.
    """

    files: dict[str, str]
    releases: list[str]
    finished: float

    @classmethod
    def of(cls, folder: Path, releases: Sequence[str], **more: Any) -> Self:
        return cls(
            files=digests(folder), releases=sorted(set(releases)), finished=time.time(), **more
        )

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged."""
        try:
            return cls(**read_versioned_json(path))
        except LaterFormatError:
            raise
        except InputError, ValidationError:
            return None

    def write(self, path: Path) -> None:
        write_file(path, versioned_json(self.model_dump()))

    def is_whole(self, folder: Path) -> bool:
        """Whether a folder still has all the files, unchanged."""
        return all(has_content(f"{folder}/{name}", digest) for name, digest in self.files.items())


class Receipt(Sealed):
    """The record of a finished job, which is kept with its result.

    Attributes
    ----------
    place, name
        Its folder in the store.
    shown_in
        The folder, within the study's, in which users find its files.
    made_from
        The `content` of the results that it read.
    asked
        Its request.
    cautions
        Its warnings, for the report.
    """

    place: str
    name: str
    shown_in: str
    made_from: list[str]
    asked: Mapping[str, Any]
    cautions: list[str] = []

    @property
    def content(self) -> str:
        """A hash of all its files."""
        return key_of(self.files)


def made_from(inputs: Sequence[Receipt | None]) -> list[str]:
    """What a receipt records of its job's inputs. One that a user redirected has no receipt."""
    return sorted(receipt.content if receipt else "" for receipt in inputs)


def _generations(place: Path, key: str) -> dict[int, Path]:
    pattern = re.compile(rf"{key}(?:\.(\d+))?(?:{re.escape(AFRESH)})?")
    names = os.listdir(place) if place.is_dir() else ()  # noqa: PTH208
    matches = filter(None, map(pattern.fullmatch, names))
    return {int(match[1] or 1): place / match[0] for match in matches}


def latest(place: Path, key: str) -> Path | None:
    """The last result that was made under a key."""
    made = _generations(place, key)
    return made[max(made)] if made else None


def unused(place: Path, key: str, afresh: bool) -> Path:
    """The folder for the next result under a key."""
    number = max(_generations(place, key), default=0) + 1
    name = key if number == 1 else f"{key}.{number}"
    return place / (name + AFRESH if afresh else name)


def all_results(root: Path) -> Iterator[Path]:
    """The folder of every result in a study's store, finished or not."""
    result = re.compile(rf"\.?[0-9a-f]{{{_KEY_LENGTH}}}(\.\w+)*")
    for parent, folders, _ in os.walk(root / STORE):
        place = Path(parent).relative_to(root / STORE).parts
        if place and len(place) == 1 + len(PLACES.get(place[0], ())):
            yield from (Path(parent, name) for name in sorted(folders) if result.fullmatch(name))
            folders.clear()
