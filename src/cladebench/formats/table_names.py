"""What the names in a table's margins suggest that its rows and columns are."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cladebench.core.names import as_words
from cladebench.formats.commands import whole_number

# What a heading may be made of. `Taxon name` is a heading; `Taxon 1` and `Species A` are names.
_TAXON_WORDS = {"taxon", "taxa", "species", "genus", "otu", "otus", "tip", "tips", "terminal"}
_TAXON_WORDS |= {"terminals", "specimen", "specimens"}
_CHARACTER_WORDS = {"character", "characters", "char", "chars", "trait", "traits"}
NUMBER_WORDS = {"no", "nr", "num", "number", "#", "id", "index", "row"}
_HEADING_WORDS = _TAXON_WORDS | _CHARACTER_WORDS | NUMBER_WORDS | {"name", "names", "label"}
TOTAL_WORDS = {"total", "totals", "subtotal", "sum", "missing", "scored"}
_SUMMARY_WORDS = TOTAL_WORDS | {"count", "mean", "average", "min", "max", "states", "steps"}
_ASSUMPTION_WORDS = {"weight", "weights", "ordered", "ordering", "additive", "type", "exclude"}
_ASSUMPTION_WORDS |= {"excluded", "include", "included"}
_FILLER_WORDS = {"of", "grand", "column", "all"}

_CHARACTER_NAME = re.compile(r"(c|ch|char|character|trait)[ ._#-]*[0-9]+\b.*", re.IGNORECASE)
_TAXON_NAME = re.compile(r"(t|sp|otu|taxon|species)[ ._-]*[0-9]+|(taxon|species)[ _].", re.I)
_NUMBERED = re.compile(r"[VX]?[0-9]+([.:)] .*)?")
_LATIN_NAME = re.compile(r"[A-Z][a-z]*\.?([ _][a-z]+\.?)?")


def words_of(field: str) -> set[str]:
    return set(re.findall(r"[^\W_]+|#", field.lower()))


def is_heading(field: str) -> bool:
    return words_of(field) <= _HEADING_WORDS


def is_about_the_data(field: str) -> bool:
    """Whether a name is that of a summary, such as `Total`, or of assumptions, such as `Weight`."""
    telling = words_of(field) - _HEADING_WORDS - _FILLER_WORDS
    return bool(telling) and telling <= _SUMMARY_WORDS | _ASSUMPTION_WORDS


def counts_up(fields: Sequence[str]) -> bool:
    """Whether fields run 1, 2, 3 or A, B, C, from any start."""
    numbers = [ord(f) if len(f) == 1 and f.isalpha() else whole_number(f) for f in fields]
    return len(fields) > 1 and all(a is not None and b == a + 1 for a, b in pairwise(numbers))


def names_run_across(heading: str, across: Sequence[str], down: Sequence[str]) -> bool:
    """Whether the names along the top are more like taxa than those down the side."""

    def mostly(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(name)) for name in names) > len(names)

    if mostly(_CHARACTER_NAME, across) or mostly(_NUMBERED, across):
        return False
    corner = words_of(heading)
    if mostly(_CHARACTER_NAME, down):
        return True
    if corner & _TAXON_WORDS or mostly(_TAXON_NAME, down):
        return False
    described = [name for name in down if name[:1].islower() or as_words(name).count(" ") > 1]
    return (
        bool(corner & _CHARACTER_WORDS)
        or mostly(_NUMBERED, down)
        or mostly(_TAXON_NAME, across)
        or (mostly(_LATIN_NAME, across) and 2 * len(described) > len(down))
    )
