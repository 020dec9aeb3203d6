"""A journal's page: its sizes, and a drawing set between a title and a key."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cladebench.figures.lettering import Phrase, Run
from cladebench.figures.settings import Width
from cladebench.figures.sheet import MM, Sheet

ONE_COLUMN, TWO_COLUMNS, PAGE_HEIGHT = 85 * MM, 175 * MM, 240 * MM
MARGIN = 2.0  # points
KEY_SIZE = 6.0
_TITLE_SIZE = 7.0
_LEADING = 1.3  # from one line of a title or key to the next, in ems
_SPACE = 4.0  # round the drawing
_SYMBOL_GAP, _ENTRY_GAP = 2.5, 8.0


class KeyEntry(NamedTuple):
    """A symbol and its meaning. `draw` is given a sheet, and the middle of the symbol."""

    width: float
    draw: Callable[[Sheet, float, float], None]
    meaning: tuple[Run, ...]


def widths_to_try(width: Width) -> list[float]:
    """The widths in points that a setting allows, the narrowest first."""
    if isinstance(width, str):
        columns = {"one-column": [ONE_COLUMN], "two-column": [TWO_COLUMNS]}
        return columns.get(width, [ONE_COLUMN, TWO_COLUMNS])
    return [width * MM]


def add_paragraph(sheet: Sheet, phrase: Phrase, left: float = MARGIN) -> None:
    """Add lines of text at the foot of a sheet."""
    for line in phrase.wrapped(sheet.width - MARGIN - left):
        sheet.write(line, left, sheet.height + _LEADING * line.size / 2)
        sheet.height += _LEADING * line.size


def _entries(sheet: Sheet, entries: Sequence[KeyEntry]) -> None:
    """Add symbols and their meanings at the foot of a sheet, as many to a line as fit."""
    line, x = _LEADING * KEY_SIZE, sheet.width
    for entry in entries:
        meaning = Phrase(entry.meaning, KEY_SIZE)
        width = entry.width + _SYMBOL_GAP + meaning.width
        if x + width > sheet.width - MARGIN:
            x = MARGIN
        else:
            sheet.height -= line
        entry.draw(sheet, x + entry.width / 2, sheet.height + line / 2)
        top = sheet.height
        add_paragraph(sheet, meaning, x + entry.width + _SYMBOL_GAP)
        sheet.height = max(sheet.height, top + line)
        x += width + _ENTRY_GAP


def framed(
    drawing: Sheet, title: Sequence[Run], entries: Sequence[KeyEntry], key: Sequence[Run]
) -> Sheet:
    """A drawing with a margin, its title above it, and its symbols and key below."""
    sheet = Sheet(drawing.width + 2 * MARGIN, MARGIN)
    add_paragraph(sheet, Phrase(tuple(title), _TITLE_SIZE))
    sheet.height += _SPACE if sheet.words else 0
    sheet.paste(drawing, MARGIN, sheet.height)
    sheet.height += drawing.height + _SPACE
    _entries(sheet, entries)
    add_paragraph(sheet, Phrase(tuple(key), KEY_SIZE))
    sheet.height += MARGIN
    return sheet
