"""Step matrices: what each change between two states of a character costs (Sankoff 1975)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from itertools import combinations
from operator import or_

import numpy as np

from cladebench.core.errors import InputError

_DIGITS = 7  # of a cost, so that the kernels can add costs as 32-bit integers
_MOST_OPTIONAL_STATES = 14  # every set of them is tried, to find a character's least steps


@dataclass(frozen=True)
class StepMatrix:
    """Symmetric costs. `costs[i][j]` is that of a change from state i to state j on one branch.

    `codable` is the set of states that a cell may have. Any others are for ancestors, or fill the
    places of states that the costs were not written for.

    >>> StepMatrix.of([[0, 1.5], [1.5, 0]]).whole().tolist()
    [[0, 15], [15, 0]]
    """

    costs: tuple[tuple[float, ...], ...]
    codable: int = field(default=-1, compare=False)

    @classmethod
    def of(cls, rows: Iterable[Iterable[float]]) -> StepMatrix:
        """Check some costs. An error's message follows the words "a step matrix that"."""
        costs = tuple(tuple(map(float, row)) for row in rows)
        if len(costs) < 2 or any(len(row) != len(costs) for row in costs):
            raise InputError("is not a square of two or more states")
        table = np.array(costs)
        if (table != table.T).any():
            raise InputError("is asymmetric")
        if not np.isfinite(table).all():
            raise InputError("forbids some changes")
        if (table < 0).any():
            raise InputError("has a negative cost")
        if table.diagonal().any():
            raise InputError("has a cost for staying in a state")
        matrix = cls(costs)
        if not _is_whole(table * matrix.scale) or table.max() * matrix.scale > 10**_DIGITS:
            raise InputError(f"has costs of more than {_DIGITS} digits")
        return matrix

    @classmethod
    def ordered(cls, states: int) -> StepMatrix:
        """The costs of an ordered character."""
        return cls.of([abs(i - j) for j in range(states)] for i in range(states))

    @property
    def n_states(self) -> int:
        return len(self.costs)

    @property
    def scale(self) -> int:
        """The least power of ten that makes every cost whole."""
        powers = (10**places for places in range(_DIGITS))
        return next((p for p in powers if _is_whole(np.array(self.costs) * p)), 10**_DIGITS)

    def whole(self) -> np.ndarray:
        """int64 (states, states): the costs times `scale`."""
        return np.rint(np.array(self.costs) * self.scale).astype(np.int64)

    @property
    def shortcut(self) -> float:
        """The most that a change saves by way of a third state: 0 under the triangle inequality."""
        whole = self.whole()
        return float((whole - (whole[:, :, None] + whole).min(axis=1)).max() / self.scale)

    def among(self, states: Sequence[int]) -> StepMatrix:
        """These costs, for the states with some numbers.

        A number that is skipped gets the dearest cost to every state, so no ancestor ever has it.
        """
        table = np.full((max(states) + 1,) * 2, np.max(self.costs))
        np.fill_diagonal(table, 0)
        table[np.ix_(states, states)] = self.costs
        return StepMatrix.of(table)

    def with_gap(self) -> StepMatrix:
        """These costs with one more state, which is one step from every other.

        It is further where that would make it a shortcut: half the dearest change, rounded up.
        """
        far = max(1.0, float(np.ceil(np.max(self.costs) / 2)))
        return StepMatrix.of([*([*row, far] for row in self.costs), [far] * self.n_states + [0]])

    def allowed(self, cells: np.ndarray) -> np.ndarray:
        """bool (states, taxa): the states that each of a character's cells allows."""
        return (cells >> np.arange(self.n_states, dtype=np.uint32)[:, None] & 1 > 0) | (cells == 0)

    def bounds(self, cells: np.ndarray) -> tuple[float, float]:
        """A character's least steps, and its steps on the star tree.

        The least are those of the cheapest network that joins a state of every cell. Some tree
        has them, unless the costs have a `shortcut`.
        """
        whole = self.whole()
        to_cells = np.where(self.allowed(cells), whole[:, :, None], whole.max()).min(axis=1)
        least = _cheapest_network(self, frozenset(cells[cells > 0].tolist()))
        return least / self.scale, int(to_cells.sum(axis=1).min()) / self.scale


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.allclose(values, np.rint(values), rtol=1e-14, atol=0))


def _spanning_cost(costs: list[list[int]], states: Sequence[int]) -> int:
    """The cost of the cheapest tree whose nodes are these states (Prim 1957)."""
    distances = {state: costs[states[0]][state] for state in states[1:]}
    cost = 0
    while distances:
        nearest = min(distances, key=distances.__getitem__)
        cost += distances.pop(nearest)
        distances = {state: min(far, costs[nearest][state]) for state, far in distances.items()}
    return cost


def _useful_states(costs: list[list[int]], present: int) -> list[int]:
    """The states, less each absent one for which another is as near to all the rest."""
    useful = list(range(len(costs)))
    for state in (state for state in range(len(costs)) if not present >> state & 1):
        rest = [other for other in useful if other != state]
        if any(all(costs[other][to] <= costs[state][to] for to in rest) for other in rest):
            useful = rest
    return useful


@lru_cache(maxsize=4096)
def _cheapest_network(matrix: StepMatrix, cells: frozenset[int]) -> int:
    states = range(matrix.n_states)
    if any(all(cell >> state & 1 for cell in cells) for state in states):
        return 0
    needed = [state for state in states if 1 << state in cells]
    costs = matrix.whole().tolist()
    useful = _useful_states(costs, reduce(or_, cells))
    optional = [state for state in useful if 1 << state not in cells]
    if len(optional) > _MOST_OPTIONAL_STATES:
        raise InputError(
            f"has more than {_MOST_OPTIONAL_STATES} states that no taxon is known to have, too "
            "many to find its minimum number of steps"
        )
    choices = (
        [*needed, *more]
        for count in range(len(optional) + 1)
        for more in combinations(optional, count)
    )
    return min(
        _spanning_cost(costs, chosen)
        for chosen in choices
        if all(any(cell >> state & 1 for state in chosen) for cell in cells)
    )
