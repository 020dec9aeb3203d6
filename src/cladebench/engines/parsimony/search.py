"""Finding the best score, and the trees that have it."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cladebench.core.constraints import random_tree
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Forest
from cladebench.core.work import in_order
from cladebench.engines.parsimony.coding import Problem
from cladebench.engines.parsimony.neighbour_kernels import (
    COMPLETE,
    IMPROVED,
    collect_ties,
    export_trees,
)
from cladebench.engines.parsimony.search_kernels import improve, improve_near, scout
from cladebench.engines.parsimony.sector_kernels import put_back, take_out
from cladebench.engines.parsimony.workspace import TIE, Work, kernel_tree, new_fusion, new_work

LARGE = 150  # taxa, beyond which searching the whole tree for every group takes too long
_SECTOR_TIPS = 40  # few enough that a handful of additions solve a sector
_REGION_TIPS = 200  # the part of a very large tree that is searched for one group
_WORTH_DIVIDING = 1.25  # how many times larger than a sector or region a tree must be to use one

# Patience is how many turns in a row may gain nothing. It grows as the number of TBR neighbours.
_TAXA_SQUARED_PER_TURN = 130
_LEAST_PATIENCE = 3
_MOST_PATIENCE = 60
_REGION_PATIENCE = 15
_FUSING_PATIENCE_DIVISOR = 4  # a tree that is fused with the best one needs less

_TAXA_PER_DONOR = 40  # an attempt starts by fusing one more addition for each so many taxa
_ATTEMPTS_PER_HIT = 5  # after which the search gives up on more hits
_ATTEMPTS_PER_EFFORT = 2  # for each hit wanted, after which attempts get more patience

# Scouting makes fewer additions on larger trees, where each costs more.
_SCOUTED_TAXA = 2200  # additions times taxa
_LEAST_SCOUTS = 4
_MOST_SCOUTS = 200

_TIES_PER_TREE = 100  # equally good rearrangements to look at, for each tree that may be kept
_LEAST_TIES = 10_000  # however few trees may be kept
_SLOTS_PER_TREE = 4  # at least, in the hash table of trees seen, so that it stays sparse


@dataclass(frozen=True, eq=False)
class Found:
    """A tree in the kernels' form, and its score above the least that the characters allow."""

    tree: np.ndarray
    score: float


