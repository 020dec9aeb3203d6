"""Evolving characters that each have their own state frequencies and branch lengths."""

import numpy as np

from cladebench.core.tree import Tree
from cladebench.engines.bayes.gamma import gamma_rates
from cladebench.models.mk import rate_matrix
from cladebench.simulate.settings import EvolutionSettings


def category_rates(settings: EvolutionSettings) -> np.ndarray:
    """The mean rate in each equally likely part of the gamma distribution, from the slowest."""
    assert settings.rate
    shape = settings.gamma_shape
    return settings.rate * (gamma_rates(shape, settings.gamma_categories) if shape else np.ones(1))


def branch_times(
    tree: Tree, settings: EvolutionSettings, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(nodes, count): the expected changes on each branch, for characters with random rates."""
    assert tree.lengths is not None
    return np.outer(tree.lengths, rng.choice(category_rates(settings), count))


def equal_frequencies(states: int, count: int) -> np.ndarray:
    return np.full((count, states), 1 / states)


def _spectra(frequencies: np.ndarray, ordered: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each character's Q as left, values and right, so that P(t) = left exp(t values) right.

    An allowed change has a rate in proportion to the frequency of the state that it leads to, and
    there is one change per unit of time.
    """
    states = frequencies.shape[1]
    allowed, roots = rate_matrix(states, ordered) > 0, np.sqrt(frequencies)
    leaving = frequencies @ allowed
    symmetric = allowed * roots[:, :, None] * roots[:, None, :]
    symmetric[:, range(states), range(states)] = -leaving
    values, vectors = np.linalg.eigh(symmetric)
    values /= (frequencies * leaving).sum(axis=1, keepdims=True)
    return vectors / roots[:, :, None], values, vectors.transpose(0, 2, 1) * roots[:, None, :]


def draw_states(
    tree: Tree, frequencies: np.ndarray, ordered: bool, times: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """uint8 (nodes, characters): the state of every node.

    Parameters
    ----------
    frequencies
        (characters, states).
    times
        (nodes, characters): the expected changes on the branch above each node.
    draws
        (nodes, characters): uniform numbers that decide what happens there. A low one keeps the
        state, so characters that share theirs change together.
    """
    count, states = frequencies.shape
    left, values, right = _spectra(frequencies, ordered)
    characters, nodes = np.arange(count), np.empty(times.shape, np.uint8)
    nodes[-1] = (frequencies.cumsum(axis=1)[:, :-1] < draws[-1][:, None]).sum(axis=1)
    for node in range(len(nodes) - 2, -1, -1):
        above = nodes[tree.parent[node]]
        decayed = left[characters, above] * np.exp(values * times[node][:, None])
        chances = np.einsum("cv,cvs->cs", decayed, right)
        reached, moved = np.zeros(count), np.zeros(count, np.uint8)
        for step in range(states - 1):  # from the parent's own state, round through the others
            reached += chances[characters, (above + step) % states]
            moved += reached < draws[node]
        nodes[node] = (above + moved) % states
    return nodes
