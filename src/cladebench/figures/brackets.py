"""Named groups, as bars beside the names of the tips."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cladebench.core.names import as_words, positions_among
from cladebench.core.tree import Tree, taxon_set
from cladebench.figures.lettering import INK, Phrase, Run, name_runs, plain
from cladebench.figures.sheet import Pen, Sheet

_GAP = 3.0  # points before a bar, and between it and its name
_TICK = 1.8
_NOT_A_CLADE = "#595959"
NOT_A_CLADE_KEY = "Dotted bars: named groups that are not clades on this tree; ticks mark members."


class Bracket(NamedTuple):
    """A group's bar and name. `rows` are its members, counted from the top."""

    name: Phrase
    rows: list[int]
    is_clade: bool

    @property
    def span(self) -> slice:
        return slice(self.rows[0], self.rows[-1] + 1)

    def is_turned(self, row: float) -> bool:
        """Whether its name fits along its bar, if rows are at least so far apart."""
        return self.name.width + _GAP <= (self.rows[-1] - self.rows[0] + 1) * row

    def width(self, row: float) -> float:
        return 2 * _GAP + _TICK + (self.name.size if self.is_turned(row) else self.name.width)


def _name(name: str, taxa: Sequence[str], is_clade: bool, size: float) -> Phrase:
    """Upright, unless it is the genus of one of its members. Quotes mark what is not a clade."""
    runs = plain(as_words(name), size).runs
    if any(as_words(taxon).startswith(f"{as_words(name)} ") for taxon in taxa):
        runs = name_runs(name)
    if not is_clade:
        runs = (Run("\u201c"), *runs, Run("\u201d"))
    return Phrase(runs, size, INK if is_clade else _NOT_A_CLADE)


def find_brackets(
    groups: Mapping[str, Sequence[str]], tree: Tree, tips: Sequence[int], size: float
) -> list[Bracket]:
    """A bracket for each group with a member among `tips`, in their order. Shortest first."""
    clades, row_of = set(tree.clades()), {tip: place for place, tip in enumerate(tips)}
    found = []
    for name, taxa in groups.items():
        inside = {tip for tip in positions_among(taxa, tree.taxa) if tip is not None}
        if inside:
            is_clade = taxon_set(inside) in clades
            rows = sorted(row_of[tip] for tip in inside)
            found.append(Bracket(_name(name, taxa, is_clade, size), rows, is_clade))
    return sorted(found, key=lambda bracket: bracket.rows[-1] - bracket.rows[0])


def room_for_brackets(brackets: Sequence[Bracket], rows: int, row: float) -> np.ndarray:
    """The width that must be left free at the end of each row."""
    room = np.zeros(rows)
    for bracket in reversed(brackets):
        room[bracket.span] = room[bracket.span].max() + bracket.width(row)
    return room


def draw_brackets(
    sheet: Sheet, brackets: Sequence[Bracket], ends: np.ndarray, levels: np.ndarray, row: float
) -> None:
    """Draw each to the right of all that it spans, given the end and the y of each row."""
    ends = ends.copy()
    for bracket in brackets:
        left = ends[bracket.span].max()
        _draw(sheet, bracket, left + _GAP + _TICK, levels, bracket.is_turned(row))
        ends[bracket.span] = left + bracket.width(row)


def _draw(sheet: Sheet, bracket: Bracket, x: float, levels: np.ndarray, turned: bool) -> None:
    overhang = 0.3 * bracket.name.size
    top, bottom = levels[bracket.rows[0]], levels[bracket.rows[-1]]
    if bracket.is_clade:
        sheet.line([(x, top - overhang), (x, bottom + overhang)], Pen(width=1.1))
    else:
        sheet.line([(x, top), (x, bottom)], Pen(_NOT_A_CLADE, 0.6, (0.6, 1.2)))
        for row in bracket.rows:
            sheet.line([(x - _TICK, levels[row]), (x, levels[row])], Pen(_NOT_A_CLADE))
    if turned:
        middle = x + _GAP + 0.35 * bracket.name.size
        sheet.write_upwards(bracket.name, middle, (top + bottom) / 2, align=0.5)
    else:
        sheet.write(bracket.name, x + _GAP, (top + bottom) / 2)
