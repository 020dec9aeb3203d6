"""The posterior probability of each state at a node, under the model that was sampled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cladebench.core.matrix import Matrix
from cladebench.core.splits import stem_ends
from cladebench.core.tree import Forest
from cladebench.engines.bayes.gamma import gamma_rates
from cladebench.models.mk import MkModel, matrix_states, mk_characters, rate_matrix, transitions

_VALUES_AT_ONCE = 4_000_000  # in an array of partial likelihoods
_SHORTEST, _LEAST = 1e-12, 1e-48  # of a time and of a chance, so that no pattern is impossible


def node_probabilities(
    forest: Forest, cells: np.ndarray, states: int, ordered: bool, rates: np.ndarray
) -> np.ndarray:
    """(trees, nodes, characters, states): each node's marginal probability of each state.

    cells: uint32 (taxa, characters). rates: (trees, categories), which are equally likely.
    The arrays within are (trees, nodes, categories, characters, states).
    """
    assert forest.lengths is not None
    parents, trees = forest.parents, np.arange(len(forest))
    edges = range(parents.shape[1] - 1)
    times = np.maximum(forest.lengths[..., None] * rates[:, None], _SHORTEST)
    chances = transitions(rate_matrix(states, ordered), np.ones(states), times).clip(_LEAST)
    below = np.ones((*parents.shape, rates.shape[1], cells.shape[1], states))
    allowed = (cells[..., None] >> np.arange(states) & 1 > 0) | (cells[..., None] == 0)
    below[:, : len(cells)] = allowed[:, None]
    across = np.empty_like(below)  # what each subtree says at the top of its edge
    for node in edges:
        below[:, node] /= below[:, node].max(axis=(1, 3), keepdims=True)
        across[:, node] = below[:, node] @ chances[:, node]
        below[trees, parents[:, node]] *= across[:, node]
    joint = below  # from the root down, each node's row comes to cover the whole tree
    for node in reversed(edges):
        rest = joint[trees, parents[:, node]] / np.maximum(across[:, node], np.finfo(float).tiny)
        joint[:, node] *= rest @ chances[:, node]
        joint[:, node] /= joint[:, node].max(axis=(1, 3), keepdims=True)
    summed = joint.sum(axis=2)
    return np.asarray(summed / summed.sum(axis=-1, keepdims=True))


def posterior_states(
    matrix: Matrix,
    characters: Sequence[int],
    sample: Forest,
    shapes: np.ndarray | None,
    model: MkModel,
    clades: Sequence[int],
) -> dict[tuple[int, int], Mapping[int | None, float]]:
    """Each state's percentage at the last common ancestor of some clades, given that they exist.

    Parameters
    ----------
    characters
        Columns of the matrix. They need not be among those from which the trees were sampled.
    sample, shapes
        Trees with lengths, and each one's gamma shape, or None under equal rates.
    clades
        Sets of two or more taxa, as they lie on the rooted tree.

    Returns
    -------
    By clade and character, then by state. The state None is one that no taxon shows.
    """
    chosen = np.isin(np.arange(matrix.n_characters), characters)
    alone = replace(matrix, excluded=~chosen, weights=np.ones(matrix.n_characters))
    read, nodes = mk_characters(alone, model.states, "all"), stem_ends(sample, clades)[0]
    rates = np.ones((len(sample), 1)) if shapes is None else gamma_rates(shapes)
    found: dict[tuple[int, int], Mapping[int | None, float]] = {}
    for states, ordered in sorted({*zip(read.states.tolist(), read.ordered.tolist(), strict=True)}):
        alike = read.of_kind(states, ordered)
        cells, sums = read.cells[:, alike], np.zeros((len(clades), alike.sum(), states))
        step = max(1, _VALUES_AT_ONCE // (2 * cells.size * states * rates.shape[1]))
        for rows in (slice(start, start + step) for start in range(0, len(sample), step)):
            each = node_probabilities(sample.take(rows), cells, states, ordered, rates[rows])
            at_ancestors = each[np.arange(len(each))[:, None], nodes[rows]]
            sums += (at_ancestors * (nodes[rows] >= 0)[..., None, None]).sum(axis=0)
        for column, character in enumerate(read.columns[alike].tolist()):
            names = [*matrix_states(matrix, character, model.states), None]
            for clade, total in zip(clades, sums[:, column], strict=True):
                if total.any():
                    shares = (100 * total / total.sum()).tolist()
                    found[clade, character] = dict(zip(names, shares, strict=False))
    return found
