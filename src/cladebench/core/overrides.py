"""Applying a user's changes to the assumptions that a matrix file states."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import SYMBOLS, Doubt, Matrix, as_ranges
from cladebench.core.names import find_taxa
from cladebench.core.settings import Characters, Names, Settings
from cladebench.core.state_costs import (
    STEP_MATRIX,
    StateCosts,
    with_step_matrices,
    with_step_matrices_checked,
)

_FAR_BELOW_NINE = "012345"  # a 9 beside only these states is more likely a code for "unknown"
_GAPS_AS_STATE = (
    "the file asks to count gaps as a state, which parsimony does unless its setting gaps says "
    "otherwise; other methods count them as missing"
)


class MatrixSettings(Settings):
    """Changes to the assumptions in a matrix file. Characters are written like `1-5 9` or `all`."""

    unordered: Characters = ""
    """Characters to treat as unordered, whatever the file says."""
    ordered: Characters = ""
    """Characters to treat as ordered. Applied after `unordered`."""
    step_matrices: dict[Characters, tuple[tuple[float, ...], ...] | str] = {}
    """Symmetric costs by character: a row for each state from 0, such as
    `{5: [[0, 1, 3], [1, 0, 2], [3, 2, 0]]}`, or a tree of states, such as `{9: "((2,3)1)0"}`.
    Applied after `ordered`."""
    include: Characters = ""
    """Characters to use although the file excludes them."""
    exclude: Characters = ""
    """Characters to leave out. Applied after `include`."""
    weights: dict[Characters, Annotated[float, Field(ge=0, le=10_000)]] = {}
    """Weights by character, such as `{"1-5": 2}`."""
    restore: Names = ()
    """Taxa to use although the file deletes them."""
    delete: Names = ()
    """Taxa to leave out."""
    header: bool | None = None
    """Whether a table's first row names the characters. Unset: told from the row, and a table
    that leaves it in doubt is refused."""
    transpose: bool | None = None
    """Whether a table has a column for each taxon, instead of a row. Unset: a row, and a table
    that looks transposed is refused."""
    sheet: str = ""
    """The sheet to read, in a workbook that has several."""
    nine: Literal["state", "missing", "gap"] | None = None
    """What the symbol 9 means. Unset: a state, and an ordered character whose 9 stands far above
    its other states is refused."""


def select_characters(ranges: str, count: int) -> np.ndarray:
    """bool (characters): those named by a checked text such as `1-5 9` or `all`."""
    chosen = np.zeros(count, bool)
    for item in ranges.replace("all", f"1-{count}").split():
        first, _, last = item.partition("-")
        low, high = int(first), int(last or first)
        if not 1 <= low <= high <= count:
            raise InputError(f"{item} is not among the matrix's characters, 1-{count}")
        chosen[low - 1 : high] = True
    return chosen


def _states_written(matrix: Matrix, symbols: str) -> np.uint32:
    """The set of the states that have these symbols."""
    states = (state for state, symbol in enumerate(matrix.symbols) if symbol in symbols)
    return np.uint32(sum(1 << state for state in states))


def _with_nines_unscored(matrix: Matrix, as_gaps: bool) -> Matrix:
    nine = _states_written(matrix, "9")
    blanked = matrix.blanked((matrix.cells | matrix.beside_gaps) & nine > 0)
    if as_gaps:
        return replace(blanked, gaps=matrix.gaps | (matrix.cells & nine > 0))
    return blanked


def _written_costs(given: tuple[tuple[float, ...], ...] | str, symbols: str) -> StateCosts:
    """A value of the setting `step_matrices`. A command gives its rows as text: `0 1; 1 0`."""
    if isinstance(given, str) and given.lstrip().startswith("("):
        return StateCosts.from_tree(given)
    symbols += "".join(symbol for symbol in SYMBOLS if symbol not in symbols.upper())
    if isinstance(given, str):
        rows = [row.replace(",", " ").split() for row in given.split(";") if row.strip()]
        return StateCosts.from_words(symbols[: len(rows)], rows)
    return StateCosts(symbols[: len(given)], given)


def _with_given_costs(matrix: Matrix, settings: MatrixSettings) -> Matrix:
    for ranges, given in settings.step_matrices.items():
        try:
            costs = _written_costs(given, matrix.symbols)
            costs.numbered(matrix.symbols)
        except InputError as fault:
            raise InputError(f"step_matrices: that of character {ranges} {fault}") from None
        chosen = np.flatnonzero(select_characters(ranges, matrix.n_characters)).tolist()
        matrix = with_step_matrices(matrix, dict.fromkeys(chosen, costs))
    return matrix


def _with_nines_checked(matrix: Matrix) -> Matrix:
    """Refuse a 9 that would cost many steps if, as in many older matrices, it means "unknown"."""
    nine, low = _states_written(matrix, "9"), _states_written(matrix, _FAR_BELOW_NINE)
    used = np.bitwise_or.reduce(matrix.cells, axis=0)
    apart = (used & ~low == nine) & (used & nine > 0) & (used & low > 0) & matrix.active
    for character in np.flatnonzero(apart).tolist():
        if matrix.symbols.index("9") in matrix.state_labels.get(character, {}):
            apart[character] = False  # the file gives the state a name

    def cause(characters: np.ndarray) -> str:
        listed = as_ranges(np.flatnonzero(characters))
        return f"9 stands far above the other states of character {listed}"

    if (apart & matrix.ordered).any():
        raise InputError(
            f"{cause(apart & matrix.ordered)}, which is ordered. Say what 9 means with "
            "--nine missing, --nine gap or --nine state (in a study file, nine: missing)"
        )
    if not apart.any():
        return matrix
    note = f"{cause(apart)}, and is read as a state; if it means unknown, set --nine missing"
    return replace(matrix, notes=(*matrix.notes, note))


def _remedy(doubt: Doubt) -> str:
    """The settings that would decide a doubt."""
    which = "all" if doubt.characters is None else as_ranges(doubt.characters)
    remedies = {
        "ordering": f'--ordered and --unordered, which between them must cover "{which}"',
        "exclusion": f'--exclude and --include, which between them must cover "{which}"',
        "weights": f'--weights, which must cover "{which}"',
        "deletion": "--delete or --restore",
    }
    return remedies[doubt.about]


def _settled(doubt: Doubt, matrix: Matrix, decided: np.ndarray | bool) -> str:
    """A note on a doubt, if the settings decide every character that it concerns."""
    undecided = ~np.broadcast_to(decided, matrix.n_characters)
    if undecided[slice(None) if doubt.characters is None else list(doubt.characters)].any():
        raise InputError(
            f"{doubt.cause}. Correct the file, or override it with {_remedy(doubt)} "
            "(in a study file, keys of the same names)"
        )
    return f"not used: {doubt.cause}"


def overridden(matrix: Matrix, settings: MatrixSettings) -> Matrix:
    """The matrix with the user's changes, which must decide any doubts that its file left."""

    def chosen(name: str, ranges: str) -> np.ndarray:
        with concerning(name):
            return select_characters(ranges, matrix.n_characters)

    ordered, unordered, include, exclude = (
        chosen(name, getattr(settings, name))
        for name in ("ordered", "unordered", "include", "exclude")
    )
    weights = matrix.weights.copy()
    for ranges, weight in settings.weights.items():
        weights[chosen("weights", ranges)] = weight
    with concerning("delete or restore"):
        deleted = set(find_taxa(matrix.deleted, matrix.taxa))
        deleted -= set(find_taxa(settings.restore, matrix.taxa))
        deleted |= set(find_taxa(settings.delete, matrix.taxa))
    retyped = ordered | unordered | chosen("step_matrices", " ".join(settings.step_matrices))
    matrix = replace(
        matrix,
        ordered=matrix.ordered & ~unordered | ordered,
        excluded=matrix.excluded & ~include | exclude,
        weights=weights,
        deleted=tuple(matrix.taxa[taxon] for taxon in sorted(deleted)),
        step_matrices={c: each for c, each in matrix.step_matrices.items() if not retyped[c]},
        unsupported={
            character: kind
            for character, kind in matrix.unsupported.items()
            if not (kind.startswith(STEP_MATRIX) and retyped[character])
        },
    )
    matrix = _with_given_costs(matrix, settings)
    if settings.nine is None:
        matrix = _with_nines_checked(matrix)
    elif settings.nine != "state":
        matrix = _with_nines_unscored(matrix, as_gaps=settings.nine == "gap")
    matrix = with_step_matrices_checked(matrix)
    if matrix.gaps_as_state and matrix.has_gaps[matrix.active].any():
        matrix = replace(matrix, notes=(*matrix.notes, _GAPS_AS_STATE))
    if not matrix.doubts:
        return matrix
    decided: dict[str, np.ndarray | bool] = {
        "ordering": retyped,
        "exclusion": include | exclude,
        "weights": chosen("weights", " ".join(settings.weights)),
        "deletion": bool(settings.delete or settings.restore),
    }
    decided["gaps"] = True  # here; a parsimony method must still say what it makes of them
    notes = dict.fromkeys(_settled(each, matrix, decided[each.about]) for each in matrix.doubts)
    left = tuple(each for each in matrix.doubts if each.about == "gaps")
    return replace(matrix, notes=(*matrix.notes, *notes), doubts=left)
