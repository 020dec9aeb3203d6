"""How often a default search misses an island of optimal trees, and so keeps a false group.

A search drops a group only if it has an optimal tree without it. So a group that one seed keeps and
another drops is false. Name the matrices to try, or none for all.
"""

import sys
from statistics import median

from benchmarks.common import cpu_time, published, reference, show
from benchmarks.whole_jobs import REAL
from cladebench import ParsimonySettings, read_matrix, search

SEEDS = range(11, 21)
SMALLER = "Vinther2008", "Sansom2010", "Rousset2004", "Wortley2006", "Eklund2004", "Sun2018"
MATRICES = (
    *(f"inapplicable/{name}.nex" for name in (*SMALLER, "Capa2011")),
    *(f"wildcards/{name}.nex" for name in ("Butler08", "Anquetin11", "Ruta07")),
    *REAL,
    "search/mbank_X30754.tnt",
)


def tally(matrix):
    """Groups that every seed has; seeds with a worse score, or with more groups; and seconds."""
    runs = [cpu_time(search, matrix, ParsimonySettings(support=[]), seed=seed) for seed in SEEDS]
    best = min(run.facts.score for run, _ in runs)
    found = [set(run.consensus.splits) for run, _ in runs if run.facts.score == best]
    firm = set.intersection(*found)
    false = sum(splits != firm for splits in found)
    return len(firm), len(runs) - len(found), false, median(spent for _, spent in runs)


def main():
    show("Matrix", "Groups", "Seeds that miss the score", "Seeds with a false group", "Seconds")
    if not sys.argv[1:]:
        _, missed, false, _ = zip(
            *(tally(read_matrix(published(n))) for n in range(1, 101)), strict=True
        )
        show("100 of CL, together", "", sum(missed), sum(false), "")
    for name in sys.argv[1:] or MATRICES:
        show(name, *tally(read_matrix(reference(name))))


if __name__ == "__main__":
    main()
