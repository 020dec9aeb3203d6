"""Discrete gamma rates (Yang 1994)."""

from functools import cache

import numpy as np
lazy from scipy.special import gammainc, gammaincinv

CATEGORIES = 4
MIN_SHAPE, MAX_SHAPE = 1e-5, 100.0  # as in MrBayes
_TABLE_POINTS = 2048
_TABLE_MARGIN = 0.1  # in log units, since interpolation reads two points on each side


def gamma_rates(shapes: np.ndarray | float, categories: int = CATEGORIES) -> np.ndarray:
    """(..., categories): the mean rate in each equally likely part of a gamma whose mean is 1.

    >>> gamma_rates(0.7).round(4).tolist()
    [0.0742, 0.3635, 0.9249, 2.6374]
    """
    shape = np.asarray(shapes, float)[..., None]
    cuts = gammaincinv(shape, np.linspace(0, 1, categories + 1))
    return np.asarray(categories * np.diff(gammainc(shape + 1, cuts), axis=-1))


@cache
def rate_table() -> np.ndarray:
    """(points, 5): evenly spaced log shapes, each with its rates, for kernels to interpolate."""
    low, high = np.log(MIN_SHAPE) - _TABLE_MARGIN, np.log(MAX_SHAPE) + _TABLE_MARGIN
    logs = np.linspace(low, high, _TABLE_POINTS)
    return np.column_stack([logs, gamma_rates(np.exp(logs))])
