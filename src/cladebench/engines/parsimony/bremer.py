"""The best tree without each split, by searches that forbid it."""

from collections.abc import Sequence

import numpy as np

from cladebench.core.constraints import Constraint
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import evenly_spaced
from cladebench.core.work import in_order, progress
from cladebench.engines.parsimony.coding import Problem
from cladebench.engines.parsimony.neighbour_kernels import bound_splits, rearrange
from cladebench.engines.parsimony.search import LARGE, Found, Searcher, Ties, as_forest
from cladebench.engines.parsimony.workspace import DOWN, TIE

_TREES_TO_BOUND = 10
_WEAK = 2  # steps


def stand_in(n_taxa: int) -> Constraint:
    """A forbidden split to put first among a problem's constraints, for `Rivals` to overwrite."""
    return Constraint(0b11, (1 << n_taxa) - 4, required=False)


class Rivals:
    """Looks for rivals of the optimal trees. `forbidding` is their problem, with a `stand_in`."""

    def __init__(self, searcher: Searcher, forbidding: Problem, seed: int, threads: int) -> None:
        self.searcher = searcher
        self.forbidder = Searcher(forbidding)
        self.seed = seed
        self.threads = threads
        fit = forbidding.coded.fit
        self.step = forbidding.weights.max(initial=0) * fit[len(fit) // 2 + 1]  # at its dearest

    def _node_splits(self, tree: np.ndarray) -> list[int]:
        forest, numbers = as_forest(self.searcher.work, [""] * self.searcher.n, tree[None])
        splits = forest[0].node_splits()
        return [splits[number] for number in numbers[0]]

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
                    found[split] = Found(tree.copy(), ties.score + costs[node])
                    rearrange(found[split].tree, ways[node])
        return found

    def _without(self, split: int, ties: Ties, start: Found | None, thorough: bool) -> Found:
        searcher, n = self.forbidder, self.searcher.n
        sides = Constraint(split, split ^ ((1 << n) - 1)).sides(n).astype(np.uint64)
        for word, plane in ((0, sides & np.uint64(1)), (4, sides >> np.uint64(1))):  # column 0
            searcher.work.sets[DOWN, :n, word] &= ~np.uint64(1)
            searcher.work.sets[DOWN, :n, word] |= plane
        seed = derive_seed(self.seed, "without", f"{split:x}")
        best, patience = Found(ties.trees[0], np.inf), searcher.brief
        if n > LARGE:
            optimal = ties.trees[seed % len(ties.trees)]
            node = self._node_splits(optimal).index(split, n)
            local = searcher.improve_near(seed, optimal, node, 12 if thorough else 4)
            start = local if start is None or local.score < start.score else start
            if searcher.is_allowed(start):
                if start.score > ties.score + _WEAK * self.step + TIE:
                    return searcher.improve(seed, start.tree) if thorough else start
                if start.score <= ties.score + TIE:
                    return start
                best, thorough = start, False
            if searcher.has_regions:
                found = searcher.improve_region(seed, optimal, node)
                return found if searcher.is_allowed(found) and found.score < best.score else best
        plan: list[tuple[np.ndarray | None, int]] = [
            (ties.trees[(seed >> 8 * turn) % len(ties.trees)], 0) for turn in range(3)
        ]
        if thorough:
            plan += [(start.tree if start else ties.trees[0], patience + 13)]
            plan += [(None, patience)] * max(4, 700 // n)
        elif not ties.complete:
            plan += [(start.tree if start else ties.trees[0], patience // 4 + 4)]
            plan += [(None, 1)] * (200 // n)
        fresh, enough = [], max(2, 200 // n)  # searches from scratch, and how many must agree
        for turn, (tree, turns) in enumerate(plan):
            found = searcher.improve(derive_seed(seed, turn), tree, turns)
            if searcher.is_allowed(found) and found.score < best.score:
                best = found
            fresh += [found.score] * (tree is None)
            hits = sum(abs(score - best.score) <= TIE for score in fresh)
            if best.score <= ties.score + TIE or hits >= enough:
                break
        return best

    def find(self, ties: Ties, splits: Sequence[int], thorough: bool) -> dict[int, Found]:
        """The best tree found without each split. Its score is infinite if constraints allow none.

        Unless `thorough`, the search is only for trees as good as the optimal ones. One that
        is better ends it.
        """
        rivals: dict[int, Found] = {}
        if thorough or not ties.complete:
            rivals = self._neighbours(ties, splits, 4 if thorough else 1)
        starts = dict(rivals)
        pending = [s for s in splits if s not in rivals or rivals[s].score > ties.score + TIE]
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
