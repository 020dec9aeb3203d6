"""What can be said of each character without a tree."""

from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from cladebench.core.errors import InputError

_MAX_COVER_TRIALS = 200_000


def observed_states(cells: np.ndarray) -> np.ndarray:
    """uint32 (characters): every state that some cell allows."""
    return np.bitwise_or.reduce(cells, axis=0)


def highest_state(sets: np.ndarray) -> np.ndarray:
    """The highest state in each set, or -1 for an empty one."""
    return np.frexp(sets.astype(float))[1] - 1


def lowest_state(sets: np.ndarray) -> np.ndarray:
    """The lowest state in each set, or -1 for an empty one."""
    return highest_state(sets & (~sets + np.uint32(1)))


def filled_range(sets: np.ndarray) -> np.ndarray:
    """Each set with every state between its lowest and its highest added."""
    span = (np.int64(1) << highest_state(sets) + 1) - (sets & (~sets + np.uint32(1)))
    return np.where(sets > 0, span, 0).astype(np.uint32)


def with_ranges(cells: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Cells as parsimony reads them: in an ordered character, {0 2} is the range from 0 to 2."""
    filled = cells.copy()
    filled[:, ordered] = filled_range(cells[:, ordered])
    return filled


def binary_columns(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Recode ordered characters as a binary column for each step from one state to the next.

    Returns the columns' cells, in which state 1 is above the step, and each column's character.

    >>> binary_columns(np.array([[0b001], [0b010], [0b110]], np.uint32))[0].tolist()
    [[1, 1], [2, 1], [2, 3]]
    """
    present = observed_states(cells)
    lowest = lowest_state(present)
    counts = highest_state(present) - lowest
    owner = np.repeat(np.arange(len(counts)), counts)
    state_below = np.arange(len(owner)) - (np.cumsum(counts) - counts - lowest)[owner]
    low_states = ((np.int64(2) << state_below) - 1).astype(np.uint32)
    source = cells[:, owner]
    columns = (source & low_states > 0) + 2 * (source & ~low_states > 0)
    return columns.astype(np.uint32), owner


def state_counts(cells: np.ndarray) -> np.ndarray:
    """int (states, characters): how many cells allow each state."""
    states = range(max(int(cells.max(initial=0)).bit_length(), 1))
    return np.array([np.count_nonzero(cells & np.uint32(1 << state), axis=0) for state in states])


def renumber_states(cells: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Keep only the states in each character's set `kept`, and number them from 0."""
    result = np.zeros_like(cells)
    number = np.zeros(cells.shape[1], np.uint32)
    for state in range(int(kept.max(initial=0)).bit_length()):
        present = kept >> np.uint32(state) & np.uint32(1)
        result |= (cells >> np.uint32(state) & present) << number
        number += present
    return result


def is_variable(cells: np.ndarray) -> np.ndarray:
    """bool (characters): no single state fits every scored cell."""
    return np.bitwise_and.reduce(np.where(cells > 0, cells, ~np.uint32(0)), axis=0) == 0


def _smallest_cover(sets: list[int], character: int) -> int:
    """The fewest states that touch every set."""
    level = {frozenset(sets)}
    size = trials = 0
    while frozenset() not in level:
        following = set()
        for remaining in level:
            tightest = min(remaining, key=int.bit_count)
            for state in range(tightest.bit_length()):
                if tightest >> state & 1:
                    following.add(frozenset(s for s in remaining if not s >> state & 1))
                    trials += 1
            if trials > _MAX_COVER_TRIALS:
                raise InputError(
                    f"character {character + 1} has too many different ambiguous cells "
                    "to find its minimum number of steps; exclude or recode it"
                )
        level = following
        size += 1
    return size


def _ordered_bounds(column: np.ndarray) -> tuple[int, int]:
    sets, counts = np.unique(column[column > 0], return_counts=True)
    states = np.arange(reduce(or_, sets.tolist(), 1).bit_length())
    allowed = (sets[:, None] >> states & 1).astype(bool)[:, None, :]
    offsets = states[None, :] - states[:, None]
    upwards = np.where(allowed & (offsets >= 0), offsets, 99).min(axis=2)
    nearest = np.where(allowed, np.abs(offsets), 99).min(axis=2)
    return int(upwards.max(axis=0, initial=0).min()), int((counts @ nearest).min())


class StepBounds(NamedTuple):
    """Per character: the fewest steps on any tree, and the steps on the star tree."""

    least: np.ndarray
    most: np.ndarray

    @property
    def informative(self) -> np.ndarray:
        """The characters that fit some trees better than others."""
        return self.most > self.least


def step_bounds(cells: np.ndarray, ordered: np.ndarray) -> StepBounds:
    """Bound each character's steps. An ambiguous cell takes whichever of its states fits best.

    Cells are sets, as in the Mk model. For parsimony's bounds, pass them through `with_ranges`.
    """
    single = np.bitwise_count(cells) == 1
    certain = observed_states(np.where(single, cells, np.uint32(0)))
    needed = np.bitwise_count(certain).astype(np.int64)
    uncovered = (cells > 0) & (cells & certain == 0)
    for character in np.flatnonzero(uncovered.any(axis=0) & ~ordered):
        sets = cells[uncovered[:, character], character].tolist()
        needed[character] += _smallest_cover(sets, int(character))
    least = np.maximum(needed - 1, 0)
    most = np.count_nonzero(cells, axis=0) - state_counts(cells).max(axis=0)
    for character in np.flatnonzero(ordered):
        least[character], most[character] = _ordered_bounds(cells[:, character])
    return StepBounds(least, most)
