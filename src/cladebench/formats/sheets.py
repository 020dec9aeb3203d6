"""The rows of a CSV or TSV text, or of a sheet in an Excel workbook, as texts."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from statistics import median
from typing import Any, NamedTuple

lazy import openpyxl

from cladebench.core.errors import InputError
from cladebench.core.matrix import check_size
from cladebench.core.names import listing
from cladebench.formats.text import MAX_BYTES

_SAMPLE_CHARACTERS, _SAMPLE_LINES = 2_000_000, 50  # how much of a text shows its delimiter
_LEAST_STATES = 0.2  # the share of a matrix's filled cells that are single symbols
_MARGIN = 10  # rows or columns that are not taxa or characters


class Row(NamedTuple):
    """A row that is not empty, and its place for messages, such as `line 3`."""

    place: str
    fields: list[str]


def _check_extent(rows: int, columns: int) -> None:
    """Refuse a table that is too large whichever way it is turned."""
    shorter, longer = sorted(max(size - _MARGIN, 0) for size in (rows, columns))
    check_size(shorter, longer)


def delimited_rows(text: str) -> list[Row]:
    """The rows of a text whose fields are parted by tabs, semicolons or commas."""
    text = re.sub(r'\A"?sep=."?\n', "\n", text)
    lines = [line for line in text[:_SAMPLE_CHARACTERS].split("\n") if line.strip()]
    sample = [re.sub(r'"[^"]*"', "", line) for line in lines[:_SAMPLE_LINES]] or [""]
    delimiter = max("\t;,", key=lambda mark: median(line.count(mark) for line in sample))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        for fields in reader:
            if any(fields := [field.strip() for field in fields]):
                rows.append(Row(f"line {reader.line_num}", fields))
                _check_extent(len(rows), len(fields))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return rows


def is_workbook(data: bytes) -> bool:
    """Whether a file is a zip archive that holds an Excel workbook."""
    return data.startswith(b"PK\x03\x04") and b"xl/workbook" in data


def _open_workbook(data: bytes, values_only: bool) -> Any:
    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > MAX_BYTES:
            raise ValueError(f"unpacked, it is past the limit of {MAX_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles that it cannot keep
            return openpyxl.load_workbook(io.BytesIO(data), data_only=values_only)
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"the workbook cannot be read: {error}") from None


def _filled_cells(sheet: Any) -> list[Any]:
    """`iter_rows` would also make every empty cell, out to the furthest that has a style."""
    return [cell for cell in sheet._cells.values() if cell.value is not None]


def _could_be_matrix(sheet: Any) -> bool:
    """Whether enough of a sheet's cells are states for it not to be mere notes."""
    texts = [_cell_text(cell) for cell in _filled_cells(sheet)]
    return sum(len(text) == 1 or text == "NA" for text in texts) >= _LEAST_STATES * len(texts)


def _chosen_sheet(workbook: Any, name: str) -> tuple[Any, list[str]]:
    """The sheet with a name, or else the only one that could be a matrix; and the others' names."""
    filled = {sheet.title: sheet for sheet in workbook.worksheets if _filled_cells(sheet)}
    if not filled:
        raise InputError("the workbook is empty")
    chosen = [name] if name else list(filled)
    if len(chosen) > 1:
        chosen = [title for title in chosen if _could_be_matrix(filled[title])]
    if len(chosen) == 1 and chosen[0] in filled:
        return filled.pop(chosen[0]), list(filled)
    cause = f"nothing is on a sheet called {name!r}" if name else "several sheets are filled"
    raise InputError(
        f"{cause}. Choose among {listing([repr(title) for title in filled], 20)} with --sheet "
        "(in a study file, sheet:)"
    )


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, datetime.date):
        return f"the date {cell.value:%Y-%m-%d}"
    if isinstance(cell.value, float) and cell.value.is_integer():
        return str(int(cell.value))
    return "" if cell.value is None else str(cell.value).strip()


def workbook_rows(data: bytes, name: str) -> tuple[list[Row], list[str]]:
    """The rows of the sheet with a name, or of the only one that could be a matrix; and notes."""
    sheet, others = _chosen_sheet(_open_workbook(data, values_only=False), name)
    cells = _filled_cells(sheet)
    if any(cell.data_type == "f" for cell in cells):
        results = _open_workbook(data, values_only=True)[sheet.title]
        cells = [results.cell(cell.row, cell.column) for cell in cells]
        for cell in cells:
            if cell.value is None and cell.data_type == "n":
                raise InputError(
                    f"the formula in {cell.coordinate} has no saved result; "
                    "open the workbook in a spreadsheet program and save it"
                )
    texts = {(cell.row, cell.column): _cell_text(cell) for cell in cells}
    for merged in sheet.merged_cells.ranges:  # a state holds for every cell that it is shown across
        text = texts.get((merged.min_row, merged.min_col), "")
        if merged.min_col > 1 and not re.search(r"[^\W\d]{2}", text):
            texts |= dict.fromkeys(merged.cells, text)
    texts = {where: text for where, text in texts.items() if text}
    numbers = sorted({row for row, _ in texts})
    width = max((column for _, column in texts), default=0)
    _check_extent(len(numbers), width)
    rows = [
        Row(f"row {row}", [texts.get((row, column + 1), "") for column in range(width)])
        for row in numbers
    ]
    dimensions = (*sheet.row_dimensions.values(), *sheet.column_dimensions.values())
    notes = [f"the sheet {sheet.title!r} is read; not used: {listing(others)}"] if others else []
    if any(dimension.hidden for dimension in dimensions):
        notes.append("hidden rows and columns are read like the others")
    return rows, notes
