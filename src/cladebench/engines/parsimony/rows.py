"""A row: all that the search needs to know of the subtree at one end of an edge, in 64-bit words.

Rows of two subtrees give the row of the subtree that joins them, and the steps that joining adds.
That holds under every criterion, so the search itself does not ask which it has. A row has:

1. State sets. Columns come in blocks of 256, and a block has one plane of four words for each
   state. Columns are sorted by their number of states, so most blocks have two planes.
2. With inapplicable cells, where each column applies. See `gap_kernels`.
3. With step matrices, what each state costs. See `cost_kernels`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cladebench.core.step_matrices import StepMatrix

WORD = 64  # columns in a word
PLANE = 4  # words in one state's plane of a block, which is one vector
BLOCK = WORD * PLANE  # columns in a block
BINARY_BLOCK = 2 * PLANE  # words in a block of two-state columns

# Where each of a block's gap planes starts. MERGES has several planes, which spell a number.
MAY_APPLY, MAY_NOT, HAS_STATES, MERGES = range(0, 4 * PLANE, PLANE)

# Two words about all of a row's columns: the most steps that a join there can save, and whether
# any plane of MERGES after the first is in use.
CREDIT, SEVERAL = range(2)

GROUP = 16  # characters with step matrices in a vector of 32-bit costs
GROUP_WORDS = GROUP // 2
_IMPOSSIBLE = 1 << 29  # the cost of a state that a tip lacks


class GapLayout(NamedTuple):
    """Where a row has its gap planes, in words."""

    totals: int  # one plane, with the words CREDIT and SEVERAL
    start: int  # the first block's planes
    width: int  # the size of each block's planes


class CostLayout(NamedTuple):
    """The characters with step matrices. Their extra steps are counted in units of their own."""

    start: int  # where a row has their costs, in words
    sizes: np.ndarray  # int64 (groups), the number of states in each group
    tables: np.ndarray  # int32, for each group (states, states, GROUP), the costs in units
    units: np.ndarray  # float64 (characters), the steps in a unit
    slopes: np.ndarray  # float64 (characters): e extra steps cost slope * e / (1 + bend * e)
    bends: np.ndarray  # float64 (characters)
    shortcuts: np.ndarray  # float64 (characters), as in `StepMatrix`


def _plane(marks: np.ndarray, padding: bool) -> np.ndarray:
    """uint64 (taxa, PLANE), from bool (taxa, up to BLOCK columns)."""
    block = np.full((len(marks), BLOCK), padding)
    block[:, : marks.shape[1]] = marks
    return np.packbits(block, axis=1, bitorder="little").view("<u8")


def _blocks(columns: int) -> list[slice]:
    return [slice(first, first + BLOCK) for first in range(0, max(columns, 1), BLOCK)]


def state_planes(cells: np.ndarray, applies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each block starts, and the tips' state sets, from (taxa, columns) arrays.

    An unscored cell has every state if the column is known to apply there, and otherwise none.
    """
    planes = []
    starts = [0]
    for block in _blocks(cells.shape[1]):
        given = cells[:, block]
        sets = np.where((given == 0) & applies[:, block], ~np.uint32(0), given)
        for state in range(max(2, int(given.max(initial=0)).bit_length())):
            planes.append(_plane(sets & np.uint32(1 << state) > 0, padding=True))
        starts.append(PLANE * len(planes))
    return np.array(starts), np.hstack(planes)


def gap_planes(
    start: int, cells: np.ndarray, applies: np.ndarray, inapplicable: np.ndarray
) -> tuple[GapLayout, np.ndarray]:
    """The tips' gap planes, to follow so many words, from (taxa, columns) arrays."""
    state_or_gap = (cells > 0) & ~applies  # these count -1 merges, and so have every bit set
    most_merges = np.minimum(applies.sum(axis=0), inapplicable.sum(axis=0)) - 1
    largest = max(most_merges.max(), state_or_gap.sum(axis=0).max(), 1)
    bits = int(largest).bit_length() + 1  # and one for the sign
    totals = np.zeros((len(cells), PLANE), np.uint64)
    totals[:, CREDIT], totals[:, SEVERAL] = state_or_gap.sum(axis=1), state_or_gap.any(axis=1)
    planes = [totals]
    for block in _blocks(cells.shape[1]):
        planes += [
            _plane(~inapplicable[:, block], padding=True),
            _plane(~applies[:, block], padding=False),
            _plane((applies | state_or_gap)[:, block], padding=True),
            *[_plane(state_or_gap[:, block], padding=False)] * bits,
        ]
    return GapLayout(start, start + PLANE, MERGES + PLANE * bits), np.hstack(planes)


def cost_vectors(
    cells: np.ndarray, matrices: Sequence[StepMatrix]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `sizes` and `tables` of a `CostLayout`, and the tips' costs as uint64 (taxa, words).

    A character with fewer states than its group repeats its last.
    """
    sizes, tables = [], [np.zeros(0, np.int32)]
    tips = [np.zeros((len(cells), 0), np.int32)]
    for first in range(0, len(matrices), GROUP):
        group = matrices[first : first + GROUP]
        size = max(each.n_states for each in group)
        table = np.zeros((size, size, GROUP), np.int32)
        at_tips = np.zeros((len(cells), size, GROUP), np.int32)
        for lane, matrix in enumerate(group):
            states = np.minimum(np.arange(size), matrix.n_states - 1)
            table[:, :, lane] = matrix.whole()[np.ix_(states, states)]
            allowed = matrix.allowed(cells[:, first + lane])[states]
            at_tips[:, :, lane] = np.where(allowed.T, 0, _IMPOSSIBLE)
        across = (at_tips[:, None] + table).min(axis=2)
        sizes.append(size)
        tables.append(table.ravel())
        tips += [at_tips.reshape(len(cells), -1), across.reshape(len(cells), -1)]
    return np.array(sizes, np.int64), np.concatenate(tables), np.hstack(tips).view(np.uint64)
