"""Telling the taxa and characters of a table from its titles, headers, numbering and totals."""

from collections.abc import Sequence

from cladebench.core.errors import InputError
from cladebench.core.matrix import Doubt
from cladebench.core.names import listing
from cladebench.formats.commands import whole_number
from cladebench.formats.sheets import Row
from cladebench.formats.table_cells import FieldReader
from cladebench.formats.table_names import (
    NUMBER_WORDS,
    TOTAL_WORDS,
    counts_up,
    is_about_the_data,
    is_heading,
    names_run_across,
    words_of,
)

_BY_CHANCE = 3  # up to this many states in a row or column may differ, or count up, by chance


def _last_filled(fields: Sequence[str]) -> int:
    return next((index for index in range(len(fields) - 1, 0, -1) if fields[index]), 0)


def _column(rows: Sequence[Row], index: int) -> list[str]:
    return [row.fields[index] if index < len(row.fields) else "" for row in rows]


class Table:
    """A table taken apart.

    rows: one for each taxon, with its name and then `width` cells.
    header: a heading, then the name of each character; or empty.
    """

    def __init__(
        self, rows: list[Row], reader: FieldReader, header: bool | None, transpose: bool | None
    ) -> None:
        self.rows, self.reader = rows, reader
        self.header: list[str] = []
        self.notes: list[str] = []
        self.doubts: list[Doubt] = []
        self._drop_titles()
        self._supply_corner(header)
        if transpose:
            self._transpose()
        self._take_header(header)
        self._drop_numbering()
        self.width = max(map(_last_filled, [self.header, *(row.fields for row in self.rows)]))
        if transpose is None and self._looks_transposed():
            raise InputError(
                f"the rows ({listing(_column(self.rows, 0), 3)}) look like characters, and the "
                "columns like taxa. Say which way the table runs with --transpose or "
                "--no-transpose (in a study file, transpose: true or false)"
            )
        self._check_rows()
        self._check_columns()

    def _unreadable(self, fields: Sequence[str]) -> int:
        return sum(not self.reader.can_read(field) for field in fields)

    def _mostly_names(self, fields: Sequence[str]) -> bool:
        return 2 * self._unreadable(fields) > sum(map(bool, fields))

    def _is_title(self, row: Row, width: int) -> bool:
        """Whether a row is one field, or a few words in a table that is much wider."""
        filled = [field for field in row.fields if field]
        return len(filled) == 1 or (
            2 * len(filled) <= width and self._unreadable(filled[1:]) == len(filled) - 1
        )

    def _drop_titles(self) -> None:
        sizes = sorted(_last_filled(row.fields) + 1 for row in self.rows)
        width = sizes[len(sizes) // 2] if sizes else 0
        first = next((i for i, row in enumerate(self.rows) if not self._is_title(row, width)), None)
        if first is None or len(self.rows) - first < 2:
            raise InputError("this is not a NEXUS, TNT, PHYLIP, NeXML, CSV or TSV matrix")
        titles, self.rows = self.rows[:first], self.rows[first:]
        for place, fields in titles:
            title = ", ".join(filter(None, fields))
            self.notes.append(f"not used: the title on {place}, {title[:40]!r}")
        margin = min(next(i for i, field in enumerate(row.fields) if field) for row in self.rows)
        self.rows = [Row(place, fields[margin:]) for place, fields in self.rows]

    def _supply_corner(self, header: bool | None) -> None:
        """R writes a header with no field above the names of the rows."""
        place, fields = self.rows[0]
        sizes = [len(row.fields) for row in self.rows[1:]]
        if len(fields) == max(set(sizes), key=sizes.count) - 1 and not is_heading(fields[0]):
            named = self._mostly_names(fields[1:]) or counts_up(fields)
            if header or (header is None and named):
                self.rows[0] = Row(place, ["", *fields])

    def _transpose(self) -> None:
        width = max(_last_filled(row.fields) for row in self.rows) + 1
        for place, fields in self.rows:
            if len(fields) < width or not any(fields[1:]):
                filled = _last_filled(fields) + 1
                raise InputError(f"{place} has {filled} fields, where another has {width}")
        columns = [Row(f"column {c + 1}", _column(self.rows, c)) for c in range(width)]
        self.rows = [column for column in columns if any(column.fields)]

    def _is_header(self, row: Row, below: Sequence[Row]) -> bool | None:
        """Whether a row names the characters, or None if it could as well be a taxon."""
        corner, names = row.fields[0], [field for field in row.fields[1:] if field]
        distinct = len(set(names)) == len(names)
        if self._mostly_names(names):
            return True
        if is_heading(corner):
            return True if distinct or self._unreadable(names) else None
        if not distinct or not all(name.isalnum() for name in names):
            return False
        states = {field for _, fields in below for field in fields[1:]}
        unlike_cells = len(set(names) - states)
        if len(names) <= _BY_CHANCE:
            return None if counts_up(names) and names[0] != "0" and unlike_cells else False
        if counts_up(names):
            return True if unlike_cells > 1 else None
        return None if unlike_cells else False

    def _take_header(self, stated: bool | None) -> None:
        first = self.rows[0]
        header = self._is_header(first, self.rows[1:]) if stated is None else stated
        if header is None:
            raise InputError(
                f"{first.place} ({listing(first.fields, 4)}) could be a taxon or the names of the "
                "characters. Say which with --header or --no-header (in a study file, "
                "header: true or false)"
            )
        if not header:
            self.notes.append(f"there is no header: {first.place} is the taxon {first.fields[0]!r}")
            return
        self.header = self.rows.pop(0).fields
        self.notes.append(f"{first.place} is read as the header, which names the characters")
        while self.rows and self._is_further_header(self.rows[0], checked=stated is None):
            place, fields = self.rows.pop(0)
            if counts_up([field for field in fields[1:] if field]):
                self.notes.append(f"not used: {place}, which numbers the characters")
            else:
                self.header = fields
                self.notes.append(f"{place} is a second header, and its names are used")
        if not self.rows:
            raise InputError("the table has no taxa below its header")

    def _is_further_header(self, row: Row, checked: bool) -> bool:
        names = [field for field in row.fields[1:] if field]
        if is_heading(row.fields[0]) and (counts_up(names) or self._mostly_names(names)):
            return True
        counts = counts_up(names[: _BY_CHANCE + 1])
        if checked and counts and self._is_header(row, self.rows[1:]) is not False:
            raise InputError(
                f"{row.place} ({listing(row.fields, 4)}) looks like a second header. Remove it, or "
                "if it is a taxon, set --header (in a study file, header: true)"
            )
        return False

    def _drop_numbering(self) -> None:
        """Leave out a column of row numbers, before the names or after them."""
        for index in (0, 1):
            if len(self.header) < 3:
                return
            heading, numbers = self.header[index], _column(self.rows, index)
            numbered = all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
            if index == 0:  # R leaves the heading empty, and its row names need not be numbers
                names_follow = bool(words_of(self.header[1])) and is_heading(self.header[1])
                names_follow &= self._mostly_names(_column(self.rows, 1)) or not heading
                spare = names_follow and (numbered or not heading)
            else:
                spare = numbered and bool(words_of(heading) & NUMBER_WORDS) and is_heading(heading)
            if spare:
                self.notes.append(f"not used: the column of row numbers, {heading!r}")
                for fields in (self.header, *(row.fields for row in self.rows)):
                    del fields[index : index + 1]
                self.rows = [Row(place, fields or [""]) for place, fields in self.rows]

    def _looks_transposed(self) -> bool:
        if self._mostly_names(self.rows[0].fields[1:]):  # it is no matrix, whichever way it runs
            return False
        across, down = self.header[1 : self.width + 1], _column(self.rows, 0)
        return bool(across) and names_run_across(self.header[0], across, down)

    def _is_total(self, row: Row) -> bool:
        """Whether the last row holds the sums of the others."""
        sums = [
            sum(whole_number(field) or 0 for field in _column(self.rows[:-1], index + 1))
            for index in range(self.width)
        ]
        return row.fields[1 : self.width + 1] == list(map(str, sums))

    def _check_rows(self) -> None:
        for row in self.rows:
            place, (name, *cells) = row
            if not name:
                raise InputError(f"{place} has no taxon name at its start")
            heading = is_heading(name) and counts_up(cells[: self.width])
            if heading or is_about_the_data(name):
                raise InputError(
                    f"{place}: {name!r} does not look like a taxon. Remove it, or rename it if it "
                    "is one; assumptions go in settings such as --ordered and --weights"
                )
            if len(cells) < self.width or not any(cells):
                filled = len(cells) if any(cells) else 0
                raise InputError(
                    f"{place}: taxon {name[:60]!r} has {filled} cells, where another row has "
                    f"{self.width}"
                )
        last = self.rows[-1]
        unlike_states = set(last.fields[1:]).difference(*(row.fields for row in self.rows[:-1]))
        if unlike_states and self.width > _BY_CHANCE and self._is_total(last):
            raise InputError(f"{last.place}: {last.fields[0]!r} holds the sums of the columns")

    def _check_columns(self) -> None:
        for index in range(1, self.width + 1):
            name = self.header[index] if index < len(self.header) else ""
            at_side = index in (1, self.width) and len(self.rows) > _BY_CHANCE + 1
            column = _column(self.rows, index) if at_side else []
            if column[:1] in (["0"], ["1"]) and counts_up(column):
                cause = "numbers the rows"
            elif is_about_the_data(name) and words_of(name) & TOTAL_WORDS:
                cause = "is not named like a character"
            else:
                continue
            cause = f"the column of character {index}{f' ({name!r})' if name else ''} {cause}"
            if self._unreadable(_column(self.rows, index)):
                raise InputError(f"{cause}; remove it")
            self.doubts.append(Doubt("exclusion", cause, (index - 1,)))
