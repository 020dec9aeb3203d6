"""Smith's (2019) measures. Each takes an array whose last axis is s, d and r."""

import numpy as np
from numpy.typing import ArrayLike


def _share(counts: ArrayLike, above: tuple[int, ...], below: tuple[int, ...]) -> np.ndarray:
    values = np.asarray(counts, float)
    top, bottom = (values * above).sum(axis=-1), (values * below).sum(axis=-1)
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def similarity(counts: ArrayLike) -> np.ndarray:
    """1 - SD/MaxI, where the symmetric difference SD is 2d + r, and MaxI is 2(s + d + r).

    >>> similarity([[1, 0, 0], [0, 0, 1], [0, 1, 0]]).tolist()
    [1.0, 0.5, 0.0]
    """
    return _share(counts, (2, 0, 1), (2, 2, 2))


def sd_over_tip(counts: ArrayLike) -> np.ndarray:
    """SD / (2s + 2d + r), the conventional distance. It scores a star as wholly wrong."""
    return _share(counts, (0, 2, 1), (2, 2, 1))


def resolution(counts: ArrayLike) -> np.ndarray:
    """(s + d) / (s + d + r)."""
    return _share(counts, (1, 1, 0), (1, 1, 1))


def accuracy(counts: ArrayLike) -> np.ndarray:
    """s / (s + d); undefined for a star."""
    return _share(counts, (1, 0, 0), (1, 1, 0))
