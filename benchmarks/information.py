"""Milliseconds for the clustering information of two random trees, beside TreeDist's."""

import numpy as np

from benchmarks.common import cpu_time, show
from cladebench.compare.counts import Reference
from cladebench.core.constraints import random_tree

TREEDIST = {22: 0.05, 75: 0.16, 300: 2.1, 2000: 240}  # version 2.12, from a separate run


def each_time(function, trees):
    function(trees[0])
    return 1000 * cpu_time(lambda: [function(tree) for tree in trees])[1] / len(trees)


show("Tips", "Many against one", "With the reference's own preparation", "TreeDist")
for tips, peer in TREEDIST.items():
    taxa = [f"t{number}" for number in np.arange(tips)]
    true, *trees = (random_tree(taxa, (), seed) for seed in range(1 + 10_000 // tips))
    prepared = each_time(Reference(true).information, trees)
    alone = each_time(lambda tree, true=true: Reference(true).information(tree), trees)
    show(tips, prepared, alone, peer)
