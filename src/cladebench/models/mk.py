"""The Mk model (Lewis 2001), and the characters that it sees."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cladebench.core.characters import (
    filled_range,
    highest_state,
    is_variable,
    observed_states,
    renumber_states,
    step_bounds,
)
from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.settings import Coding
from cladebench.core.tree import members

States = Literal["observed", "highest-symbol"]
Correction = Literal["per-character", "per-class", "binary"]
Rates = Literal["gamma", "equal"]

FEWEST_SCORED = {"all": 0, "variable": 2, "informative": 4}  # taxa, for a character to meet each


@dataclass(frozen=True)
class MkModel:
    """What a likelihood depends on, besides the matrix, the tree and the gamma shape.

    Attributes
    ----------
    states
        How a character's states are counted.
    coding
        Which characters could have been collected.
    correction
        How the likelihood is conditioned on that.
    rates
        Whether rates vary among characters.
    """

    states: States
    coding: Coding
    correction: Correction
    rates: Rates = "gamma"

    def characters(self, matrix: Matrix) -> MkCharacters:
        return mk_characters(matrix, self.states, self.coding)

    def conditioned_on(self, characters: MkCharacters) -> np.ndarray:
        """bool (taxa, characters): the taxa among which a character had to meet the coding."""
        if self.correction == "per-character" and self.coding != "all":
            return characters.scored
        return np.ones(characters.cells.shape, bool)

    def leaves_out_taxa(self, matrix: Matrix) -> bool:
        """Whether some character that it uses is conditioned on fewer than all the taxa."""
        return not self.conditioned_on(self.characters(matrix)).all()


@dataclass(frozen=True, eq=False)
class MkCharacters:
    """Characters with states numbered from 0.

    cells: uint32 (taxa, characters). states, ordered, weights, columns: per character, its number
    of states (at least 2), whether order matters to it, its copies, and its place in the matrix.
    dropped: the matrix's active columns that the coding rules out.
    """

    cells: np.ndarray
    states: np.ndarray
    ordered: np.ndarray
    weights: np.ndarray
    columns: np.ndarray
    dropped: np.ndarray

    @property
    def all_states(self) -> np.ndarray:
        """uint32 (characters): the cell that allows every state."""
        return ((np.int64(1) << self.states) - 1).astype(np.uint32)

    @property
    def scored(self) -> np.ndarray:
        """bool (taxa, characters): the cells that rule out some state.

        One that allows every state, like {01} in a binary character, has the likelihood of a `?`
        and can no more make a character variable, so it is unscored. One like {12} among three
        states may be all that makes its character variable, so it is scored.
        """
        return np.asarray((self.cells != 0) & (self.cells != self.all_states))

    def of_kind(self, states: int, ordered: bool) -> np.ndarray:
        """bool (characters): those with some number of states and ordering."""
        return np.asarray((self.states == states) & (self.ordered == ordered))


def meets_coding(cells: np.ndarray, ordered: np.ndarray, coding: Coding) -> np.ndarray:
    """bool (characters): those that could have been collected under a coding."""
    if coding == "variable":
        return is_variable(cells)
    if coding == "informative":
        return step_bounds(cells, ordered).informative
    return np.ones(cells.shape[1], bool)


def refuse_step_matrices(matrix: Matrix, who: str, remedy: str = "") -> None:
    """Only parsimony has a use for costs, and nothing else may quietly do without them."""
    if named := as_ranges(matrix.stepped):
        raise InputError(
            f"{who} cannot use the step matrices of characters {named}. Make them plain with "
            f'--unordered "{named}" or --ordered, or leave them out with --exclude (in a study '
            f"file, keys of the same names){remedy}"
        )


def mk_characters(matrix: Matrix, states: States, coding: Coding) -> MkCharacters:
    """Choose and recode a matrix's active characters; see `BayesSettings` for the choices."""
    fractional = np.flatnonzero(matrix.active & (matrix.weights % 1 > 0))
    if len(fractional):
        named = as_ranges(fractional)
        raise InputError(
            f"a Bayesian analysis cannot use the fractional weights of characters {named}. Set "
            f'whole ones with --weight "{named}=1", or weights: {{"{named}": 1}} in the study '
            "file, or leave them out with exclude"
        )
    usable = meets_coding(matrix.cells, matrix.ordered, coding)
    columns = np.flatnonzero(matrix.active & usable)
    cells, ordered = matrix.cells[:, columns], matrix.ordered[columns]
    if states == "observed":
        present = observed_states(cells)
        cells = renumber_states(cells, np.where(ordered, filled_range(present), present))
    counts = np.maximum(highest_state(observed_states(cells)) + 1, 2)
    dropped = np.flatnonzero(matrix.active & ~usable)
    weights = matrix.weights[columns].astype(int)
    return MkCharacters(cells, counts, ordered & (counts > 2), weights, columns, dropped)


def matrix_states(matrix: Matrix, character: int, states: States) -> list[int]:
    """The matrix's state for each of the model's. A constant character's second one has none."""
    seen = observed_states(matrix.cells[:, [character]])
    if states == "highest-symbol":
        return list(range(int(seen[0]).bit_length()))
    return members(int((filled_range(seen) if matrix.ordered[character] else seen)[0]))


def rate_matrix(states: int, ordered: bool) -> np.ndarray:
    """The Mk model's Q, scaled to one change per unit length."""
    steps = np.abs(np.subtract.outer(np.arange(states), np.arange(states)))
    rates = (steps == 1 if ordered else steps > 0).astype(float)
    rates /= rates.sum() / states
    return rates - np.diag(rates.sum(axis=1))


def transitions(rates: np.ndarray, frequencies: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(..., from, to): the chance of each change in each of some times, under a reversible Q.

    >>> transitions(rate_matrix(2, False), np.array([0.5, 0.5]), np.array(np.log(2) / 2)).round(9)
    array([[0.75, 0.25],
           [0.25, 0.75]])
    """
    scale = np.sqrt(frequencies[:, None] / frequencies)  # which makes Q symmetric
    values, vectors = np.linalg.eigh(rates * scale)
    change = (vectors * np.expm1(times[..., None, None] * values)) @ vectors.T
    return np.asarray(np.eye(len(rates)) + change / scale)
