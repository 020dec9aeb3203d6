"""Applying a user's changes to the assumptions that a matrix file states."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix
from cladebench.core.names import find_taxa
from cladebench.core.settings import Characters, Names, Settings

STEP_MATRIX = "step matrix"


class MatrixSettings(Settings):
    """Changes to the assumptions in a matrix file. Characters are written like `1-5 9` or `all`."""

    unordered: Characters = ""
    """Characters to treat as unordered, whatever the file says."""
    ordered: Characters = ""
    """Characters to treat as ordered. Applied after `unordered`."""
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


def overridden(matrix: Matrix, settings: MatrixSettings) -> Matrix:
    """The matrix with the user's ordering, exclusions, weights and deletions."""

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
    retyped = ordered | unordered
    return replace(
        matrix,
        ordered=matrix.ordered & ~unordered | ordered,
        excluded=matrix.excluded & ~include | exclude,
        weights=weights,
        deleted=tuple(matrix.taxa[taxon] for taxon in sorted(deleted)),
        unsupported={
            character: kind
            for character, kind in matrix.unsupported.items()
            if not (kind.startswith(STEP_MATRIX) and retyped[character])
        },
    )
