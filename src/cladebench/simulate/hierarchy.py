"""Characters that apply only where a controlling character is present, as a tail's colour does."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Tree
from cladebench.models.mk import FEWEST_SCORED, meets_coding
from cladebench.simulate.evolution import evolve
from cladebench.simulate.settings import SimulationSettings

ABSENT = -1  # in place of a region
_BATCH = 512  # candidates evolved at once; changing it changes what a seed gives
_AT_ONCE = 8  # candidates tried together for a dependent character; likewise
_DEPENDENT_TRIES = 200  # for each, before the controlling character is given up as well
_CONTROLLING_TRIES = 500


def regions(tree: Tree, present: np.ndarray) -> np.ndarray:
    """The node at which each node's structure arose, or ABSENT. `present` is bool (nodes)."""
    origins = np.where(present, np.arange(len(present)), ABSENT)
    for node in range(len(present) - 2, -1, -1):
        if present[node] and present[tree.parent[node]]:
            origins[node] = origins[tree.parent[node]]
    return origins


class _Families:
    """Draws a controlling character with its dependent ones, until all of them pass `keep`."""

    def __init__(self, tree: Tree, settings: SimulationSettings, seed: int) -> None:
        self.tree, self.settings, self.seed = tree, settings, seed
        self.rng = np.random.default_rng(seed)
        self._streams: dict[int, Iterator[np.ndarray]] = {}

    def _candidates(self, states: int, most: int) -> Iterator[np.ndarray]:
        """So many more unordered characters, each as the state of every node."""
        if states not in self._streams:
            seeds = (derive_seed(self.seed, states, turn) for turn in count())
            batches = (evolve(self.tree, self.settings, states, False, _BATCH, s) for s in seeds)
            self._streams[states] = (nodes for batch in batches for nodes in batch.T)
        return islice(self._streams[states], most)

    def _cells(self, nodes: np.ndarray, unscored: np.ndarray) -> np.ndarray:
        """uint32 (taxa, characters), from the states of (nodes, characters)."""
        cells = np.uint32(1) << nodes[: self.tree.n_taxa].astype(np.uint32)
        cells[unscored] = 0
        return cells

    def _passing(self, cells: np.ndarray) -> np.ndarray:
        return meets_coding(cells, np.zeros(cells.shape[1], bool), self.settings.keep)

    def _dependent(self, origins: np.ndarray, states: int, blank: np.ndarray) -> np.ndarray | None:
        """A character that evolves within each region, from a state drawn afresh at its origin.

        Under Mk, that is a character of the whole tree with its states shifted in each region.
        """
        for _ in range(_DEPENDENT_TRIES // _AT_ONCE):
            nodes = np.column_stack(list(self._candidates(states, _AT_ONCE)))
            shifts = self.rng.integers(states, size=nodes.shape)[origins]
            unscored = blank | (origins[: len(blank)] == ABSENT)
            cells = self._cells((nodes + shifts) % states, unscored)
            if (passing := self._passing(cells)).any():
                return cells[:, np.argmax(passing)]
        return None

    def draw(self, states: np.ndarray, blank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cells and the gaps of one family, whose first character controls the others."""
        for nodes in self._candidates(2, _CONTROLLING_TRIES):
            columns = [self._cells(nodes[:, None], blank[:, 0])[:, 0]]
            present = nodes[: len(blank)] == 1
            scored = np.count_nonzero(present[:, None] & ~blank[:, 1:], axis=0)
            if scored.min() < FEWEST_SCORED[self.settings.keep]:
                continue
            if not self._passing(columns[0][:, None]).all():
                continue
            origins = regions(self.tree, nodes == 1)
            for character in range(1, len(states)):
                column = self._dependent(origins, int(states[character]), blank[:, character])
                if column is None:
                    break
                columns.append(column)
            else:
                gaps = ~present[:, None] & ~blank
                gaps[:, 0] = False
                return np.column_stack(columns), gaps
        raise InputError(
            f"none of {_CONTROLLING_TRIES} controlling characters was {self.settings.keep} with "
            "all its dependent ones; raise the rate, blank fewer cells, or change keep"
        )


def hierarchies(
    tree: Tree, settings: SimulationSettings, states: np.ndarray, blank: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The cells and the gaps of all the characters of `settings.hierarchy`.

    states: int (characters), though a controlling character has two.
    blank: bool (taxa, characters), the cells that are unknown, even where they would be gaps.
    """
    assert settings.hierarchy is not None
    families, size = _Families(tree, settings, seed), 1 + settings.hierarchy.dependent
    drawn = [
        families.draw(states[first : first + size], blank[:, first : first + size])
        for first in range(0, len(states), size)
    ]
    cells, gaps = zip(*drawn, strict=True)
    return np.hstack(cells), np.hstack(gaps)
