"""Turning written cells into sets of states, for every matrix format."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import MAX_STATES, SYMBOLS, Matrix

# A cell's value is its set of states, one of these, or states with GAP. 0 is for a symbol
# that means nothing.
MISSING = 1 << 32
GAP = 1 << 33
MATCH = 1 << 34

DASHES = "\u2013\u2014\u2212"
GROUP = r"[({\[][^(){}\[\]]{0,200}[)}\]]"
_GROUP = re.compile(GROUP)
_FIRST_CODE = 0xF0000  # each distinct group stands in for one private-use code point
_LAST_CODE = 0x10FFFF
_LEAP = 5  # a letter is a mistake if the matrix uses none of this many states below it


class CellError(InputError):
    """A cell that cannot be read, at some offset within a run of cells."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


class Alphabet:
    """The symbols of a matrix.

    States are numbered in the order of `symbols`, except that ascending digits at the start keep
    their own values: with symbols "12" they are states 1 and 2, as in MrBayes and TNT.
    """

    def __init__(self, symbols: str = SYMBOLS, respect_case: bool = False) -> None:
        self.declared = symbols = "".join(dict.fromkeys(symbols))
        digits = "".join(symbol for symbol in symbols if symbol in SYMBOLS[:10])
        if digits and symbols.startswith("".join(sorted(digits))):
            symbols = SYMBOLS[: int(digits[-1]) + 1] + symbols[len(digits) :]
        self.symbols = symbols[:MAX_STATES]
        self.respect_case = respect_case
        self.partly_missing = False
        self._values = np.zeros(_LAST_CODE + 1, np.int64)
        self._groups: dict[str, str] = {}
        self.define("?", MISSING)
        self.define("-", GAP)
        for state, symbol in enumerate(self.symbols):
            if symbol in self.declared:
                self.define(symbol, 1 << state)

    def define(self, symbol: str, value: int) -> None:
        """Give a one-letter symbol a value."""
        if len(symbol) != 1:
            raise InputError(f"{symbol!r} is not a single symbol")
        for form in {symbol} if self.respect_case else {symbol, symbol.lower(), symbol.upper()}:
            if len(form) == 1:
                self._values[ord(form)] = value

    def _group_value(self, inside: str) -> int:
        value = 0
        for low, high in re.findall(r"([^\s,/&~])(?:\s*~\s*(\S))?", inside):
            first, last = (int(self._values[ord(symbol)]) for symbol in (low, high or low))
            if not first or not last or (first | last) & MATCH or last < first:
                return 0
            value |= 2 * last - first if high else first
        return self.settled(value)

    def settled(self, value: int) -> int:
        """The value of a cell that lists several things, perhaps a gap or `?` among them."""
        if value & MISSING:
            self.partly_missing |= value % MISSING > 0
            return MISSING
        return value

    def _stand_in(self, group: re.Match[str]) -> str:
        if group[0] not in self._groups:
            code = _FIRST_CODE + len(self._groups)
            if code > _LAST_CODE:
                raise CellError("there are too many different ambiguous cells")
            self._values[code] = self._group_value(group[0][1:-1])
            self._groups[group[0]] = chr(code)
        return self._groups[group[0]]

    def compact(self, text: str) -> str:
        """The cells of a text, one letter each."""
        return "".join(_GROUP.sub(self._stand_in, text).split())

    def values(self, cells: str, foreign: np.ndarray | None = None) -> np.ndarray:
        """int64: the values of compacted cells. Those marked `foreign` are read as missing."""
        values = self._values[np.frombuffer(cells.encode("utf-32-le", "replace"), np.uint32)]
        if foreign is not None:
            marked = np.flatnonzero(foreign[: len(values)])
            values[marked] = MISSING
        if not values.all():
            offset = int(np.argmin(values))
            written = {code: text for text, code in self._groups.items()}.get(cells[offset])
            raise CellError(self._complaint(written or cells[offset]), offset)
        return values

    def _complaint(self, written: str) -> str:
        if written in "({[":
            return f"the {written!r} is never closed"
        if written in DASHES:
            return f"{written!r} is a typographic dash; write '-' for a gap"
        if written in self.declared:
            return f"{written!r} is past the limit of {MAX_STATES} states"
        return f"{written!r} is not among the state symbols ({self.declared})"

    def matrix(self, taxa: Sequence[str], values: np.ndarray, **given: Any) -> Matrix:
        """A matrix from int64 (taxa, characters) values, with match symbols filled in."""
        if (values[0] == MATCH).any():
            raise InputError(f"the first taxon, {taxa[0]!r}, has a match symbol with none to match")
        np.copyto(values, values[0].copy(), where=values == MATCH)
        notes = tuple(given.pop("notes", ()))
        digits = [symbol for symbol in self.symbols if symbol.isdigit()]
        if digits != sorted(digits):
            notes += (f"ordered characters follow the order of the symbols, {self.symbols}",)
        if self.partly_missing:
            notes += ("cells that list '?' beside a state count as missing",)
        cells, state_or_gap = values.astype(np.uint32), values > GAP
        if state_or_gap.any():
            notes += ("cells that list a gap beside a state count as missing wherever gaps do",)
            given["beside_gaps"] = np.where(state_or_gap, cells, np.uint32(0))
            cells[state_or_gap] = 0
        gaps = values == GAP
        return Matrix.from_cells(taxa, cells, gaps=gaps, symbols=self.symbols, notes=notes, **given)


def refuse_odd_letters(matrix: Matrix) -> Matrix:
    """In a format that does not list its symbols, refuse sequences, and typos such as O for 0."""
    letters = np.count_nonzero(matrix.cells >> 10)
    if letters and letters == np.count_nonzero(matrix.cells):
        raise InputError(
            "the cells are all letters, as in DNA or protein, which cannot be analysed; "
            "number the states from 0, or declare the symbols in a NEXUS file"
        )
    used = int(np.bitwise_or.reduce(matrix.cells, axis=None))
    for state in range(10, used.bit_length()):
        if used >> state - _LEAP & (2 << _LEAP) - 1 == 1 << _LEAP:
            taxon, character = np.argwhere(matrix.cells >> state & 1)[0]
            raise InputError(
                f"taxon {matrix.taxa[taxon]!r}, cell {character + 1}: {SYMBOLS[state]!r} would be "
                f"state {state}, far above those before it. Correct it, or declare the symbols in "
                "a NEXUS file"
            )
    return matrix
