"""What can be put on a tree's branches and nodes, besides its supports."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil

from cladebench.figures.node_labels import Label
from cladebench.figures.page import KeyEntry
from cladebench.figures.sheet import ROUNDING, Box, Pen, Sheet

Symbol = Callable[[Sheet, float, float], None]  # draws something round a point
_PANEL = "#ececec"
_END = 2.0  # points of bare branch at each end of a string of beads
_BETWEEN = 1.0  # above and below them


@dataclass(frozen=True)
class Beads:
    """Symbols of one size, strung along a branch. Those that do not fit wrap, on a grey panel."""

    symbols: Sequence[Symbol]
    width: float
    height: float

    def length(self, rows: int) -> float:
        """The length of branch that they need in some number of rows."""
        return ceil(len(self.symbols) / rows) * self.width + 2 * _END

    def rows(self, length: float) -> int:
        """How many rows they need on a branch of some length."""
        return ceil(len(self.symbols) / int((length - 2 * _END + ROUNDING) / self.width))

    def box(self, start: float, end: float, y: float) -> Box:
        """What they cover on a branch, at its end."""
        rows = self.rows(end - start)
        half = rows * self.height / 2
        return Box(end - self.length(rows) + _END, y - half, end - _END, y + half)

    def band(self, length: float) -> float:
        """The height of page that they need to themselves."""
        return self.rows(length) * self.height + _BETWEEN

    def draw(self, sheet: Sheet, start: float, end: float, y: float) -> None:
        box, rows = self.box(start, end, y), self.rows(end - start)
        columns = ceil(len(self.symbols) / rows)
        if rows > 1:
            sheet.box(box, _PANEL, rounding=1.5)
        for place, symbol in enumerate(self.symbols):
            row, column = divmod(place, columns)
            symbol(
                sheet, box.left + (column + 0.5) * self.width, box.top + (row + 0.5) * self.height
            )


@dataclass(frozen=True)
class Marks:
    """Marks for one tree. A tree with any is drawn without its lengths, to make room.

    Attributes
    ----------
    beads, labels, pens
        By split: what is strung on a branch, written at it, and its line.
    of_groups
        Whether the pens mark groups, and so draw their uprights too.
    symbols
        By the set of taxa that descend from a node or tip, what is drawn over it.
    radius
        Of those symbols.
    entries, key
        The meanings of the symbols, and any sentences about them.
    taxa
        Any that the key names, but which are not on the tree.
    """

    beads: Mapping[int, Beads] = field(default_factory=dict)
    labels: Mapping[int, Label] = field(default_factory=dict)
    pens: Mapping[int, Pen] = field(default_factory=dict)
    of_groups: bool = False
    symbols: Mapping[int, Symbol] = field(default_factory=dict)
    radius: float = 0
    entries: Sequence[KeyEntry] = ()
    key: str = ""
    taxa: Collection[str] = ()

    @property
    def need_room(self) -> bool:
        return bool(self.beads or self.labels or self.symbols)
