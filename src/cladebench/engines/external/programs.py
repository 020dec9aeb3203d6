"""Running an outside program safely, and the matrix that it is given."""

import glob
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from cladebench.core.errors import EngineError, InputError
from cladebench.core.files import find_files
from cladebench.core.matrix import Matrix
from cladebench.core.tree import members

LOG = "program.log"
_END_BYTES, _QUOTED_LINES = 4000, 4  # of a log: how much is read, and how much goes in a message


def find_program(program: str, folders: Sequence[Path], advice: str) -> Path:
    """The full path of an executable: a bare name is sought on the PATH, any other as a file."""
    if os.sep not in program:
        found = shutil.which(program)
    else:
        found = next(map(str, find_files(glob.escape(program), folders)), None)
    if found is None:
        raise InputError(f"the program {program!r} was not found. {advice}")
    if not os.access(found, os.X_OK):
        raise InputError(f"the program {found} is not executable; run chmod +x on it")
    return Path(found).absolute()


def safe_names(count: int) -> tuple[str, ...]:
    """Names that any program accepts, and that no program takes for a row number."""
    return tuple(f"T{number}" for number in range(1, count + 1))


def named_safely(taxa: int, count: int) -> str:
    """The safe names of a set of taxa."""
    names = safe_names(count)
    return " ".join(names[taxon] for taxon in members(taxa))


def with_safe_names(matrix: Matrix) -> Matrix:
    return replace(matrix, taxa=safe_names(matrix.n_taxa))


def weights_as_copies(cells: np.ndarray, ordered: np.ndarray, weights: np.ndarray) -> Matrix:
    """A safely named matrix in which each character is repeated as often as its weight says."""
    columns = np.repeat(np.arange(len(weights)), weights.astype(int))
    return Matrix.from_cells(safe_names(len(cells)), cells[:, columns], ordered=ordered[columns])


def last_words(folder: Path, name: str = LOG, boilerplate: re.Pattern[str] | None = None) -> str:
    """The end of a program's output, for a message, without lines that start with `boilerplate`."""
    with suppress(OSError), (folder / name).open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _END_BYTES))
        lines = [line.strip() for line in log.read().decode(errors="replace").splitlines()]
        telling = [line for line in lines if line and not (boilerplate and boilerplate.match(line))]
        said = " | ".join(telling[-_QUOTED_LINES:])
        return "".join(letter for letter in said if letter.isprintable())
    return ""


def run_program(
    arguments: Sequence[str | Path],
    folder: Path,
    time_limit: float,
    log: str = LOG,
    boilerplate: re.Pattern[str] | None = None,
) -> None:
    """Run a program in a folder, without a shell or any input, adding its output to `LOG` there.

    It is stopped, with anything that it started, at the time limit or when we are interrupted.
    `log` names the file whose end explains a failure, and `boilerplate` lines of it that do not.
    """
    name = Path(arguments[0]).name
    with (folder / LOG).open("ab") as output:
        try:
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | {"TERM": "dumb"},
            )
        except OSError as error:
            raise EngineError(f"{name} could not be started: {error.strerror}") from None
        try:
            code = process.wait(time_limit)
        except subprocess.TimeoutExpired:
            raise EngineError(f"{name} was stopped at its time_limit of {time_limit:g} s") from None
        finally:
            if process.poll() is None:
                for child in psutil.Process(process.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
                process.kill()
                process.wait()
    if code:
        how = f"exit code {code}" if code > 0 else signal.strsignal(-code)
        said = last_words(folder, log, boilerplate) or last_words(folder)
        raise EngineError(f"{name} failed ({how}): {said}")


@contextmanager
def reading_output(program: str) -> Iterator[None]:
    """Blame the program, not the user, for output that cannot be read."""
    try:
        yield
    except (InputError, ValueError, KeyError, IndexError) as error:
        raise EngineError(f"the output of {program} cannot be read: {error}") from None
