"""NEXUS lists of characters or taxa, such as `1-9\\3 12 - . name`."""

import re
from collections.abc import Iterable, Mapping, Sequence

from cladebench.core.errors import InputError
from cladebench.core.names import as_words, name_key
from cladebench.formats.commands import unquote

_RANGE = re.compile(r"([0-9]{1,9}|\.)(?:-([0-9]{1,9}|\.))?")
_STRIDE = re.compile(r"(.+?)(?:\\([1-9][0-9]{0,8}))?", re.DOTALL)

Members = list[int] | str  # what a name stands for, or why it cannot be used


def word_key(word: str) -> str:
    """The form in which the names of sets, characters and taxa are compared."""
    return name_key(unquote(word)).casefold()


def by_name(names: Iterable[tuple[int, str]]) -> dict[str, Members]:
    """Characters or taxa under their names, which must be distinct to be of use."""
    named: dict[str, Members] = {}
    loosely: dict[str, Members] = {}
    for index, name in names:
        for known, key in ((named, word_key(name)), (loosely, as_words(name).casefold())):
            known[key] = f"more than one is called {name!r}" if key in known else [index]
    return loosely | named


def _items(words: Sequence[str]) -> list[str]:
    """The words, with the parts of each range put together."""
    items: list[str] = []
    for word in words:
        if items and (word[0] in "-\\" or items[-1][-1] in "-\\"):
            items[-1] += word
        elif word != ",":
            items.append(word)
    return items


def _members(item: str, span: range, named: Mapping[str, Members]) -> Sequence[int]:
    if numbers := _RANGE.fullmatch(item):
        ends = (numbers[1], numbers[2] or numbers[1])
        low, high = (len(span) if end == "." else int(end) for end in ends)
        if low > high:
            raise InputError(f"the range {item} runs backwards")
        if low < 1 or high > len(span):
            raise InputError(f"{item} is outside 1-{len(span)}")
        return span[low - 1 : high]
    found = named.get(word_key(item), named.get(as_words(word_key(item))))
    if isinstance(found, str):
        raise InputError(found)
    if found is not None:
        return found
    if item.lower() == "all":
        return span
    raise InputError(f"{item[:40]!r} is not a number, a range or a known name")


def select(words: Sequence[str], span: range, named: Mapping[str, Members]) -> list[int]:
    """The members of a list, whose numbers count from 1 within `span`.

    >>> select(["2", "-", ".\\\\2", "horn"], range(6), {"horn": [0]})
    [1, 3, 5, 0]
    """
    chosen: list[int] = []
    for item in _items(words):
        parts = _STRIDE.fullmatch(item)
        assert parts is not None
        chosen += _members(parts[1], span, named)[:: int(parts[2] or 1)]
    return chosen


def vector_values(words: Sequence[str], span: range, tokens: bool) -> Sequence[str]:
    """One value per character, written as words or, unless they must be `tokens`, as digits."""
    run_together = len(words) != len(span) and (len(words) == 1 or not tokens)
    values = "".join(words) if run_together else words
    if len(values) != len(span):
        raise InputError(f"the vector has {len(values)} values for {len(span)} characters")
    return values
