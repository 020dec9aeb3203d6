"""Reading a matrix saved as CSV or TSV: a row per taxon, its name first."""

import csv
import io
import re
from functools import cache
from statistics import median

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.names import listing, name_key
from cladebench.formats.cells import MISSING, Alphabet, CellError, refuse_odd_letters

_CORNER = re.compile(r"|(taxon|taxa|species|names?|otus?|tips?|terminals?|id|label)( .*)?")
_UNKNOWN = ("", "na", "n/a", "nan", "#n/a", "null")

Row = tuple[int, list[str]]  # a line number and its fields


def _rows(text: str) -> list[Row]:
    text = re.sub(r"\Asep=.\n", "\n", text)
    lines = [line for line in text[:2_000_000].split("\n") if line.strip()][:50]
    delimiter = max("\t;,", key=lambda mark: median([line.count(mark) for line in lines] or [0]))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        for fields in reader:
            if any(fields := [field.strip() for field in fields]):
                rows.append((reader.line_num, fields))
                check_size(len(rows) - 10, len(fields) - 1)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return rows


def _cell(alphabet: Alphabet, text: str) -> int:
    if text.lower() in _UNKNOWN:
        return MISSING
    if re.fullmatch(r"[0-9]\.0+", text):
        text = text[0]
    elif re.fullmatch(r"\w(\s*[&/+ ]\s*\w)+", text):
        text = "{" + text.replace("+", "") + "}"
    cells = alphabet.compact(text)
    if len(cells) != 1:
        raise CellError(
            f"{text[:30]!r} is not one cell; write one symbol (0-9, then A-V), ?, -, "
            "or several states as 0&1"
        )
    return int(alphabet.values(cells)[0])


def _is_header(fields: list[str], alphabet: Alphabet) -> bool:
    def readable(field: str) -> bool:
        try:
            return _cell(alphabet, field) > 0
        except CellError:
            return False

    names = [field for field in fields[1:] if field]
    return bool(
        _CORNER.fullmatch(name_key(fields[0]).lower())
        or len(set(names)) == len(names) > 3
        or 2 * sum(map(readable, names)) < len(names)
    )


def _last_filled(fields: list[str]) -> int:
    return next((index for index in range(len(fields) - 1, 0, -1) if fields[index]), 0)


def read_spreadsheet(text: str) -> Matrix:
    """A table with or without a header of character names. Titles above it are passed over."""
    rows = _rows(text)
    first = next((i for i, (_, fields) in enumerate(rows) if sum(map(bool, fields)) > 1), None)
    if first is None or len(rows) - first < 2:
        raise InputError("this is not a NEXUS, TNT, PHYLIP, CSV or TSV matrix")
    corner = rows[first][1]
    if not corner[0] and corner[1] and _CORNER.fullmatch(name_key(corner[1]).lower()):
        rows[first:] = [
            (line, fields[1:] or [""]) for line, fields in rows[first:]
        ]  # R's row numbers
    alphabet = Alphabet()
    notes = []
    header: list[str] = []
    if _is_header(rows[first][1], alphabet):
        header = rows[first][1]
        if not _CORNER.fullmatch(name_key(header[0]).lower()):
            notes.append(f"line {rows[first][0]} is read as the names of the characters")
    if first:
        notes.append(f"not used: the title on line {listing([line for line, _ in rows[:first]])}")
    rows = rows[first + bool(header) :]
    sizes = [len(fields) for _, fields in rows]
    usual = max(set(sizes), key=sizes.count)
    header = [""] * (len(header) == usual - 1) + header  # R leaves out the corner
    used = max(_last_filled(fields) for fields in [header, *(fields for _, fields in rows)])
    check_size(len(rows), used)
    values = np.empty((len(rows), used), np.int64)
    cell = cache(lambda field: _cell(alphabet, field))
    for row, (line, fields) in enumerate(rows):
        where = f"line {line}: taxon {fields[0][:60]!r}"
        if not fields[0]:
            raise InputError(f"line {line}: the row has no taxon name in its first column")
        if len(fields) <= used or not any(fields[1:]):
            filled = len(fields) - 1 if any(fields[1:]) else 0
            raise InputError(f"{where} has {filled} cells, where another row has {used}")
        for column in range(used):
            try:
                values[row, column] = cell(fields[column + 1])
            except CellError as error:
                raise InputError(f"{where}, cell {column + 1}: {error}") from None
    if any(field.lower() in _UNKNOWN for _, fields in rows for field in set(fields[1 : used + 1])):
        notes.append("empty cells and NA count as missing")
    labels = {c: name for c, name in enumerate(header[1 : used + 1]) if name and name != str(c + 1)}
    names = [" ".join(fields[0].split()) for _, fields in rows]
    return refuse_odd_letters(alphabet.matrix(names, values, labels=labels, notes=notes))
