"""Steps, scores and synapomorphies on given trees, by Sankoff's algorithm.

This is independent of the bit-parallel search, which is checked against it on every run.
In an ordered character, a cell like {0 2} is the range from 0 to 2, as in TNT.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cladebench.core.characters import highest_state, observed_states, step_bounds, with_ranges
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Forest, Tree
from cladebench.models.criterion import Criterion

_IMPOSSIBLE = 100
_CHUNK = 20_000_000  # costs held at once


def _through_edge(costs: np.ndarray, ordered: bool) -> np.ndarray:
    """From costs by state (the first axis) at one end of an edge, those at the other."""
    if not ordered:
        return np.minimum(costs, costs.min(axis=0) + 1)
    costs = costs.copy()
    for state in range(1, len(costs)):
        np.minimum(costs[state], costs[state - 1] + 1, out=costs[state])
    for state in range(len(costs) - 2, -1, -1):
        np.minimum(costs[state], costs[state + 1] + 1, out=costs[state])
    return costs


def _groups(matrix: Matrix) -> Iterator[tuple[np.ndarray, bool, np.ndarray]]:
    """Like characters: their columns, their ordering, and int32 (states, taxa, columns) costs."""
    sizes = np.maximum(highest_state(observed_states(matrix.cells)) + 1, 1)
    for size, ordered in sorted(set(zip(sizes.tolist(), matrix.ordered.tolist(), strict=True))):
        alike = np.flatnonzero((sizes == size) & (matrix.ordered == ordered))
        width = max(1, _CHUNK // (2 * matrix.n_taxa * size))
        for start in range(0, len(alike), width):
            columns = alike[start : start + width]
            cells = with_ranges(matrix.cells[:, columns], matrix.ordered[columns])
            allowed = (cells >> np.arange(size, dtype=np.uint32)[:, None, None] & 1 > 0) | (
                cells == 0
            )
            yield columns, ordered, np.where(allowed, np.int32(0), np.int32(_IMPOSSIBLE))


def _down_pass(tips: np.ndarray, ordered: bool, parents: np.ndarray) -> np.ndarray:
    """int32 (states, trees, nodes, columns): the cost of each node's subtree, given its state."""
    states, n, width = tips.shape
    costs = np.zeros((states, *parents.shape, width), np.int32)
    costs[:, :, :n] = tips[:, None]
    trees = np.arange(len(parents))
    for node in range(parents.shape[1] - 1):
        costs[:, trees, parents[:, node]] += _through_edge(costs[:, :, node], ordered)
    return costs


def character_steps(matrix: Matrix, trees: Tree | Forest) -> np.ndarray:
    """int (trees, characters): the steps of every character. Polytomies are hard."""
    parents = (
        trees.with_taxa(matrix.taxa).parent[None] if isinstance(trees, Tree) else trees.parents
    )
    steps = np.zeros((len(parents), matrix.n_characters), np.int64)
    for columns, ordered, tips in _groups(matrix):
        count = max(1, _CHUNK // (2 * tips.size))
        for start in range(0, len(parents), count):
            costs = _down_pass(tips, ordered, parents[start : start + count])
            steps[start : start + count, columns] = costs[:, :, -1].min(axis=0)
    return steps


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)


@dataclass(frozen=True, eq=False)
class Fit:
    """How well a matrix fits some trees. `steps` is (trees, characters); the rest (characters)."""

    steps: np.ndarray
    least: np.ndarray
    most: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix, trees: Tree | Forest) -> "Fit":
        bounds = step_bounds(with_ranges(matrix.cells, matrix.ordered), matrix.ordered)
        return cls(character_steps(matrix, trees), *bounds, matrix.weights * matrix.active)

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values * self.weights).sum(axis=-1))

    @property
    def length(self) -> np.ndarray:
        """Each tree's weighted steps."""
        return self._sum(self.steps)

    def score(self, criterion: Criterion) -> np.ndarray:
        """Each tree's length or, under implied weights (Goloboff 1993), its sum of e / (e + k)."""
        extra, concavity = self.steps - self.least, criterion.concavity
        return self.length if concavity is None else self._sum(extra / (extra + concavity))

    @property
    def consistency(self) -> np.ndarray:
        """Each tree's CI (Kluge & Farris 1969): least over actual steps, for all characters."""
        return _ratio(self._sum(np.broadcast_to(self.least, self.steps.shape)), self.length)

    @property
    def retention(self) -> np.ndarray:
        """Each tree's RI (Farris 1989): (most - actual) / (most - least)."""
        return _ratio(self._sum(self.most - self.steps), self._sum(self.most - self.least))

    @property
    def character_consistency(self) -> np.ndarray:
        return _ratio(np.broadcast_to(self.least, self.steps.shape), self.steps)

    @property
    def character_retention(self) -> np.ndarray:
        return _ratio(self.most - self.steps, self.most - self.least)


def score_summary(fit: Fit, criterion: Criterion) -> dict[str, Any]:
    """The first tree's score, length, CI and RI, as plain values."""
    values = {
        "score": fit.score(criterion),
        "length": fit.length,
        "consistency_index": fit.consistency,
        "retention_index": fit.retention,
    }
    return {name: None if np.isnan(v[0]) else round(float(v[0]), 10) for name, v in values.items()}


def possible_states(
    matrix: Matrix, forest: Forest
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """The states that each node has in some most parsimonious reconstruction.

    Yields some trees, some columns, and their uint32 (trees, nodes, columns) sets of states.
    """
    for columns, ordered, tips in _groups(matrix):
        count = max(1, _CHUNK // (4 * tips.size))
        bits = np.uint32(1) << np.arange(len(tips), dtype=np.uint32)
        for start in range(0, len(forest), count):
            parents = forest.parents[start : start + count]
            trees = np.arange(len(parents))
            costs = _down_pass(tips, ordered, parents)
            for node in range(parents.shape[1] - 2, -1, -1):
                rest = costs[:, trees, parents[:, node]] - _through_edge(costs[:, :, node], ordered)
                costs[:, :, node] += _through_edge(rest, ordered)
            best = costs == costs.min(axis=0)
            sets = np.bitwise_or.reduce(best * bits[:, None, None, None], axis=0)
            yield slice(start, start + count), columns, sets
