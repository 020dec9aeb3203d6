"""Clustering information (Smith 2020): how many bits a tree shares with a reference."""

from typing import NamedTuple

import numpy as np

from cladebench.core.tree import Tree
lazy from cladebench.compare.information_kernels import (
    BIT,
    BLOCK,
    WORK_ROWS,
    list_splits,
    share_information,
)

_SPARSE = 4  # a list of columns saves time if it has at most one in so many
_PARTS = 10**8  # of a bit, below which there is only rounding


class Bits(NamedTuple):
    """The information that a tree shares with the reference (s), the rest of its own (d), and how
    much less it has than the reference (r), which can be negative."""

    s: float
    d: float
    r: float


def _in_bits(amount: int) -> float:
    return round(amount * (_PARTS / BIT)) / _PARTS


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
        self._inside = np.zeros((n + 1, -(-max(n - 3, 1) // BLOCK) * BLOCK), np.uint16)
        self._inside[:n, : len(nodes)] = below[nodes].T ^ (2 * sizes[nodes] > n)
        self._inside[n] = self._inside.sum(axis=0)
        tips = np.arange(n + 1)
        self._x_log_x = table = np.rint(tips * np.log2(tips.clip(1)) / n * BIT).astype(np.int64)
        self._entropy = int((table[n] - table[sizes[nodes]] - table[n - sizes[nodes]]).sum())

    def _totals(self, tree: Tree, sizes: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        columns = self._inside.shape[1]
        shared = np.zeros((len(tree.parent) - tree.n_taxa + 1, columns), np.uint16)
        gains = np.empty((len(nodes) + tree.n_taxa // 2 + 1, columns), np.int64)
        unusual = np.empty((len(nodes), 2, columns // _SPARSE), np.int16)
        work = np.zeros((WORK_ROWS, columns), np.int64)
        totals, reference = np.zeros((len(nodes) + 1, 2), np.int64), (self._inside, self._x_log_x)
        scratch = shared, gains, unusual, work
        share_information(tree.parent, sizes, nodes, *reference, *scratch, totals)
        return totals

    def _bits(self, mutual: int, entropy: int) -> Bits:
        s, d, r = mutual, entropy - mutual, self._entropy - entropy
        return Bits(_in_bits(s), _in_bits(d), _in_bits(r))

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
