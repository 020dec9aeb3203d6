"""Options that several commands share."""

import csv
import sys
from argparse import Namespace
from collections.abc import Iterable

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix
from cladebench.core.overrides import MatrixSettings
from cladebench.core.settings import validated
from cladebench.formats.matrices import read_matrix


def taxon_names(lists: Iterable[str]) -> list[str]:
    """The names in lists written as in `splits.tsv`.

    >>> taxon_names(["a, b", "'c, 1859'"])
    ['a', 'b', 'c, 1859']
    """
    rows = csv.reader(lists, quotechar="'", skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def pairs(option: str, texts: Iterable[str]) -> dict[str, str]:
    """From texts of the form `key=value`."""
    for text in texts:
        if "=" not in text:
            raise InputError(f"{option} {text}: expected an '=' and a value")
    return dict(text.split("=", 1) for text in texts)


def written_matrix(arguments: Namespace) -> Matrix:
    """The matrix as in its file, with the changes that the options ask for."""
    given = vars(arguments)
    changes = {name: given[name] for name in ("ordered", "unordered", "exclude", "include")}
    changes |= {name: taxon_names(given[name]) for name in ("delete", "restore")}
    changes["weights"] = pairs("--weight", arguments.weight)
    return read_matrix(arguments.matrix, validated(MatrixSettings, changes))


def matrix_to_analyse(arguments: Namespace) -> Matrix:
    written = written_matrix(arguments)
    with concerning(arguments.matrix):
        matrix = written.for_analysis()
    tell(matrix.notes)
    return matrix


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
