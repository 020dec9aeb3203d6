"""Telling from a matrix which characters its authors collected.

Most morphologists leave out autapomorphies. `coding: variable` takes their absence for evidence
about branch lengths, which makes clades slightly less accurate. `coding: informative` is valid
whether or not they were collected, but ignores them. So it is chosen when there are hardly any.
"""

from typing import NamedTuple

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix
from cladebench.core.settings import Coding
from cladebench.models.mk import meets_coding

FEW_UNINFORMATIVE = 0.05  # of the variable characters; a few are left by deleting or rescoring taxa


class Choice(NamedTuple):
    """A coding, and a remark that says why."""

    coding: Coding
    reason: str


def coding_of(matrix: Matrix) -> Choice:
    """`informative` if at most FEW_UNINFORMATIVE of the variable characters are not."""
    cells, ordered = matrix.cells[:, matrix.active], matrix.ordered[matrix.active]
    variable = np.count_nonzero(meets_coding(cells, ordered, "variable"))
    try:
        uninformative = variable - np.count_nonzero(meets_coding(cells, ordered, "informative"))
    except InputError:
        return Choice(
            "variable",
            "coding: variable was chosen, since some character has too many ambiguous cells to "
            "tell whether it is informative",
        )
    few = variable > 0 and uninformative <= FEW_UNINFORMATIVE * variable
    coding: Coding = "informative" if few else "variable"
    return Choice(
        coding,
        f"coding: {coding} was chosen, since {uninformative} of the {variable} variable "
        f"characters are uninformative; set coding if you know how they were collected",
    )
