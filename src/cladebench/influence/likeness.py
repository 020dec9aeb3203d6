"""Characters that are scored almost alike, and so may describe one feature."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from cladebench.core.characters import highest_state
from cladebench.core.matrix import Matrix

LEAST_KAPPA = 0.8
LEAST_TAXA = 8


def agreement(a: np.ndarray, b: np.ndarray) -> float:
    """Cohen's kappa for two columns of cells, with their states paired in the best way.

    Only taxa with one state in both count. It is 0 with too few of them, or if either column has
    under two states that each occur twice among them.
    """
    both = (np.bitwise_count(a) == 1) & (np.bitwise_count(b) == 1)
    table = np.zeros((32, 32))
    np.add.at(table, (highest_state(a[both]), highest_state(b[both])), 1)
    margins = table.sum(axis=1), table.sum(axis=0)
    if both.sum() < LEAST_TAXA or any(np.count_nonzero(margin > 1) < 2 for margin in margins):
        return 0.0
    rows, columns = linear_sum_assignment(table, maximize=True)
    observed = table[rows, columns].sum() / both.sum()
    expected = margins[0][rows] @ margins[1][columns] / both.sum() ** 2
    return float((observed - expected) / (1 - expected))


def alike_pairs(matrix: Matrix, characters: Sequence[int]) -> list[tuple[int, int]]:
    """The pairs among some characters whose agreement is at least LEAST_KAPPA."""
    pairs = combinations(characters, 2)
    return [p for p in pairs if agreement(*matrix.cells[:, p].T) >= LEAST_KAPPA - 1e-12]
