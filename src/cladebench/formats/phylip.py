"""Reading a relaxed PHYLIP matrix: names of any length, ended by white space."""

import re

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix, check_size
from cladebench.formats.cells import Alphabet, refuse_odd_letters
from cladebench.formats.commands import Command
from cladebench.formats.rows import RowReader

HEADER = re.compile(r"\s*+([1-9][0-9]{0,11})[ \t]+([1-9][0-9]{0,11})(?:[ \t]+[IiSs])?[ \t]*\n")


def read_phylip(text: str, header: re.Match[str]) -> Matrix:
    """A sequential or interleaved matrix. PHYLIP files do not say which they are."""
    count, width = int(header[1]), int(header[2])
    check_size(count, width)
    alphabet = Alphabet()
    failures = []
    for interleaved in (False, True):
        reader = RowReader(Command(text, 1), header.end(), alphabet, count, width)
        try:
            rows = reader.interleaved(named_once=True) if interleaved else reader.sequential()
        except InputError as error:
            failures.append((reader.position, error))
        else:
            return refuse_odd_letters(alphabet.matrix(*rows))
    raise max(failures, key=lambda failure: failure[0])[1]  # the layout that got further
