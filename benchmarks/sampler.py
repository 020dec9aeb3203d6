"""Effective samples of splits per CPU second: the native sampler beside MrBayes.

Over splits with probability 0.1-0.9, the sum of p(1 - p) is divided by the sum of the variance
between 8 independent runs, and by one run's CPU time. Every run starts from a random tree and
discards its first quarter. MrBayes is charged for its own process only.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT, cpu_time, published, reference, show
from cladebench.bayes.sampler import sample
from cladebench.core.settings import BayesSettings
from cladebench.core.splits import SplitTable
from cladebench.external import mrbayes
from cladebench.formats.matrices import read_matrix
from cladebench.formats.trees import read_tree
from cladebench.simulate.matrices import simulate_matrix
from cladebench.simulate.settings import SimulationSettings

RUNS = 8


def effective_samples(analysis):
    table, length = SplitTable.of(analysis.trees), len(analysis.trees) // RUNS
    runs = (
        np.array([table.counts(slice(r * length, (r + 1) * length)) for r in range(RUNS)]) / length
    )
    p = runs.mean(axis=0)
    middling = (p >= 0.1) & (p <= 0.9)
    return (p * (1 - p))[middling].sum() / runs.var(axis=0, ddof=1)[middling].sum()


def native_rate(matrix, sweeps):
    settings = BayesSettings(runs=RUNS, sweeps=sweeps, correction="binary")
    analysis, seconds = cpu_time(sample, matrix, settings, (), 1, 1)
    return effective_samples(analysis) / (seconds / RUNS)


def mrbayes_rate(matrix, generations, chains):
    settings = BayesSettings(
        engine="mrbayes",
        runs=RUNS,
        chains=chains,
        generations=generations // chains,
        sample_every=50,
    )
    before = os.times().children_user
    with tempfile.TemporaryDirectory() as folder:
        analysis = mrbayes.sample(matrix, settings.completed(), (), 1, Path(folder))
    return effective_samples(analysis) / ((os.times().children_user - before) / RUNS)


def main():
    tree = read_tree(ROOT / "data/trees/lissamphibia.nwk")
    recipe = SimulationSettings(model="hky", characters=350, rate=0.0047, gamma_shape=3)
    cases = [(f"CL {n:03d}", read_matrix(published(n)), 8000, 100_000) for n in (11, 42, 73)]
    cases += [
        ("simulated 75 x 350", simulate_matrix(tree, recipe, 7), 2000, 100_000),
        ("psarolepids", read_matrix(reference("psarolepids/stand-in.nex")), 3000, 120_000),
    ]
    native_rate(cases[0][1], 20)
    show("Matrix", "Native", "MrBayes, 1 chain", "MrBayes, 4 chains", "Ratio to the better")
    for name, matrix, sweeps, generations in cases:
        ours = native_rate(matrix, sweeps)
        theirs = [mrbayes_rate(matrix, generations, chains) for chains in (1, 4)]
        show(name, ours, *theirs, ours / max(theirs))


if __name__ == "__main__":
    main()
