"""How often a clade with some support was true: a logistic regression on the simulations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cladebench.compare.scores import Splits
from cladebench.core.support import Scale, Support

_NEAR_THE_END = 0.01  # a share of replicates or samples is kept this far from 0 and 1
_LEAST_BREMER = {Scale.BREMER: 1.0, Scale.BREMER_IMPLIED: 0.01}
# A weak normal prior on the intercept and slope, for simulations in which every clade was true.
_PRIOR_MEANS, _PRIOR_PRECISIONS = np.array([0.0, 1.0]), np.array([0.1, 1.0])
_NEWTON_STEPS = 50


def calibrated_support(supports: Sequence[Support]) -> Support:
    """Of a method's supports, the one that says most about whether a clade is true."""
    own = [support for support in supports if not support.own_consensus]
    return min(own, key=lambda support: (support.scale != Scale.GC, support.is_bremer))


def strength(support: Support, values: np.ndarray) -> np.ndarray:
    """Supports on the scale of log odds, along which the chance of being true is a logistic curve.

    >>> strength(Support.gc_of("symmetric"), np.array([-50, 0, 50])).round(1).tolist()
    [-1.1, 0.0, 1.1]
    """
    if support.is_bremer:
        return np.log1p(values / _LEAST_BREMER[support.scale])
    if support.scale == Scale.NONE:
        return np.zeros(len(values))
    shares = (100 + values) / 200 if support.scale == Scale.GC else values / 100
    return np.asarray(logit(_NEAR_THE_END + (1 - 2 * _NEAR_THE_END) * shares))


class Calibration(NamedTuple):
    """One method's curve under one generator."""

    support: Support
    intercept: float
    slope: float

    @classmethod
    def of(cls, support: Support, splits: Splits) -> "Calibration":
        """The most probable curve. A split with infinite support was required, so is no test."""
        tested = np.isfinite(splits.values)
        x = strength(support, splits.values[tested])
        design, true = np.column_stack([np.ones(len(x)), x]), splits.true[tested]
        fit = np.zeros(2)
        for _ in range(_NEWTON_STEPS):
            chance = expit(design @ fit)
            slope = design.T @ (true - chance) - _PRIOR_PRECISIONS * (fit - _PRIOR_MEANS)
            curvature = (design.T * chance * (1 - chance)) @ design + np.diag(_PRIOR_PRECISIONS)
            fit += np.clip(np.linalg.solve(curvature, slope), -1, 1)
        return cls(support, *fit.tolist())

    def chance(self, values: np.ndarray) -> np.ndarray:
        """The percentage of clades with each of some supports that were true."""
        return np.asarray(100 * expit(self.intercept + self.slope * strength(self.support, values)))


class Trust(NamedTuple):
    """For each of some clades, percentages: the best guess, and the range over the generators."""

    trust: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, curves: Sequence[Calibration], p: Sequence[float]) -> "Trust":
        """The guess is the mean over the generators, each weighted by the `p` of its adequacy."""
        chances = np.array([curve.chance(values) for curve in curves])
        return cls(np.average(chances, 0, p), chances.min(axis=0), chances.max(axis=0))
