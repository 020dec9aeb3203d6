"""The best tree without each split, mostly by searches that forbid it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import ceil

import numpy as np

from cladebench.core.constraints import Constraint
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import canonical_side, evenly_spaced
from cladebench.core.work import in_order, progress
from cladebench.engines.parsimony.coding import Problem
from cladebench.engines.parsimony.neighbour_kernels import bound_splits, rearrange
from cladebench.engines.parsimony.rows import PLANE
from cladebench.engines.parsimony.search import LARGE, Found, Searcher, as_forest
from cladebench.engines.parsimony.ties import Ties
from cladebench.engines.parsimony.workspace import DOWN, TIE, note_new_tips

_TREES_TO_BOUND = 10  # optimal trees whose TBR neighbours give the first rivals
_BOUNDED_TAXA_SQUARED = 9_000_000  # such trees times the taxa squared, if the trees were capped
_NEIGHBOUR_STEPS = 4  # the worst of those neighbours that is worth starting from, for support
_WEAK = 2  # steps: a group that loses more nearby has seldom a tie further afield

# Sectors round a group are searched, each on another optimal tree. These are their numbers of tips.
_ONE_SECTOR = (36,)  # when every optimal tree seems to be known
_TWO_SECTORS = 36, 36  # when the trees were capped
_SMALL_SECTORS = (36,) * 4  # for support, before the searches of the whole tree below
_ALL_SECTORS = 36, 36, 72, 36, 36, 72, 36, 72  # for support, in place of those on a large tree
_FREE_SECTORS = 36, 36, 36, 36, 72  # by turns, for roaming
_FREE_SECTORS_PER_HIT = 0.5
_SECTOR_PATIENCE = 8
_TAXA_PER_SECTOR_TURN = 8  # so that a small tree, which is its own sector, has less

# For support, a longer search from the best rival follows, and searches from scratch. There are
# more of the last on small trees, where they are cheap.
_ADDED_PATIENCE = 6
_MOST_DIFFICULTY = 3
_FRESH_TAXA = 700  # searches from scratch times taxa
_LEAST_FRESH = 4
_AGREEING_TAXA = 200  # searches from scratch that must agree, times taxa
_LEAST_AGREEING = 2
_DONORS = 3  # optimal trees, to mend the parts of a result that have nothing to do with the group


def stand_in(n_taxa: int) -> Constraint:
    """A forbidden split to put first among a problem's constraints, for `Rivals` to overwrite."""
    return Constraint(0b11, (1 << n_taxa) - 4, required=False)


