"""Tree length with half of the cells missing, under the default priors.

A cell has the posterior's median over the true length, as its median over matrices, and the number
of matrices whose 95% interval covers the truth. The last column blanks no cell, and so shows how
much of an error remains without missing data.
"""

from itertools import product

import numpy as np

from benchmarks.common import ROOT, show
from cladebench import BayesSettings, SimulationSettings, read_tree, sample, simulate_matrix
from cladebench.simulate.trees import with_lengths

TREE = with_lengths(read_tree(ROOT / "data/trees/trilobites.nwk"))
RATE = 0.05
CASES = [  # characters, gamma shape and matrices; a shape that is not known needs more characters
    (200, None, 30),
    (200, 1, 30),
    (1000, 1, 10),
]
COLUMNS = {  # the correction, and the share of cells that are missing
    "per-character": ("per-character", 0.5),
    "per-class": ("per-class", 0.5),
    "Complete matrices": ("per-character", 0),
}


def quantiles(characters, coding, shape, correction, missing, seed):
    """The 2.5, 50 and 97.5% points of the posterior's tree length, over the true one."""
    recipe = SimulationSettings(
        characters=characters,
        rate=RATE,
        gamma_shape=shape,
        gamma_categories=4,
        keep=coding,
        missing={"share": missing},
    )
    rates = "gamma" if shape else "equal"
    settings = BayesSettings(coding=coding, correction=correction, rates=rates, runs=2, sweeps=300)
    found = sample(simulate_matrix(TREE, recipe, seed=seed), settings, seed=seed)
    return np.percentile(found.trace["tree_length"], [2.5, 50, 97.5]) / (RATE * TREE.lengths.sum())


def cell(count, *case):
    low, median, high = np.transpose([quantiles(*case, seed) for seed in range(count)])
    return f"{np.median(median):.3f}; {np.sum((low < 1) & (high > 1))} of {count}"


def main():
    show("Characters", "Coding", "Rates", *COLUMNS)
    for (characters, shape, count), coding in product(CASES, ("variable", "informative")):
        cells = (cell(count, characters, coding, shape, *column) for column in COLUMNS.values())
        show(characters, coding, f"gamma, shape {shape}" if shape else "equal", *cells)


if __name__ == "__main__":
    main()
