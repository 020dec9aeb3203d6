"""CPU seconds to the best known score of published matrices: the median of five seeds.

With --seeds, it counts instead how many of ten default searches reach each best score.
"""

import sys
import time
from itertools import islice
from math import isfinite
from statistics import geometric_mean, median

from benchmarks.common import reference, show
from cladebench import read_matrix
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.parsimony.search import Searcher, as_forest, best_so_far
from cladebench.models.criterion import Criterion

# The best length, the faster of TreeSearch 2.0 and MPBoot 1.1 to it, and the best at k = 10.
KNOWN = {
    "Wortley2006": (479, 0.23, 20.845813),
    "Eklund2004": (440, 0.05, 18.599042),
    "Zhu2013": (624, 0.45, 27.925784),
    "Dikow2009": (1606, 3.8, 61.502138),
    "project691": (2169, 1.1, 93.971698),
    "project4230": (1149, 3.2, 50.958753),
    "mbank_X30754": (1067, 30, None),
    "project3763": (1290, None, None),
}


def time_to(matrix, concavity, target, seed, patience=None):
    """Infinite if a search of the default effort ends above the target.

    With `patience`, the search is only the start of its first attempt.
    """
    start, criterion = time.process_time(), Criterion(concavity)
    searcher = Searcher(Columns.of(matrix, criterion).problem())
    searcher.patience = patience or searcher.patience
    for best in islice(best_so_far(searcher, 10, seed), 1 if patience else None):
        spent = time.process_time() - start
        forest, _ = as_forest(searcher.work, matrix.taxa, best.trees[0][None])
        if Fit.of(matrix, forest, criterion).score[0] <= target + 1e-6:
            return spent
        start = time.process_time() - spent
    return float("inf")


def first_reached(matrix, target, seed):
    """An attempt reports only when it gives up, so it is also cut short, on the same path."""
    times = (time_to(matrix, None, target, seed, patience) for patience in (1, 4, None))
    return next(filter(isfinite, times), float("inf"))


def main():
    matrices = {name: read_matrix(reference(f"search/{name}.tnt")) for name in KNOWN}
    time_to(matrices["Eklund2004"], None, 999, 0)
    ratios = []
    for name, (length, peer, implied) in KNOWN.items():
        matrix = matrices[name]
        if "--seeds" not in sys.argv:
            ours = median(first_reached(matrix, length, seed) for seed in range(101, 106))
            ratios += [peer / ours] if peer else []
            show(name, f"{matrix.n_taxa} x {matrix.n_characters}", length, ours, peer)
        elif implied:
            goals = (None, length), (10, implied)
            times = ([time_to(matrix, *goal, seed) for seed in range(101, 111)] for goal in goals)
            show(name, *(sum(map(isfinite, ten)) for ten in times))
    if ratios:
        show("Geometric mean of the peer's time over ours", geometric_mean(ratios))


if __name__ == "__main__":
    main()
