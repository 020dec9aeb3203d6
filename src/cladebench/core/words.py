"""Small pieces of sentences."""

from collections.abc import Iterable, Sequence


def joined(items: Iterable[object], most: int | None = 12) -> str:
    """A list as prose, cut short after `most` items.

    >>> joined("abc"), joined("abc", 2), joined(["Aus Smith, 1859", "Bus", "Cus"])
    ('a, b and c', 'a, b and 1 more', 'Aus Smith, 1859; Bus and Cus')
    """
    words = [str(item) for item in items]
    if most and len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [separated(words[:-1]), *words[-1:]]))


def spoken(name: str) -> str:
    """A taxon's name as it is printed."""
    return name.replace("_", " ")


def separated(words: Sequence[str]) -> str:
    """Words with commas between them or, if one has a comma of its own, semicolons."""
    return ("; " if any("," in word for word in words) else ", ").join(words)


def counted(count: float, one: str, many: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "step"), counted(2000, "matrix", "matrices")
    ('1 step', '2,000 matrices')
    """
    return f"{count:,g} {one if count == 1 else many or one + 's'}"


def capitalised(clause: str) -> str:
    """A clause as a sentence."""
    return f"{clause[0].upper()}{clause[1:]}."
