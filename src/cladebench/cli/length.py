"""`cladebench length`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cladebench.cli.options import add_matrix, tell, written_matrix
from cladebench.cli.setting_options import add_settings, given_settings
from cladebench.core.errors import concerning
from cladebench.core.settings import validated
from cladebench.engines.parsimony.lengths import length_table
from cladebench.engines.parsimony.settings import CRITERION_SETTINGS, ParsimonySettings
from cladebench.formats.tables import tsv
from cladebench.formats.trees import read_trees


def add_arguments(parser: ArgumentParser) -> None:
    add_matrix(parser)
    parser.add_argument("trees", type=Path, help="a file of trees in any format")
    add_settings(parser, ParsimonySettings, *CRITERION_SETTINGS)
    each = "print a row for each character on each tree"
    parser.add_argument("--characters", action="store_true", help=each)


def main(arguments: Namespace) -> None:
    settings = validated(ParsimonySettings, given_settings(arguments, *CRITERION_SETTINGS))
    matrix = written_matrix(arguments)
    trees = read_trees(arguments.trees, matrix.taxa)
    with concerning(f"{arguments.matrix} on {arguments.trees}"):
        columns, notes = length_table(matrix, trees, settings, arguments.characters)
    tell([*matrix.reading_notes(), *notes])
    sys.stdout.write(tsv(columns))
