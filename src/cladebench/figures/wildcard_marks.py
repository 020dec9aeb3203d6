"""Letters on a reduced consensus that show where each pruned wildcard can attach."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cladebench.core.words import joined
from cladebench.figures.lettering import SMALLEST, plain, with_names
from cladebench.figures.marks import Beads, Marks, Symbol
from cladebench.figures.node_labels import Label
from cladebench.figures.page import KeyEntry
from cladebench.figures.sheet import WHITE, Box, Pen, Sheet

# Pale, to carry black letters. It is the letter that names a wildcard, so they may repeat.
_FILLS = ("#F5CF80", "#A9D9F4", "#8FD6BF", "#E8BFD6", "#F6EE8D", "#F0B08A", "#C9C2EA", "#D9D9D9")
_ALPHABET = "ABCDEFGHIKLMNOPRSTUVWXYZ"  # J and Q have tails, which a tag does not hold
_HEIGHT = 5.2  # points
_SPACE = 0.7


class Wildcard(NamedTuple):
    """A pruned taxon or clade, and by their splits, the reduced tree's branches that it can join
    and the groups within whose polytomies it can fall."""

    taxa: Sequence[str]
    branches: Collection[int]
    polytomies: Collection[int] = ()


def _tag(label: Label, width: float, sheet: Sheet, x: float, y: float) -> None:
    sheet.box(Box.around(x, y, width, _HEIGHT), label.fill, Pen(width=0.25), 1.5)
    sheet.write(label.phrase, x, y, align=0.5)


def _letters(index: int) -> str:
    """A to Z, and then AA, AB and so on."""
    rounds, letter = divmod(index, len(_ALPHABET))
    return (_letters(rounds - 1) if rounds else "") + _ALPHABET[letter]


def wildcard_marks(wildcards: Sequence[Wildcard], upright: Collection[str] = ()) -> Marks:
    """A letter for each wildcard on every branch that it can join, with a key.

    Parameters
    ----------
    wildcards
        In the order of their letters.
    upright
        As in `TreeStyle`.
    """
    labels = [
        Label(plain(_letters(index), SMALLEST), fill=_FILLS[index % len(_FILLS)])
        for index in range(len(wildcards))
    ]
    width = max((label.width for label in labels), default=0)
    strung: dict[int, list[Symbol]] = {}
    entries = []
    for label, wildcard in zip(labels, wildcards, strict=True):
        tag = partial(_tag, label, width)
        names = with_names(joined(wildcard.taxa, None), wildcard.taxa, upright)
        entries.append(KeyEntry(width, tag, names))
        for split in wildcard.branches:
            strung.setdefault(split, []).append(tag)
        within = partial(_tag, replace(label, fill=WHITE), width)
        for split in wildcard.polytomies:
            strung.setdefault(split, []).append(within)
    key = "Letters mark where each pruned taxon can attach." if wildcards else ""
    if any(each.polytomies for each in wildcards):
        key += " A white one means within the polytomy that follows."
    return Marks(
        beads={split: Beads(tags, width + _SPACE, _HEIGHT) for split, tags in strung.items()},
        entries=entries,
        key=key,
        taxa=[taxon for wildcard in wildcards for taxon in wildcard.taxa],
    )
