"""Options that several commands share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from pathlib import Path

from cladebench.cli.setting_options import add_settings, given_settings
from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix
from cladebench.core.overrides import MatrixSettings
from cladebench.core.settings import validated
from cladebench.formats.matrices import read_matrix
from cladebench.formats.tables import listed_taxa

TAXA = "TAXON,..."
_RANGES = ("ordered", "unordered", "exclude", "include")
_TAXON_LISTS = ("delete", "restore")
_SPECIAL = (*_RANGES, *_TAXON_LISTS, "weights", "step_matrices")
_PLAIN = [name for name in MatrixSettings.model_fields if name not in _SPECIAL]


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def add_out(parser: ArgumentParser) -> None:
    purpose = "the folder for the results"
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help=purpose)


def add_matrix(
    parser: ArgumentParser, option: str = "matrix", purpose: str = "a matrix file in any format"
) -> None:
    """The matrix file, and an option for each of `MatrixSettings`."""
    parser.add_argument(option, type=Path, help=purpose)
    title = "changes to the file's assumptions, with RANGES like '1-5 9' or all"
    add = parser.add_argument_group(title).add_argument
    for name in (*_RANGES, *_TAXON_LISTS):
        meaning = str(MatrixSettings.model_fields[name].description).replace("`", "")
        form = "RANGES" if name in _RANGES else TAXA
        add(f"--{name}", action="append", default=[], metavar=form, help=meaning)
    add("--weights", "--weight", action="append", default=[], metavar="RANGES=W", help="Weights.")
    costs = "Rows of costs, such as '5=0 1 3; 1 0 2; 3 2 0', or a tree of states: '5=((2,3)1)0'."
    add("--step-matrices", action="append", default=[], metavar="RANGES=COSTS", help=costs)
    add_settings(parser, MatrixSettings, *_PLAIN)


def pairs(option: str, texts: Iterable[str]) -> dict[str, str]:
    """From texts of the form `key=value`."""
    for text in texts:
        if "=" not in text:
            raise InputError(f"{option} {text}: expected an '=' and a value")
    return dict(text.split("=", 1) for text in texts)


def matrix_settings(arguments: Namespace) -> MatrixSettings:
    changes = given_settings(arguments, *_PLAIN, *_RANGES)
    changes |= {name: listed_taxa(vars(arguments)[name]) for name in _TAXON_LISTS}
    changes["weights"] = pairs("--weights", arguments.weights)
    changes["step_matrices"] = pairs("--step-matrices", arguments.step_matrices)
    return validated(MatrixSettings, changes)


def written_matrix(arguments: Namespace) -> Matrix:
    """The matrix as in its file, with the changes that the options ask for."""
    return read_matrix(arguments.matrix, matrix_settings(arguments))


def matrix_to_analyse(arguments: Namespace) -> Matrix:
    written = written_matrix(arguments)
    with concerning(arguments.matrix):
        matrix = written.for_analysis()
    tell(matrix.notes)
    return matrix


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
