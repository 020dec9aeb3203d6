"""`cladebench score`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from cladebench.compare import measures
from cladebench.compare.counts import UNITS, Counts, Reference, on_shared_tips
from cladebench.core.errors import InputError, concerning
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
    add("--matrix", type=Path, help="the matrix whose rows a TNT tree's numbers stand for")


def main(arguments: Namespace) -> None:
    taxa = read_taxon_names(arguments.matrix) if arguments.matrix else None
    reference = Reference(read_tree(arguments.reference, taxa))
    if len(reference.taxa) < 4:
        raise InputError(f"{arguments.reference}: a comparison needs at least 4 tips")
    trees = read_trees(arguments.trees, taxa)
    rows: list[Counts] = []
    sizes, binary = [], True
    with progress("Scoring", "trees", len(trees)) as bar:
        for number, tree in enumerate(trees, 1):
            with concerning(f"{arguments.trees}: tree {number}"):
                against = reference
                if arguments.shared:
                    tree, pruned = on_shared_tips(tree, reference.tree)
                    against = reference if pruned is reference.tree else Reference(pruned)
                rows += against.counts(tree).values()
                sizes.append(tree.n_taxa)
                binary &= against.binary
            bar.update()
    counts = np.array(rows)
    columns = {"tree": np.arange(len(rows)) // 2 + 1, "unit": np.resize(UNITS, len(rows))}
    columns |= dict(zip("sdr", counts.T, strict=False))
    columns |= {measure.__name__: measure(counts[:, :3]) for measure in _MEASURES}
    if not binary:
        columns["undecided"] = counts[:, 3]
    if arguments.shared:
        columns["shared_tips"] = np.repeat(sizes, len(UNITS))
    sys.stdout.write(tsv(columns))
