"""Matching taxon names between files, where a space and an underscore mean the same."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from cladebench.core.errors import InputError


@lru_cache(maxsize=100_000)
def name_key(name: str) -> str:
    """The form in which names are compared. Every underscore counts, even one at the end."""
    return " ".join(unicodedata.normalize("NFC", name).split()).replace("_", " ")


def as_words(name: str) -> str:
    """A name as words with single spaces between them.

    >>> as_words("_skull__roof_")
    'skull roof'
    """
    return " ".join(name_key(name).split())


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


def positions_among(names: Sequence[str], taxa: Sequence[str]) -> list[int | None]:
    """The position of each name among `taxa`, or None.

    Spare underscores are passed over where that cannot confuse two taxa.

    >>> positions_among(["a_", "a", "b_", "c"], ["a", "b"])
    [None, 0, 1, None]
    """
    exact = {name_key(taxon): index for index, taxon in enumerate(taxa)}
    found = [exact.get(name_key(name)) for name in names]
    if None not in found:
        return found
    unclaimed: dict[str, list[int]] = {}
    for index in set(range(len(taxa))).difference(found):
        unclaimed.setdefault(as_words(taxa[index]), []).append(index)
    claims = Counter(as_words(key) for key in set(map(name_key, names)) - set(exact))
    for place, name in enumerate(names):
        near = unclaimed.get(as_words(name), [])
        if found[place] is None and len(near) == claims[as_words(name)] == 1:
            found[place] = near[0]
    return found


def find_taxa(names: Iterable[str], taxa: Sequence[str]) -> list[int]:
    """The position of each name among `taxa`; an unknown one is refused with the nearest."""
    names = list(names)
    found = []
    for name, position in zip(names, positions_among(names, taxa), strict=True):
        if position is None:
            raise InputError(f"there is no taxon {name!r}{suggestion(name, taxa)}")
        found.append(position)
    return found


def match_taxa(names: Sequence[str], taxa: Sequence[str], against: str) -> list[int]:
    """The position among `taxa` of each of a tree's tips, which must be the same set."""
    found = positions_among(names, taxa)
    extra = [name for name, position in zip(names, found, strict=True) if position is None]
    absent = [taxa[index] for index in sorted(set(range(len(taxa))).difference(found))]
    if extra or absent:
        causes = [f"only the tree has {listing(extra)}"] if extra else []
        causes += [f"only {against} has {listing(absent)}"] if absent else []
        raise InputError(f"the tips do not match {against}: {'; '.join(causes)}")
    return [position for position in found if position is not None]
