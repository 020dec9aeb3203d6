"""Characters that share no branch lengths, after Goloboff, Torres & Arias (2018).

Each draws its number of changes, which fall on as many different edges, all equally likely.
"""

import numpy as np

from cladebench.core.tree import Tree
from cladebench.simulate.settings import EvolutionSettings

# A geometric distribution with this mean has about the quartiles and the 95th percentile of the
# steps of 6,136 published characters, which the authors of TREvoSim collected.
USUAL_CHANGES, USUAL_SHAPE = 4.2, 1.0


def _edges(tree: Tree) -> np.ndarray:
    """The node below each edge of the unrooted tree, in which a root's two edges are one."""
    ends = tree.children()[-1]
    return np.setdiff1d(np.arange(len(tree.parent) - 1), ends[:1] if len(ends) == 2 else [])


def _changed(above: np.ndarray, states: int, ordered: bool, rng: np.random.Generator) -> np.ndarray:
    """For each of some states, another: any other, or a neighbour if they are ordered."""
    if not ordered:
        return (above + rng.integers(1, states, len(above))) % states
    step = rng.choice([-1, 1], len(above))
    return above + np.where((above + step < 0) | (above + step == states), -step, step)


def evolve(
    tree: Tree, settings: EvolutionSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """See `evolution.evolve`. The changes after the first have a negative binomial distribution."""
    rng, edges = np.random.default_rng(seed), _edges(tree)
    extra, shape = (settings.changes or USUAL_CHANGES) - 1, settings.changes_shape or USUAL_SHAPE
    changes = 1 + rng.negative_binomial(shape, shape / (shape + extra), count)
    changing = np.zeros((len(tree.parent), count), bool)
    changing[edges] = rng.permuted(np.arange(len(edges))[:, None] < changes, axis=0)
    nodes = np.empty(changing.shape, np.int64)
    nodes[-1] = rng.integers(states, size=count)
    for node in range(len(nodes) - 2, -1, -1):
        nodes[node], chosen = nodes[tree.parent[node]], changing[node]
        nodes[node, chosen] = _changed(nodes[node, chosen], states, ordered, rng)
    return nodes.astype(np.uint8)
