"""The rows of the tables that summarise methods on matrices with a true tree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cladebench.compare.counts import UNITS
from cladebench.compare.measures import accuracy, resolution, similarity
from cladebench.compare.statistics import accuracy_at, holm, mean_of, welch
from cladebench.core.consensus import BREMER
from cladebench.core.seeds import derive_seed
from cladebench.study.settings import Study
from cladebench.study.stage_score import Scores

Row = dict[str, Any]
RESOLUTIONS = np.arange(10, 101, 5) / 100
_BOOTSTRAPS = 200
_TREND_BINS = 5


@dataclass(frozen=True, eq=False)
class Series:
    """One method collapsed by one support, in one unit. `counts` is (replicates, thresholds, 3)."""

    dataset: str
    method: str
    support: str
    unit: str
    main: bool  # whether this is the support by which the method is compared with others
    thresholds: Sequence[float]
    counts: np.ndarray
    unconverged: int

    @property
    def names(self) -> Row:
        return {name: getattr(self, name) for name in ("dataset", "method", "support", "unit")}

    @property
    def coverage(self) -> Row:
        return {"replicates": len(self.counts), "unconverged": self.unconverged}

    @property
    def best(self) -> int:
        """The one threshold that is best for all the matrices. Of equals, the highest."""
        means = similarity(self.counts).mean(axis=0)
        return int(np.flatnonzero(means >= means.max() - 1e-12)[-1])

    def at_best(self) -> np.ndarray:
        return similarity(self.counts[:, self.best])

    def at_own_best(self) -> np.ndarray:
        """Each matrix's similarity at its own best threshold, which only the true tree can tell."""
        return np.asarray(similarity(self.counts).max(axis=1))


def all_series(study: Study, dataset: str, scores: Mapping[str, Scores]) -> list[Series]:
    return [
        Series(
            dataset,
            method,
            support,
            unit,
            index == 0,
            levels,
            each.counts[support][:, :, u],
            each.unconverged,
        )
        for method, each in scores.items()
        for index, (support, levels) in enumerate(study.supports(method).items())
        for u, unit in enumerate(UNITS)
    ]


def means(series: Series) -> Iterator[Row]:
    mean, similar = series.counts.mean(axis=0), similarity(series.counts).mean(axis=0)
    for threshold, (s, d, r), *measures in zip(
        series.thresholds, mean, similar, resolution(mean), accuracy(mean), strict=True
    ):
        row = series.names | {"threshold": threshold, "s": s, "d": d, "r": r}
        yield (
            row
            | dict(zip(("similarity", "resolution", "accuracy"), measures, strict=True))
            | series.coverage
        )


def _mean_similarity(values: np.ndarray) -> Row:
    """The mean, with its interval kept between 0 and 1."""
    mean, low, high, _ = mean_of(values)
    return {"similarity": mean, "low": max(low, 0), "high": min(high, 1)}


def best(series: Series) -> Row:
    mean = series.counts[:, series.best].mean(axis=0)
    own = similarity(series.counts).argmax(axis=1)
    unresolved = series.counts[np.arange(len(own)), own, 2]
    row = series.names | {"main": series.main, "threshold": series.thresholds[series.best]}
    row |= _mean_similarity(series.at_best())
    row |= {"resolution": float(resolution(mean)), "accuracy": float(accuracy(mean))}
    row |= {"own_best_similarity": series.at_own_best().mean()}
    return row | {"own_best_fully_resolved": (unresolved == 0).mean()} | series.coverage


def _against_the_best(comparison: str, family: Sequence[Series]) -> Iterator[Row]:
    for test, values in (("paired", Series.at_best), ("welch", Series.at_own_best)):
        scores = [values(series) for series in family]
        top = int(np.argmax([each.mean() for each in scores]))
        others = [index for index in range(len(family)) if index != top]
        estimates = [
            mean_of(scores[i] - scores[top]) if test == "paired" else welch(scores[i], scores[top])
            for i in others
        ]
        adjusted = holm(np.array([estimate.p for estimate in estimates]))
        for index, estimate, p in zip(others, estimates, adjusted, strict=True):
            row = family[index].names | {"comparison": comparison, "test": test}
            row |= {"best_method": family[top].method, "best_support": family[top].support}
            row |= dict(zip(("difference", "low", "high", "p"), estimate, strict=True))
            marks = family[index].unconverged + (comparison == "methods") * family[top].unconverged
            yield row | {"p_holm": p} | family[index].coverage | {"unconverged": marks}


