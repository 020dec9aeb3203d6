"""Evolving characters under pyvolve's models.

pyvolve's `Evolver` makes an object for every character at every node. We make the same draws, in
the same order, a whole branch at a time, so a seed gives the very characters that it would.
"""

from typing import Any

import numpy as np
import pyvolve

from cladebench.core.tree import Tree
from cladebench.models.mk import transitions
from cladebench.simulate.settings import EvolutionSettings

_NO_LENGTH = 1e-8  # pyvolve draws nothing on a branch this short


def gamma_options(settings: EvolutionSettings) -> dict[str, Any]:
    """The arguments of `pyvolve.Model` for rates among characters."""
    return {"alpha": settings.gamma_shape, "num_categories": settings.gamma_categories}


def _categories(model: pyvolve.Model, count: int, seed: int) -> np.ndarray:
    """Each character's rate category, in order. pyvolve draws them from NumPy's global stream."""
    before = np.random.get_state()
    np.random.seed(seed % 2**32)
    sizes = pyvolve.Partition(models=model, size=count).size
    np.random.set_state(before)
    return np.repeat(np.arange(len(sizes)), sizes)


def _draw(cumulative: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A state for each row of cumulative probabilities, (characters, states)."""
    return np.asarray((cumulative[:, :-1] < rng.random((len(cumulative), 1))).sum(axis=1))


def draw_states(
    tree: Tree, model: pyvolve.Model, rate: float | None, count: int, seed: int
) -> np.ndarray:
    """uint8 (nodes, count): the state of every node of a tree, with its lengths times `rate`."""
    assert tree.lengths is not None and rate
    rng = np.random.default_rng(seed)
    category = _categories(model, count, seed)
    frequencies, rates = np.array(model.params["state_freqs"]), np.array(model.rate_factors)
    chances = transitions(model.matrix, frequencies, rate * np.outer(tree.lengths, rates))
    nodes = np.empty((len(tree.parent), count), np.uint8)
    nodes[-1] = _draw(np.tile(np.cumsum(frequencies), (count, 1)), rng)
    children = tree.children()
    waiting = children[-1][::-1]
    while waiting:
        node = waiting.pop()
        waiting += children[node][::-1]
        above = nodes[tree.parent[node]]
        if rate * tree.lengths[node] > _NO_LENGTH:
            above = _draw(chances[node].cumsum(axis=2)[category, above], rng)
        nodes[node] = above
    if len(rates) > 1:
        nodes = nodes[:, rng.permutation(count)]
    return nodes
