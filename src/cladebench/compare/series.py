"""A collapse series: one method's trees at each threshold of one support."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cladebench.compare.counts import UNITS
from cladebench.compare.measures import similarity
from cladebench.compare.scores import Scores, Thresholds
from cladebench.compare.statistics import SIGNIFICANT, mean_of
from cladebench.core.support import POSTERIOR, Support
from cladebench.tables.table import Row

TIE = 1e-12  # mean similarities that differ by less are equal


@dataclass(frozen=True, eq=False)
class Series:
    """One method collapsed by one support, in one unit.

    Attributes
    ----------
    counts
        (replicates, thresholds, 3): s, d and r.
    unconverged
        How many of the replicates' analyses did not converge.
    main
        Whether this is the series by which the method is compared with others.
    """

    dataset: str
    method: str
    support: Support
    unit: str
    thresholds: Sequence[float]
    counts: np.ndarray
    unconverged: int = 0
    main: bool = False

    @property
    def names(self) -> Row:
        return {
            "dataset": self.dataset,
            "method": self.method,
            "support": self.support.name,
            "unit": self.unit,
        }

    @property
    def coverage(self) -> Row:
        return {"replicates": len(self.counts), "unconverged": self.unconverged}

    def _peak(self) -> np.ndarray:
        """The thresholds that have the greatest mean similarity."""
        means = similarity(self.counts).mean(axis=0)
        return np.flatnonzero(means >= means.max() - TIE)

    @property
    def best(self) -> int:
        """The one threshold that is best for all the matrices. Of equals, the highest."""
        return int(self._peak()[-1])

    def at_best(self) -> np.ndarray:
        return similarity(self.counts[:, self.best])

    def at_own_best(self) -> np.ndarray:
        """Each matrix's similarity at its own best threshold, which only the true tree can tell."""
        return np.asarray(similarity(self.counts).max(axis=1))

    def best_range(self) -> tuple[float, float]:
        """The lowest and highest thresholds that a paired test cannot tell from the best."""
        losses = self.at_best()[:, None] - similarity(self.counts)
        as_good = [
            threshold
            for threshold, loss in zip(self.thresholds, losses.T, strict=True)
            if not mean_of(loss).p < SIGNIFICANT
        ]
        return min(as_good), max(as_good)

    def end_of_series(self) -> str:
        """`lowest` or `highest`, if no threshold does better than that end of the series."""
        peak, last = self._peak(), len(self.thresholds) - 1
        if last == 0:
            return ""
        return "lowest" if peak[0] == 0 else "highest" if peak[-1] == last else ""


def best_of(family: Sequence[Series]) -> Series:
    """Of one method's series, the first that rises highest. A cut one yields to the whole."""
    whole = [series for series in family if series.support != POSTERIOR] or family
    heights = np.array([series.at_best().mean() for series in whole])
    return whole[int(np.argmax(heights >= heights.max() - TIE))]


def with_main(own: Sequence[Series], whole: bool) -> list[Series]:
    """One method's series. Its main one in each unit is its best if `whole`, or else its first."""
    families = ([series for series in own if series.unit == unit] for unit in UNITS)
    main = [best_of(family) if whole else family[0] for family in families]
    return [replace(series, main=series in main) for series in own]


def all_series(
    dataset: str, scores: Mapping[str, Scores], thresholds: Mapping[str, Thresholds], whole: bool
) -> list[Series]:
    """Every series of every method. `whole` is as for `with_main`."""
    every = []
    for method, scored in scores.items():
        own = [
            Series(
                dataset,
                method,
                support,
                unit,
                levels,
                scored.counts[support.name][:, :, index],
                scored.unconverged,
            )
            for support, levels in thresholds[method].items()
            for index, unit in enumerate(UNITS)
        ]
        every += with_main(own, whole)
    return every
