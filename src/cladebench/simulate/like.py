"""Simulating a matrix like a given one, character for character."""

from dataclasses import replace

import numpy as np

from cladebench.core.characters import state_counts
from cladebench.core.matrix import Matrix
from cladebench.core.names import match_taxa, positions_among
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Tree
from cladebench.models.mk import matrix_states
from cladebench.simulate.evolution import evolve
from cladebench.simulate.settings import EvolutionSettings

_FIRST_TRIES = 4  # candidates for each character in the first round; each later one has twice
_MOST_SITES = 1_000_000  # nodes times candidates in a round, unless each character needs more
# What multiplies the rate in each round. A character that the fitted rate hardly ever gives, such
# as one with many states in few taxa, is sought at others.
_SPEEDS = (1, 1, 1, 1, 1, 3, 1 / 3, 9, 1 / 9, 27)
_WRONG_KIND = 100  # outweighs any difference in the number of states


def _profile(cells: np.ndarray, ordered: bool) -> np.ndarray:
    """int (characters): the number of states, plus _WRONG_KIND if informative.

    Only cells with one state count.
    """
    counts = state_counts(np.where(np.bitwise_count(cells) == 1, cells, 0))
    informative = (counts > 1).sum(axis=0) > 1
    if ordered:
        below = counts.cumsum(axis=0)
        informative = ((below > 1) & (below[-1] - below > 1)).any(axis=0)
    return np.asarray((counts > 0).sum(axis=0) + _WRONG_KIND * informative)


def _widened(
    tips: np.ndarray, widths: np.ndarray, states: int, ordered: bool, rng: np.random.Generator
) -> np.ndarray:
    """uint32 cells with `widths` states each, in a run that has the tip's own."""
    first = tips - rng.integers(np.maximum(widths, 1))
    first = np.clip(first, 0, states - widths) if ordered else first % states
    run = ((1 << widths) - 1) << first
    return np.asarray((run | run >> states) & ((1 << states) - 1), np.uint32)


def rows_for(tree: Tree, matrix: Matrix, seed: int) -> Matrix:
    """A matrix with a row for each tip, in order: by name or, if no name is shared, at random."""
    if tree.n_taxa == matrix.n_taxa and set(positions_among(tree.taxa, matrix.taxa)) == {None}:
        rows = np.random.default_rng(seed).permutation(matrix.n_taxa).tolist()
    else:
        rows = match_taxa(tree.taxa, matrix.taxa, "the matrix")
    return replace(matrix.part(rows), taxa=tree.taxa)


class Template:
    """What a simulation keeps of a matrix.

    Each character keeps its ordering, weight, number of states, unknown, inapplicable and
    ambiguous cells, and whether it is informative. Constant and excluded ones are left as they are.
    """

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self.states: dict[int, list[int]] = {}  # by character, the matrix's for each of the model's
        self.kinds: dict[tuple[int, bool], list[int]] = {}  # characters, by states and ordering
        for character in np.flatnonzero(matrix.active).tolist():
            states = matrix_states(matrix, character, "observed")
            if len(states) > 1:
                self.states[character] = states
                kind = len(states), bool(matrix.ordered[character]) and len(states) > 2
                self.kinds.setdefault(kind, []).append(character)

    def _tips(
        self, tree: Tree, settings: EvolutionSettings, kind: tuple[int, bool], seed: int
    ) -> np.ndarray:
        """int (taxa, characters of a kind): each one's first candidate with its own profile or,
        failing that, the nearest."""
        real = self.matrix.cells[:, self.kinds[kind]]
        wanted, single = _profile(real, kind[1]), np.bitwise_count(real) == 1
        tips, misfit = np.zeros(real.shape, np.int64), np.full(len(wanted), np.inf)
        for turn, speed in enumerate(_SPEEDS):
            if not len(waiting := np.flatnonzero(misfit)):
                break
            affordable = max(_MOST_SITES // (len(tree.parent) * len(waiting)), 1)
            tries = min(_FIRST_TRIES * len(wanted) * 2**turn // len(waiting), affordable)
            dealt = np.tile(waiting, tries)
            nodes = evolve(tree, settings.faster(speed), *kind, len(dealt), derive_seed(seed, turn))
            drawn = nodes[: tree.n_taxa].astype(np.uint32)
            found = _profile(single[:, dealt] << drawn, kind[1])
            misfits = np.abs(found - wanted[dealt]).reshape(tries, -1)
            best = misfits.argmin(axis=0) * len(waiting) + np.arange(len(waiting))
            better = best[misfits.ravel()[best] < misfit[waiting]]
            tips[:, dealt[better]], misfit[dealt[better]] = drawn[:, better], misfits.flat[better]
        return tips

    def simulate(self, tree: Tree, settings: EvolutionSettings, seed: int) -> Matrix:
        """A matrix evolved on a tree with lengths, whose tips stand for the rows in order."""
        real, rng = self.matrix, np.random.default_rng(derive_seed(seed, "ambiguity"))
        cells, beside_gaps = real.cells.copy(), real.beside_gaps.copy()
        for kind, columns in self.kinds.items():
            tips = self._tips(tree, settings, kind, derive_seed(seed, *kind))
            bits = (1 << np.array([self.states[column] for column in columns])).astype(np.uint32)
            for sets in (cells, beside_gaps):
                widths = np.minimum(np.bitwise_count(sets[:, columns]).astype(np.int64), kind[0])
                drawn = _widened(tips, widths, *kind, rng)
                sets[:, columns] = sum((drawn >> s & 1) * bits[:, s] for s in range(kind[0]))
        return replace(
            real, taxa=tree.taxa, cells=cells, beside_gaps=beside_gaps, notes=(), state_labels={}
        )
