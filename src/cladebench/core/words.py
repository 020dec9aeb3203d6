"""Small pieces of sentences."""

from collections.abc import Iterable


def joined(items: Iterable[object], most: int | None = 12) -> str:
    """A list as prose, cut short after `most` items.

    >>> joined("abc"), joined("abc", 2)
    ('a, b and c', 'a, b and 1 more')
    """
    words = [str(item) for item in items]
    if most and len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: float, one: str, many: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "step"), counted(2000, "matrix", "matrices")
    ('1 step', '2,000 matrices')
    """
    return f"{count:,g} {one if count == 1 else many or one + 's'}"
