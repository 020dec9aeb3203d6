"""Matching taxon names between files, where a space and an underscore mean the same."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from cladebench.core.errors import InputError


@lru_cache(maxsize=100_000)
def name_key(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split())


def suggestion(name: str, known: Iterable[str]) -> str:
    """A clause that offers the nearest known name, if any is near."""
    folded = {name_key(other).casefold(): other for other in known}
    near = difflib.get_close_matches(name_key(name).casefold(), folded, n=1, cutoff=0.5)
    return f" (nearest: {folded[near[0]]!r})" if near else ""


def listing(items: Sequence[object], most: int = 6) -> str:
    """A few items for a message, with a count of the rest."""
    shown = ", ".join(map(str, items[:most]))
    return shown + (f" and {len(items) - most} more" if len(items) > most else "")


def check_distinct(names: Iterable[str]) -> None:
    """Refuse a list in which a taxon comes twice."""
    seen = set()
    for name in names:
        if name_key(name) in seen:
            raise InputError(f"the taxon {name!r} appears twice")
        seen.add(name_key(name))


def find_taxa(names: Iterable[str], taxa: Sequence[str]) -> list[int]:
    """The position of each name among `taxa`; an unknown one is refused with the nearest."""
    positions = {name_key(taxon): index for index, taxon in enumerate(taxa)}
    found = []
    for name in names:
        if name_key(name) not in positions:
            raise InputError(f"there is no taxon {name!r}{suggestion(name, taxa)}")
        found.append(positions[name_key(name)])
    return found


def match_taxa(names: Sequence[str], taxa: Sequence[str], against: str) -> list[int]:
    """The position among `taxa` of each of a tree's tips, which must be the same set."""
    have, want = set(map(name_key, names)), set(map(name_key, taxa))
    extra = [name for name in names if name_key(name) not in want]
    absent = [name for name in taxa if name_key(name) not in have]
    if extra or absent:
        causes = [f"only the tree has {listing(extra)}"] if extra else []
        causes += [f"only {against} has {listing(absent)}"] if absent else []
        raise InputError(f"the tips do not match {against}: {'; '.join(causes)}")
    return find_taxa(names, taxa)
