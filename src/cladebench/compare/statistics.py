"""Tests and intervals for differences between methods. All intervals are 95%."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from cladebench.compare.measures import accuracy, resolution

SIGNIFICANT = 0.05
_NORMAL_975 = 1.96


class Estimate(NamedTuple):
    """A mean or difference with its interval, and the two-sided p for its being zero."""

    value: float
    low: float
    high: float
    p: float


def _student(value: float, variance: float, freedom: float) -> Estimate:
    if not freedom > 0:
        return Estimate(value, np.nan, np.nan, np.nan)
    if variance < 1e-28:  # t is undefined, so this is the sign test
        return Estimate(value, value, value, 1.0 if abs(value) < 1e-14 else 0.5**freedom)
    error = np.sqrt(variance)
    margin = stdtrit(freedom, 0.975) * error
    return Estimate(value, value - margin, value + margin, 2 * stdtr(freedom, -abs(value) / error))


def mean_of(values: np.ndarray, size: float | None = None) -> Estimate:
    """A mean, by Student's t. Given differences, this is the paired test.

    `size` is the effective number of values, when they are not independent.
    """
    size = len(values) if size is None else size
    variance = values.var(ddof=1) / size if len(values) > 1 else np.nan
    return _student(float(values.mean()), variance, size - 1)


def welch(a: np.ndarray, b: np.ndarray, sizes: tuple[float, float] | None = None) -> Estimate:
    """The difference of two means, by Welch's test. `sizes` are effective sample sizes."""
    counts = np.array(sizes or (len(a), len(b)), float)
    difference = float(a.mean() - b.mean())
    if counts.min() <= 1:
        return _student(difference, np.nan, 0)
    parts = np.array([a.var(ddof=1), b.var(ddof=1)]) / counts
    freedom = parts.sum() ** 2 / (parts**2 / (counts - 1)).sum() if parts.sum() > 1e-28 else 1
    return _student(difference, parts.sum(), freedom)


def wilson(share: float, size: float, quantile: float = _NORMAL_975) -> tuple[float, float]:
    """Wilson's (1927) interval for a share of some independent values.

    >>> [round(end, 4) for end in wilson(0.5, 100)]
    [0.4038, 0.5962]
    """
    pull = quantile**2 / size
    centre, margin = share + pull / 2, np.sqrt(pull * (share * (1 - share) + pull / 4))
    low, high = np.clip(np.array([centre - margin, centre + margin]) / (1 + pull), 0, 1).round(12)
    return float(low), float(high)


def clustered_share(true: np.ndarray, cluster: np.ndarray) -> tuple[float, float, float]:
    """The share of some values that are true, with an interval that allows for their clusters.

    This is Wilson's interval at the number of independent values that would vary as much as the
    clusters do (Korn & Graubard 1998). One cluster gives no interval.
    """
    share, sizes = float(true.mean()), np.bincount(cluster)
    clusters = np.count_nonzero(sizes)
    if clusters < 2:
        return share, np.nan, np.nan
    residuals = np.bincount(cluster, true) - share * sizes
    variance = clusters / (clusters - 1) * (residuals**2).sum() / len(true) ** 2
    size = min(len(true), share * (1 - share) / variance) if variance > 0 else len(true)
    return share, *wilson(share, size, stdtrit(clusters - 1, 0.975))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's (1979) correction for making several tests.

    >>> holm(np.array([0.01, 0.04, 0.03])).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted


def accuracy_at(series: np.ndarray, resolutions: np.ndarray) -> np.ndarray:
    """The accuracy of a mean collapse series, (thresholds, 3), where it has some resolutions.

    Counts are interpolated between thresholds. Beyond the series' ends the answer is NaN.
    """
    reached, first = np.unique(resolution(series), return_index=True)
    columns = [np.interp(resolutions, reached, c, np.nan, np.nan) for c in series[first].T]
    return accuracy(np.column_stack(columns))