class Searcher(threading.local):
    """Searches on one problem. Each thread that uses it gets workspaces of its own."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.n = n = len(problem.tips)
        self.work = new_work(problem)
        tips = _SECTOR_TIPS if n > _WORTH_DIVIDING * _SECTOR_TIPS else n
        self.sector = new_work(problem, tips=tips)
        self.nodes = np.zeros(2 * tips - 2, np.uint32)
        self.fusion = new_fusion(n)
        self.patience = min(max(_LEAST_PATIENCE, n * n // _TAXA_SQUARED_PER_TURN), _MOST_PATIENCE)
        self.brief = self.patience * LARGE // max(n, LARGE)  # for searches made once a group
        self.has_regions = n > _WORTH_DIVIDING * _REGION_TIPS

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
        arguments = (self.sector, self.nodes, self.fusion, others, start is None, patience)
        score = improve(self.problem.coded, work, *arguments)
        return Found(work.tree.copy(), score)

    def improve_near(self, seed: int, start: np.ndarray, node: int, rounds: int) -> Found:
        """Search only the part of a large tree round an inner node."""
        work = self.work
        work.stream[0], work.tree[:] = seed, start
        score = improve_near(self.problem.coded, work, self.sector, self.nodes, node, rounds)
        return Found(work.tree.copy(), score)

    def improve_region(self, seed: int, start: np.ndarray, node: int) -> Found:
        """Search a larger part round a node as if it were the tree, then the whole by TBR."""
        coded, work = self.problem.coded, self.work
        region = new_work(self.problem, tips=_REGION_TIPS)
        nodes = np.zeros_like(region.order)
        work.stream[0], work.tree[:] = seed, start
        take_out(coded, work, region, nodes, node)
        no_donors = np.empty((0, *region.tree.shape), np.uint32)
        scratch = self.sector, self.nodes, self.fusion
        improve(coded, region, *scratch, no_donors, False, _REGION_PATIENCE)
        put_back(work.tree, region.tree, nodes)
        return self.improve(seed, work.tree)

    def scout(self, seed: int, score: float) -> list[np.ndarray]:
        """The trees with this score or less, from a round of plain random additions with TBR.

        Unlike longer searches, these do not favour the largest island of optimal trees.
        """
        additions = min(max(_LEAST_SCOUTS, _SCOUTED_TAXA // self.n), _MOST_SCOUTS)
        found = np.empty((additions, *self.work.tree.shape), np.uint32)
        self.work.stream[0] = seed
        return list(found[: scout(self.problem.coded, self.work, score, found)])

    def is_allowed(self, found: Found) -> bool:
        return found.score < self.problem.coded.penalty

    def attempt(self, seed: int, effort: int = 1) -> Found:
        """An independent try at the best score: a few additions, fused and then improved."""
        additions = range(self.n // _TAXA_PER_DONOR)
        donors = [self.improve(derive_seed(seed, addition)).tree for addition in additions]
        found = self.improve(seed, None, effort * self.patience, donors)
        if self.is_allowed(found):
            return found
        start = random_tree(list(map(str, range(self.n))), self.problem.constraints, seed)
        return self.improve(seed, kernel_tree(start), effort * self.patience)


@dataclass(frozen=True, eq=False)
class Best:
    """The best score so far, the trees that have it, and how many attempts got there unaided."""

    score: float
    trees: list[np.ndarray]
    hits: int
    attempts: int


def best_so_far(searcher: Searcher, hits: int, seed: int, threads: int = 1) -> Iterator[Best]:
    """Make independent attempts until enough reach the best score, reporting after each.

    One that falls short is fused with the best tree, and attempts get longer as they mount up.
    """

    def attempt(number: int) -> Found:
        effort = 1 + number // (hits * _ATTEMPTS_PER_EFFORT)
        return searcher.attempt(derive_seed(seed, "attempt", number), effort)

    best = Best(np.inf, [], 0, 0)
    attempts = in_order(attempt, range(_ATTEMPTS_PER_HIT * hits), threads)
    for number, found in enumerate(attempts, 1):
        unaided = found.score <= best.score + TIE
        if not unaided:
            fusing = derive_seed(seed, "fuse", number)
            patience = searcher.patience // _FUSING_PATIENCE_DIVISOR
            found = searcher.improve(fusing, best.trees[-1], patience, [found.tree])
        if found.score < best.score - TIE:
            best = Best(found.score, [found.tree], int(unaided), number)
        else:
            best = Best(best.score, [*best.trees, found.tree], best.hits + unaided, number)
        yield best
        if best.hits >= hits:
            return


def as_forest(work: Work, taxa: Sequence[str], trees: np.ndarray) -> tuple[Forest, np.ndarray]:
    """Trees in the kernels' form as a forest, and uint32 (trees, N): each node's number there."""
    parents = np.empty((len(trees), trees.shape[2]), np.int32)
    numbers = np.zeros(parents.shape, np.uint32)
    export_trees(work, np.ascontiguousarray(trees), parents, numbers)
    return Forest(tuple(taxa), parents), numbers


@dataclass(frozen=True, eq=False)
class Ties:
    """Equally good trees, distinct once collapsed.

    trees: uint32 (trees, 3, N). supported: bool (trees, N), the edges that do not collapse.
    """

    trees: np.ndarray
    supported: np.ndarray
    score: float
    complete: bool


def supported_edges(work: Work, taxa: Sequence[str], ties: Ties) -> tuple[Forest, np.ndarray]:
    """Ties as a forest, and bool (trees, n - 3): its inner edges that do not collapse."""
    forest, numbers = as_forest(work, taxa, ties.trees)
    kept = np.zeros(numbers.shape, bool)
    np.put_along_axis(kept, numbers.astype(int), ties.supported, axis=1)
    return forest, kept[:, len(taxa) : -1]


def all_ties(
    searcher: Searcher, starts: Sequence[np.ndarray], score: float, most: int, collapse: bool = True
) -> Ties | np.ndarray:
    """Every tree that TBR reaches from `starts` at no cost; or a better tree, if it meets one.

    An edge collapses when its minimum length is zero, as in TNT. That test is not made where it
    could mislead (under forbidden splits); keeping binary trees gives the same consensus.
    """
    coded, work = searcher.problem.coded, searcher.work
    trial = new_work(searcher.problem)
    collapse &= bool(coded.required.all())
    trees = np.empty((most + 1, *work.tree.shape), np.uint32)
    supported = np.empty((most + 1, work.tree.shape[1]), bool)
    seen = np.zeros(_SLOTS_PER_TREE << most.bit_length(), np.uint64)
    effort = max(_TIES_PER_TREE * most, _LEAST_TIES) + len(starts)
    count, outcome = collect_ties(
        coded, work, trial, np.array(starts), score, collapse, effort, trees, supported, seen
    )
    if outcome == IMPROVED:
        return trial.tree
    count = min(count, most)
    return Ties(trees[:count], supported[:count], score, outcome == COMPLETE)
