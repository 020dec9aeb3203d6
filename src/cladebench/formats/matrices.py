"""Reading a matrix in any format, going by its content."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix
from cladebench.core.overrides import MatrixSettings, overridden
from cladebench.formats import phylip
from cladebench.formats.commands import is_nexus, is_xml
from cladebench.formats.matrix_writers import is_written_by_us
from cladebench.formats.nexus import read_nexus
from cladebench.formats.sheets import delimited_rows, is_workbook, workbook_rows
from cladebench.formats.spreadsheet import read_spreadsheet
from cladebench.formats.text import as_text, read_bytes
from cladebench.formats.tnt_commands import is_tnt
from cladebench.formats.xread import read_xread
lazy from cladebench.formats.nexml import read_nexml


def _from_text(text: str, changes: MatrixSettings) -> Matrix:
    """The matrix with the file's own assumptions, and any doubts about them."""
    if changes.sheet:
        raise InputError("the setting sheet applies only to an .xlsx workbook")
    if is_xml(text):
        matrix = read_nexml(text)
    elif text.lstrip()[:6].lower() != "#nexus" and is_tnt(text, "xread"):
        matrix = read_xread(text)
    elif is_nexus(text):
        matrix = read_nexus(text)
    elif header := phylip.HEADER.match(text):
        matrix = phylip.read_phylip(text, header)
    else:
        return read_spreadsheet(delimited_rows(text), changes)
    if changes.transpose:
        raise InputError("the setting transpose applies only to a table, and this is not one")
    if changes.header is not None:
        note = "not used: the setting header, since the file is not a table"
        return replace(matrix, notes=(*matrix.notes, note))
    return matrix


def _from_workbook(data: bytes, changes: MatrixSettings) -> Matrix:
    rows, notes = workbook_rows(data, changes.sheet)
    return read_spreadsheet(rows, changes, notes)


def parse_matrix(text: str, changes: MatrixSettings | None = None) -> Matrix:
    """The matrix in a NEXUS, TNT, PHYLIP, NeXML, CSV or TSV text."""
    changes = changes or MatrixSettings()
    if changes.nine is None and is_written_by_us(text):  # its 9s were settled when first read
        changes = changes.model_copy(update={"nine": "state"})
    return overridden(_from_text(text, changes), changes)


def read_matrix(path: str | PathLike[str], changes: MatrixSettings | None = None) -> Matrix:
    """Read a NEXUS, TNT, PHYLIP, NeXML, CSV, TSV or Excel file.

    `changes` say how to read it where that is in doubt, and override its assumptions.
    """
    changes = changes or MatrixSettings()
    with concerning(path):
        data = read_bytes(Path(path))
        if is_workbook(data):
            return overridden(_from_workbook(data, changes), changes)
        return parse_matrix(as_text(data), changes)


def read_taxon_names(path: str | PathLike[str]) -> tuple[str, ...]:
    """The names of a matrix's rows, for which no doubt about its assumptions matters."""
    with concerning(path):
        data, plain = read_bytes(Path(path)), MatrixSettings()
        read = (
            _from_workbook(data, plain) if is_workbook(data) else _from_text(as_text(data), plain)
        )
        return read.taxa
