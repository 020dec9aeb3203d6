"""Does `coding: variable` harm the clades of a matrix that was collected without autapomorphies?

Each matrix keeps only informative characters, and is analysed under both codings. A row gives the
mean under `variable`, the mean under `informative`, and their paired difference with its standard
error. The Brier score is the sum over splits of (posterior - truth)², per true split, so lower is
better. Similarity is to the true tree, of the majority-rule consensus.
"""

import numpy as np

from benchmarks.common import ROOT, show
from cladebench import BayesSettings, SimulationSettings, read_tree, sample, score, simulate_matrix
from cladebench.compare.measures import similarity
from cladebench.core.tree import Tree
from cladebench.simulate.settings import TreeSettings
from cladebench.simulate.trees import make_tree
from validation.posteriors import shares

TRILOBITES = read_tree(ROOT / "data/trees/trilobites.nwk")
FOSSILS = TreeSettings(shape="birth-death", tips=24, death=0.7, height=1)
CASES = {  # the tree, how characters evolve, and the number of matrices
    "Fossil trees, 40% missing": (
        FOSSILS,
        {"characters": 80, "rate": 0.7, "gamma_shape": 1, "missing": {"share": 0.4}},
        100,
    ),
    "Like CL": (TRILOBITES, {"characters": 55, "rate": 0.1, "gamma_shape": 0.6}, 100),
    "Fossil trees, slow": (FOSSILS, {"characters": 60, "rate": 0.4, "gamma_shape": 1}, 100),
}
MEASURES = "Brier score", "Split similarity", "Quartet similarity", "False clades at 95%"


def measures(matrix, tree, coding, seed):
    """The values of MEASURES, and each split's posterior."""
    found = sample(matrix, BayesSettings(coding=coding, runs=2, sweeps=600), seed=seed)
    posterior, true = shares(found.trees), set(tree.splits())
    brier = sum((posterior.get(s, 0) / 100 - (s in true)) ** 2 for s in true | set(posterior))
    majority = Tree.from_splits(tree.taxa, [s for s, share in posterior.items() if share > 50])
    counts = score(majority, tree)
    false = sum(share >= 95 and s not in true for s, share in posterior.items())
    similarities = (float(similarity(counts[unit][:3])) for unit in ("splits", "quartets"))
    return (brier / len(true), *similarities, false), posterior


def compare(source, evolution, count):
    pairs, moves = [], []
    for seed in range(count):
        tree = source if isinstance(source, Tree) else make_tree(source, seed)
        settings = SimulationSettings(keep="informative", **evolution)
        matrix = simulate_matrix(tree, settings, seed=seed)
        (first, a), (second, b) = (
            measures(matrix, tree, coding, seed) for coding in ("variable", "informative")
        )
        pairs.append((first, second))
        moves.append(max(abs(a.get(split, 0) - b.get(split, 0)) for split in a | b))
    for variable, informative in np.transpose(pairs):
        gaps = variable - informative
        error = gaps.std(ddof=1) / np.sqrt(count)
        yield f"{variable.mean():.3f}, {informative.mean():.3f}: {gaps.mean():+.4f} ± {error:.4f}"
    yield f"{np.median(moves):.0f}, {max(moves):.0f}"


def main():
    show("Matrices", *MEASURES, "Largest move in a posterior: median, worst")
    for name, case in CASES.items():
        show(name, *compare(*case))


if __name__ == "__main__":
    main()
