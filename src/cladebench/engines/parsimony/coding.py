"""A matrix as bit planes, ready for the kernels.

Each informative character becomes one column, or one binary column per step if it is ordered.
Each constraint becomes a binary column too: its taxa are parted by an edge exactly when that
column needs one step. Columns come in blocks of 256, and a block has one plane of four words
for each state. Columns are sorted by their number of states, so most blocks have two planes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cladebench.core.characters import (
    binary_columns,
    highest_state,
    lowest_state,
    observed_states,
    renumber_states,
    state_counts,
    step_bounds,
    with_ranges,
)
from cladebench.core.constraints import Constraint
from cladebench.core.matrix import Matrix
from cladebench.models.criterion import Criterion

WORD = 64  # columns in a word
PLANE = 4  # words in one state's plane of a block, which is one vector
BLOCK = WORD * PLANE  # columns in a block
BINARY_BLOCK = 2 * PLANE  # words in a block of two-state columns
_PENALTY_MARGIN = 1000  # so that no resampled weights can make a broken constraint worth while


class Coded(NamedTuple):
    """What the kernels know of a matrix. Characters here are its informative ones.

    blocks: int64 (blocks + 1), where each block's planes start in a row of words.
    owner: uint32 (columns), each column's character. Constraints come first, then characters.
    span: uint32 (constraints + characters), the number of columns of each.
    required: bool (constraints).
    fit: float64, what e extra steps cost, at position e + len(fit) // 2. Straight below e = 0,
        which a partial tree can reach.
    implied: whether `fit` is curved.
    penalty: the cost of breaking a constraint, more than any tree can score.
    """

    blocks: np.ndarray
    owner: np.ndarray
    span: np.ndarray
    required: np.ndarray
    fit: np.ndarray
    implied: bool
    penalty: float


@dataclass(frozen=True, eq=False)
class Problem:
    """A coded matrix with its tips' rows.

    tips: uint64 (taxa, words). weights, least: one per constraint and character.
    characters: the matrix's column for each character.
    """

    coded: Coded
    tips: np.ndarray
    weights: np.ndarray
    least: np.ndarray
    characters: np.ndarray
    constraints: tuple[Constraint, ...]


@dataclass(frozen=True, eq=False)
class Columns:
    """The informative characters of a matrix, recoded once for any number of problems."""

    cells: np.ndarray  # uint32 (taxa, columns); 0 allows every state
    span: np.ndarray
    characters: np.ndarray
    weights: np.ndarray
    least: np.ndarray
    worst: float  # the most that any tree can score above the least

    @classmethod
    def of(cls, matrix: Matrix) -> "Columns":
        cells = with_ranges(matrix.cells, matrix.ordered)
        bounds = step_bounds(cells, matrix.ordered)
        characters = np.flatnonzero(bounds.informative & matrix.active)
        cells, ordered = cells[:, characters], matrix.ordered[characters]
        cells, lone = _without_lone_states(cells, ordered)
        present = observed_states(cells)
        order = np.argsort(-np.where(ordered, 2, np.bitwise_count(present)), kind="stable")
        characters, cells, ordered, present = (
            values[..., order] for values in (characters, cells, ordered, present)
        )
        span = np.where(ordered, highest_state(present) - lowest_state(present), 1)
        owner = np.repeat(np.arange(len(span)), span)
        columns = renumber_states(cells, present)[:, owner]
        columns[:, ordered[owner]] = binary_columns(cells[:, ordered])[0]
        weights = matrix.weights[characters]
        least = bounds.least[characters] - lone[order]
        worst = float(weights @ (bounds.most - bounds.least)[characters])
        return cls(columns, span, characters, weights, least, worst)

    def problem(self, criterion: Criterion, constraints: Sequence[Constraint] = ()) -> Problem:
        """These columns under one criterion and some constraints."""
        n, count = len(self.cells), len(constraints)
        sides = np.array([each.sides(n) for each in constraints], np.uint32).reshape(count, n)
        blocks, tips = _bit_planes(np.hstack([sides.T, self.cells]))
        span = np.concatenate([np.ones(count), self.span]).astype(np.uint32)
        reach = (n + 2) * int(span.max(initial=1))
        extra = np.arange(-reach, reach + 1, dtype=float)
        concavity = criterion.concavity
        coded = Coded(
            blocks=blocks,
            owner=np.repeat(np.arange(len(span), dtype=np.uint32), span),
            span=span,
            required=np.array([each.required for each in constraints], bool),
            fit=extra if concavity is None else extra / (np.maximum(extra, 1) + concavity),
            implied=criterion.implied,
            penalty=float(np.ceil(_PENALTY_MARGIN * (self.worst + 1))),
        )
        weights = np.concatenate([np.zeros(count), self.weights])
        least = np.concatenate([np.ones(count, np.int64), self.least])
        return Problem(coded, tips, weights, least, self.characters, tuple(constraints))


def _without_lone_states(cells: np.ndarray, ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Blank each cell whose one state no other cell allows: on any tree it costs one step."""
    counts = state_counts(cells)
    bits = np.uint32(1) << np.arange(len(counts), dtype=np.uint32)
    rare = np.bitwise_or.reduce((counts == 1) * bits[:, None], axis=0)
    lone = (np.bitwise_count(cells) == 1) & (cells & rare > 0) & ~ordered
    return np.where(lone, np.uint32(0), cells), lone.sum(axis=0)


def _bit_planes(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    planes = []
    starts = [0]
    for first in range(0, max(columns.shape[1], 1), BLOCK):
        given = columns[:, first : first + BLOCK]
        block = np.full((len(columns), BLOCK), ~np.uint32(0))
        block[:, : given.shape[1]] = np.where(given > 0, given, ~np.uint32(0))
        for state in range(max(2, int(given.max(initial=0)).bit_length())):
            bits = np.packbits(block & np.uint32(1 << state) > 0, axis=1, bitorder="little")
            planes.append(bits.view("<u8"))
        starts.append(PLANE * len(planes))
    return np.array(starts), np.hstack(planes)
