"""Reading a matrix from the rows of a table: a row per taxon, its name first."""

from collections.abc import Sequence

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.overrides import MatrixSettings
from cladebench.formats.cells import CellError, refuse_odd_letters
from cladebench.formats.sheets import Row
from cladebench.formats.table_cells import UNKNOWN, FieldReader
from cladebench.formats.table_layout import Table


def read_spreadsheet(
    rows: list[Row], settings: MatrixSettings, notes: Sequence[str] = ()
) -> Matrix:
    """A table with or without a header of character names. Titles above it are passed over."""
    table = Table(rows, FieldReader(), settings.header, settings.transpose)
    width = table.width
    check_size(len(table.rows), width)
    labels = {c: name for c, name in enumerate(table.header[1 : width + 1]) if name}
    labels = {c: name for c, name in labels.items() if name != str(c + 1)}
    reader = FieldReader()  # afresh, so that its alphabet has seen only cells
    values = np.empty((len(table.rows), width), np.int64)
    written: set[str] = set()
    for row, (place, (name, *fields)) in enumerate(table.rows):
        cells = fields[:width]
        written.update(cells)
        try:
            values[row] = list(map(reader.value, cells))
        except CellError as error:
            column = next(c for c, field in enumerate(cells) if not reader.can_read(field))
            label = f" ({labels[column][:40]})" if column in labels else ""
            where = f"{place}: taxon {name[:60]!r}, cell {column + 1}{label}"
            raise InputError(f"{where}: {error}") from None
    notes = [*notes, *table.notes]
    if any(field.lower() in UNKNOWN for field in written):
        notes.append("empty cells and NA count as missing")
    names = [" ".join(row.fields[0].split()) for row in table.rows]
    given = {"labels": labels, "notes": notes, "doubts": tuple(table.doubts)}
    return refuse_odd_letters(reader.alphabet.matrix(names, values, **given))
