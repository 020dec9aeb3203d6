"""The characters that parsimony sees, once a criterion has said what their gaps mean."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cladebench.core.characters import (
    StepBounds,
    binary_columns,
    highest_state,
    lowest_state,
    observed_states,
    step_bounds,
    with_ranges,
)
from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import MAX_STATES, Matrix, as_ranges
from cladebench.core.step_matrices import StepMatrix
from cladebench.core.tree import members
from cladebench.models.criterion import Criterion

NO_STATE = -1


@dataclass(frozen=True, eq=False)
class ParsimonyCharacters:
    """All of a matrix's characters, in its order.

    Attributes
    ----------
    cells
        uint32 (taxa, characters), the states that each cell allows. 0 allows them all.
    ordered
        bool (characters). No character with a step matrix is ordered.
    step_matrices
        For the characters that have one.
    applies, inapplicable
        bool (taxa, characters), the cells where the character is known to apply, and known not
        to. Unless gaps are inapplicable, it applies everywhere.
    gap_states
        int (characters): where gaps are a state, its number after the matrix's own states.
        Otherwise NO_STATE.
    first_states
        uint32 (characters), the matrix's number for state 0 of `cells`. It is 0 unless an ordered
        character has been given a step matrix for its gaps.
    """

    cells: np.ndarray
    ordered: np.ndarray
    step_matrices: Mapping[int, StepMatrix]
    applies: np.ndarray
    inapplicable: np.ndarray
    gap_states: np.ndarray
    first_states: np.ndarray

    @classmethod
    def of(cls, matrix: Matrix, criterion: Criterion) -> ParsimonyCharacters:
        """Read a matrix under a criterion, or refuse characters that it cannot score."""
        ordered = matrix.ordered
        as_missing = cls(
            cells=with_ranges(matrix.cells, ordered),
            ordered=ordered,
            step_matrices=matrix.step_matrices,
            applies=np.ones(matrix.cells.shape, bool),
            inapplicable=np.zeros(matrix.cells.shape, bool),
            gap_states=np.full(matrix.n_characters, NO_STATE),
            first_states=np.zeros(matrix.n_characters, np.uint32),
        )
        if criterion.gaps == "missing":
            return as_missing
        beside_gaps = with_ranges(matrix.beside_gaps, ordered)
        if criterion.gaps == "state":
            return as_missing._with_gap_states(matrix, beside_gaps)
        return as_missing._with_inapplicable(matrix, beside_gaps)

    def _with_gap_states(self, matrix: Matrix, beside_gaps: np.ndarray) -> ParsimonyCharacters:
        """Each gap becomes the state after its character's last."""
        cells, ordered = self.cells | beside_gaps, self.ordered.copy()
        step_matrices, gap_states = dict(self.step_matrices), self.gap_states.copy()
        holds_gap, first_states = matrix.gaps | (beside_gaps > 0), self.first_states.copy()
        present, spans = observed_states(cells), replace(self, cells=cells).spans
        for character in np.flatnonzero(matrix.has_gaps).tolist():
            states = int(present[character]).bit_length()
            if character in step_matrices:
                states = step_matrices[character].n_states
            elif spans[character] > 1:
                step_matrices[character] = StepMatrix.ordered(spans[character] + 1)
                first_states[character] = lowest_state(present[character])
            if states >= MAX_STATES and not matrix.active[character]:
                continue
            if states >= MAX_STATES:
                raise InputError(
                    f"character {character + 1} has {MAX_STATES} states, which leaves none for "
                    "its gaps under gaps: state"
                )
            if character in step_matrices:
                step_matrices[character] = step_matrices[character].with_gap()
            ordered[character], gap_states[character] = False, states
            cells[holds_gap[:, character], character] |= np.uint32(1 << states)
        return replace(
            self,
            cells=cells >> first_states,
            ordered=ordered,
            step_matrices=step_matrices,
            gap_states=gap_states,
            first_states=first_states,
        )

    def _with_inapplicable(self, matrix: Matrix, beside_gaps: np.ndarray) -> ParsimonyCharacters:
        with_gaps = matrix.has_gaps
        if refused := [character for character in matrix.stepped if with_gaps[character]]:
            raise InputError(
                "gaps: inapplicable is not defined for a character with a step matrix, and "
                f"characters {as_ranges(refused)} have both a step matrix and gaps. Write their "
                "gaps as ?, make them unordered, exclude them, or set gaps to missing or state"
            )
        applies = (self.cells > 0) | ~with_gaps
        return replace(
            self, cells=self.cells | beside_gaps, applies=applies, inapplicable=matrix.gaps
        )

    def state_names(self, matrix: Matrix, character: int, states: int, brief: bool = False) -> str:
        """A set of states by their symbols and, unless `brief`, their names."""
        names = []
        for state in members(states):
            if state == self.gap_states[character]:
                names.append("-")
            else:
                names.append(
                    matrix.symbols[state] if brief else matrix.state_name(character, state)
                )
        return ("/" if brief else " or ").join(names)

    @property
    def scored(self) -> np.ndarray:
        """bool (taxa, characters): the cells that cannot be unknown or inapplicable."""
        return (self.cells > 0) & self.applies

    @property
    def regional(self) -> np.ndarray:
        """bool (characters): those that may apply in only some regions of a tree."""
        return np.asarray(~self.applies.all(axis=0))

    @property
    def has_step_matrix(self) -> np.ndarray:
        """bool (characters)."""
        return np.isin(np.arange(len(self.ordered)), list(self.step_matrices))

    @property
    def undefined(self) -> np.ndarray:
        """bool (characters): those with a step matrix and inapplicable cells. None is in use."""
        return self.has_step_matrix & self.regional

    @property
    def spans(self) -> np.ndarray:
        """int (characters): the binary columns of an ordered character, and 1 for any other."""
        present = observed_states(self.cells)
        steps = np.maximum(highest_state(present) - lowest_state(present), 1)
        return np.where(self.ordered, steps, 1)

    @property
    def step_type(self) -> type:
        """What counts of steps are."""
        return float if any(each.scale > 1 for each in self.step_matrices.values()) else int

    def bounds(self) -> StepBounds:
        """Each character's least steps, and the most that any tree can give it.

        With inapplicable cells, the least are those with gaps as missing.
        """
        plain = np.where(self.has_step_matrix, np.uint32(0), self.cells)
        least, most = step_bounds(np.where(self.applies, plain, np.uint32(0)), self.ordered)
        least, most = least.astype(self.step_type), most.astype(self.step_type)
        for character in np.flatnonzero(self.regional).tolist():
            most[character] = self._most_in_regions(character)
        for character, step_matrix in self.step_matrices.items():
            with concerning(f"the step matrix of character {character + 1}"):
                least[character], most[character] = step_matrix.bounds(self.cells[:, character])
        return StepBounds(least, most)

    def _most_in_regions(self, character: int) -> int:
        """Gaps part a tree into fewer regions than there are gaps, and each region needs a cell."""
        columns, gaps = self.cells[:, [character]], int(self.inapplicable[:, character].sum())
        if gaps and not self.applies[:, character].any():
            return 0
        if self.spans[character] > 1:
            columns = binary_columns(columns)[0]
        in_one_region = step_bounds(columns, np.zeros(columns.shape[1], bool)).most
        cells = np.count_nonzero(columns, axis=0)
        return int(np.minimum(in_one_region + max(gaps - 2, 0), cells - 1).sum())