def tests(every: Sequence[Series]) -> Iterator[Row]:
    """Each method against the best method, and each of a method's supports against its best."""
    for unit in UNITS:
        alike = [series for series in every if series.unit == unit]
        yield from _against_the_best("methods", [series for series in alike if series.main])
        for method in dict.fromkeys(series.method for series in alike):
            yield from _against_the_best("supports", [s for s in alike if s.method == method])


def matched(series: Series, seed: int) -> Iterator[Row]:
    """Accuracy at set resolutions, with an interval from resampling the matrices."""
    count = len(series.counts)
    rng = np.random.default_rng(derive_seed(seed, series.dataset, "matched"))
    draws = rng.multinomial(count, np.full(count, 1 / count), _BOOTSTRAPS)
    sums = (draws @ series.counts.reshape(count, -1)).reshape(_BOOTSTRAPS, -1, 3)
    resampled = np.array([accuracy_at(each, RESOLUTIONS) for each in sums])
    for level, value, others in zip(
        RESOLUTIONS, accuracy_at(series.counts.sum(axis=0), RESOLUTIONS), resampled.T, strict=True
    ):
        if not np.isnan(value):
            whole = count > 1 and not np.isnan(others).any()
            low, high = np.percentile(others, [2.5, 97.5]) if whole else (None, None)
            row = {"resolution": level, "accuracy": value, "low": low, "high": high}
            yield series.names | row | series.coverage


def calibration(study: Study, dataset: str, method: str, scores: Scores) -> Iterator[Row]:
    """How often the splits in each band of support are true."""
    for support, levels in study.supports(method).items():
        if support in ("none", "posterior-compatible"):
            continue
        values = scores.values[support]
        edges = np.arange(-100, 101, 20) if support.endswith("-gc") else np.arange(0, 101, 10)
        if support == BREMER:
            edges = np.array([0, *levels[1:][:: 1 if levels[-1] > 1 else 2], np.inf])
            values = np.where(np.isfinite(values), values, np.nan)
        shift = -1e-9 if support == BREMER else 1e-9  # a band holds its upper end only for Bremer
        bands = np.clip(np.searchsorted(edges, values + shift) - 1, 0, len(edges) - 2)
        for band in np.unique(bands[~np.isnan(values)]):
            inside = (bands == band) & ~np.isnan(values)
            row: Row = {"dataset": dataset, "method": method, "support": support}
            row |= {
                "from": edges[band],
                "to": edges[band + 1],
                "mean_support": values[inside].mean(),
            }
            row |= {"splits": int(inside.sum()), "true": 100 * scores.true[inside].mean()}
            yield row | {"replicates": len(scores.facts), "unconverged": scores.unconverged}


def trend(series: Series, setting: str, values: Sequence[Any]) -> Iterator[Row]:
    """Similarity at the dataset's best threshold by a setting's value, or bands of its values."""
    similar, given = series.at_best(), np.array(values, object)
    numeric = all(isinstance(value, int | float) for value in values)
    if numeric and len(set(values)) > 2 * _TREND_BINS:
        groups = np.array_split(np.argsort(given, kind="stable"), _TREND_BINS)
    else:
        distinct = sorted(set(values)) if numeric else dict.fromkeys(values)
        groups = [np.flatnonzero(given == value) for value in distinct]
    for group in groups:
        row = {"setting": setting, "value": given[group].mean() if numeric else given[group[0]]}
        row |= _mean_similarity(similar[group])
        yield series.names | row | series.coverage | {"replicates": len(group)}
