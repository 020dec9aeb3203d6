"""How much a tree shares with a reference, in each unit. Trees are compared unrooted."""

from collections.abc import Sequence
from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np

from cladebench.compare.information import Bits, Clustering
from cladebench.core.consensus import Consensus
from cladebench.core.errors import InputError
from cladebench.core.names import positions_among
from cladebench.core.tree import Tree, compatible
lazy from cladebench.compare.quartet_kernels import (
    LANES,
    LAYOUT_ROWS,
    MEMORY_ROWS,
    PLACE,
    SETS,
    SHAPE_ROWS,
    SIZE,
    count_quartets,
    list_claims,
)

COUNTED_UNITS, INFORMATION = ("quartets", "splits"), "information"
UNITS = (*COUNTED_UNITS, INFORMATION)
_TABLE_SIZE = 100_000  # tips times claims counted at once, to stay in the processor's cache
_LEAST_BATCH = 15  # claims, so that walking a large tree is shared among several vectors
_CLAIMS_PER_TIP = 3  # enough for a binary tree; one with polytomies may need more
_TIMES_SEEN = (2, 4)  # how often the kernel counts each same quartet, and each different one


class Counts(NamedTuple):
    """Units that are the same (s), different (d) or unresolved in the tree (r).

    A reference with polytomies cannot judge every unit that the tree resolves: those are
    `undecided`. The four add up to C(n, 4) quartets, or n - 3 splits.
    """

    s: int
    d: int
    r: int
    undecided: int = 0


def _layout(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """The tips' places in a circular order, and int32 (claims, 2, 3) starts and sizes in it."""
    layout = np.empty((LAYOUT_ROWS, len(tree.parent)), np.int32)
    claims = np.empty((_CLAIMS_PER_TIP * tree.n_taxa, 2, SETS), np.int32)
    while (count := list_claims(tree.parent, tree.n_taxa, layout, claims)) > len(claims):
        claims = np.empty((count, 2, SETS), np.int32)
    return layout[PLACE, : tree.n_taxa], claims[:count]


def resolved_quartets(tree: Tree) -> int:
    """How many quartets a tree resolves."""
    pair, second, third = _layout(tree)[1][:, SIZE].T.astype(np.int64)
    return int((pair * (pair - 1) * second * third).sum()) // 4


def on_shared_tips(tree: Tree, reference: Tree) -> tuple[Tree, Tree]:
    """Two trees, each without the tips that the other lacks."""
    places = positions_among(tree.taxa, reference.taxa)
    if (shared := len(places) - places.count(None)) < 4:
        raise InputError(f"a comparison needs 4 tips in common, and there are {shared}")
    own = (name for name, place in zip(tree.taxa, places, strict=True) if place is None)
    others = set(range(reference.n_taxa)).difference(places)
    return tree.without(own), reference.without(reference.taxa[place] for place in others)


class Reference:
    """A tree to compare others with."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.taxa = tree.taxa
        children = np.bincount(tree.parent[:-1])
        self.binary = bool(children[:-1].max(initial=0) <= 2 and children[-1] <= 3)
        self._places, claims = _layout(tree)
        batches = len(claims) // max(_TABLE_SIZE // tree.n_taxa, _LEAST_BATCH) + 1
        padded = np.zeros((batches, (len(claims) // batches // LANES + 1) * LANES, 2, SETS))
        padded.reshape(-1, 2, SETS)[: len(claims)] = claims
        self._claims = np.ascontiguousarray(padded.transpose(0, 2, 3, 1))

    @cached_property
    def splits(self) -> set[int]:
        return self.tree.splits()

    @cached_property
    def _clustering(self) -> Clustering:
        return Clustering(self.tree)

    def _quartets(self, tree: Tree, kept: np.ndarray) -> np.ndarray:
        """int64 (collapses, 2): s and d, for bool (collapses, nodes) edges that remain."""
        nodes, width = len(tree.parent), self._claims.shape[3]
        table = np.empty((nodes, SETS, width))
        shape = np.empty((SHAPE_ROWS, nodes), np.int32)
        memory = np.empty((MEMORY_ROWS, nodes), np.int64)
        totals = np.zeros((len(kept), 2), np.int64)
        for claims in self._claims:
            count_quartets(tree.parent, kept, self._places, claims, table, shape, memory, totals)
        return totals // _TIMES_SEEN

    def quartets(self, tree: Tree) -> Counts:
        tree = tree.with_taxa(self.taxa, "the reference")
        s, d = self._quartets(tree, np.ones((1, len(tree.parent)), bool))[0].tolist()
        resolved = s + d if self.binary else resolved_quartets(tree)
        return Counts(s, d, comb(tree.n_taxa, 4) - resolved, resolved - s - d)

    def split_counts(self, tree: Tree) -> Counts:
        splits = tree.with_taxa(self.taxa, "the reference").splits()
        others = splits - self.splits
        s, d = len(splits) - len(others), len(others)
        if not self.binary:
            d = sum(not all(compatible(split, true) for true in self.splits) for split in others)
        return Counts(s, d, max(tree.n_taxa - 3, 0) - len(splits), len(others) - d)

    def counts(self, tree: Tree) -> dict[str, Counts]:
        """The counts in each of COUNTED_UNITS."""
        tree = tree.with_taxa(self.taxa, "the reference")
        return dict(zip(COUNTED_UNITS, (self.quartets(tree), self.split_counts(tree)), strict=True))

    def information(self, tree: Tree) -> Bits:
        return self._clustering.bits(tree.with_taxa(self.taxa, "the reference"))

    def series(self, consensus: Consensus, kept: np.ndarray) -> np.ndarray:
        """(collapses, units, 3): s, d and r against a binary reference with the same taxa.

        kept: bool (collapses, splits), the consensus's splits that each collapse keeps. Information
        needs them to be nested, as those of a series of thresholds are.
        """
        assert self.binary and consensus.taxa == self.taxa
        tree = Tree.from_splits(self.taxa, consensus.splits)
        nodes = {split: node for node, split in enumerate(tree.node_splits())}
        edges = np.zeros((len(kept), len(tree.parent)), bool)
        edges[:, [nodes[split] for split in consensus.splits]] = kept
        true = self.is_true(consensus.splits)
        counts = np.empty((len(kept), len(UNITS), 3))
        counts[:, 0, :2] = self._quartets(tree, edges)
        counts[:, 1, 0], counts[:, 1, 1] = (kept & true).sum(axis=1), (kept & ~true).sum(axis=1)
        counts[:, :2, 2] = (comb(tree.n_taxa, 4), tree.n_taxa - 3) - counts[:, :2, :2].sum(axis=2)
        counts[:, 2] = self._clustering.series(tree, edges)
        return counts

    def is_true(self, splits: Sequence[int]) -> np.ndarray:
        return np.array([split in self.splits for split in splits], bool)
