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

States = Literal["observed", "highest-symbol"]
Correction = Literal["per-class", "binary"]
Rates = Literal["gamma", "equal"]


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

    def characters(self, matrix: Matrix) -> "MkCharacters":
        return mk_characters(matrix, self.states, self.coding)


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
    usable = np.ones(matrix.n_characters, bool)
    if coding == "variable":
        usable = is_variable(matrix.cells)
    elif coding == "informative":
        usable = step_bounds(matrix.cells, matrix.ordered).informative
    columns = np.flatnonzero(matrix.active & usable)
    cells, ordered = matrix.cells[:, columns], matrix.ordered[columns]
    if states == "observed":
        present = observed_states(cells)
        cells = renumber_states(cells, np.where(ordered, filled_range(present), present))
    counts = np.maximum(highest_state(observed_states(cells)) + 1, 2)
    dropped = np.flatnonzero(matrix.active & ~usable)
    weights = matrix.weights[columns].astype(int)
    return MkCharacters(cells, counts, ordered & (counts > 2), weights, columns, dropped)


def rate_matrix(states: int, ordered: bool) -> np.ndarray:
    """The Mk model's Q, scaled to one change per unit length."""
    steps = np.abs(np.subtract.outer(np.arange(states), np.arange(states)))
    rates = (steps == 1 if ordered else steps > 0).astype(float)
    rates /= rates.sum() / states
    return rates - np.diag(rates.sum(axis=1))
