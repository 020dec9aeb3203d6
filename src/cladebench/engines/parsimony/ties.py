"""Gathering the trees that TBR reaches, at no cost, from some optimal ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cladebench.core.tree import Forest
from cladebench.engines.parsimony.neighbour_kernels import COMPLETE, IMPROVED, collect_ties
from cladebench.engines.parsimony.search import Searcher, as_forest
from cladebench.engines.parsimony.workspace import Work, new_work

_TIES_PER_TREE = 100  # equally good rearrangements to look at, for each tree that may be kept
_LEAST_TIES = 10_000  # however few trees may be kept
_RECENT_TIES = 4096  # binary trees to remember, since several moves lead to each
_SLOTS_PER_TREE = 4  # at least, in the hash table of trees seen, so that it stays sparse


@dataclass(frozen=True, eq=False)
class Ties:
    """Equally good trees, distinct once collapsed.

    trees: uint32 (trees, 3, N). supported: bool (trees, N), the edges that do not collapse.
    """

    trees: np.ndarray
    supported: np.ndarray
    score: float
    complete: bool


def supported_edges(work: Work, taxa: Sequence[str], ties: Ties) -> tuple[Forest, np.ndarray]:
    """Ties as a forest, and bool (trees, n - 3): its inner edges that do not collapse."""
    forest, numbers = as_forest(work, taxa, ties.trees)
    kept = np.zeros(numbers.shape, bool)
    np.put_along_axis(kept, numbers.astype(int), ties.supported, axis=1)
    return forest, kept[:, len(taxa) : -1]


class Gatherer:
    """Gathers at most `most` trees with a score.

    An edge collapses when its minimum length is zero, as in TNT. That test is not made where it
    could mislead (under forbidden splits); keeping binary trees gives the same consensus.
    """

    def __init__(self, searcher: Searcher, score: float, most: int, collapse: bool = True) -> None:
        self._searcher, self._score, self._most = searcher, score, most
        self._collapse = collapse and bool(searcher.problem.coded.required.all())
        self._trial, shape = new_work(searcher.problem), searcher.work.tree.shape
        self._trees = np.empty((most + 1, *shape), np.uint32)
        self._supported = np.empty((most + 1, shape[1]), bool)
        self._seen = np.zeros(_SLOTS_PER_TREE << most.bit_length(), np.uint64)
        self._recent = np.zeros(_RECENT_TIES, np.uint64)
        self._count = 0

    def add(self, starts: Sequence[np.ndarray]) -> Ties | np.ndarray:
        """The trees so far, with all that TBR reaches from `starts`; or a better tree that it met.

        No more can be added once it has given anything but complete ties.
        """
        searcher, arrays = self._searcher, (self._trees, self._supported, self._seen, self._recent)
        effort = max(_TIES_PER_TREE * self._most, _LEAST_TIES) + len(starts)
        stacked = np.array(starts, np.uint32).reshape(-1, *self._trial.tree.shape)
        self._count, outcome = collect_ties(
            searcher.problem.coded,
            searcher.work,
            self._trial,
            stacked,
            self._score,
            self._collapse,
            effort,
            self._count,
            *arrays,
        )
        if outcome == IMPROVED:
            return self._trial.tree
        kept = slice(min(self._count, self._most))
        return Ties(self._trees[kept], self._supported[kept], self._score, outcome == COMPLETE)


def all_ties(
    searcher: Searcher, starts: Sequence[np.ndarray], score: float, most: int, collapse: bool = True
) -> Ties | np.ndarray:
    """Every tree that TBR reaches from `starts` at no cost; or a better tree, if it meets one."""
    return Gatherer(searcher, score, most, collapse).add(starts)
