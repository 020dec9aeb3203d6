"""How often the check of adequacy passes each generator, on matrices that each one made.

The matrices have 22 taxa and 100 variable characters. Each is treated as a user's own, so the
trees, rates and contrast are fitted to it.
"""

import sys

import numpy as np

from benchmarks.common import ROOT, show
from cladebench import SimulationSettings, read_tree, simulate_matrix
from cladebench.engines.infer import infer
from cladebench.engines.protocol import Task
from cladebench.trust.adequacy import UNLIKE, Adequacy
from cladebench.trust.generator import Generator
from cladebench.trust.settings import TrustSettings
from validation.trust import SOURCES, usual_engines

MATRICES = 10
GENERATORS = TrustSettings().generators
MAKERS = {name: {"model": each.model} for name, each in GENERATORS.items()} | {
    "very-correlated": {"model": "correlated", "group_size": 5, "correlation": 0.9},
    "very-skewed": {"model": "skewed", "evenness": 0.2},
}


def passes(given, seed):
    tree, rng = read_tree(ROOT / "data/trees/trilobites.nwk"), np.random.default_rng(seed)
    tree.lengths[:-1] = rng.exponential(size=len(tree.lengths) - 1)
    amount = {} if given["model"] == "homoplasy" else {"rate": 0.1, "gamma_shape": 2}
    settings = SimulationSettings(characters=100, keep="variable", **given, **amount)
    matrix = simulate_matrix(tree, settings, seed=seed)
    engines = usual_engines(matrix.n_taxa)
    trees = {name: infer(e.lighter(), Task(matrix)).all_trees for name, e in engines.items()}
    for each in GENERATORS.values():
        generator = Generator.fitted(matrix, [trees[m] for m in SOURCES[each.trees]], each, seed)
        yield Adequacy.of(generator, seed + MATRICES).p > UNLIKE


show("Made by", *GENERATORS)
for name in sys.argv[1:] or MAKERS:
    show(name, *np.sum([list(passes(MAKERS[name], seed)) for seed in range(MATRICES)], axis=0))
