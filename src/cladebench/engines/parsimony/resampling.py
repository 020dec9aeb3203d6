"""Symmetric, jackknife and bootstrap support (Goloboff et al. 2003)."""

from collections.abc import Sequence

import numpy as np

from cladebench.core.consensus import Consensus
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.splits import SplitTable
from cladebench.core.support import Support
from cladebench.core.tree import Forest, compatible
from cladebench.core.work import in_order, progress
from cladebench.engines.parsimony.coding import Problem
from cladebench.engines.parsimony.neighbour_kernels import resample
from cladebench.engines.parsimony.settings import (
    JACKKNIFE_DELETION,
    SYMMETRIC_CHANGE,
    ParsimonySettings,
    Resampling,
)
from cladebench.engines.parsimony.workspace import new_work

_CHUNK = 25  # replicates that share a seed, so that threads cannot change the result


def multipliers(kind: Resampling, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """(replicates, characters): how many times each character counts."""
    if kind == "bootstrap":
        return rng.multinomial(shape[1], np.full(shape[1], 1 / shape[1]), shape[0])
    draws = rng.random(shape)
    if kind == "jackknife":
        return (draws >= JACKKNIFE_DELETION).astype(int)
    return (draws >= SYMMETRIC_CHANGE).astype(int) + (draws >= 1 - SYMMETRIC_CHANGE)


def frequency_and_gc(
    table: SplitTable, counts: np.ndarray, splits: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each split's percentage of the trees, and that less the percentage of its commonest rival.

    counts: how many of the trees have each of the table's splits.
    """
    own: dict[int, int] = {}
    rival: dict[int, int] = {}
    unmatched = list(splits)
    for number, split in table.ranked(counts):
        own[split] = counts[number]
        rival |= {other: counts[number] for other in unmatched if not compatible(split, other)}
        unmatched = [other for other in unmatched if other not in rival]
        if not unmatched and all(split in own for split in splits):
            break
    present, opposed = (np.array([tally.get(s, 0) for s in splits], int) for tally in (own, rival))
    trees = len(table.forest)
    return 100 * present / trees, 100 * (present - opposed) / trees


def resampled_supports(
    matrix: Matrix,
    problem: Problem,
    optimal: np.ndarray,
    splits: Sequence[int],
    kind: Resampling,
    settings: ParsimonySettings,
    seed: int,
    threads: int,
) -> tuple[dict[str, np.ndarray], Consensus]:
    """The frequency and GC of some splits, and the all-compatible consensus of the replicates.

    `optimal` is a tree in the kernels' form.
    """
    n, nodes = matrix.n_taxa, optimal.shape[1]
    active = np.flatnonzero(matrix.active)
    informative = np.searchsorted(active, problem.characters)
    parents = np.empty((settings.replicates, nodes), np.int32)
    kept = np.zeros(parents.shape, bool)

    def run(start: int) -> int:
        rows = slice(start, start + _CHUNK)
        count = len(parents[rows])
        stream = derive_seed(seed, kind, start)
        weights = np.tile(problem.weights, (count, 1))
        drawn = multipliers(kind, (count, max(len(active), 1)), np.random.default_rng(stream))
        weights[:, len(problem.constraints) :] *= drawn[:, informative]
        tied = np.empty((settings.additions, 3, nodes), np.uint32)
        costs, ways = np.empty(nodes), np.empty((nodes, 3), np.uint32)
        scratch = tied, np.empty(nodes, np.uint64), costs, ways
        work = new_work(problem, stream)
        resample(problem.coded, work, weights, optimal, *scratch, parents[rows], kept[rows])
        return count

    with progress(f"Resampling ({kind})", "replicates", settings.replicates) as bar:
        for count in in_order(run, range(0, settings.replicates, _CHUNK), threads):
            bar.update(count)
    table = SplitTable.of(Forest(matrix.taxa, parents))
    counts = table.counts(kept[:, n:-1])
    frequency, gc = frequency_and_gc(table, counts, splits)
    chosen = table.all_compatible(counts)
    shares = 100 * counts[list(chosen.values())] / settings.replicates
    return (
        {Support.frequency_of(kind).name: frequency, Support.gc_of(kind).name: gc},
        Consensus(matrix.taxa, tuple(chosen), {Support.compatible_of(kind).name: shares}),
    )
