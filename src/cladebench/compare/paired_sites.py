"""Whether two trees differ in score by more than chance, from their characters' differences.

Both tests are two-sided, and leave out the characters that fit both trees equally.
"""

from functools import lru_cache

import numpy as np
lazy from scipy import stats

from cladebench.core.tree import evenly_spaced
from cladebench.tables.table import Row

MOST_TREES = 100  # of each side, among those that differ in some character's score
_MOST_FOR_EXACT = 50  # characters that differ; beyond that, the normal approximation is close
_DECIMALS = 10  # differences in implied weights that agree so far are tied


@lru_cache(maxsize=4096)
def _chances_at_most(doubled_ranks: tuple[int, ...]) -> np.ndarray:
    """The cumulative distribution of the sum of the ranks, if each counts with probability 1/2."""
    chances = np.zeros(sum(doubled_ranks) + 1)
    chances[0] = 1
    for rank in doubled_ranks:
        chances[rank:] += chances[:-rank].copy()
    return np.cumsum(chances) / 2.0 ** len(doubled_ranks)


def templeton(differences: np.ndarray) -> float:
    """The p of Templeton's (1983) test, which is Wilcoxon's signed-rank test.

    It is exact, ties included, for up to 50 characters that differ.

    >>> templeton(np.array([1, 1, 1, 0, 2, 1]))
    0.0625
    """
    differences = differences[differences != 0]
    sizes, which, counts = np.unique(abs(differences), return_inverse=True, return_counts=True)
    if not len(sizes):
        return 1.0
    doubled_ranks = (2 * np.cumsum(counts) - counts + 1)[which]
    lesser = min(doubled_ranks[differences > 0].sum(), doubled_ranks[differences < 0].sum())
    if len(differences) <= _MOST_FOR_EXACT:
        return min(1.0, 2 * float(_chances_at_most(tuple(sorted(doubled_ranks.tolist())))[lesser]))
    spread = np.sqrt(np.square(doubled_ranks, dtype=float).sum()) / 2
    return 2 * float(stats.norm.cdf((lesser - doubled_ranks.sum() / 2) / spread))


def winning_sites(wins: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """The p of the winning-sites test (Prager & Wilson 1988), which is the sign test.

    >>> winning_sites(np.array(5), np.array(0)).round(4).item()
    0.0625
    """
    return np.asarray(
        np.minimum(1, 2 * stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5))
    )


def paired_sites_row(scores_a: np.ndarray, scores_b: np.ndarray) -> Row:
    """The range of both tests over pairs of optimal trees, one from each of two hypotheses.

    scores_a, scores_b: float (trees, characters), what each character adds to each tree's score.
    """
    distinct = (np.unique(each.round(_DECIMALS + 2), axis=0) for each in (scores_a, scores_b))
    a, b = (each[evenly_spaced(len(each), MOST_TREES)] for each in distinct)
    varying = np.ptp(np.vstack([a, b]), axis=0) > 0
    differences = (a[:, None, varying] - b[:, varying]).reshape(len(a) * len(b), -1)
    differences = np.unique(np.sort(differences.round(_DECIMALS), axis=1), axis=0)
    for_a, for_b = (differences < 0).sum(axis=1), (differences > 0).sum(axis=1)
    ranges = {
        "favour_a": for_a,
        "favour_b": for_b,
        "templeton_p": np.array([templeton(each) for each in differences]),
        "winning_sites_p": winning_sites(for_a, for_b),
    }
    row: Row = {"difference": round(float(differences[0].sum()), 8) + 0.0, "pairs": len(a) * len(b)}
    for name, values in ranges.items():
        row |= {f"{name}_min": values.min(), f"{name}_max": values.max()}
    return row
