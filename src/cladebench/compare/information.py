"""Clustering information (Smith 2020): how many bits a tree shares with a reference."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from cladebench.compare.information_kernels import BIT, WORK_ROWS, list_splits, share_information
from cladebench.core.tree import Tree

_VECTOR = 16  # columns come in whole numbers of these
_DIGITS = 8  # beyond which there is only rounding


class Bits(NamedTuple):
    """The information that a tree shares with the reference (s), the rest of its own (d), and how
    much less it has than the reference (r), which can be negative."""

    s: float
    d: float
    r: float


def _splits(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """The number of tips below each node, and a node for each split."""
    sizes, nodes = np.empty(len(tree.parent), np.int32), np.empty(len(tree.parent), np.int32)
    return sizes, nodes[: list_splits(tree.parent, tree.n_taxa, sizes, nodes)]


class Clustering:
    """A reference's splits. The trees that it is given must have its taxa, in order."""

    def __init__(self, tree: Tree) -> None:
        n, (sizes, nodes) = tree.n_taxa, _splits(tree)
        below = np.eye(len(tree.parent), n, dtype=bool)
        for node, parent in enumerate(tree.parent[:-1].tolist()):
            below[parent] |= below[node]
        self._inside = np.zeros((n + 1, -(-max(n - 3, 1) // _VECTOR) * _VECTOR), np.uint16)
        self._inside[:n, : len(nodes)], self._inside[n, : len(nodes)] = below[nodes].T, sizes[nodes]
        tips = np.arange(n + 1)
        self._x_log_x = table = np.rint(xlogy(tips, tips) / np.log(2) / n * BIT).astype(np.int64)
        self._entropy = int((table[n] - table[sizes[nodes]] - table[n - sizes[nodes]]).sum())

    def _totals(self, tree: Tree, sizes: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        columns = self._inside.shape[1]
        shared = np.zeros((len(tree.parent) - tree.n_taxa, columns), np.uint16)
        gains = np.empty((len(nodes), columns), np.int64)
        work, totals = (
            np.empty((WORK_ROWS, columns), np.int64),
            np.zeros((len(nodes) + 1, 2), np.int64),
        )
        reference = self._inside, self._x_log_x
        share_information(tree.parent, sizes, nodes, *reference, shared, gains, work, totals)
        return totals

    def _bits(self, mutual: int, entropy: int) -> Bits:
        parts = mutual, entropy - mutual, self._entropy - entropy
        return Bits(*(round(part / BIT, _DIGITS) + 0.0 for part in parts))

    def bits(self, tree: Tree) -> Bits:
        return self._bits(*self._totals(tree, *_splits(tree))[-1].tolist())

    def series(self, tree: Tree, kept: np.ndarray) -> np.ndarray:
        """(collapses, 3): s, d and r, for bool (collapses, nodes) edges that remain.

        Of any two collapses, one must keep all that the other does.
        """
        sizes, nodes = _splits(tree)
        nodes = nodes[np.argsort(-kept[:, nodes].sum(axis=0), kind="stable")]
        counts, which = np.unique(kept[:, nodes].sum(axis=1), return_inverse=True)
        totals = self._totals(tree, sizes, nodes)[counts].tolist()
        return np.array([self._bits(*each) for each in totals])[which]
