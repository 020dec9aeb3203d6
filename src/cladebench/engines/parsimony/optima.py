"""From a matrix to its optimal trees, their strict consensus and its supports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.splits import SplitTable
from cladebench.core.summary import SearchSummary
from cladebench.core.support import BREMER, Support
from cladebench.core.work import progress
from cladebench.engines.parsimony.bremer import Rivals, stand_in
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.islands import on_all_islands
from cladebench.engines.parsimony.resampling import resampled_supports
from cladebench.engines.parsimony.scoring import Fit, score_summary
from cladebench.engines.parsimony.search import (
    NO_ATTEMPTS,
    Best,
    Found,
    Searcher,
    as_forest,
    best_so_far,
)
from cladebench.engines.parsimony.settings import ParsimonySettings
from cladebench.engines.parsimony.ties import Ties, all_ties, supported_edges
from cladebench.engines.parsimony.workspace import TIE


def _strict_splits(searcher: Searcher, taxa: Sequence[str], ties: Ties) -> list[int]:
    """The splits that every tree keeps once collapsed."""
    forest, kept = supported_edges(searcher.work, taxa, ties)
    table = SplitTable.of(forest)
    counts = table.counts(kept)
    return sorted(table.spell(np.flatnonzero(counts == len(forest))))


@dataclass(frozen=True, eq=False)
class _Optimum:
    """The optimal trees kept, the splits that all of those have, and a rival to each split."""

    ties: Ties
    splits: list[int]
    rivals: dict[int, Found]

    def tied(self) -> list[np.ndarray]:
        """Optimal trees that lack one of the splits."""
        trees = (r.tree for r in self.rivals.values() if r.score <= self.ties.score + TIE)
        return list({tree.tobytes(): tree for tree in trees}.values())


def _explore(
    finder: Rivals, best: Best, taxa: Sequence[str], settings: ParsimonySettings, seed: int
) -> _Optimum | np.ndarray:
    """The optimal trees with their groups' rivals; or a better tree, if one turns up."""
    searcher = finder.searcher
    ties, starts = on_all_islands(searcher, best, settings, seed, finder.threads)
    while isinstance(ties, Ties):
        splits = _strict_splits(searcher, taxa, ties)
        thorough = BREMER.name in settings.support
        if len(ties.trees) == 1 and ties.complete and not thorough:
            return _Optimum(ties, splits, {})
        rivals = finder.find(ties, splits, thorough)
        if not ties.complete:
            rivals |= finder.roam(ties, starts, rivals, settings.hits)
        optimum = _Optimum(ties, splits, rivals)
        for rival in optimum.rivals.values():
            if rival.score < best.score - TIE:
                return rival.tree
        if not optimum.tied() or not ties.complete:
            return optimum
        starts += optimum.tied()
        ties = all_ties(searcher, starts, best.score, settings.max_trees)
    return ties


def _attempts(
    searcher: Searcher, settings: ParsimonySettings, seed: int, threads: int, best: Best
) -> Best:
    with progress("Searching", "attempts") as bar:
        for each in best_so_far(searcher, settings.hits, seed, threads, best):
            best = each
            bar.set_postfix_str(f"{best.hits} of {settings.hits} hits", refresh=False)
            bar.update()
    return best


def search(
    matrix: Matrix,
    settings: ParsimonySettings,
    constraints: Sequence[Constraint],
    seed: int,
    threads: int,
) -> Analysis:
    """Find the optimal trees, their strict consensus, and its supports."""
    criterion = settings.criterion
    columns = Columns.of(matrix, criterion)
    searcher = Searcher(columns.problem(constraints))
    best = _attempts(searcher, settings, seed, threads, NO_ATTEMPTS)
    forbidding = columns.problem([stand_in(matrix.n_taxa), *constraints])
    finder = Rivals(searcher, forbidding, seed, threads, best.attempts, best.hits)
    while not isinstance(optimum := _explore(finder, best, matrix.taxa, settings, seed), _Optimum):
        better = searcher.improve(derive_seed(seed, "again"), optimum, searcher.patience)
        best = replace(best, score=better.score, finds=[better.trees], hits=0)
        best = _attempts(searcher, settings, seed, threads, best)

    ties, rivals = optimum.ties, optimum.rivals
    splits = [s for s in optimum.splits if s not in rivals or rivals[s].score > best.score + TIE]
    supports: dict[str, np.ndarray] = {}
    compatible, replicates = {}, {}
    for kind in settings.resampling:
        resampled = resampled_supports(
            matrix, searcher.problem, ties.trees[0], splits, kind, settings, seed, threads
        )
        supports |= resampled.supports
        compatible[Support.compatible_of(kind).name] = resampled.compatible
        replicates[str(kind)] = resampled.replicates
    upper_bounds: frozenset[int] = frozenset()
    if BREMER.name in settings.support:
        gaps = {split: round(rivals[split].score - best.score, 10) for split in splits}
        supports[BREMER.name] = np.array(list(gaps.values()))
        whole_steps = columns.has_whole_scores
        upper_bounds = frozenset(
            split
            for split, gap in gaps.items()
            if not finder.is_confirmed(split, rivals[split]) and not (whole_steps and gap == 1)
        )

    witnesses = optimum.tied()[: settings.max_trees - 1]
    trees = [*ties.trees[: settings.max_trees - len(witnesses)], *witnesses]
    forest, _ = as_forest(searcher.work, matrix.taxa, np.array(trees))
    fit = Fit.of(matrix, forest.take(slice(1)), criterion)
    summary = score_summary(fit)
    least = 0 if criterion.implied else float(fit.least @ fit.weights)
    if not np.isclose(summary["score"], best.score + least, rtol=1e-9, atol=1e-7):
        raise AssertionError(f"the search scored {best.score + least}; Sankoff, {summary['score']}")
    if matrix.stepped:
        summary["step_matrices"] = len(matrix.stepped)
    facts = SearchSummary(
        **summary,
        trees=len(forest),
        all_trees_kept=ties.complete and not witnesses,
        hits=best.hits,
        attempts=best.attempts,
    )
    consensus = Consensus(matrix.taxa, tuple(splits), supports, upper_bounds=upper_bounds)
    return Analysis(consensus, facts, forest, compatible=compatible, replicates=replicates)
