"""What each hypothesis costs in parsimony, and how probable it is."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cladebench.compare.paired_sites import paired_sites_row
from cladebench.compare.statistics import wilson
from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint
from cladebench.core.matrix import Matrix
from cladebench.core.splits import meeting
from cladebench.engines.bayes.diagnostics import effective_size
from cladebench.tables.table import Row

Hypotheses = Mapping[str, Sequence[Constraint]]


def cost_rows(scores: Mapping[str, float]) -> Iterator[Row]:
    """Each hypothesis's score, and how far that is above the best of them."""
    best = min(scores.values())
    for name, score in scores.items():
        yield {"hypothesis": name, "score": score, "cost": round(score - best, 8)}


def step_rows(matrix: Matrix, ranges: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Iterator[Row]:
    """The characters whose steps differ between the first hypothesis and each other.

    ranges: by hypothesis, each character's least and most steps on its optimal trees.
    """
    first, *others = ranges
    for other in others:
        (low_a, high_a), (low_b, high_b) = ranges[first], ranges[other]
        for c in np.flatnonzero(matrix.active & ((low_a != low_b) | (high_a != high_b))).tolist():
            row: Row = {"hypothesis_a": first, "hypothesis_b": other}
            row |= {"character": c + 1, "name": matrix.labels.get(c)}
            row |= {"min_a": low_a[c], "max_a": high_a[c], "min_b": low_b[c], "max_b": high_b[c]}
            always = first if high_a[c] < low_b[c] else other if high_b[c] < low_a[c] else None
            yield row | {"always_shorter_under": always}


def paired_sites_rows(scores: Mapping[str, np.ndarray]) -> Iterator[Row]:
    """Tests of each hypothesis against the free analysis, and of the first against each other.

    scores: by hypothesis, the free one first, what each character adds to each optimal tree.
    """
    free, first, *others = scores
    for a, b in [*((name, free) for name in (first, *others)), *((first, name) for name in others)]:
        yield {"hypothesis_a": a, "hypothesis_b": b} | paired_sites_row(scores[a], scores[b])


def _percentages(met: np.ndarray, runs: np.ndarray) -> tuple[float, ...]:
    """The share of some sampled trees, with its interval at the effective sample size."""
    size = sum(effective_size(met[runs == run].astype(float)) for run in np.unique(runs))
    return tuple(100 * value for value in (met.mean(), *wilson(met.mean(), size)))


def posterior_rows(free: Analysis, hypotheses: Hypotheses) -> Iterator[Row]:
    """Each hypothesis's share of an unconstrained sample."""
    assert free.trees is not None and free.trace is not None
    for name, constraints in hypotheses.items():
        share, low, high = _percentages(meeting(free.trees, constraints), free.trace["run"])
        row = {"hypothesis": name, "posterior": share, "low": low, "high": high}
        yield row | {"converged": not free.facts.unconverged}


def prior_rows(sample: Analysis, positions: Hypotheses) -> Iterator[Row]:
    """The share of each position among the samples that have the focal taxa in one of them."""
    assert sample.trees is not None and sample.trace is not None
    met = {name: meeting(sample.trees, constraints) for name, constraints in positions.items()}
    inside = np.any(list(met.values()), axis=0)
    for name, there in met.items():
        row: Row = {"position": name, "samples": int(inside.sum())}
        if inside.any():
            runs = sample.trace["run"][inside]
            row["share"], row["low"], row["high"] = _percentages(there[inside], runs)
        yield row | {"converged": not sample.facts.unconverged}
