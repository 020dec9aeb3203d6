"""Errors that are shown to users as one message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class CladebenchError(Exception):
    """A problem whose message names its cause."""


class InputError(CladebenchError):
    """A file or a setting that cannot be used."""


class EngineError(CladebenchError):
    """An outside program failed, or gave an answer that does not check out."""


class CladebenchWarning(UserWarning):
    """A reason to doubt a result that came to light after its analysis was made."""


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Put the name of a file or setting in front of any message raised inside."""
    try:
        yield
    except CladebenchError as error:
        raise type(error)(f"{subject}: {error}") from None


def explain(error: BaseException) -> str:
    """One line about an error."""
    if isinstance(error, CladebenchError):
        cause = str(error)
    elif isinstance(error, OSError):
        cause = f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
    elif isinstance(error, MemoryError):
        cause = "there is not enough memory"
    else:
        cause = f"a fault in cladebench itself ({type(error).__name__}: {error})"
    return ": ".join([*reversed(getattr(error, "__notes__", [])), cause])
