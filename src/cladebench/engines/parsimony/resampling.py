"""Symmetric, jackknife and bootstrap support (Goloboff et al. 2003)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cladebench.core.analysis import Replicates
from cladebench.core.consensus import Consensus
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.splits import SplitTable
from cladebench.core.support import Support
from cladebench.core.tree import Forest, compatible
from cladebench.core.work import in_order, progress
from cladebench.engines.parsimony.addition_kernels import Round
from cladebench.engines.parsimony.additions import best_of_rounds
from cladebench.engines.parsimony.coding import Problem
from cladebench.engines.parsimony.search import as_forest
from cladebench.engines.parsimony.settings import (
    JACKKNIFE_DELETION,
    SYMMETRIC_CHANGE,
    ParsimonySettings,
    Resampling,
)
from cladebench.engines.parsimony.workspace import new_work

CHUNK = 25  # replicates that share a seed, so that threads cannot change the result
MOST_STORED = 5000  # replicates whose trees are kept, for the supports of a reduced consensus

# Support depends on how many tied trees a replicate finds, so the search should be neither weaker
# nor stronger than TNT's, which swaps on every addition. These give the values that it does.
_TOURS = 1
_CLIMBING_TAXA = 42  # up to which every addition goes on to TBR; the share falls as their square
_LEAST_CLIMBING = 0.3


def _round(problem: Problem, additions: int) -> Round:
    share = max((_CLIMBING_TAXA / len(problem.tips)) ** 2, _LEAST_CLIMBING)
    return Round(additions, _TOURS, 0.0, max(round(additions * share), 1))


def multipliers(kind: Resampling, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """(replicates, characters): how many times each character counts."""
    if kind == "bootstrap":
        return rng.multinomial(shape[1], np.full(shape[1], 1 / shape[1]), shape[0])
    draws = rng.random(shape)
    if kind == "jackknife":
        return (draws >= JACKKNIFE_DELETION).astype(int)
    return (draws >= SYMMETRIC_CHANGE).astype(int) + (draws >= 1 - SYMMETRIC_CHANGE)


def replicate_weights(
    matrix: Matrix, problem: Problem, kind: Resampling, stream: int, count: int
) -> np.ndarray:
    """(replicates, constraints and characters): the weights of one chunk of replicates."""
    active, rng = np.flatnonzero(matrix.active), np.random.default_rng(stream)
    weights = np.tile(problem.weights, (count, 1))
    drawn = multipliers(kind, (count, max(len(active), 1)), rng)
    weights[:, len(problem.constraints) :] *= drawn[:, np.searchsorted(active, problem.characters)]
    return weights


def frequency_and_gc(
    ranked: Iterable[tuple[int, int]], trees: int, splits: Sequence[int], kind: Resampling
) -> dict[str, np.ndarray]:
    """Each split's percentage of the trees, and that less the percentage of its commonest rival.

    ranked: each split of any of the trees with its count, the commonest first.
    """
    own: dict[int, int] = {}
    rival: dict[int, int] = {}
    unmatched = list(splits)
    for split, count in ranked:
        own[split] = count
        rival |= {other: count for other in unmatched if not compatible(split, other)}
        unmatched = [other for other in unmatched if other not in rival]
        if not unmatched and all(split in own for split in splits):
            break
    present, opposed = (np.array([tally.get(s, 0) for s in splits], int) for tally in (own, rival))
    return {
        Support.frequency_of(kind).name: 100 * present / trees,
        Support.gc_of(kind).name: 100 * (present - opposed) / trees,
    }


class Resampled(NamedTuple):
    """The frequency and GC of some splits, and the replicates' consensus and trees."""

    supports: dict[str, np.ndarray]
    compatible: Consensus
    replicates: Replicates


def resampled_supports(
    matrix: Matrix,
    problem: Problem,
    optimal: np.ndarray,
    splits: Sequence[int],
    kind: Resampling,
    settings: ParsimonySettings,
    seed: int,
    threads: int,
) -> Resampled:
    """Search each replicate. `optimal` is a tree in the kernels' form."""
    n, nodes = matrix.n_taxa, optimal.shape[1]
    parents = np.empty((settings.replicates, nodes), np.int32)
    kept = np.zeros(parents.shape, bool)

    def run(start: int) -> tuple[np.ndarray, np.ndarray]:
        """The best trees of a chunk of replicates, and how many each has."""
        rows = slice(start, start + CHUNK)
        count, stream = len(parents[rows]), derive_seed(seed, kind, start)
        weights = replicate_weights(matrix, problem, kind, stream, count)
        work, plan = new_work(problem, stream), _round(problem, settings.additions)
        found = best_of_rounds(problem.coded, work, plan, weights, optimal)
        parents[rows], kept[rows] = found.parents, found.kept
        return as_forest(work, matrix.taxa, found.trees)[0].parents, found.counts

    stored: list[tuple[np.ndarray, np.ndarray]] = []
    with progress(f"Resampling ({kind})", "replicates", settings.replicates) as bar:
        for chunk in in_order(run, range(0, settings.replicates, CHUNK), threads):
            if len(stored) * CHUNK < MOST_STORED:
                stored.append(chunk)
            bar.update(len(chunk[1]))
    table = SplitTable.of(Forest(matrix.taxa, parents))
    counts = table.counts(kept[:, n:-1])
    ranked = ((split, counts[number]) for number, split in table.ranked(counts))
    chosen = table.all_compatible(counts)
    shares = 100 * counts[list(chosen.values())] / settings.replicates
    best, each = map(np.concatenate, zip(*stored, strict=True))
    return Resampled(
        frequency_and_gc(ranked, settings.replicates, splits, kind),
        Consensus(matrix.taxa, tuple(chosen), {Support.compatible_of(kind).name: shares}),
        Replicates(Forest(matrix.taxa, best), np.repeat(np.arange(len(each)), each)),
    )
