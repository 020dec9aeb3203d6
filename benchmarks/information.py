"""Milliseconds for the clustering information of a tree and a reference, beside TreeDist.

A related tree has a tenth of its tips shuffled; an unrelated one has them all shuffled.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import cpu_time, in_r, show
from cladebench.compare.counts import Reference
from cladebench.core.constraints import random_tree
from cladebench.formats.tree_writers import newick


def shuffled(tree, share, rng):
    taxa = np.array(tree.taxa)
    moved = rng.choice(tree.n_taxa, round(share * tree.n_taxa), replace=False)
    taxa[moved] = taxa[rng.permutation(moved)]
    return replace(tree, taxa=tuple(taxa.tolist())).with_taxa(tree.taxa)


def all_against(true, trees):
    return list(map(Reference(true).information, trees))


show("Tips", "Trees", "cladebench", "TreeDist", "Ratio")
rng = np.random.default_rng(1)
for tips in (22, 75, 300, 2000):
    true = random_tree([f"t{number}" for number in range(tips)], (), 1)
    for kind, share in (("related", 0.1), ("unrelated", 1)):
        trees = [shuffled(true, share, rng) for _ in range(12_000 // tips)]
        all_against(true, trees[:1])
        own = 1000 * cpu_time(all_against, true, trees)[1] / len(trees)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "trees").write_text("\n".join(map(newick, [true, *trees])))
            [peer] = in_r("treedist.R", Path(folder, "trees"))
        show(tips, kind, own, peer, peer / own)
