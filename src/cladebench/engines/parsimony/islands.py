"""Looking for every island of optimal trees. TBR leads from one tree to the rest of its island."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from cladebench.core.seeds import derive_seed
from cladebench.core.splits import SplitTable
from cladebench.core.work import in_order, progress
from cladebench.engines.parsimony.search import Best, Searcher, as_forest
from cladebench.engines.parsimony.settings import ParsimonySettings
from cladebench.engines.parsimony.ties import Gatherer, Ties, all_ties
from cladebench.engines.parsimony.workspace import TIE

Trees = list[np.ndarray]

_MORE_SCOUTING = 5  # times the first round, once the optimal trees are seen to differ

# While islands keep turning up there are further attempts, up to a limit for each of `hits`.
_MOST_ATTEMPTS = 50
_ATTEMPTS_TIMES_TAXA_CUBED = 2_500_000  # a lower limit on larger trees, where each costs more


def _scouted(searcher: Searcher, best: Best, seed: int) -> Trees:
    trees = searcher.scout(derive_seed(seed, "scout"), best, 1)
    forest, _ = as_forest(searcher.work, [""] * searcher.n, np.array(best.trees + trees))
    if len(SplitTable.of(forest).origins) > searcher.n - 3:  # they differ
        trees += searcher.scout(derive_seed(seed, "scout again"), best, _MORE_SCOUTING)
    return trees


def _further(searcher: Searcher, best: Best, hits: int, seed: int, threads: int) -> Iterator[Trees]:
    """For each further attempt, its trees if they are as good as the best."""

    def attempt(number: int) -> Trees:
        found = searcher.attempt(derive_seed(seed, "island", number))
        return found.trees if found.score <= best.score + TIE else []

    most = hits * min(_MOST_ATTEMPTS, _ATTEMPTS_TIMES_TAXA_CUBED / searcher.n**3)
    return in_order(attempt, range(int(most)), threads)


def on_all_islands(
    searcher: Searcher, best: Best, settings: ParsimonySettings, seed: int, threads: int
) -> tuple[Ties | np.ndarray, Trees]:
    """The optimal trees, or a better tree if one turns up; and trees that lead to all of those.

    Where islands are many, some are seldom reached. So if f attempts found a new island, and the
    last of them was number m, they go on to number (f - 1) m.
    """
    made = [*best.finds, _scouted(searcher, best, seed)]
    starts = [tree for trees in made for tree in trees]
    gatherer = Gatherer(searcher, best.score, settings.max_trees)
    attempts = chain(made, _further(searcher, best, settings.hits, seed, threads))
    known = fruitful = latest = 0
    with progress("Looking for more islands", "attempts") as bar:
        for number, trees in enumerate(attempts, 1):
            ties = gatherer.add(trees)
            if not isinstance(ties, Ties):
                break
            if len(ties.trees) > known or not ties.complete:
                known, fruitful, latest = len(ties.trees), fruitful + 1, number
                starts += trees if number > len(made) else []
            if not ties.complete:  # again, so that the first island does not take every place
                return all_ties(searcher, starts, best.score, settings.max_trees), starts
            if number >= max(len(made), settings.hits, (fruitful - 1) * latest):
                break
            bar.update()
    return ties, starts
