"""Apomorphies on a tree's branches, as filled and open boxes."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from cladebench.figures.lettering import INK, SMALLEST, Run, plain
from cladebench.figures.marks import Beads, Marks
from cladebench.figures.page import KeyEntry
from cladebench.figures.sheet import WHITE, Box, Pen, Sheet

# These are in points.
_SIDE = 3.2  # of a box
_RISE = 4.4  # from the middle of a box to the middle of its numbers
_HEIGHT = 15.5
_SPACE = 2.0  # between the numbers of neighbours


class Change(NamedTuple):
    """An apomorphy: its character's number, the state it gains, and whether it is unique."""

    character: int
    state: str
    unique: bool


def _box(unique: bool, sheet: Sheet, x: float, y: float) -> None:
    sheet.box(Box.around(x, y, _SIDE, _SIDE), INK if unique else WHITE, Pen(width=0.45))


def _draw(change: Change, sheet: Sheet, x: float, y: float) -> None:
    _box(change.unique, sheet, x, y)
    sheet.write(plain(str(change.character), SMALLEST), x, y - _RISE, align=0.5)
    sheet.write(plain(change.state, SMALLEST), x, y + _RISE, align=0.5)


def _beads(changes: Sequence[Change]) -> Beads:
    texts = [text for change in changes for text in (str(change.character), change.state)]
    width = max(_SIDE, *(plain(text, SMALLEST).width for text in texts)) + _SPACE
    return Beads([partial(_draw, change) for change in changes], width, _HEIGHT)


def apomorphy_marks(changes: Mapping[int, Sequence[Change]]) -> Marks:
    """A box for each change, with its character's number above and its new state below.

    Parameters
    ----------
    changes
        By split, those on each branch, in the order in which to draw them.
    """
    return Marks(
        beads={split: _beads(listed) for split, listed in changes.items() if listed},
        entries=[
            KeyEntry(_SIDE, partial(_box, True), (Run("Unique"),)),
            KeyEntry(_SIDE, partial(_box, False), (Run("Homoplastic"),)),
        ],
        key="Each change has its character above and its new state below.",
    )
