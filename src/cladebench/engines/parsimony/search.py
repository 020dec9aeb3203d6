"""Finding the best score, and the trees that have it."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cladebench.core.constraints import random_tree
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Forest
from cladebench.core.work import in_order
from cladebench.engines.parsimony.addition_kernels import Round
from cladebench.engines.parsimony.additions import best_of_rounds
from cladebench.engines.parsimony.coding import Problem
from cladebench.engines.parsimony.neighbour_kernels import export_trees
from cladebench.engines.parsimony.search_kernels import improve
from cladebench.engines.parsimony.sector_kernels import open_sector, put_back
from cladebench.engines.parsimony.workspace import (
    TIE,
    Fusion,
    Work,
    kernel_tree,
    new_fusion,
    new_work,
)

LARGE = 150  # taxa, beyond which searching the whole tree for every group takes too long
_WORTH_DIVIDING = 1.25  # how many times larger than a sector a tree must be to use one

# Patience is how many turns in a row may gain nothing.
_TURNS_PER_TAXON, _FREE_TAXA = 0.4, 14  # for each taxon beyond so many
_LEAST_PATIENCE = 3
_MOST_PATIENCE = 30
_FUSING_PATIENCE_DIVISOR = 8  # a tree that is fused with the best one needs less

_MOST_TIED = 64  # trees that one search hands on
_ATTEMPTS_PER_HIT = 5  # after which the search gives up on more hits

# Scouting makes fewer additions on larger trees, where each costs more.
_SCOUTED_TAXA = 660  # additions times taxa
_LEAST_SCOUTS = 4
_MOST_SCOUTS = 60
_SCOUT_TOURS, _SCOUT_WARMTH = 3, 0.2


@dataclass(frozen=True, eq=False)
class Found:
    """A tree in the kernels' form, and its score above the least that the characters allow."""

    tree: np.ndarray
    score: float
    others: Sequence[np.ndarray] = ()  # with the same score, met on the way

    @property
    def trees(self) -> list[np.ndarray]:
        return [*self.others, self.tree]


class Searcher(threading.local):
    """Searches on one problem. Each thread that uses it gets workspaces of its own."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.n = n = len(problem.tips)
        self.work = new_work(problem)
        self.fusion = new_fusion(n)
        turns = int(_TURNS_PER_TAXON * (n - _FREE_TAXA))
        self.patience = min(max(_LEAST_PATIENCE, turns), _MOST_PATIENCE)

    def is_worth_dividing(self, tips: int) -> bool:
        """Whether a sector of so many tips is much smaller than the tree."""
        return self.n > _WORTH_DIVIDING * tips

    def improve(
        self,
        seed: int,
        start: np.ndarray | None = None,
        patience: int = 0,
        donors: Sequence[np.ndarray] = (),
    ) -> Found:
        """Search from a tree, or from a random addition. The result may break a constraint."""
        work = self.work
        work.stream[0] = seed
        if start is not None:
            work.tree[:] = start
        others = np.array(donors, np.uint32).reshape(-1, *work.tree.shape)
        return self._improve(work, self.fusion, others, start is None, patience)

    def _improve(
        self, work: Work, fusion: Fusion, donors: np.ndarray, fresh: bool, patience: int
    ) -> Found:
        coded, weights = self.problem.coded, self.problem.weights
        tied = np.empty((min(patience + 1, _MOST_TIED), *work.tree.shape), np.uint32)
        score, count = improve(coded, work, fusion, weights, donors, fresh, patience, tied)
        return Found(work.tree.copy(), score, list(tied[:count]))

    def improve_near(
        self, seed: int, start: np.ndarray, node: int, tips: int, patience: int
    ) -> Found:
        """Search only a sector of so many tips, round an inner node of a large tree."""
        coded, work = self.problem.coded, self.work
        sector = new_work(self.problem, tips=tips)
        nodes = np.zeros_like(sector.order)
        work.stream[0], work.tree[:] = seed, start
        open_sector(coded, work, sector, nodes, node)
        no_donors = np.empty((0, *sector.tree.shape), np.uint32)
        found = self._improve(sector, new_fusion(tips), no_donors, False, patience)
        whole = [work.tree.copy() for _ in found.trees]
        for tree, part in zip(whole, found.trees, strict=True):
            put_back(tree, part, nodes)
        return Found(whole.pop(), found.score, whole)

    def scout(self, seed: int, best: Best, effort: int) -> list[np.ndarray]:
        """The trees that are as good as the best, or better, from a round of random additions.

        Unlike longer searches, these do not favour the largest island of optimal trees.
        """
        additions = effort * min(max(_LEAST_SCOUTS, _SCOUTED_TAXA // self.n), _MOST_SCOUTS)
        plan = Round(additions, _SCOUT_TOURS, _SCOUT_WARMTH, 1)
        self.work.stream[0], weights = seed, self.problem.weights[None]
        found = best_of_rounds(self.problem.coded, self.work, plan, weights, best.trees[0])
        return list(found.trees) if found.scores[0] <= best.score + TIE else []

    def is_allowed(self, found: Found) -> bool:
        return found.score < self.problem.coded.penalty

    def attempt(self, seed: int, effort: int = 1) -> Found:
        """An independent try at the best score."""
        found = self.improve(seed, None, effort * self.patience)
        if self.is_allowed(found):
            return found
        start = random_tree(list(map(str, range(self.n))), self.problem.constraints, seed)
        return self.improve(seed, kernel_tree(start), effort * self.patience)


@dataclass(frozen=True, eq=False)
class Best:
    """The best score so far, each attempt's trees that have it, and how many got there unaided."""

    score: float
    finds: list[list[np.ndarray]]
    hits: int
    attempts: int

    @property
    def trees(self) -> list[np.ndarray]:
        return [tree for trees in self.finds for tree in trees]


NO_ATTEMPTS = Best(np.inf, [], 0, 0)


def best_so_far(
    searcher: Searcher, hits: int, seed: int, threads: int = 1, best: Best = NO_ATTEMPTS
) -> Iterator[Best]:
    """Make independent attempts until enough reach the best score, reporting after each.

    One that falls short is fused with the best tree, and attempts get longer as they mount up.
    Given the `best` of some attempts, it goes on from those.
    """

    def attempt(number: int) -> Found:
        effort = 1 + number // hits
        return searcher.attempt(derive_seed(seed, "attempt", number), effort)

    attempts = in_order(attempt, range(best.attempts, _ATTEMPTS_PER_HIT * hits), threads)
    for number, found in enumerate(attempts, best.attempts + 1):
        unaided = found.score <= best.score + TIE
        if not unaided:
            fusing = derive_seed(seed, "fuse", number)
            patience = searcher.patience // _FUSING_PATIENCE_DIVISOR
            found = searcher.improve(fusing, best.trees[-1], patience, [found.tree])
        if found.score < best.score - TIE:
            best = Best(found.score, [found.trees], int(unaided), number)
        else:
            best = Best(best.score, [*best.finds, found.trees], best.hits + unaided, number)
        yield best
        if best.hits >= hits:
            return


def as_forest(work: Work, taxa: Sequence[str], trees: np.ndarray) -> tuple[Forest, np.ndarray]:
    """Trees in the kernels' form as a forest, and uint32 (trees, N): each node's number there."""
    parents = np.empty((len(trees), trees.shape[2]), np.int32)
    numbers = np.zeros(parents.shape, np.uint32)
    export_trees(work, np.ascontiguousarray(trees), parents, numbers)
    return Forest(tuple(taxa), parents), numbers
