"""Default searches with inapplicable cells, extended weights and step matrices. CPU seconds.

Each is timed beside the plain search of the same matrix, as the mean of a few seeds. With --seeds,
it counts instead how many of ten searches reach the best score known with inapplicable cells.
"""

import csv
import sys
from dataclasses import replace
from statistics import geometric_mean, mean

import numpy as np

from benchmarks.common import cpu_time, reference, show
from cladebench import ParsimonySettings, read_matrix, search
from cladebench.core.step_matrices import StepMatrix
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.search import Searcher

SEEDS = range(1, 4)
ATTEMPTS = 8
STEP_MATRIX = StepMatrix.of([[0, 1, 2, 2], [1, 0, 1, 2], [2, 1, 0, 3], [2, 2, 3, 0]])
STEP_CHARACTERS = 5


def seconds(matrix, **given):
    settings = ParsimonySettings(support=[], **given)
    return mean(cpu_time(search, matrix, settings, seed=seed)[1] for seed in SEEDS)


def attempt_seconds(matrix, **given):
    """One attempt. Unlike a search's, its time does not grow with the number of optimal trees."""
    searcher = Searcher(Columns.of(matrix, ParsimonySettings(**given).criterion).problem())
    return mean(cpu_time(searcher.attempt, seed)[1] for seed in range(ATTEMPTS))


def known_results():
    """Each matrix with a weighting, its best score, and the time that TreeSearch 2.0 took."""
    with reference("inapplicable/best.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            matrix = read_matrix(reference(f"inapplicable/{row['matrix']}.nex"))
            weights = {"concavity": 10, "extended": True} if row["concavity"] else {}
            yield row["matrix"], matrix, weights, float(row["best"]), float(row["peer_seconds"])


def with_step_matrices(matrix):
    """The matrix with a step matrix for a few of the characters that have most states."""
    states = np.bitwise_or.reduce(matrix.cells, axis=0)
    chosen = np.argsort(-(states * (states < 16)).astype(int), kind="stable")[:STEP_CHARACTERS]
    return replace(matrix, step_matrices=dict.fromkeys(chosen.tolist(), STEP_MATRIX))


def count_hits():
    show("Matrix", "Weights", "Best known", "Ours", "Seeds of 10 that reach it")
    for name, matrix, weights, best, _ in known_results():
        settings = ParsimonySettings(support=[], gaps="inapplicable", **weights)
        scores = [search(matrix, settings, seed=seed).facts.score for seed in range(1, 11)]
        hits = sum(score <= best + 1e-6 for score in scores)
        show(name, "extended" if weights else "equal", str(best), f"{min(scores):.9g}", hits)


def time_searches():
    rows = list(known_results())
    small = rows[0][1]
    for matrix, gaps in (
        (small, "missing"),
        (small, "inapplicable"),
        (with_step_matrices(small), "missing"),
    ):
        seconds(matrix, gaps=gaps, hits=1)  # to load the kernels

    show("Matrix", "Weights", "Seconds", "Over missing", "One attempt", "TreeSearch over ours")
    speedups, extended, treatments = [], {}, ("inapplicable", "missing")
    for name, matrix, weights, _, peer in rows:
        ours, missing = (seconds(matrix, gaps=g, **weights) for g in treatments)
        speedups.append(peer / ours)
        one, plain = (attempt_seconds(matrix, gaps=g, **weights) for g in treatments)
        ratios = ours / missing, one / plain, peer / ours
        show(name, "extended" if weights else "equal", ours, *ratios)
        if weights:
            extended[name] = missing, missing / seconds(matrix, concavity=10)
    show("Geometric mean of TreeSearch's time over ours", geometric_mean(speedups))

    show("Matrix", "Extended weights, k = 10", "Over plain implied weights")
    for name, figures in extended.items():
        show(name, *figures)
    show("Geometric mean", "", geometric_mean(ratio for _, ratio in extended.values()))

    zhu = next(matrix for name, matrix, *_ in rows if name == "Zhu2013")
    show("Zhu2013", f"{STEP_CHARACTERS} step matrices", "Over none", "One attempt")
    for name, weights in (("equal", {}), ("k = 10", {"concavity": 10})):
        ours = seconds(with_step_matrices(zhu), **weights)
        one = attempt_seconds(with_step_matrices(zhu), **weights) / attempt_seconds(zhu, **weights)
        show(name, ours, ours / seconds(zhu, **weights), one)


if __name__ == "__main__":
    count_hits() if "--seeds" in sys.argv else time_searches()
