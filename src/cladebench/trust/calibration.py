"""How often a clade with some supports was true: a logistic regression on the simulations.

Every method's opinion of a clade counts, so a clade gets the same trust on each tree that has it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.special import expit, logit

from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.support import NO_SUPPORT, Scale, Support
from cladebench.core.tree import Tree

Trees = Mapping[str, Consensus]  # by method

_NEAR_THE_END = 0.01  # a share of replicates or samples is kept this far from 0 and 1
_LEAST_BREMER = {Scale.BREMER: 1.0, Scale.BREMER_IMPLIED: 0.01}
_STRONGEST = 10  # log odds, for an infinite Bremer support
# Weak normal priors, for methods that say the same thing or simulations in which nothing was false.
_INTERCEPT_PRECISION, _PRECISION = 0.1, 1.0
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
    shares = (100 + values) / 200 if support.scale == Scale.GC else values / 100
    return np.asarray(logit(_NEAR_THE_END + (1 - 2 * _NEAR_THE_END) * shares))


def is_imposed(split: int, constraints: Sequence[Constraint]) -> bool:
    """Whether a constraint asks for a clade. The simulations cannot test one that it does."""
    return any(each.required and each.shown_by(split) for each in constraints)


def _evidence(supports: Mapping[str, Support], trees: Trees, splits: Sequence[int]) -> np.ndarray:
    """(splits, 1 + 2 methods): 1; then whether each method has the split, and how strongly."""
    evidence = np.zeros((len(splits), 1 + 2 * len(supports)))
    evidence[:, 0], rows = 1, {split: row for row, split in enumerate(splits)}
    for number, (method, support) in enumerate(supports.items()):
        tree = trees[method].keeping([split in rows for split in trees[method].splits])
        own = [rows[split] for split in tree.splits]
        evidence[own, 1 + 2 * number] = 1
        if support != NO_SUPPORT:
            evidence[own, 2 + 2 * number] = strength(support, tree.supports[support.source])
    return np.nan_to_num(evidence, posinf=_STRONGEST)


def _most_probable(evidence: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The coefficients. Before any data, the log odds are the mean of the methods' strengths."""
    means, precisions = np.zeros(evidence.shape[1]), np.full(evidence.shape[1], _PRECISION)
    means[2::2], precisions[0] = 1 / len(means[2::2]), _INTERCEPT_PRECISION
    fit = np.zeros(len(means))
    for _ in range(_NEWTON_STEPS):
        chance = expit(evidence @ fit)
        slope = evidence.T @ (true - chance) - precisions * (fit - means)
        curvature = (evidence.T * chance * (1 - chance)) @ evidence + np.diag(precisions)
        step = np.linalg.solve(curvature, slope)
        fit += step / max(np.abs(step).max(), 1)
    return fit


class Calibration(NamedTuple):
    """What one generator's simulations say. `supports` has the one that counts for each method."""

    supports: Mapping[str, Support]
    coefficients: np.ndarray

    @classmethod
    def of(
        cls,
        supports: Mapping[str, Support],
        simulations: Iterable[tuple[Trees, Tree]],
        constraints: Sequence[Constraint] = (),
    ) -> Calibration:
        """From each simulation's consensus trees and its true tree, with the taxa in one order."""
        evidence, true = [], list[bool]()
        for trees, truth in simulations:
            found = {split for tree in trees.values() for split in tree.splits}
            splits = sorted(split for split in found if not is_imposed(split, constraints))
            evidence.append(_evidence(supports, trees, splits))
            true += map(truth.splits().__contains__, splits)
        return cls(supports, _most_probable(np.vstack(evidence), np.array(true, float)))

    def chance(self, trees: Trees, splits: Sequence[int]) -> np.ndarray:
        """For some splits of the real trees, the percentage of such clades that were true."""
        return np.asarray(100 * expit(_evidence(self.supports, trees, splits) @ self.coefficients))


class Trust(NamedTuple):
    """For each of some clades, percentages: the best guess, and the range over the generators."""

    trust: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, chances: Sequence[np.ndarray], p: Sequence[float]) -> Trust:
        """The guess is the mean over the generators, each weighted by the `p` of its adequacy."""
        return cls(np.average(chances, 0, p), np.min(chances, axis=0), np.max(chances, axis=0))
