"""Which characters stand clear of the rest, and whether enough trees were fitted to tell."""

from collections.abc import Sequence

import numpy as np

from cladebench.tables.table import Row

LEADING = 10  # the most characters that can lead
_LEADING_SHARE = 0.25  # of the greatest difference, which each of those must exceed
# The ranking is settled once every 95% margin is within the larger of these two.
_BOUND = 0.05  # log units
_BOUND_SHARE = 0.05  # of the greatest difference


def _sizes_and_margins(ranked: Sequence[Row]) -> tuple[np.ndarray, np.ndarray]:
    """Each character's absolute difference, and half the width of its interval."""
    sizes = np.array([abs(row["difference"]) for row in ranked], float)
    margins = np.array([row["high"] - row["difference"] for row in ranked], float)
    return sizes, np.nan_to_num(margins, nan=np.inf)  # too few trees give no interval


def candidates(ranked: Sequence[Row]) -> int:
    """How many of the first characters have differences that are large enough to lead."""
    sizes, _ = _sizes_and_margins(ranked)
    return int((sizes[:LEADING] > _LEADING_SHARE * sizes.max(initial=0)).sum())


def count_leaders(ranked: Sequence[Row]) -> int:
    """The most candidates whose intervals all lie above zero and those of every later character."""
    sizes, margins = _sizes_and_margins(ranked)
    for count in range(candidates(ranked), 0, -1):
        if (sizes - margins)[:count].min() > (sizes + margins)[count:].max(initial=0):
            return count
    return 0


def precision(ranked: Sequence[Row]) -> Row:
    """The widest margin of a character that could be among the first ten, and its bound."""
    sizes, margins = _sizes_and_margins(ranked)
    contending = sizes + margins >= sizes[:LEADING].min(initial=np.inf)
    margin = float(margins[contending].max(initial=0))
    bound = max(_BOUND, _BOUND_SHARE * float(sizes.max(initial=0)))
    return {
        "margin": margin if margin < np.inf else None,
        "bound": bound,
        "settled": margin <= bound,
    }
