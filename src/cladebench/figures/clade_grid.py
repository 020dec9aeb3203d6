"""A grid of clades against methods, with each method's support for each clade."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from math import ceil
from typing import NamedTuple

from matplotlib.figure import Figure

from cladebench.core.captions import NodeSupports
from cladebench.core.tree import compatible
from cladebench.figures.lettering import Phrase, Run, plain
from cladebench.figures.page import (
    MARGIN,
    ONE_COLUMN,
    PAGE_HEIGHT,
    KeyEntry,
    framed,
    widths_to_try,
)
from cladebench.figures.settings import Width
from cladebench.figures.sheet import WHITE, Box, Pen, Sheet
from cladebench.figures.tree_panel import number_label
from cladebench.figures.trees import number_entry

# These are in points.
_SIZE, _ROW = 6.0, 7.6
_PADDING, _BLOCK_GAP = 2.0, 10.0
_LEAST_CELL = 12.0
_WIDEST_HEADING = 42.0  # that is written across; wider ones are turned
_TEXT_HEIGHT = 120.0  # about what the title, headings and key take
_SHORT_BLOCK = 30  # rows that are not worth dividing


class GridMethod(NamedTuple):
    """A column: a method's name, the splits of its consensus, and their supports."""

    name: str
    splits: Collection[int]
    supports: NodeSupports = NodeSupports()


class _Cell(NamedTuple):
    fill: str
    text: str

    def draw(self, width: float, sheet: Sheet, x: float, y: float) -> None:
        sheet.box(Box.around(x, y, width - 0.8, _ROW - 0.8), self.fill, Pen("#c8c8c8", 0.2))
        sheet.write(plain(self.text, _SIZE), x, y, align=0.5)


_FOUND = _Cell("#a9d3ee", "\N{BULLET}")
_CONTRADICTED = _Cell("#f7cfa8", "\N{MULTIPLICATION SIGN}")
_UNRESOLVED = _Cell(WHITE, "")


def _cell(split: int, method: GridMethod) -> _Cell:
    if split in method.splits:
        return _FOUND._replace(text="/".join(method.supports.values.get(split, ())) or _FOUND.text)
    return _UNRESOLVED if all(compatible(split, s) for s in method.splits) else _CONTRADICTED


class _Block:
    """The columns, which are repeated across the page if the list of clades is long."""

    def __init__(
        self, numbers: Mapping[int, int], methods: Sequence[GridMethod], names: Mapping[int, str]
    ) -> None:
        self.numbers = {split: number_label(number, _SIZE) for split, number in numbers.items()}
        self.names = {split: plain(names.get(split, ""), _SIZE) for split in numbers}
        self.cells = [{split: _cell(split, method) for split in numbers} for method in methods]
        self.headings = [plain(method.name, _SIZE) for method in methods]
        self.turned = any(heading.width > _WIDEST_HEADING for heading in self.headings)
        self.number_width = max((label.width for label in self.numbers.values()), default=0)
        name_width = max((name.width for name in self.names.values()), default=0)
        self.indent = self.number_width + name_width + 2 * _PADDING
        self.widths = list(map(self._column_width, self.headings, self.cells, strict=True))
        self.width = self.indent + sum(self.widths)
        widest = max((heading.width for heading in self.headings), default=0)
        self.top = (widest if self.turned else _SIZE) + _PADDING

    def _column_width(self, heading: Phrase, cells: Mapping[int, _Cell]) -> float:
        texts = [plain(cell.text, _SIZE).width for cell in cells.values()]
        return max(_LEAST_CELL, 0 if self.turned else heading.width, *texts) + 2 * _PADDING

    def draw(self, splits: Sequence[int], width: float) -> Sheet:
        sheet = Sheet(width, self.top + len(splits) * _ROW)
        levels = {split: self.top + (row + 0.5) * _ROW for row, split in enumerate(splits)}
        for split, y in levels.items():
            number, end = self.numbers[split], self.indent - _PADDING
            number.draw(sheet, end - number.width / 2, y)
            sheet.write(self.names[split], end - self.number_width - _PADDING, y, align=1)
        left = self.indent
        for heading, cells, least in zip(self.headings, self.cells, self.widths, strict=True):
            column = least + (width - self.width) / len(self.widths)
            if self.turned:
                sheet.write_upwards(heading, left + column / 2, self.top - _PADDING)
            else:
                sheet.write(heading, left + column / 2, _SIZE / 2, align=0.5)
            for split, y in levels.items():
                cells[split].draw(column, sheet, left + column / 2, y)
            left += column
        return sheet


def clade_grid(
    numbers: Mapping[int, int],
    methods: Sequence[GridMethod],
    *,
    names: Mapping[int, str] | None = None,
    width: Width = "auto",
    title: str = "",
    key: str = "",
) -> Figure:
    """Draw a row for each clade, saying whether each method finds, contradicts or leaves it open.

    Parameters
    ----------
    numbers
        By split, the number of each clade to list.
    methods
        The columns. Their splits are of the same taxa.
    names
        By split, the names of any clades.
    width
        As in `FigureSettings`. A long list is divided into blocks that stand side by side.
    title, key
        Text for above and below.
    """
    block, splits = _Block(numbers, methods, names or {}), sorted(numbers, key=numbers.__getitem__)
    for page in widths_to_try(width):
        room = max(page - 2 * MARGIN, block.width)
        fitting = int((room + _BLOCK_GAP) / (block.width + _BLOCK_GAP))
        blocks = max(1, min(fitting, ceil(len(splits) / _SHORT_BLOCK)))
        rows = max(1, ceil(len(splits) / blocks))
        if room < ONE_COLUMN and rows * _ROW < PAGE_HEIGHT - _TEXT_HEIGHT:
            break
    sheet, step = Sheet(room, block.top + rows * _ROW), (room + _BLOCK_GAP) / blocks
    for index in range(blocks):
        listed = splits[index * rows : (index + 1) * rows]
        sheet.paste(block.draw(listed, step - _BLOCK_GAP), index * step, 0)
    meanings = {"Found": _FOUND._replace(text=""), "Contradicted": _CONTRADICTED}
    entries = number_entry(numbers) + [
        KeyEntry(_LEAST_CELL, partial(cell.draw, _LEAST_CELL), (Run(meaning),))
        for meaning, cell in (meanings | {"Unresolved": _UNRESOLVED}).items()
    ]
    by_heading: dict[str, list[str]] = {}
    for method in (method for method in methods if method.supports.names):
        by_heading.setdefault(method.supports.heading, []).append(method.name)
    shown = "; ".join(f"{heading} ({', '.join(each)})" for heading, each in by_heading.items())
    key = f"Supports: {shown}. {key}" if shown else key
    return framed(sheet, plain(title, _SIZE).runs, entries, plain(key, _SIZE).runs).figure()
