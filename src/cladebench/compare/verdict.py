"""Which methods could be best, and how much of the gaps between them is due to their summaries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from cladebench.compare.counts import UNITS
from cladebench.compare.measures import accuracy, resolution, similarity
from cladebench.compare.scores import Scores
from cladebench.compare.series import Series, best_of
from cladebench.compare.statistics import SIGNIFICANT, Estimate, holm, mean_of, welch
from cladebench.compare.summaries import mean_similarity
from cladebench.tables.table import Row

Test = Callable[[np.ndarray, np.ndarray], Estimate]


def paired(a: np.ndarray, b: np.ndarray) -> Estimate:
    return mean_of(a - b)


def against_the_best(
    scores: Sequence[np.ndarray], test: Test
) -> tuple[int, dict[int, tuple[Estimate, float]]]:
    """The place of the highest mean; and for each other, its difference and corrected p.

    The best was picked on the same data, and could have been any of them. So Holm's correction is
    over every pair, and not only over those that are reported.
    """
    top = int(np.argmax([each.mean() for each in scores]))
    pairs = [(b, a) if a == top else (a, b) for a, b in combinations(range(len(scores)), 2)]
    estimates = [test(scores[a], scores[b]) for a, b in pairs]
    corrected = holm(np.array([estimate.p for estimate in estimates]))
    found = zip(pairs, estimates, corrected.tolist(), strict=True)
    return top, {a: (estimate, p) for (a, b), estimate, p in found if b == top}


def _test_rows(comparison: str, family: Sequence[Series]) -> Iterator[Row]:
    tests = ("paired", paired, Series.at_best), ("welch", welch, Series.at_own_best)
    for name, test, values in tests:
        top, others = against_the_best([values(series) for series in family], test)
        best = family[top]
        for index, (estimate, p) in sorted(others.items()):
            series = family[index]
            row: Row = series.names | series.coverage
            row |= {"comparison": comparison, "test": name}
            row |= {"best_method": best.method, "best_support": best.support.name, "p_holm": p}
            row |= dict(zip(("difference", "low", "high", "p"), estimate, strict=True))
            if series.method != best.method:
                row["unconverged"] += best.unconverged
            yield row


def tests(every: Sequence[Series]) -> Iterator[Row]:
    """Each method against the best method, and each of a method's supports against its best."""
    for unit in UNITS:
        alike = [series for series in every if series.unit == unit]
        yield from _test_rows("methods", [series for series in alike if series.main])
        for method in dict.fromkeys(series.method for series in alike):
            yield from _test_rows("supports", [each for each in alike if each.method == method])


def verdict(every: Sequence[Series]) -> Iterator[Row]:
    """Each method's main series, best first. It could be best unless it is shown to be worse."""
    for unit in UNITS:
        family = [series for series in every if series.main and series.unit == unit]
        _, others = against_the_best([series.at_best() for series in family], paired)
        worse = {index for index, (_, p) in others.items() if p < SIGNIFICANT}
        rows = [
            series.names
            | {
                "threshold": series.thresholds[series.best],
                "similarity": series.at_best().mean(),
                "could_be_best": index not in worse,
            }
            for index, series in enumerate(family)
        ]
        yield from sorted(rows, key=lambda row: -row["similarity"])


def published(every: Sequence[Series], scores: Mapping[str, Scores]) -> Iterator[Row]:
    """Trees as people publish them, best first.

    Each one's gap to the first is split into the gap between the two methods at their best, and
    the rest, which is due to how their trees were summarised.
    """
    for index, unit in enumerate(UNITS):
        rows: list[Row] = []
        at_best = {}
        for method, scored in scores.items():
            series = best_of([s for s in every if (s.method, s.unit) == (method, unit)])
            for tree, counts in scored.published.items():
                each, mean = counts[:, 0, index], counts[:, 0, index].mean(axis=0)
                row: Row = {"dataset": series.dataset, "unit": unit, "method": method, "tree": tree}
                row |= mean_similarity(similarity(each)) | series.coverage
                row |= {"resolution": float(resolution(mean)), "accuracy": float(accuracy(mean))}
                rows.append(row)
            own = (row["similarity"] for row in rows if row["method"] == method)
            at_best[method] = max(series.at_best().mean(), *own)
        rows.sort(key=lambda row: -row["similarity"])
        for row in rows:
            gap = rows[0]["similarity"] - row["similarity"]
            left = at_best[rows[0]["method"]] - at_best[row["method"]]
            yield row | {"gap": gap, "gap_at_best": left, "due_to_summary": round(gap - left, 12)}
