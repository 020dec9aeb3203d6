"""Rounds of random additions: to scout for islands of optimal trees, and to resample."""

from typing import NamedTuple

import numpy as np

from cladebench.compiled.jit import inline, kernel
from cladebench.compiled.references import by_reference
from cladebench.engines.parsimony.anneal_kernels import anneal
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.neighbour_kernels import cheapest_removals
from cladebench.engines.parsimony.screen_kernels import settle
from cladebench.engines.parsimony.tbr_kernels import climb, is_peak, tree_hash
from cladebench.engines.parsimony.tree_kernels import (
    copy_tree,
    export_tree,
    hash_clades,
    tip_count,
)
from cladebench.engines.parsimony.wagner_kernels import add_taxa
from cladebench.engines.parsimony.workspace import TIE, Work


class Round(NamedTuple):
    """Random additions, of which each is annealed, and the best then climb by TBR."""

    additions: int
    tours: int  # and `warmth`: as for `anneal`
    warmth: float
    climbs: int  # how many climb, besides any that are already as good as those become


@inline
def _best_additions(
    coded: Coded,
    work: Work,
    plan: Round,
    fallback: np.ndarray,
    trees: np.ndarray,
    scores: np.ndarray,
) -> tuple[int, float]:
    """Make a round of additions, and put its distinct best trees first. Returns their number and
    score.

    fallback: a tree that meets the constraints, for an addition that does not.
    trees: uint32 (additions, 3, N). scores: float64 (additions), scratch.
    """
    for index in range(len(trees)):
        add_taxa(coded, work)
        scores[index] = anneal(coded, work, plan.tours, plan.warmth, 0.0)
        while work.status[0].violations:
            scores[index] = climb(coded, work, 0)
            if work.status[0].violations:
                copy_tree(work.tree, fallback)
        copy_tree(trees[index], work.tree)
    best, count, known = np.inf, 0, 0
    for turn in range(len(trees)):  # the best first; those from `turn` on have yet to climb
        index = turn
        for other in range(turn, len(trees)):
            index = other if scores[other] < scores[index] else index
        if turn >= plan.climbs and scores[index] > best + TIE:
            break
        copy_tree(work.tree, trees[index])
        copy_tree(trees[index], trees[turn])
        scores[index] = scores[turn]
        score = climb(coded, work, known)
        if is_peak(work, known):
            continue
        work.peaks[known] = tree_hash(work)
        known += 1
        if score < best - TIE:
            best, count = score, 0
        if score <= best + TIE:
            copy_tree(trees[count], work.tree)
            count += 1
    return count, best


@kernel
def make_rounds(
    coded: Coded,
    work: Work,
    plan: Round,
    weights: np.ndarray,
    fallback: np.ndarray,
    trees: np.ndarray,
    counts: np.ndarray,
    best: np.ndarray,
    scores: np.ndarray,
    first: np.ndarray,
    costs: np.ndarray,
    ways: np.ndarray,
    parents: np.ndarray,
    kept: np.ndarray,
) -> None:
    """Make a round under each row of `weights`, and mark the splits that all its best trees have.

    A split that an equally good TBR move removes from one of them is not marked.
    trees: uint32 (replicates, additions, 3, N) receives those trees, int64 `counts` how many, and
        float64 `best` their score.
    fallback, scores: as for `_best_additions`.
    first: uint64 (N), scratch for the hashes of the first one's clades.
    costs, ways: scratch, as for `cheapest_removals`.
    parents: int32 (replicates, N), receives a best tree. kept: bool (replicates, N), its marks.
    """
    coded, work = by_reference(coded), by_reference(work)
    n, nodes = tip_count(work.tree), work.tree.shape[1]
    current, number = work.hashes, work.numbers
    for replicate in range(len(weights)):
        for character in range(len(work.weights)):
            work.weights[character] = weights[replicate, character]
        marks, tied = kept[replicate], trees[replicate]
        counts[replicate], best[replicate] = _best_additions(
            coded, work, plan, fallback, tied, scores
        )
        for index in range(counts[replicate]):
            copy_tree(work.tree, tied[index])
            settle(coded, work)
            hash_clades(work.tree, work.order, current)
            if index == 0:
                export_tree(work.tree, work.order, number, parents[replicate])
                for node in range(n, nodes):
                    first[number[node]] = current[node]
                    marks[number[node]] = True
            cheapest_removals(coded, work, TIE, costs, ways)
            for split in range(n, nodes):
                if marks[split]:
                    firm = False
                    for node in range(n, nodes):
                        firm |= (current[node] == first[split]) & (costs[node] > TIE)
                    marks[split] = firm