class Rivals:
    """Looks for rivals of the optimal trees. `forbidding` is their problem, with a `stand_in`.

    Splits are those of the set of taxa `remaining`, if that is given: the others may go anywhere.
    `floors` has the least support that some splits are known to have, at which a search can stop.
    The more `attempts` the search for the optimal trees made for its `hits`, the longer these are.
    """

    def __init__(
        self,
        searcher: Searcher,
        forbidding: Problem,
        seed: int,
        threads: int,
        attempts: int,
        hits: int,
        remaining: int | None = None,
        floors: Mapping[int, float] | None = None,
    ) -> None:
        self.searcher = searcher
        self.taxa, self.floors = remaining or (1 << searcher.n) - 1, floors or {}
        self.forbidder = Searcher(forbidding)
        self.difficulty = min(attempts / max(hits, 1), _MOST_DIFFICULTY)
        self.seed = seed
        self.threads = threads
        self._agreed: dict[int, float] = {}  # by split, a score that independent searches reached
        heaviest = forbidding.weights.max(initial=0)
        self.step = heaviest * forbidding.coded.first_step  # at its dearest

    def _node_splits(self, tree: np.ndarray) -> list[int]:
        forest, numbers = as_forest(self.searcher.work, [""] * self.searcher.n, tree[None])
        clades = forest[0].clades()
        return [canonical_side(clades[number], self.taxa) for number in numbers[0]]

    def _is_lowest(self, split: int, rival: Found, ties: Ties) -> bool:
        """Whether no search could find a better tree without a split."""
        return rival.score <= ties.score + self.floors.get(split, 0) + TIE

    def _removals(self, tree: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """The `costs` and `ways` of `bound_splits` on a tree, and each node's split."""
        work = self.searcher.work
        costs, ways = np.empty(len(work.order)), np.empty((len(work.order), 3), np.uint32)
        work.tree[:] = tree
        bound_splits(self.searcher.problem.coded, work, limit + TIE, costs, ways)
        return costs, ways, self._node_splits(tree)

    def _neighbours(self, ties: Ties, splits: Sequence[int], steps: int) -> dict[int, Found]:
        """For each split, the best tree without it, one cheap TBR move from an optimal one.

        If the trees were capped, many more are tried for moves that cost nothing.
        """
        n, count = self.searcher.n, len(ties.trees)
        limits = dict.fromkeys(evenly_spaced(count, _TREES_TO_BOUND).tolist(), steps * self.step)
        if not ties.complete:
            more = evenly_spaced(count, max(_BOUNDED_TAXA_SQUARED // n**2, 1))
            limits = dict.fromkeys(more.tolist(), 0.0) | limits
        results = in_order(lambda i: self._removals(ties.trees[i], limits[i]), limits, self.threads)
        found: dict[int, Found] = {}
        wanted, pruned = set(splits), self.taxa.bit_count() < n
        for index, (costs, ways, node_splits) in zip(limits, results, strict=True):
            for node in np.flatnonzero(costs < np.inf).tolist():
                split, score = node_splits[node], ties.score + costs[node]
                if split in wanted and (split not in found or score < found[split].score):
                    rearrange(moved := ties.trees[index].copy(), ways[node])
                    # A move of pruned taxa alone leaves the split.
                    if not pruned or split not in self._node_splits(moved):
                        found[split] = Found(moved, score)
        return found

    def _is_weak(self, rival: Found, ties: Ties) -> bool:
        return rival.score <= ties.score + _WEAK * self.step + TIE

    def _forbid(self, split: int) -> None:
        """Write a split into the stand-in's column, which is the first."""
        work, n = self.forbidder.work, self.searcher.n
        sides = Constraint(split, split ^ self.taxa).sides(n).astype(np.uint64)
        for word, plane in ((0, sides & np.uint64(1)), (PLANE, sides >> np.uint64(1))):
            work.sets[DOWN, :n, word] &= ~np.uint64(1)
            work.sets[DOWN, :n, word] |= plane
        note_new_tips(work)

    def _better(self, best: Found, found: Found) -> Found:
        return found if self.forbidder.is_allowed(found) and found.score < best.score else best

    def _near(
        self, searcher: Searcher, split: int, ties: Ties, seed: int, tips: int, patience: int
    ) -> Found:
        """Search the sector round a group on one of the optimal trees."""
        optimal = ties.trees[seed % len(ties.trees)]
        if not searcher.is_worth_dividing(tips):
            return searcher.improve(seed, optimal, patience)
        node = self._node_splits(optimal).index(split, searcher.n)
        return searcher.improve_near(seed, optimal, node, tips, patience)

    def _without(self, split: int, ties: Ties, start: Found | None, thorough: bool) -> Found:
        """The best tree found without a split. `start` is the best of the TBR neighbours."""
        self._forbid(split)
        searcher, n = self.forbidder, self.searcher.n
        seed = derive_seed(self.seed, "without", f"{split:x}")
        best = start or Found(ties.trees[0], np.inf)
        patience = min(_SECTOR_PATIENCE, max(n // _TAXA_PER_SECTOR_TURN, 1))
        sectors: tuple[int, ...] = _ALL_SECTORS
        if thorough and n <= LARGE:
            sectors = _SMALL_SECTORS
        elif not thorough and ties.complete:
            sectors, patience = _ONE_SECTOR, patience if self._is_weak(best, ties) else 1
        elif not thorough:
            sectors = _TWO_SECTORS
        for turn, tips in enumerate(sectors):
            own = derive_seed(seed, "near", turn)
            found = self._near(searcher, split, ties, own, tips, patience)
            best = self._better(best, found)
            if self._is_lowest(split, best, ties):
                return best
            if not thorough and not self._is_weak(best, ties):
                break
        if thorough and n <= LARGE:
            return self._confirm(split, ties, best, seed)
        if thorough or (not ties.complete and self._is_weak(best, ties)):  # moves from afar
            return self._better(best, searcher.improve(seed, best.tree))
        return best

    def _confirm(self, split: int, ties: Ties, best: Found, seed: int) -> Found:
        """Search on from a rival, and then from scratch until enough of those agree."""
        searcher, n = self.forbidder, self.searcher.n
        patience = int((searcher.patience + _ADDED_PATIENCE) * self.difficulty)
        starts = [best.tree, *[None] * max(_LEAST_FRESH, _FRESH_TAXA // n)]
        donors = list(ties.trees[evenly_spaced(len(ties.trees), _DONORS)])
        scores: list[float] = []
        for turn, tree in enumerate(starts):
            found = searcher.improve(derive_seed(seed, turn), tree, patience)
            found = searcher.improve(derive_seed(seed, "fuse", turn), found.tree, 0, donors)
            best = self._better(best, found)
            scores.append(found.score)
            agree = [abs(score - best.score) <= TIE for score in scores]
            if sum(agree) >= _LEAST_AGREEING:
                self._agreed[split] = best.score
            enough = sum(agree[1:]) >= max(_LEAST_AGREEING, _AGREEING_TAXA // n)
            if enough or self._is_lowest(split, best, ties):
                break
        return best

    def is_confirmed(self, split: int, rival: Found) -> bool:
        """Whether independent searches without a split agreed that no tree beats its rival."""
        return rival.score == np.inf or abs(rival.score - self._agreed.get(split, np.inf)) <= TIE

    def find(self, ties: Ties, splits: Sequence[int], thorough: bool) -> dict[int, Found]:
        """The best tree found without each split. Its score is infinite if constraints allow none.

        Unless `thorough`, the search is only for trees as good as the optimal ones. One that
        is better ends it.
        """
        rivals = self._neighbours(ties, splits, _NEIGHBOUR_STEPS if thorough else _WEAK)
        starts = dict(rivals)
        pending = [s for s in splits if s not in rivals or not self._is_lowest(s, rivals[s], ties)]
        results = in_order(
            lambda split: self._without(split, ties, starts.get(split), thorough),
            pending,
            self.threads,
        )
        with progress("Searching without each group", "groups", len(pending)) as bar:
            for split, found in zip(pending, results, strict=True):
                if found.score < ties.score - TIE:
                    return {split: found}
                rivals.setdefault(split, found)
                if found.score < (np.inf if thorough else ties.score + TIE):
                    for lacked in set(splits) - set(self._node_splits(found.tree)):
                        if lacked not in rivals or found.score < rivals[lacked].score:
                            rivals[lacked] = found
                bar.update()
        return rivals

    def roam(
        self, ties: Ties, starts: Sequence[np.ndarray], rivals: Mapping[int, Found], hits: int
    ) -> dict[int, Found]:
        """Optimal trees that lack groups, from searches round each weak one that forbid nothing.

        A search that forbids a group mostly settles next to the known trees. A free one is as
        likely to reach a distant island, and it tests every group in its sector at once.
        `starts` are optimal trees that the cap may have left out of `ties`.
        A better tree is returned too, if one turns up.
        """
        standing = {s for s, rival in rivals.items() if not self._is_lowest(s, rival, ties)}
        weak = sorted(s for s in standing if self._is_weak(rivals[s], ties))
        sectors = list(product(range(ceil(_FREE_SECTORS_PER_HIT * hits)), weak))

        def search(sector: tuple[int, int]) -> Found:
            turn, split = sector
            seed = derive_seed(self.seed, "roam", f"{split:x}", turn)
            tips = _FREE_SECTORS[turn % len(_FREE_SECTORS)]
            return self._near(self.searcher, split, ties, seed, tips, _SECTOR_PATIENCE)

        tied = self._lacking(starts, ties, standing)
        with progress("Searching round each weak group", "sectors", len(sectors)) as bar:
            for found in in_order(search, sectors, self.threads):
                if found.score < ties.score - TIE:
                    return {weak[0]: found}
                tied = self._lacking(found.trees, ties, standing) | tied
                bar.update()
        return tied | self._next_to({**rivals, **tied}, ties, standing - set(tied))

    def _next_to(
        self, rivals: Mapping[int, Found], ties: Ties, splits: set[int]
    ) -> dict[int, Found]:
        """Trees without some splits that optimal rivals lead to at no cost, as by collapsing."""
        found: dict[int, Found] = {}
        while trees := [r.tree for r in rivals.values() if abs(r.score - ties.score) <= TIE]:
            optimal = replace(ties, trees=np.unique(trees, axis=0))
            rivals = self._neighbours(optimal, sorted(splits - set(found)), 0)
            found |= rivals
        return found

    def _lacking(
        self, trees: Sequence[np.ndarray], ties: Ties, splits: set[int]
    ) -> dict[int, Found]:
        """For each split that one of some optimal trees lacks, such a tree."""
        distinct = {tree.tobytes(): tree for tree in trees}.values()
        return {
            split: Found(tree, ties.score)
            for tree in distinct
            for split in splits.difference(self._node_splits(tree))
        }
