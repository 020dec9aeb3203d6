"""Finding a user's files, and writing ours whole or not at all."""

import glob
import hashlib
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from cladebench.core.errors import InputError
from cladebench.core.source import WORKFLOW

Content = Iterable[str] | bytes  # a text, pieces of text, or bytes
Files = dict[str, Content]  # by name


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomically(path: Path, *, resume: bool = False) -> Iterator[Path]:
    """Give a path at which to make a file or folder. It becomes `path` once it is whole.

    With `resume`, what an unfinished attempt left there is kept for the next.
    """
    draft = path.with_name(f".{path.name}.{'unfinished' if resume else 'partial'}")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not resume:
        remove(draft)
    try:
        yield draft
        draft.replace(path)
    finally:
        if not resume:
            remove(draft)


def fill(path: Path, content: Content) -> None:
    """Put some content in a file that `atomically` gave."""
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines([content] if isinstance(content, str) else content)


def write_file(path: Path, content: Content) -> None:
    """Write a file, and any folders that it needs."""
    with atomically(path) as draft:
        fill(draft, content)


def write_files(folder: Path, files: Mapping[str, Content]) -> None:
    """Write files into a folder."""
    for name, content in files.items():
        write_file(folder / name, content)


def file_digest(path: Path | str) -> str:
    """A hash of a file's content."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()


def _matches(written: str, folder: Path) -> list[Path]:
    """The files that a name, a folder or a pattern gives within one folder."""
    given = Path(written).expanduser()
    if (folder / given).is_file():
        return [folder / given]
    pattern = Path(glob.escape(str(folder))) / given
    if (folder / given).is_dir():
        pattern = Path(glob.escape(str(folder / given)), "*")
    found = sorted(glob.glob(str(pattern), recursive=True))
    return [Path(name) for name in found if Path(name).is_file()]


def _same_files(first: Sequence[Path], second: Sequence[Path]) -> bool:
    return len(first) == len(second) and all(
        a.samefile(b) or (a.name == b.name and file_digest(a) == file_digest(b))
        for a, b in zip(first, second, strict=True)
    )


def find_files(written: str, folders: Sequence[Path]) -> list[Path]:
    """The files that a study means by a name, a folder or a pattern. There may be none.

    They are sought in the working folder and in `folders`, which hold the study's own files, and
    only then among cladebench's. Two of the user's folders must not give different files.
    """
    found = [paths for folder in (Path(), *folders) if (paths := _matches(written, folder))]
    for other in found[1:]:
        if not _same_files(found[0], other):
            raise InputError(
                f"{written!r} could mean {found[0][0].absolute()} or {other[0].absolute()}, which "
                "differ. Give its full path, or run the study from its own folder"
            )
    return found[0] if found else _matches(written, WORKFLOW)
