"""Every table's rows for one set of matrices with a true tree."""

from collections.abc import Mapping, Sequence

from cladebench.compare import summaries, verdict
from cladebench.compare.counts import INFORMATION, UNITS
from cladebench.compare.scores import Scores
from cladebench.compare.series import Series
from cladebench.core.support import NO_SUPPORT, POSTERIOR, POSTERIOR_COMPATIBLE
from cladebench.tables import benchmark as tables
from cladebench.tables.table import Row, Table


def _is_matched(series: Series) -> bool:
    """Accuracy is given for each main series, but for a posterior below 50% too."""
    whole = series.support == POSTERIOR_COMPATIBLE or (series.main and series.support != POSTERIOR)
    return whole and series.unit != INFORMATION


def _is_calibrated(series: Series) -> bool:
    """The units have the same splits, and so have the two series of a posterior."""
    return series.unit == UNITS[0] and series.support not in (NO_SUPPORT, POSTERIOR_COMPATIBLE)


def benchmark_rows(
    every: Sequence[Series], scores: Mapping[str, Scores], seed: int
) -> dict[Table, list[Row]]:
    """From all the series of all the methods, and each method's scores."""
    return {
        tables.MEANS: [row for series in every for row in summaries.means(series)],
        tables.BEST: [summaries.best(series) for series in every],
        tables.TESTS: list(verdict.tests(every)),
        tables.VERDICT: list(verdict.verdict(every)),
        tables.PUBLISHED: list(verdict.published(every, scores)),
        tables.MATCHED: [
            row for series in filter(_is_matched, every) for row in summaries.matched(series, seed)
        ],
        tables.CALIBRATION: [
            row
            for each in filter(_is_calibrated, every)
            for row in summaries.calibration(each, scores[each.method].splits[each.support.name])
        ],
    }
