"""`cladebench score`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cladebench.compare import measures
from cladebench.compare.counts import COUNTED_UNITS, INFORMATION, UNITS, Reference, on_shared_tips
from cladebench.core.errors import InputError, concerning
from cladebench.core.tree import Tree
from cladebench.core.work import progress
from cladebench.formats.matrices import read_taxon_names
from cladebench.formats.tables import tsv
from cladebench.formats.trees import read_tree, read_trees

_MEASURES = measures.similarity, measures.resolution, measures.accuracy, measures.sd_over_tip


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("trees", type=Path, help="a file of trees in any format")
    add("--reference", type=Path, required=True, metavar="TREE", help="a file with one tree")
    add(
        "--shared",
        action="store_true",
        help="prune each tree and the reference to their common tips",
    )
    purpose = "what to count; give it again for more than one (default: quartets and splits)"
    add("--unit", action="append", choices=UNITS, help=purpose)
    add("--matrix", type=Path, help="the matrix whose rows a TNT tree's numbers stand for")


def _row(reference: Reference, tree: Tree, unit: str) -> Sequence[float]:
    if unit == INFORMATION:
        return (*reference.information(tree), np.nan)
    return reference.quartets(tree) if unit == "quartets" else reference.split_counts(tree)


def main(arguments: Namespace) -> None:
    taxa = read_taxon_names(arguments.matrix) if arguments.matrix else None
    reference = Reference(read_tree(arguments.reference, taxa))
    if len(reference.taxa) < 4:
        raise InputError(f"{arguments.reference}: a comparison needs at least 4 tips")
    trees = read_trees(arguments.trees, taxa)
    units = list(dict.fromkeys(arguments.unit or COUNTED_UNITS))
    rows: list[Sequence[float]] = []
    sizes, binary = [], True
    with progress("Scoring", "trees", len(trees)) as bar:
        for number, tree in enumerate(trees, 1):
            with concerning(f"{arguments.trees}: tree {number}"):
                against = reference
                if arguments.shared:
                    tree, pruned = on_shared_tips(tree, reference.tree)
                    against = reference if pruned is reference.tree else Reference(pruned)
                rows += (_row(against, tree, unit) for unit in units)
                sizes.append(tree.n_taxa)
                binary &= against.binary
            bar.update()
    counts = np.array(rows)
    columns = {"tree": np.arange(len(rows)) // len(units) + 1, "unit": np.resize(units, len(rows))}
    columns |= dict(zip("sdr", counts.T, strict=False))
    columns |= {measure.__name__: measure(counts[:, :3]) for measure in _MEASURES}
    if not binary and units != [INFORMATION]:
        columns["undecided"] = counts[:, 3]
    if arguments.shared:
        columns["shared_tips"] = np.repeat(sizes, len(units))
    sys.stdout.write(tsv(columns))
