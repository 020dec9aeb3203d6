"""Simulation-based calibration (Talts et al. 2018) with half of the cells missing.

A tree and shape are drawn from the prior, and a matrix from them. If the model and sampler are
right, the true value of any quantity is equally likely to have each rank among the posterior's
samples. A cell gives its mean rank, which should be 0.5, and the p of a Kolmogorov-Smirnov test.
The per-class correction is there to show that the test can fail.
"""

from dataclasses import replace

import numpy as np
from scipy import stats

from benchmarks.common import show
from cladebench import BayesSettings, SimulationSettings, sample, simulate_matrix
from cladebench.core.constraints import random_tree
from cladebench.core.matrix import Matrix
from cladebench.engines.bayes.likelihood import Likelihood

TAXA = tuple(f"t{number + 1}" for number in range(14))
KINDS = {(2, False): 40, (3, False): 8, (3, True): 8}  # characters, by states and ordering
MATRICES = {  # by coding and correction
    ("variable", "per-character"): 300,
    ("variable", "per-class"): 60,
    ("informative", "per-character"): 150,
    ("informative", "per-class"): 60,
}
DRAWS = 40  # from each posterior, far enough apart to be nearly independent
QUANTITIES = "Tree length", "Shape", "Log likelihood", "Splits shared with another tree"


def from_the_prior(rng):
    """A tree and a shape, under `priors: exponential`."""
    tree = random_tree(TAXA, (), int(rng.integers(2**31)))
    lengths = np.append(rng.exponential(1 / 10, len(tree.parent) - 1), 0)
    return replace(tree, lengths=lengths), max(rng.exponential(1 / 2), 0.01)


def simulated(tree, shape, coding, rng):
    """Its missing cells list every state, so that the analysis knows how many there are."""
    cells, ordering = [], []
    for (states, ordered), count in KINDS.items():
        settings = SimulationSettings(
            characters=count,
            rate=1,
            gamma_shape=shape,
            gamma_categories=4,
            states=states,
            ordered=float(ordered),
            keep=coding,
            missing={"share": 0.5},
        )
        part = simulate_matrix(tree, settings, seed=int(rng.integers(2**31))).cells
        cells.append(np.where(part, part, 2**states - 1))
        ordering += [ordered] * count
    return Matrix.from_cells(TAXA, np.hstack(cells), ordered=np.array(ordering))


def ranks(coding, correction, seed):
    """The rank of the truth in each of QUANTITIES, as a share. Ties are broken at random."""
    rng = np.random.default_rng(seed)
    tree, shape = from_the_prior(rng)
    matrix = simulated(tree, shape, coding, rng)
    settings = BayesSettings(
        coding=coding, correction=correction, priors="exponential", runs=2, sweeps=600
    )
    found, likelihood = sample(matrix, settings, seed=seed), Likelihood(matrix, settings.model)
    first, *rows = np.linspace(0, len(found.trees) - 1, DRAWS + 1).astype(int).tolist()
    another = set(found.trees[first].splits())

    def quantities(tree, shape):
        shared = len(another.intersection(tree.splits()))
        return tree.lengths.sum(), shape, likelihood.total(tree, shape), shared

    truth = np.array(quantities(tree, shape))
    draws = np.array([quantities(found.trees[row], found.trace["shape"][row]) for row in rows])
    below, tied = (draws < truth).sum(axis=0), (draws == truth).sum(axis=0)
    return (below + rng.random(len(truth)) * (tied + 1)) / (DRAWS + 1)


def main():
    show("Coding", "Correction", "Matrices", *QUANTITIES)
    for (coding, correction), count in MATRICES.items():
        table = np.array([ranks(coding, correction, seed) for seed in range(count)])
        cells = (
            f"{column.mean():.2f}, p = {stats.kstest(column, 'uniform').pvalue:.2g}"
            for column in table.T
        )
        show(coding, correction, count, *cells)


if __name__ == "__main__":
    main()
