"""Steps, scores and synapomorphies on given trees, by Sankoff's algorithm.

This is independent of the bit-parallel search, which is checked against it on every run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cladebench.core.characters import highest_state, observed_states
from cladebench.core.matrix import Matrix
from cladebench.core.step_matrices import StepMatrix
from cladebench.core.tree import Forest, Tree
from cladebench.models.criterion import PLAIN, Criterion
from cladebench.models.parsimony import ParsimonyCharacters

_IMPOSSIBLE = 1 << 29  # the cost of a state that a tip lacks
_CHUNK = 20_000_000  # costs held at once

Trees = Tree | Sequence[Tree] | Forest


@dataclass(frozen=True, eq=False)
class _Group:
    """Characters that are scored alike.

    columns: their places in the matrix. tips: (states, taxa, columns), each state's cost at each
    tip. presence: if they have inapplicable cells, the same for the states "applies" and "not".
    """

    columns: np.ndarray
    tips: np.ndarray
    ordered: bool = False
    step_matrix: StepMatrix | None = None
    presence: np.ndarray | None = None

    @cached_property
    def table(self) -> np.ndarray | None:
        return self.step_matrix.whole() if self.step_matrix else None

    def through_edge(self, costs: np.ndarray) -> np.ndarray:
        """From costs by state (the first axis) at one end of an edge, those at the other."""
        if self.table is not None:
            return (costs.T[..., None] + self.table).min(axis=-2).T
        if not self.ordered:
            return np.minimum(costs, costs.min(axis=0) + 1)
        costs = costs.copy()
        for state in range(1, len(costs)):
            np.minimum(costs[state], costs[state - 1] + 1, out=costs[state])
        for state in range(len(costs) - 2, -1, -1):
            np.minimum(costs[state], costs[state + 1] + 1, out=costs[state])
        return costs


def _tip_costs(allowed: np.ndarray) -> np.ndarray:
    return np.where(allowed, np.int32(0), np.int32(_IMPOSSIBLE))


def _groups(read: ParsimonyCharacters) -> Iterator[_Group]:
    sizes = np.maximum(highest_state(observed_states(read.cells)) + 1, 1)
    kinds: dict[tuple[int, bool, bool, StepMatrix | None], list[int]] = {}
    facts = zip(sizes.tolist(), read.ordered.tolist(), read.regional.tolist(), strict=True)
    for character, (size, ordered, regional) in enumerate(facts):
        step_matrix = read.step_matrices.get(character)
        size = step_matrix.n_states if step_matrix else size
        kinds.setdefault((size, ordered, regional, step_matrix), []).append(character)
    for (size, ordered, regional, step_matrix), alike in kinds.items():
        width = max(1, _CHUNK // (2 * len(read.cells) * size))
        for start in range(0, len(alike), width):
            columns = np.array(alike[start : start + width])
            cells, states = read.cells[:, columns], np.arange(size, dtype=np.uint32)
            tips = _tip_costs((cells >> states[:, None, None] & 1 > 0) | (cells == 0))
            if step_matrix:
                tips = tips.astype(np.int64)
            presence = None
            if regional:
                ruled_out = np.array([read.inapplicable[:, columns], read.applies[:, columns]])
                presence = _tip_costs(~ruled_out)
            yield _Group(columns, tips, ordered, step_matrix, presence)


class Reconstruction:
    """Sankoff's algorithm for a group on some trees. Arrays are (states, trees, nodes, columns).

    With inapplicable cells (Brazeau, Guillerme & Smith 2019), a character applies at each node
    where some best reconstruction of its `presence` has it apply. Only changes between two such
    nodes count, and each region that they form after the first costs a step.
    """

    def __init__(self, group: _Group, parents: np.ndarray) -> None:
        self.group, self.parents, self.trees = group, parents, np.arange(len(parents))
        self.applies = self.joined = None
        if group.presence is not None:
            self.applies = Reconstruction(_Group(group.columns, group.presence), parents).best()[0]
            self.joined = self.applies[:, :-1] & self.applies[self.trees[:, None], parents[:, :-1]]
        states, n, width = group.tips.shape
        self.below = np.zeros((states, *parents.shape, width), group.tips.dtype)
        self.below[:, :, :n] = group.tips[:, None]
        for node in range(parents.shape[1] - 1):
            self.below[:, self.trees, parents[:, node]] += self.across(node, self.below[:, :, node])

    def across(self, node: int, costs: np.ndarray) -> np.ndarray:
        """Costs at one end of the edge above a node, as they are at the other."""
        beyond = self.group.through_edge(costs)
        if self.joined is None:
            return beyond
        return np.where(self.joined[:, node], beyond, costs.min(axis=0))

    def changes(self) -> np.ndarray:
        """(trees, columns): the cost of the changes."""
        cost = self.below[:, :, -1].min(axis=0)
        step_matrix = self.group.step_matrix
        return cost / step_matrix.scale if step_matrix else cost

    def extra_regions(self) -> np.ndarray | int:
        """(trees, columns): the regions after the first."""
        if self.applies is None or self.joined is None:
            return 0
        return np.maximum(self.applies.sum(axis=1) - self.joined.sum(axis=1) - 1, 0)

    def totals(self) -> np.ndarray:
        """The least cost of the whole tree, with each node in each state."""
        costs = self.below.copy()
        for node in range(self.parents.shape[1] - 2, -1, -1):
            at_parent = costs[:, self.trees, self.parents[:, node]]
            rest = at_parent - self.across(node, costs[:, :, node])
            costs[:, :, node] += self.across(node, rest)
        return costs

    def best(self) -> np.ndarray:
        """bool: the states that each node has in some most parsimonious reconstruction."""
        costs = self.totals()
        return np.asarray(costs == costs.min(axis=0))


def reconstructions(
    read: ParsimonyCharacters, parents: np.ndarray
) -> Iterator[tuple[slice, Reconstruction]]:
    """Every group on every tree, a few trees at a time."""
    for group in _groups(read):
        count = max(1, _CHUNK // (4 * group.tips.size))
        for start in range(0, len(parents), count):
            trees = slice(start, start + count)
            yield trees, Reconstruction(group, parents[trees])


def _steps(read: ParsimonyCharacters, taxa: tuple[str, ...], trees: Trees) -> np.ndarray:
    if isinstance(trees, Forest):
        return _steps_on(read, trees.parents)
    given = [tree.with_taxa(taxa) for tree in ([trees] if isinstance(trees, Tree) else trees)]
    if (
        read.step_matrices
    ):  # a root is no node of the unrooted tree, and would allow one more change
        given = [tree.rooted_at(0) for tree in given]
    sizes = np.array([len(tree.parent) for tree in given])
    steps: np.ndarray = np.zeros((len(given), len(read.ordered)), read.step_type)
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        steps[alike] = _steps_on(read, np.array([given[index].parent for index in alike]))
    return steps


def _steps_on(read: ParsimonyCharacters, parents: np.ndarray) -> np.ndarray:
    steps: np.ndarray = np.zeros((len(parents), len(read.ordered)), read.step_type)
    spans = read.spans
    for rows, found in reconstructions(read, parents):
        columns = found.group.columns
        steps[rows, columns] = found.changes() + spans[columns] * found.extra_regions()
    return steps


def character_steps(matrix: Matrix, trees: Trees, criterion: Criterion = PLAIN) -> np.ndarray:
    """(trees, characters): the steps of every character. Polytomies are hard.

    They are integers, unless a step matrix has costs that are not.
    """
    return _steps(ParsimonyCharacters.of(matrix, criterion), matrix.taxa, trees)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)


@dataclass(frozen=True, eq=False)
class Fit:
    """How well a matrix fits some trees. `steps` is (trees, characters); the rest (characters)."""

    steps: np.ndarray
    least: np.ndarray
    most: np.ndarray
    weights: np.ndarray
    scored: np.ndarray  # bool (taxa, characters), which extended weights depend on
    criterion: Criterion

    @classmethod
    def of(cls, matrix: Matrix, trees: Trees, criterion: Criterion = PLAIN) -> Fit:
        read = ParsimonyCharacters.of(matrix, criterion)
        steps, weights = _steps(read, matrix.taxa, trees), matrix.weights * matrix.active
        return cls(steps, *read.bounds(), weights, read.scored, criterion)

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values * self.weights).sum(axis=-1))

    @property
    def length(self) -> np.ndarray:
        """Each tree's weighted steps."""
        return self._sum(self.steps)

    @property
    def character_scores(self) -> np.ndarray:
        """(trees, characters): what each character adds to each tree's score."""
        if not self.criterion.implied:
            return self.steps * self.weights
        concavities = self.criterion.concavities(self.scored)
        return self.criterion.cost(self.steps - self.least, concavities) * self.weights

    @property
    def score(self) -> np.ndarray:
        """Each tree's length or, under implied weights (Goloboff 1993), its sum of e / (e + k)."""
        return np.asarray(self.character_scores.sum(axis=-1))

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


def score_summary(fit: Fit) -> dict[str, Any]:
    """The first tree's score, length, CI and RI, as plain values."""
    values = {
        "score": fit.score,
        "length": fit.length,
        "consistency_index": fit.consistency,
        "retention_index": fit.retention,
    }
    return {name: None if np.isnan(v[0]) else round(float(v[0]), 10) for name, v in values.items()}


def possible_states(
    matrix: Matrix, forest: Forest, criterion: Criterion = PLAIN
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """The states that each node has in some most parsimonious reconstruction.

    Yields some trees, some columns, and their uint32 (trees, nodes, columns) sets of states.
    Where a character does not apply, it has none.
    """
    read = ParsimonyCharacters.of(matrix, criterion)
    for trees, found in reconstructions(read, forest.parents):
        best = found.best()
        if found.applies is not None:
            best &= found.applies
        bits = np.uint32(1) << np.arange(len(best), dtype=np.uint32)
        sets = np.bitwise_or.reduce(best * bits[:, None, None, None], axis=0)
        yield trees, found.group.columns, sets << read.first_states[found.group.columns]
