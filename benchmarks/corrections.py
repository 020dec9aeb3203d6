"""The cost of conditioning each character on its own scored taxa, in milliseconds a sweep.

Both corrections run for the same number of sweeps, turn about, and the quickest of three counts.
"""

import numpy as np

from benchmarks.common import ROOT, cpu_time, published, reference, show
from cladebench import BayesSettings, SimulationSettings, read_matrix, read_tree, simulate_matrix
from cladebench.engines.bayes.sampler import WARM_UP, sample

CORRECTIONS = "per-class", "per-character"
RUNS, REPEATS = 2, 3


def timed(matrix, coding, correction, sweeps):
    """A sample's branch lengths, and its milliseconds a sweep."""
    settings = BayesSettings(coding=coding, correction=correction, runs=RUNS, sweeps=sweeps)
    found, seconds = cpu_time(sample, matrix, settings, (), 1, 1)
    return found.trees.lengths, 1000 * seconds / (RUNS * (WARM_UP + sweeps))


def main():
    tree = read_tree(ROOT / "data/trees/lissamphibia.nwk")
    recipe = SimulationSettings(model="hky", characters=350, rate=0.0047, gamma_shape=3)
    cases = [
        ("CL 011, complete", read_matrix(published(11)), 2000),
        ("Simulated 75 x 350, complete", simulate_matrix(tree, recipe, seed=7), 200),
        ("Stand-in for King's matrix", read_matrix(reference("psarolepids/stand-in.nex")), 200),
    ]
    sample(cases[0][1], BayesSettings(sweeps=20), (), 1, 1)
    show("Matrix", "Coding", *CORRECTIONS, "Ratio", "Same samples")
    for name, matrix, sweeps in cases:
        for coding in ("variable", "informative"):
            runs = [timed(matrix, coding, each, sweeps) for each in CORRECTIONS * REPEATS]
            lengths, times = zip(*runs, strict=True)
            before, after = min(times[::2]), min(times[1::2])
            same = "yes" if np.array_equal(lengths[0], lengths[1]) else "no"
            show(name, coding, before, after, f"{after / before:.2f}", same)


if __name__ == "__main__":
    main()
