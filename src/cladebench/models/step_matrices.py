"""Step matrices: what each change between two states of a character costs (Sankoff 1975)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from cladebench.core.errors import InputError

_DIGITS = 7  # of a cost, so that the kernels can add costs as 32-bit integers
_MOST_OPTIONAL_STATES = 14  # every set of them is tried, to find a character's least steps


@dataclass(frozen=True)
class StepMatrix:
    """Symmetric costs. `costs[i][j]` is that of a change from state i to state j on one branch.

    >>> StepMatrix.of([[0, 1.5], [1.5, 0]]).whole().tolist()
    [[0, 15], [15, 0]]
    """

    costs: tuple[tuple[float, ...], ...]

    @classmethod
    def of(cls, rows: Iterable[Iterable[float]]) -> "StepMatrix":
        """Check some costs. An error's message says what kind of step matrix they are."""
        costs = tuple(tuple(map(float, row)) for row in rows)
        if len(costs) < 2 or any(len(row) != len(costs) for row in costs):
            raise InputError("step matrix that is not a square of two or more states")
        table = np.array(costs)
        if (table != table.T).any():
            raise InputError("asymmetric step matrix")
        if not np.isfinite(table).all():
            raise InputError("step matrix that forbids some changes")
        if (table < 0).any():
            raise InputError("step matrix with a negative cost")
        if table.diagonal().any():
            raise InputError("step matrix with a cost for staying in a state")
        matrix = cls(costs)
        if not _is_whole(table * matrix.scale) or table.max() * matrix.scale > 10**_DIGITS:
            raise InputError(f"step matrix whose costs need more than {_DIGITS} digits")
        return matrix

    @classmethod
    def ordered(cls, states: int) -> "StepMatrix":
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

    def with_gap(self) -> "StepMatrix":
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


@lru_cache(maxsize=4096)
def _cheapest_network(matrix: StepMatrix, cells: frozenset[int]) -> int:
    states = range(matrix.n_states)
    if any(all(cell >> state & 1 for cell in cells) for state in states):
        return 0
    needed = [state for state in states if 1 << state in cells]
    optional = [state for state in states if 1 << state not in cells]
    if len(optional) > _MOST_OPTIONAL_STATES:
        raise InputError(
            f"its step matrix has more than {_MOST_OPTIONAL_STATES} states that no taxon is known "
            "to have, which is too many to find its minimum number of steps; exclude or recode it"
        )
    costs = matrix.whole().tolist()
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
