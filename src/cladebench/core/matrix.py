"""A matrix of discrete characters, with the assumptions that came with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.names import check_distinct, find_taxa, listing
from cladebench.core.step_matrices import StepMatrix

MAX_TAXA = 5_000
MAX_CHARACTERS = 100_000
MAX_CELLS = 50_000_000
MAX_STATES = 32
SYMBOLS = "0123456789ABCDEFGHIJKLMNOPQRSTUV"


def check_size(taxa: int, characters: int) -> None:
    """Refuse a matrix past the stated limits, before any memory is spent on it."""
    for count, limit, what in (
        (taxa, MAX_TAXA, "taxa"),
        (characters, MAX_CHARACTERS, "characters"),
        (taxa * characters, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{count:,} {what} is past the limit of {limit:,}")


def as_ranges(columns: Iterable[int]) -> str:
    """Columns counted from 0, as people write them.

    >>> as_ranges([0, 1, 2, 6])
    '1-3 7'
    """
    runs: list[list[int]] = []
    for number in sorted(column + 1 for column in columns):
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return " ".join(str(low) if low == high else f"{low}-{high}" for low, high in runs)


Assumption = Literal["ordering", "weights", "exclusion", "deletion", "gaps"]


@dataclass(frozen=True)
class Doubt:
    """Text that would change an analysis but cannot be followed, so that the user must decide.

    characters: those that it would change, or None if it could be any.
    """

    about: Assumption
    cause: str
    characters: tuple[int, ...] | None = None


@dataclass(frozen=True, eq=False)
class Matrix:
    """Taxa by characters. Arrays count from 0; everything that users see counts from 1.

    Attributes
    ----------
    cells
        uint32 (taxa, characters). Bit s is set where a cell allows state s; 0 is unscored.
    gaps
        bool (taxa, characters). The unscored cells that were written as inapplicable.
    beside_gaps
        uint32 (taxa, characters). For a cell like {0 -}, which is unscored in `cells`, its states.
    ordered, weights, excluded
        One bool, float and bool per character.
    step_matrices
        For the characters that have one, which are not `ordered`.
    gaps_as_state
        Whether the file asks parsimony to count gaps as a state.
    symbols
        The symbol of each state.
    labels, state_labels
        Names, for the characters that have them.
    unsupported
        What each character that cannot be analysed is, such as "continuous".
    deleted
        Taxa that analyses leave out.
    notes
        Parts of the file that were not used, or that changed what is analysed.
    doubts
        What a reader leaves for the user's settings to decide. `read_matrix` returns only those
        about gaps, which each parsimony method decides.
    """

    taxa: tuple[str, ...]
    cells: np.ndarray
    gaps: np.ndarray
    beside_gaps: np.ndarray
    ordered: np.ndarray
    weights: np.ndarray
    excluded: np.ndarray
    step_matrices: Mapping[int, StepMatrix] = field(default_factory=dict)
    gaps_as_state: bool = False
    symbols: str = SYMBOLS
    labels: Mapping[int, str] = field(default_factory=dict)
    state_labels: Mapping[int, Mapping[int, str]] = field(default_factory=dict)
    unsupported: Mapping[int, str] = field(default_factory=dict)
    deleted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()

    @classmethod
    def from_cells(cls, taxa: Sequence[str], cells: np.ndarray, **given: Any) -> Matrix:
        """A matrix of unordered, included characters of weight 1, unless `given` says otherwise."""
        check_distinct(taxa)
        count = cells.shape[1]
        plain: dict[str, Any] = {
            "gaps": np.zeros(cells.shape, bool),
            "beside_gaps": np.zeros(cells.shape, np.uint32),
            "ordered": np.zeros(count, bool),
            "weights": np.ones(count),
            "excluded": np.zeros(count, bool),
        }
        return cls(tuple(taxa), np.asarray(cells, np.uint32), **(plain | given))

    @property
    def n_taxa(self) -> int:
        return len(self.taxa)

    @property
    def n_characters(self) -> int:
        return int(self.cells.shape[1])

    @property
    def active(self) -> np.ndarray:
        """bool (characters): the characters that count in an analysis."""
        return ~self.excluded & (self.weights > 0)

    @property
    def has_gaps(self) -> np.ndarray:
        """bool (characters): those with a gap in some cell, alone or beside states."""
        return np.asarray(self.gaps.any(axis=0) | self.beside_gaps.any(axis=0))

    @property
    def stepped(self) -> list[int]:
        """The characters that count in an analysis and have step matrices."""
        active = self.active
        return sorted(character for character in self.step_matrices if active[character])

    def part(self, rows: Any = slice(None), columns: Any = slice(None)) -> Matrix:
        """This matrix with only some of its cells. The caller sees to the other fields."""
        cells, gaps, beside = (
            a[rows][:, columns] for a in (self.cells, self.gaps, self.beside_gaps)
        )
        return replace(self, cells=cells, gaps=gaps, beside_gaps=beside)

    def blanked(self, chosen: np.ndarray) -> Matrix:
        """This matrix with the cells of bool (taxa, characters) unknown."""
        cells, beside = (np.where(chosen, np.uint32(0), a) for a in (self.cells, self.beside_gaps))
        return replace(self, cells=cells, gaps=self.gaps & ~chosen, beside_gaps=beside)

    def describe_cell(self, taxon: int, character: int) -> str:
        """A cell as it would be written: `1`, `{02}`, `?` or `-`."""
        cell = int(self.cells[taxon, character])
        states = "".join(symbol for state, symbol in enumerate(self.symbols) if cell >> state & 1)
        if not states:
            return "-" if self.gaps[taxon, character] else "?"
        return states if len(states) == 1 else f"{{{states}}}"

    def state_name(self, character: int, state: int) -> str:
        """A state's symbol, followed by its name when it has one."""
        label = self.state_labels.get(character, {}).get(state)
        return self.symbols[state] + (f" ({label})" if label else "")

    def reading_notes(self) -> tuple[str, ...]:
        """The notes, and one on any deleted taxa."""
        deleted = (f"taxa left out: {listing(self.deleted, 20)}",) if self.deleted else ()
        return self.notes + deleted

    def for_analysis(self) -> Matrix:
        """This matrix without its deleted taxa, once it is known to be fit to analyse."""
        kinds: dict[str, list[int]] = {}
        active = self.active
        for character, kind in self.unsupported.items():
            if active[character]:
                kinds.setdefault(kind, []).append(character)
        if kinds:
            named = "; ".join(f"{as_ranges(found)} ({kind})" for kind, found in kinds.items())
            every = as_ranges(c for found in kinds.values() for c in found)
            raise InputError(
                f"these characters cannot be analysed: {named}. Leave them out with "
                f'--exclude "{every}", or exclude: "{every}" in the study file'
            )
        rows = np.setdiff1d(np.arange(self.n_taxa), find_taxa(self.deleted, self.taxa))
        if len(rows) < 4:
            raise InputError(f"an analysis needs at least 4 taxa, and there are {len(rows)}")
        if not self.deleted:
            return self
        taxa = tuple(self.taxa[row] for row in rows)
        return replace(self.part(rows), taxa=taxa, deleted=(), notes=self.reading_notes())
