"""The supports of a reduced consensus.

The pruned taxa stay in every search, and are passed over when a tree is asked for a group.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cladebench.core.analysis import Analysis, Replicates
from cladebench.core.consensus import Consensus
from cladebench.core.seeds import derive_seed
from cladebench.core.summary import SearchSummary
from cladebench.core.support import BREMER
from cladebench.core.tree import canonical_side, members, restored
from cladebench.core.work import in_order
from cladebench.engines.parsimony.bremer import Rivals, stand_in
from cladebench.engines.parsimony.coding import Columns, Problem
from cladebench.engines.parsimony.plateau import BEATEN, warn_incomplete
from cladebench.engines.parsimony.reduced_kernels import CHAIN_ROWS, mark_firm
from cladebench.engines.parsimony.resampling import (
    CHUNK,
    frequency_and_gc,
    replicate_weights,
    resampled_supports,
)
from cladebench.engines.parsimony.search import Searcher
from cladebench.engines.parsimony.settings import ParsimonySettings, Resampling
from cladebench.engines.parsimony.ties import Ties
from cladebench.engines.parsimony.workspace import TIE, kernel_tree, new_work
from cladebench.engines.protocol import Task


def replicate_groups(
    task: Task, problem: Problem, kind: Resampling, replicates: Replicates, remaining: int
) -> Counter[int]:
    """How many replicates have each group of the remaining taxa, on all their best trees."""
    n, total = task.matrix.n_taxa, int(replicates.numbers[-1]) + 1
    remains = np.isin(np.arange(n), members(remaining))

    def count(start: int) -> Counter[int]:
        stream, work = derive_seed(task.seed, kind, start), new_work(problem)
        weights = replicate_weights(task.matrix, problem, kind, stream, min(CHUNK, total - start))
        chains, firm = np.empty((CHAIN_ROWS, 2 * n - 2), np.int64), np.empty(2 * n - 2, bool)
        found: Counter[int] = Counter()
        for number, own in enumerate(weights, start):
            work.weights[:], groups = own, []
            for tree in replicates.trees.take(replicates.numbers == number):
                work.tree[:], clades = kernel_tree(tree), tree.clades()
                mark_firm(problem.coded, work, remains, chains, firm)
                nodes = (n + np.flatnonzero(firm[n:-1])).tolist()
                groups.append({canonical_side(clades[node], remaining) for node in nodes})
            found.update(set.intersection(*groups))
        return found

    counts: Counter[int] = Counter()
    for each in in_order(count, range(0, total, CHUNK), task.threads):
        counts.update(each)
    return counts


def _floors(
    analysis: Analysis, splits: Sequence[int], remaining: int, least: float
) -> dict[int, float]:
    """A tree that lacks a group of the remaining taxa lacks every whole group that gave it."""
    floors, whole = dict.fromkeys(splits, least), analysis.consensus
    for split, support in whole.values(BREMER.name).items():
        side = canonical_side(split, remaining)
        if side in floors and split not in whole.upper_bounds:
            floors[side] = max(floors[side], support)
    return floors


def _bremer(
    task: Task, columns: Columns, analysis: Analysis, splits: Sequence[int], remaining: int
) -> tuple[list[float], list[bool]]:
    """Each split's support, and whether that is only an upper bound."""
    searcher = Searcher(columns.problem(task.constraints))
    trees = np.array([kernel_tree(tree) for tree in analysis.all_trees])
    ties = Ties(trees, np.empty(0), searcher.improve(0, trees[0]).score, complete=False)
    floors = _floors(analysis, splits, remaining, float(columns.has_whole_scores))
    forbidding = columns.problem([stand_in(task.matrix.n_taxa), *task.constraints])
    assert isinstance(analysis.facts, SearchSummary)
    effort = analysis.facts.attempts or 1, analysis.facts.hits or 0
    finder = Rivals(searcher, forbidding, task.seed, task.threads, *effort, remaining, floors)
    rivals = finder.find(ties, splits, thorough=True)
    if len(rivals) < len(splits) or any(r.score < ties.score - TIE for r in rivals.values()):
        warn_incomplete(BEATEN)
        return [np.nan] * len(splits), [False] * len(splits)
    gaps = [round(rivals[split].score - ties.score, 10) for split in splits]
    sure = (
        gap <= floors[s] + TIE or finder.is_confirmed(s, rivals[s])
        for s, gap in zip(splits, gaps, strict=True)
    )
    return gaps, [not each for each in sure]


def reduced_supports(
    task: Task, settings: ParsimonySettings, analysis: Analysis, reduced: Consensus, remaining: int
) -> Consensus:
    """A consensus of the set of taxa `remaining`, with each support that the settings ask for."""
    assert analysis.trees is not None
    columns = Columns.of(task.matrix, settings.criterion)
    problem, optimal = columns.problem(task.constraints), kernel_tree(analysis.trees[0])
    splits = [restored(split, remaining) for split in reduced.splits]
    supports: dict[str, np.ndarray] = {}
    for kind in settings.resampling:
        replicates = analysis.replicates.get(kind)
        if replicates is None:  # release 0.1 kept none
            again = task.matrix, problem, optimal, (), kind, settings, task.seed, task.threads
            replicates = resampled_supports(*again).replicates
        counts = replicate_groups(task, problem, kind, replicates, remaining)
        supports |= frequency_and_gc(counts.most_common(), replicates.numbers[-1] + 1, splits, kind)
    bounded: frozenset[int] = frozenset()
    if BREMER.name in settings.support:
        gaps, unsure = _bremer(task, columns, analysis, splits, remaining)
        supports[BREMER.name] = np.array(gaps)
        bounded = frozenset(s for s, each in zip(reduced.splits, unsure, strict=True) if each)
    return replace(reduced, supports=supports, upper_bounds=bounded)
