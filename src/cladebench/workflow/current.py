"""The paths that the manual shows. They hold copies of the current results and of no others.

A file there is removed only if the store has the same bytes. Any other that is in the way is moved
to `set-aside/`, and one that is not in the way is left alone.
"""

import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cladebench.core.files import atomically, file_digest
from cladebench.core.words import counted
from cladebench.workflow.store import RECEIPT, Receipt, all_results, has_content

SET_ASIDE = "set-aside"
RECEIPTS = "receipts"


class Original(NamedTuple):
    """A file in the store."""

    path: str
    digest: str


def _shown_files(receipt: Receipt) -> Iterator[tuple[str, str]]:
    """Each file's path within the study's folder, and within the result's."""
    start = f"{receipt.shown_in}/" if receipt.shown_in else ""
    return ((start + name, name) for name in receipt.files)


def originals(result: Path) -> dict[str, Original]:
    """By the path at which users find it, each file of a result. Its receipt comes first."""
    receipt = Receipt.read(result / RECEIPT)
    if receipt is None:
        return {}
    own = Original(str(result / RECEIPT), file_digest(result / RECEIPT))
    files = {
        shown: Original(f"{result}/{name}", receipt.files[name])
        for shown, name in _shown_files(receipt)
    }
    return {f"{RECEIPTS}/{receipt.place}.json": own} | files


def shown_receipts(root: Path) -> dict[Path, Receipt]:
    """The receipts of the results that are at the manual's paths."""
    read = {path: Receipt.read(path) for path in (root / RECEIPTS).rglob("*.json")}
    return {path: receipt for path, receipt in read.items() if receipt}


class Survey(NamedTuple):
    """How a study's folder differs from its current results. Paths are within that folder.

    Attributes
    ----------
    lacking
        The current files that are not at their paths.
    outdated
        The files that must make way, each with any files of the store that it may be a copy of.
    """

    lacking: dict[str, Original]
    outdated: dict[str, list[Original]]

    @classmethod
    def of(cls, root: Path, current: Iterable[Path]) -> Survey:
        """`current` are the folders of the results that the study now calls for, and has."""
        current = set(current)
        wanted = {name: file for result in current for name, file in originals(result).items()}
        lacking = {
            name: file
            for name, file in wanted.items()
            if not has_content(f"{root}/{name}", file.digest)
        }
        ours: dict[str, list[Original]] = {name: [] for name in lacking}
        for path, receipt in shown_receipts(root).items():  # they outlast a store that is lost
            ours |= {shown: [] for shown, _ in _shown_files(receipt)}
            ours[path.relative_to(root).as_posix()] = []
        for result in all_results(root):
            for name, file in originals(result).items() if result not in current else ():
                ours.setdefault(name, []).append(file)
        outdated = {
            name: files
            for name, files in ours.items()
            if (name in lacking or name not in wanted) and (root / name).exists()
        }
        return cls(lacking, outdated)


class Mover:
    """Takes files out of the way, and can say what became of them."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.aside = root / SET_ASIDE / time.strftime("%Y-%m-%d-%H%M%S")
        self.stored = self.moved = 0

    def withdraw(self, name: str, copies: Iterable[Original] = ()) -> None:
        path = self.root / name
        if any(has_content(path, c.digest) and has_content(c.path, c.digest) for c in copies):
            path.unlink()
            self.stored += 1
        else:
            while (self.aside / name).exists():
                self.aside = self.aside.with_name(f"{self.aside.name}+")
            (self.aside / name).parent.mkdir(parents=True, exist_ok=True)
            path.rename(self.aside / name)
            self.moved += 1

    def tidy(self, names: Iterable[str]) -> None:
        """Remove the folders that some files have left empty."""
        folders = {parent for name in names for parent in PurePosixPath(name).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                (self.root / folder).rmdir()

    def show(self, files: Mapping[str, Original]) -> None:
        """Put copies of some files at their paths."""
        for name, file in files.items():
            path = self.root / name
            if has_content(path, file.digest):
                continue
            if path.exists():
                self.withdraw(name)
            with atomically(path) as draft:
                shutil.copy2(file.path, draft)

    def clauses(self) -> list[str]:
        """What was set aside."""
        said = []
        if self.stored:
            files = counted(self.stored, "file")
            said.append(f"{files} of superseded results, kept in {self.root / 'store'}")
        if self.moved:
            said.append(f"{counted(self.moved, 'edited or unknown file')}, moved to {self.aside}")
        return said


def show_only(root: Path, current: Iterable[Path]) -> list[str]:
    """Make the manual's paths hold these results and no others. Returns what was set aside."""
    lacking, outdated = Survey.of(root, current)
    mover = Mover(root)
    for name in sorted(outdated, key=lambda name: name.startswith(RECEIPTS)):  # they go last
        mover.withdraw(name, outdated[name])
    mover.tidy(outdated)
    mover.show(lacking)
    return mover.clauses()
