"""Quartet counts beside tqdist, and fitted rates beside phytools. CPU time, on one core."""

import tempfile
from statistics import median

import numpy as np
import tqdist

from benchmarks.common import cpu_time, in_r, reference, show
from cladebench import read_matrix, read_trees, score
from cladebench.compare.counts import Reference
from cladebench.core.constraints import random_tree
from cladebench.core.tree import Forest
from cladebench.formats.tree_writers import newick
from cladebench.influence.fits import fit_rates


def quartets(a, b):
    return Reference(b).quartets(a)


def main():
    show("Job", "cladebench", "Peer")
    for tips, count in ((75, 300), (2000, 5)):
        taxa = [f"t{tip}" for tip in range(tips)]
        pairs = [[random_tree(taxa, (), 2 * i + side) for side in (0, 1)] for i in range(count)]
        theirs = median(cpu_time(tqdist.quartet_distance, *map(newick, p))[1] for p in pairs)
        for job, function in (("Quartets", quartets), ("Quartets and splits", score)):
            ours = median(cpu_time(function, *pair)[1] for pair in pairs)
            show(f"{job}, two trees of {tips} tips (ms)", 1000 * ours, 1000 * theirs)

    matrix, path = (
        read_matrix(reference("psarolepids/stand-in.nex")),
        reference("psarolepids/stem.nwk"),
    )
    forest = Forest.of(read_trees(path), matrix.taxa).take(np.arange(362) % 90)
    fit_rates(matrix, forest.take(slice(1)))
    with tempfile.NamedTemporaryFile("w") as file:
        for name, cell in zip(matrix.taxa, matrix.cells[:, 44], strict=True):
            print(name, int(cell > 1), file=file, flush=True)
        theirs = in_r("phytools.R", path, file.name)[0] * 281 * 362
    show("Rates of 281 characters on 362 trees (s)", cpu_time(fit_rates, matrix, forest)[1], theirs)


if __name__ == "__main__":
    main()
