"""The rows of the tables that summarise each method on matrices with a true tree."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cladebench.compare.measures import accuracy, resolution, similarity
from cladebench.compare.scores import Splits
from cladebench.compare.series import Series
from cladebench.compare.statistics import accuracy_at, clustered_share, mean_of
from cladebench.core.seeds import derive_seed
from cladebench.core.support import Scale, Support
from cladebench.tables.table import Row

RESOLUTIONS = np.arange(10, 101, 5) / 100
_BOOTSTRAPS = 200
_TREND_BINS = 5
_ROUNDING = 1e-9


def means(series: Series) -> Iterator[Row]:
    """A row for each threshold."""
    mean, similar = series.counts.mean(axis=0), similarity(series.counts).mean(axis=0)
    resolved, right = resolution(mean), accuracy(mean)
    for index, (s, d, r) in enumerate(mean):
        row = series.names | {"threshold": series.thresholds[index], "s": s, "d": d, "r": r}
        row |= {"similarity": similar[index], "resolution": resolved[index]}
        yield row | {"accuracy": right[index]} | series.coverage


def mean_similarity(values: np.ndarray) -> Row:
    """The mean, with its interval kept between 0 and 1."""
    mean, low, high, _ = mean_of(values)
    return {"similarity": mean, "low": max(low, 0), "high": min(high, 1)}


def best(series: Series) -> Row:
    """The series at its best threshold."""
    mean = series.counts[:, series.best].mean(axis=0)
    own = similarity(series.counts).argmax(axis=1)
    unresolved = series.counts[np.arange(len(own)), own, 2]
    row = series.names | series.coverage | mean_similarity(series.at_best())
    row["threshold_low"], row["threshold_high"] = series.best_range()
    return row | {
        "main": series.main,
        "threshold": series.thresholds[series.best],
        "end_of_series": series.end_of_series(),
        "resolution": float(resolution(mean)),
        "accuracy": float(accuracy(mean)),
        "own_best_similarity": series.at_own_best().mean(),
        "own_best_fully_resolved": (unresolved == 0).mean(),
    }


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


def _band_edges(support: Support, thresholds: Sequence[float]) -> np.ndarray:
    if support.is_bremer:
        every = 1 if thresholds[-1] > 1 else 2  # fractional thresholds lie closer together
        return np.array([0, *thresholds[1::every], np.inf])
    return np.arange(-100, 101, 20) if support.scale == Scale.GC else np.arange(0, 101, 10)


def calibration(series: Series, splits: Splits) -> Iterator[Row]:
    """How often the splits in each band of support are true."""
    support, edges = series.support, _band_edges(series.support, series.thresholds)
    shift = -_ROUNDING if support.is_bremer else _ROUNDING  # only Bremer's bands hold their top
    bands = np.clip(np.searchsorted(edges, splits.values + shift) - 1, 0, len(edges) - 2)
    measured = np.isfinite(splits.values)  # a required split has infinite Bremer support
    for band in np.unique(bands[measured]):
        inside = (bands == band) & measured
        share, low, high = clustered_share(splits.true[inside], splits.owner[inside])
        yield series.coverage | {
            "dataset": series.dataset,
            "method": series.method,
            "support": support.name,
            "from": edges[band],
            "to": edges[band + 1],
            "mean_support": splits.values[inside].mean(),
            "splits": int(inside.sum()),
            "true": 100 * share,
            "low": 100 * low,
            "high": 100 * high,
        }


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
        row |= mean_similarity(similar[group])
        yield series.names | row | series.coverage | {"replicates": len(group)}
