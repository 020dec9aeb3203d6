"""Evolving characters under pyvolve's models.

pyvolve's `Evolver` makes an object for every character at every node. We make the same draws, in
the same order, a whole branch at a time, so a seed gives the very characters that it would.
"""

import contextlib
import io
import os

import numpy as np
import pyvolve
from scipy.linalg import expm

from cladebench.core.matrix import SYMBOLS
from cladebench.core.tree import Tree
from cladebench.models.mk import rate_matrix
from cladebench.simulate.settings import SimulationSettings

_NO_LENGTH = 1e-8  # pyvolve draws nothing on a branch this short


def pyvolve_model(settings: SimulationSettings, states: int, ordered: bool) -> pyvolve.Model:
    rates = {"alpha": settings.gamma_shape, "num_categories": settings.gamma_categories}
    if settings.model == "hky":
        frequencies = np.array([settings.frequencies[base] for base in ("A", "C", "G", "T")])
        parameters = {"kappa": settings.kappa, "state_freqs": frequencies / frequencies.sum()}
        return pyvolve.Model("nucleotide", parameters, **rates)
    custom = {"matrix": rate_matrix(states, ordered), "code": list(SYMBOLS[:states])}
    with contextlib.redirect_stdout(io.StringIO()):
        return pyvolve.Model("custom", custom, save_custom_frequencies=os.devnull, **rates)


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


def evolve(
    tree: Tree, settings: SimulationSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """uint8 (nodes, count): the state of every node of the tree for some characters of one kind."""
    assert tree.lengths is not None
    model, rng = pyvolve_model(settings, states, ordered), np.random.default_rng(seed)
    category = _categories(model, count, seed)
    rates = model.matrix * np.reshape(model.rate_factors, (-1, 1, 1))
    nodes = np.empty((len(tree.parent), count), np.uint8)
    nodes[-1] = _draw(np.tile(np.cumsum(model.params["state_freqs"]), (count, 1)), rng)
    children = tree.children()
    waiting = children[-1][::-1]
    while waiting:
        node = waiting.pop()
        waiting += children[node][::-1]
        above, length = nodes[tree.parent[node]], settings.rate * float(tree.lengths[node])
        if length > _NO_LENGTH:
            above = _draw(expm(rates * length).cumsum(axis=2)[category, above], rng)
        nodes[node] = above
    if len(rates) > 1:
        nodes = nodes[:, rng.permutation(count)]
    return nodes % 2 if settings.model == "hky" else nodes  # A and G are the even bases
