"""Fitting how uneven a generator's inner branches are.

An estimated tree is a poor guide to that. It gives some length to every group that chance has
made, where the true tree may have none, and matrices that are simulated on it are then too easy.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy from scipy.special import softmax

from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.quick import quick_tree
from cladebench.simulate.like import Template
from cladebench.simulate.settings import EvolutionSettings

_CONTRASTS = np.array([0, 0.5, 1, 2, 3, 4])
_EACH = 8  # simulated matrices for each of those, and best trees of the real matrix


def _joined(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Fitch's rule, on sets of states."""
    shared = left & right
    return np.where(shared, shared, left | right)


def _quartet_steps(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    """(branches): the steps of ab|cd, from four (branches, characters) sets of states."""
    apart = [a & b == 0, c & d == 0, _joined(a, b) & _joined(c, d) == 0]
    return np.asarray(np.sum(apart, axis=(0, 2)))


def swap_costs(matrix: Matrix, tree: Tree) -> np.ndarray:
    """For each inner branch, the extra steps of the better tree that swaps two subtrees across it.

    The tree is one of a `Forest`. Every character counts once, as unordered.
    """
    cells, n, children = matrix.cells[:, matrix.active], tree.n_taxa, tree.children()
    below = np.empty((len(tree.parent), cells.shape[1]), np.uint32)
    above, beside = np.empty_like(below), np.empty_like(below)
    below[:n] = np.where(cells, cells, ~np.uint32(0))
    children[-1].remove(0)  # so that taxon 0 is what lies above the root
    above[-1] = below[0]
    for node in range(n, len(below) - 1):
        below[node] = _joined(*below[children[node]])
    for node in range(len(below) - 1, n - 1, -1):
        beside[children[node]] = below[children[node][::-1]]
        above[children[node]] = _joined(beside[children[node]], above[node])
    a, b = below[np.array(children[n:-1]).T]
    c, d = beside[n:-1], above[tree.parent[n:-1]]
    swapped = np.minimum(_quartet_steps(a, c, b, d), _quartet_steps(a, d, b, c))
    return np.maximum(swapped - _quartet_steps(a, b, c, d), 0)


def unsupported_share(matrix: Matrix, tree: Tree) -> float:
    """The share of inner branches across which a swap costs nothing."""
    return float(np.mean(swap_costs(matrix, tree) == 0))


def with_contrast(tree: Tree, contrast: float) -> Tree:
    """A tree whose inner branches are so many times as far from their mean length, or else 0.

    They keep their total length.
    """
    assert tree.lengths is not None
    lengths, inner = tree.lengths.copy(), tree.lengths[tree.n_taxa : -1]
    stretched = np.maximum(inner.mean() + contrast * (inner - inner.mean()), 0)
    lengths[tree.n_taxa : -1] = stretched * inner.sum() / stretched.sum()
    return replace(tree, lengths=lengths)


def fitted_contrast(
    template: Template, trees: Sequence[Tree], settings: EvolutionSettings, seed: int
) -> float:
    """The posterior mean of the contrast, given the real matrix's share of unsupported branches.

    That share is taken to be normal, and the prior falls off exponentially.
    """
    seeds = [derive_seed(seed, number) for number in range(_EACH)]

    def share(matrix: Matrix, seed: int) -> float:
        return unsupported_share(matrix, quick_tree(matrix, seed)[0])

    simulated = np.empty((len(_CONTRASTS), _EACH))
    for row, number in np.ndindex(simulated.shape):
        tree = with_contrast(trees[number % len(trees)], _CONTRASTS[row])
        simulated[row, number] = share(
            template.simulate(tree, settings, seeds[number]), seeds[number]
        )
    real = np.mean([share(template.matrix, each) for each in seeds])
    variance = max(simulated.var(axis=1, ddof=1).mean(), 1 / template.matrix.n_taxa**2)
    weights = softmax(-_CONTRASTS - (real - simulated.mean(axis=1)) ** 2 / (2 * variance))
    return round(float(weights @ _CONTRASTS), 2)
