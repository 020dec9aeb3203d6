"""The best tree without each split, by searches that forbid it."""

from collections.abc import Mapping, Sequence

import numpy as np

from cladebench.core.constraints import Constraint
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import canonical_side, evenly_spaced
from cladebench.core.work import in_order, progress
from cladebench.engines.parsimony.coding import Problem
from cladebench.engines.parsimony.neighbour_kernels import bound_splits, rearrange
from cladebench.engines.parsimony.rows import PLANE
from cladebench.engines.parsimony.search import LARGE, Found, Searcher, Ties, as_forest
from cladebench.engines.parsimony.workspace import DOWN, TIE, note_new_tips

_TREES_TO_BOUND = 10  # optimal trees whose TBR neighbours give the first rivals
_NEIGHBOUR_STEPS = 4  # the worst of those neighbours that is worth starting from, for support
_QUICK_NEIGHBOUR_STEPS = 1  # and when only ties are sought

# On a large tree, the sector round a group is searched first.
_SECTOR_ROUNDS = 12
_QUICK_SECTOR_ROUNDS = 4
_WEAK = 2  # steps: a group that loses more in its sector is not searched for further afield

# Then come plain TBR from some optimal trees, a longer search from the best rival so far, and
# searches from scratch. There are more of the last on small trees, where they are cheap.
_OPTIMAL_STARTS = 3
_SEED_BITS_PER_START = 8  # each start is chosen by other bits of the seed
_ADDED_PATIENCE = 13  # turns for the longer search, which matter most on small trees
_FRESH_TAXA = 700  # searches from scratch times taxa
_QUICK_FRESH_TAXA = 200
_LEAST_FRESH = 4
_AGREEING_TAXA = 200  # searches from scratch that must agree, times taxa
_LEAST_AGREEING = 2


def stand_in(n_taxa: int) -> Constraint:
    """A forbidden split to put first among a problem's constraints, for `Rivals` to overwrite."""
    return Constraint(0b11, (1 << n_taxa) - 4, required=False)


class Rivals:
    """Looks for rivals of the optimal trees. `forbidding` is their problem, with a `stand_in`.

    Splits are those of the set of taxa `remaining`, if that is given: the others may go anywhere.
    `floors` has the least support that some splits are known to have, at which a search can stop.
    """

    def __init__(
        self,
        searcher: Searcher,
        forbidding: Problem,
        seed: int,
        threads: int,
        remaining: int | None = None,
        floors: Mapping[int, float] | None = None,
    ) -> None:
        self.searcher = searcher
        self.taxa, self.floors = remaining or (1 << searcher.n) - 1, floors or {}
        self.forbidder = Searcher(forbidding)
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

    def _neighbours(self, ties: Ties, splits: Sequence[int], steps: int) -> dict[int, Found]:
        """For each split, the best tree without it, one cheap TBR move from an optimal one."""
        coded, work = self.searcher.problem.coded, self.searcher.work
        limit = steps * self.step + TIE
        costs, ways = np.empty(len(work.order)), np.empty((len(work.order), 3), np.uint32)
        found: dict[int, Found] = {}
        wanted = set(splits)
        for tree in ties.trees[evenly_spaced(len(ties.trees), _TREES_TO_BOUND)]:
            work.tree[:] = tree
            bound_splits(coded, work, limit, costs, ways)
            for node, split in enumerate(self._node_splits(tree)):
                known = found[split].score if split in found else np.inf
                if split in wanted and ties.score + costs[node] < known:
                    rearrange(moved := tree.copy(), ways[node])
                    # A move of pruned taxa alone leaves the split.
                    if self.taxa.bit_count() == self.searcher.n or split not in self._node_splits(
                        moved
                    ):
                        found[split] = Found(moved, ties.score + costs[node])
        return found

    def _without(self, split: int, ties: Ties, start: Found | None, thorough: bool) -> Found:
        searcher, n = self.forbidder, self.searcher.n
        sides = Constraint(split, split ^ self.taxa).sides(n).astype(np.uint64)
        for word, plane in ((0, sides & np.uint64(1)), (PLANE, sides >> np.uint64(1))):  # column 0
            searcher.work.sets[DOWN, :n, word] &= ~np.uint64(1)
            searcher.work.sets[DOWN, :n, word] |= plane
        note_new_tips(searcher.work)
        seed = derive_seed(self.seed, "without", f"{split:x}")
        best, patience = Found(ties.trees[0], np.inf), searcher.brief
        if n > LARGE:
            optimal = ties.trees[seed % len(ties.trees)]
            node = self._node_splits(optimal).index(split, n)
            rounds = _SECTOR_ROUNDS if thorough else _QUICK_SECTOR_ROUNDS
            local = searcher.improve_near(seed, optimal, node, rounds)
            start = local if start is None or local.score < start.score else start
            if searcher.is_allowed(start):
                if start.score > ties.score + _WEAK * self.step + TIE:
                    return searcher.improve(seed, start.tree) if thorough else start
                if self._is_lowest(split, start, ties):
                    return start
                best, thorough = start, False
            if searcher.has_regions:
                found = searcher.improve_region(seed, optimal, node)
                return found if searcher.is_allowed(found) and found.score < best.score else best
        plan: list[tuple[np.ndarray | None, int]] = [
            (ties.trees[(seed >> _SEED_BITS_PER_START * turn) % len(ties.trees)], 0)
            for turn in range(_OPTIMAL_STARTS)
        ]
        nearest = start.tree if start else ties.trees[0]
        if thorough or not ties.complete:
            plan += [(nearest, patience + _ADDED_PATIENCE)]
        if thorough:
            plan += [(None, patience)] * max(_LEAST_FRESH, _FRESH_TAXA // n)
        elif not ties.complete:
            plan += [(None, 1)] * (_QUICK_FRESH_TAXA // n)
        scores, fresh, enough = [], [], max(_LEAST_AGREEING, _AGREEING_TAXA // n)
        for turn, (tree, turns) in enumerate(plan):
            found = searcher.improve(derive_seed(seed, turn), tree, turns)
            if searcher.is_allowed(found) and found.score < best.score:
                best = found
            scores.append(found.score)
            if tree is None:
                fresh.append(found.score)
            hits = sum(abs(score - best.score) <= TIE for score in fresh)
            if hits and sum(abs(score - best.score) <= TIE for score in scores) >= _LEAST_AGREEING:
                self._agreed[split] = best.score
            if self._is_lowest(split, best, ties) or hits >= enough:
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
        rivals: dict[int, Found] = {}
        if thorough or not ties.complete:
            steps = _NEIGHBOUR_STEPS if thorough else _QUICK_NEIGHBOUR_STEPS
            rivals = self._neighbours(ties, splits, steps)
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
