"""What it costs to put one taxon in each of many places, by searches that force it there.

A place is an edge of the tree of the other taxa, given by either of its sides. The taxon is there
if it is sister to that side. The rest of the tree is free to change.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint, check_possible
from cladebench.core.errors import InputError
from cladebench.core.tree import is_trivial
from cladebench.core.work import in_order, progress
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.graft_kernels import graft
from cladebench.engines.parsimony.plateau import BEATEN, Plateau, warn_incomplete
from cladebench.engines.parsimony.search import Found, Searcher, as_forest
from cladebench.engines.parsimony.workspace import TIE
from cladebench.engines.protocol import Task
from cladebench.models.criterion import Criterion

_FIRST_HOSTS = 30  # optimal trees, as varied as can be, on which the taxon is first moved about
_PATIENCE = 3  # turns without gain in one place; with 1, a tenth of the costs were too high
_BATCH = 8  # places that are searched side by side, before their trees are shared
_MOST_SWEEPS = 4


class _Places:
    """The best tree so far with the taxon in each place."""

    def __init__(self, task: Task, criterion: Criterion, taxon: int, places: Sequence[int]) -> None:
        self.task, self.taxon, self.n = task, taxon, task.matrix.n_taxa
        self.others = ((1 << self.n) - 1) ^ (1 << taxon)
        self.columns = Columns.of(task.matrix, criterion)
        self.free = Searcher(self.columns.problem(task.constraints))
        self.wanted = {side: place for place in places for side in (place, self.others ^ place)}
        self.best: dict[int, Found] = {}

    def _constraints(self, place: int) -> list[Constraint]:
        everyone, sides = (1 << self.n) - 1, (place, place | 1 << self.taxon)
        own = [Constraint(side, everyone ^ side) for side in sides if not is_trivial(side, self.n)]
        return [*own, *self.task.constraints]

    def is_allowed(self, place: int) -> bool:
        """Whether the method's own constraints let the taxon go there."""
        try:
            if self.task.constraints:
                check_possible(self._constraints(place), self.task.matrix.taxa)
        except InputError:
            return False
        return True

    def share(self, host: np.ndarray) -> None:
        """Try the taxon on every edge of a tree."""
        nodes, work = host.shape[1], self.free.work
        trees, scores = np.empty((nodes, *host.shape), np.uint32), np.empty(nodes)
        graft(self.free.problem.coded, work, host, self.taxon, trees, scores)
        forest, numbers = as_forest(work, self.task.matrix.taxa, host[None])
        clades = forest[0].clades()
        for node, number in enumerate(numbers[0].tolist()):
            place = self.wanted.get(clades[number] & self.others)
            found = Found(trees[node], scores[node])
            if place and self.free.is_allowed(found) and found.score < self.score(place) - TIE:
                self.best[place] = Found(found.tree.copy(), found.score)

    def score(self, place: int) -> float:
        return self.best[place].score if place in self.best else np.inf

    def search(self, seed: int, place: int) -> Found:
        searcher = Searcher(self.columns.problem(self._constraints(place)))
        if place not in self.best:  # no tree so far has that edge
            return searcher.attempt(seed)
        return searcher.improve(seed, self.best[place].tree, _PATIENCE)


def place_costs(
    task: Task, analysis: Analysis, criterion: Criterion, taxon: int, places: Sequence[int]
) -> dict[int, float]:
    """By place, how far the best tree found with the taxon there is above the optimal score.

    A place that the task's constraints rule out is left out.
    """
    plateau, found = Plateau(task, analysis, criterion), _Places(task, criterion, taxon, places)
    for host in plateau.varied(min(_FIRST_HOSTS, len(plateau.trees))):
        found.share(host)
    optimal = found.free.improve(0, plateau.trees[0]).score
    searched = {place: np.inf for place in places if found.is_allowed(place)}

    def search(sweep: int, place: int) -> Found:
        return found.search(plateau.seed("place", taxon, f"{place:x}", sweep), place)

    with progress(f"Moving {task.matrix.taxa[taxon]}", "searches") as bar:
        for sweep in range(_MOST_SWEEPS):
            # A place is searched again if its tree has improved since its last search began.
            pending = [p for p, score in searched.items() if not sweep or found.score(p) < score]
            pending = [place for place in pending if found.score(place) > optimal + TIE]
            for batch in (pending[i : i + _BATCH] for i in range(0, len(pending), _BATCH)):
                searched |= {place: found.score(place) for place in batch}
                results = list(in_order(partial(search, sweep), batch, task.threads))
                for place, result in zip(batch, results, strict=True):
                    if result.score < searched[place] + TIE:
                        found.share(result.tree)
                bar.update(len(batch))
    costs = {place: round(each.score - optimal, 8) + 0.0 for place, each in found.best.items()}
    if min(costs.values(), default=0) < 0:
        warn_incomplete(BEATEN)
    return costs
