"""Reading a matrix in any format, going by its content."""

from os import PathLike
from pathlib import Path

from cladebench.core.errors import concerning
from cladebench.core.matrix import Matrix
from cladebench.core.overrides import MatrixSettings, overridden
from cladebench.formats import phylip
from cladebench.formats.commands import is_nexus
from cladebench.formats.nexus import read_nexus
from cladebench.formats.spreadsheet import read_spreadsheet
from cladebench.formats.text import read_text
from cladebench.formats.xread import is_tnt, read_xread


def parse_matrix(text: str) -> Matrix:
    """The matrix in a NEXUS, TNT, PHYLIP, CSV or TSV text."""
    if text.lstrip()[:6].lower() != "#nexus" and is_tnt(text, "xread"):
        return read_xread(text)
    if is_nexus(text):
        return read_nexus(text)
    if header := phylip.HEADER.match(text):
        return phylip.read_phylip(text, header)
    return read_spreadsheet(text)


def read_matrix(path: str | PathLike[str], changes: MatrixSettings | None = None) -> Matrix:
    """Read a NEXUS, TNT, PHYLIP, CSV or TSV file, and apply any changes to its assumptions."""
    with concerning(path):
        matrix = parse_matrix(read_text(Path(path)))
        return matrix if changes is None else overridden(matrix, changes)
