"""Filling the kernels' vectors: float32 ones hold 16 characters, float64 ones the 4 rates."""

import numpy as np

LANES = 16


def padded(values: np.ndarray, filler: float) -> np.ndarray:
    """An array whose last axis is extended to a whole number of vectors."""
    widths = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % LANES)]
    return np.pad(values, widths, constant_values=filler)
