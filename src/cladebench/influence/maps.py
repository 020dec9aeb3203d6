"""Stochastic character maps (Nielsen 2002), drawn by uniformisation (Hobolth & Stone 2009)."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import gammaln, xlogy

from cladebench.core.tree import Tree
from cladebench.models.mk import rate_matrix

MAX_CHANGES_PER_EDGE = 20.0  # expected; a faster character is saturated, and is mapped at this rate


class Histories(NamedTuple):
    """Sampled histories of one character on one tree.

    states: int (draws, nodes). The rest have an entry per change: its draw, the node below it,
    how far down that edge it falls (0 to 1), and the state that it leads to.
    """

    states: np.ndarray
    draw: np.ndarray
    node: np.ndarray
    place: np.ndarray
    state: np.ndarray

    def changes(self) -> np.ndarray:
        """int (draws, nodes): the number of changes on the edge above each node."""
        counts = np.zeros(self.states.shape, int)
        np.add.at(counts, (self.draw, self.node), 1)
        return counts


def _choose(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One draw for each row of weights."""
    sums = weights.cumsum(axis=-1)
    return np.asarray((sums < rng.random(sums.shape[:-1])[..., None] * sums[..., -1:]).sum(axis=-1))


def _node_states(
    tree: Tree, cells: np.ndarray, transitions: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    k = transitions.shape[1]
    partials = np.ones((len(tree.parent), k))
    partials[: tree.n_taxa] = (cells[:, None] >> np.arange(k) & 1 > 0) | (cells[:, None] == 0)
    for node, parent in enumerate(tree.parent[:-1]):
        partials[parent] *= transitions[node] @ partials[node]
        partials[parent] /= partials[parent].max()
    states = np.empty((draws, len(tree.parent)), int)
    states[:, -1] = _choose(np.tile(partials[-1], (draws, 1)), rng)
    for node in range(len(tree.parent) - 2, -1, -1):
        states[:, node] = _choose(
            transitions[node][states[:, tree.parent[node]]] * partials[node], rng
        )
    return states


def sample_histories(
    tree: Tree, cells: np.ndarray, k: int, ordered: bool, rate: float, draws: int, seed: int
) -> Histories:
    """Sample histories of a character with `k` states, given its cells and its rate."""
    assert tree.lengths is not None
    rng = np.random.default_rng(seed)
    times = np.maximum(tree.lengths, 1e-9)
    times *= min(max(rate, 1e-9), MAX_CHANGES_PER_EDGE / times.max())
    q = rate_matrix(k, ordered)
    pace = -q.diagonal().min()  # events come at this rate, and some leave the state as it is
    step = np.eye(k) + q / pace
    counts = np.arange(int(pace * times.max() + 10 * np.sqrt(pace * times.max())) + k + 10)
    powers = np.array([np.linalg.matrix_power(step, count) for count in counts.tolist()])
    means = pace * times[:, None]
    poisson = np.exp(xlogy(counts, means) - means - gammaln(counts + 1))
    states = _node_states(tree, cells, np.tensordot(poisson, powers, 1), draws, rng)

    draw, node = (grid.ravel() for grid in np.indices((draws, len(tree.parent) - 1)))
    current, final = states[draw, tree.parent[node]], states[draw, node]
    left = _choose(poisson[node] * powers[:, current, final].T, rng)
    place = np.zeros(len(draw))
    found = [np.zeros((4, 0))]
    while len(going := np.flatnonzero(left)):
        place[going] += (1 - place[going]) * rng.beta(1, left[going])  # the first of those left
        left[going] -= 1
        following = _choose(step[current[going]] * powers[left[going], :, final[going]], rng)
        changed = going[following != current[going]]
        current[going] = following
        found.append(np.array([draw[changed], node[changed], place[changed], current[changed]]))
    draw, node, place, state = np.hstack(found)
    return Histories(states, draw.astype(int), node.astype(int), place, state.astype(int))
