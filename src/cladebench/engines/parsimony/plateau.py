"""The trees that are as good as an analysis's optimal ones, and ways of reaching more of them.

Trees here are in the kernels' form; `Plateau.forest` turns them into a `Forest`.
"""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.errors import CladebenchWarning
from cladebench.core.seeds import derive_seed
from cladebench.core.splits import SplitTable
from cladebench.core.summary import SearchSummary
from cladebench.core.support import MAJORITY, TREE_SHARE
from cladebench.core.tree import Forest
from cladebench.engines.parsimony.coding import Columns, Problem
from cladebench.engines.parsimony.search import (
    LARGE,
    Found,
    Searcher,
    as_forest,
)
from cladebench.engines.parsimony.ties import Ties, all_ties, supported_edges
from cladebench.engines.parsimony.walk_kernels import Seen, measure, sift, walk
from cladebench.engines.parsimony.workspace import LEFT, TIE, kernel_tree, new_work
from cladebench.engines.protocol import Task
from cladebench.models.criterion import Criterion
from cladebench.models.parsimony import ParsimonyCharacters

_MORE_TREES = 1000  # binary resolutions to list, beyond the trees kept, before giving up
_SWEEPS = 2  # of a walk: one to get there, and one for the moves that the first made possible
_NEWS_PER_WALK = 100  # trees; a walk that finds so many stops, and others go on from them
_PATTERNS = 64  # recorded for a change; one that holds on every tree has only a few
_QUICK_PATIENCE = 4  # turns without gain: enough to get back to a nearby island
_LONG_PATIENCE = 10  # and to find a distant one
_REGION_TIPS, _REGION_PATIENCE = 200, 15  # the part of a very large tree searched for one group
_FRESH_TAXA = 100  # additions times taxa: on a small tree, a challenge also starts afresh
BEATEN = "a better tree turned up while the optimal ones were being checked"


class IncompleteSearchWarning(CladebenchWarning):
    """The challenges showed that the analysis's own search stopped too soon."""


def warn_incomplete(reason: str) -> None:
    advice = "search again with more hits and a higher max_trees"
    warnings.warn(f"{reason}; {advice}", IncompleteSearchWarning, stacklevel=2)


class Plateau:
    """Every tree with an analysis's score, under the task's constraints.

    Characters that are left out of the score are carried at a weight of zero, since their steps
    are reported too. No method's result depends on the thread that calls it.
    """

    def __init__(self, task: Task, analysis: Analysis, criterion: Criterion) -> None:
        assert analysis.trees is not None and isinstance(analysis.facts, SearchSummary)
        self.task, self.criterion, self.kept = task, criterion, analysis.trees
        self._known = analysis.all_trees
        self._all_kept = analysis.facts.all_trees_kept
        weights = np.where(task.matrix.active, task.matrix.weights, 1)
        excluded = ParsimonyCharacters.of(task.matrix, criterion).undefined
        every_character = replace(task.matrix, excluded=excluded, weights=weights)
        columns = Columns.of(every_character, criterion, every_state=True)
        counted = task.matrix.active[columns.characters]
        self._columns = replace(columns, weights=columns.weights * counted)
        self.problem = self._problem()
        self._searcher = Searcher(self.problem)
        self.trees = np.array([kernel_tree(tree) for tree in self.kept])
        self.score = self._measure(self.trees[0])[0]

    def _problem(self, *more: Constraint) -> Problem:
        return self._columns.problem([*self.task.constraints, *more])

    def _measure(self, tree: np.ndarray) -> tuple[float, np.ndarray]:
        """A tree's score, and the hash of the clade below each node."""
        work, hashes = self._searcher.work, np.zeros(tree.shape[1], np.uint64)
        work.tree[:] = tree
        return measure(self.problem.coded, work, hashes), hashes

    def _tied(self, found: Found) -> bool:
        score = self._measure(found.tree)[0]
        if score < self.score - TIE:
            warn_incomplete(BEATEN)
        return abs(score - self.score) <= TIE

    def seed(self, *names: object) -> int:
        """The seed of one challenge."""
        return derive_seed(self.task.seed, "challenge", *names)

    def forest(self, trees: Iterable[np.ndarray]) -> Forest:
        stacked = np.array(list(trees), np.uint32).reshape(-1, *self.trees.shape[1:])
        return as_forest(self._searcher.work, self.task.matrix.taxa, stacked)[0]

    def _ties(self, starts: Sequence[np.ndarray], most: int) -> Ties | None:
        ties = all_ties(self._searcher, starts, self.score, most, collapse=False)
        if isinstance(ties, Ties):
            return ties
        warn_incomplete(BEATEN)
        return None

    @cached_property
    def whole(self) -> Forest | None:
        """Every optimal binary tree, or None if there are too many to list.

        Even when all trees were kept, each stands for all that collapse to the same tree, and
        those can differ in a character's steps and states.
        """
        if not self._all_kept:
            return None
        ties = self._ties(list(self.trees), len(self.trees) + _MORE_TREES)
        return self.forest(ties.trees) if ties and ties.complete else None

    def has_kept(self, trees: Sequence[np.ndarray]) -> bool:
        """Whether some optimal trees, and all that TBR reaches from them, collapse to kept ones."""
        if not self._all_kept:
            return False
        ties = all_ties(self._searcher, [*self.trees, *trees], self.score, len(self.trees))
        return isinstance(ties, Ties) and ties.complete

    def neighbours(self, tree: np.ndarray, most: int) -> np.ndarray:
        """At most so many optimal trees, from those that are fewest TBR moves from a tree."""
        ties = self._ties([tree], most)
        return ties.trees if ties else tree[None]

    def majority_rule(self) -> Consensus:
        """The groups that most of the kept trees have once collapsed, with their percentages."""
        ties = all_ties(self._searcher, list(self.trees), self.score, len(self.trees))
        assert isinstance(ties, Ties)
        forest, kept = supported_edges(self._searcher.work, self.task.matrix.taxa, ties)
        table = SplitTable.of(forest)
        shares = 100 * table.counts(kept) / len(forest)
        chosen = np.flatnonzero(shares > MAJORITY)
        return Consensus(forest.taxa, tuple(table.spell(chosen)), {TREE_SHARE: shares[chosen]})

    def varied(self, count: int) -> list[np.ndarray]:
        """So many of the known trees, each with the most splits that those before it lack.

        Kept trees are mostly neighbours, and this picks out the islands. Trees may recur.
        """
        table = SplitTable.of(self._known)
        uses = np.zeros(len(table.origins))
        chosen = []
        for _ in range(count):
            index = np.argmax((1 / (1 + uses) ** 2)[table.numbers].sum(axis=1))
            uses[table.numbers[index]] += 1
            chosen.append(kernel_tree(self._known[int(index)]))
        return chosen

    # Searches, which can cross to another island

    def _starts(self, start: np.ndarray) -> list[np.ndarray | None]:
        return [start, *[None] * (_FRESH_TAXA // self._searcher.n)]

    def without(
        self, group: Constraint, start: np.ndarray, seed: int, thorough: bool = True
    ) -> np.ndarray | None:
        """An optimal tree that lacks a group, if a search that forbids it finds one.

        start: an optimal tree that has the group.
        """
        searcher = Searcher(self._problem(replace(group, required=False)))
        longer = 2 * searcher.patience * LARGE // max(searcher.n, LARGE)
        patience = _LONG_PATIENCE + longer if thorough else _QUICK_PATIENCE
        for turn, tree in enumerate(self._starts(start)):
            if searcher.is_worth_dividing(_REGION_TIPS):
                node = next(n for n, side in self._inner_splits(start) if group.shown_by(side))
                near = searcher.improve_near(seed, start, node, _REGION_TIPS, _REGION_PATIENCE)
                found = searcher.improve(seed, near.tree)
            else:
                found = searcher.improve(derive_seed(seed, turn), tree, patience)
            if searcher.is_allowed(found) and self._tied(found):
                return found.tree
        return None

    def _inner_splits(self, tree: np.ndarray) -> list[tuple[int, int]]:
        """Each inner node of a tree, with the split above it."""
        forest, numbers = as_forest(self._searcher.work, self.task.matrix.taxa, tree[None])
        splits = forest[0].node_splits()
        return [(node, splits[numbers[0, node]]) for node in range(self._searcher.n, len(splits))]

    def favouring(
        self, aim: np.ndarray, start: np.ndarray, seed: int, thorough: bool
    ) -> list[np.ndarray]:
        """Optimal trees from a ratchet that heads for an aim, as for `walk`.

        It climbs without the characters that are to gain steps and with the others doubled, and
        then again under the true weights.
        """
        weights = self.problem.weights * (1 - self._by_owner(aim))
        biased, found = Searcher(replace(self.problem, weights=weights)), []
        patience = _LONG_PATIENCE if thorough else _QUICK_PATIENCE
        for turn, tree in enumerate(self._starts(start)):
            away = biased.improve(derive_seed(seed, "away", turn), tree, 1).tree
            found.append(self._searcher.improve(derive_seed(seed, "back", turn), away, patience))
        return [each.tree for each in found if self._tied(each)]

    # Walks, which stay on one island but see very many trees

    def _by_owner(self, values: np.ndarray) -> np.ndarray:
        """From a value for each character of the matrix, one for each of the kernels'."""
        return np.pad(values[self.problem.characters].astype(int), (len(self.task.constraints), 0))

    def watch(self, changes: Sequence[tuple[int, int]] = ()) -> Seen:
        """An empty record of every character's steps, and of some changes.

        changes: each a split of the first kept tree, and a character that is informative.
        """
        hashes, span = self._measure(self.trees[0])[1], self.problem.coded.span.astype(np.int64)
        stems = {split: hashes[node] for node, split in self._inner_splits(self.trees[0])}
        stems |= {1 << tip: hashes[tip] for tip in range(1, self._searcher.n)}
        stems[(1 << self._searcher.n) - 2] = hashes[self.trees[0][LEFT, 0]]  # that of taxon 0
        first = len(self.task.constraints)
        owners = {character: i for i, character in enumerate(self.problem.characters, first)}
        count = len(self.problem.least)
        span = np.pad(span, (0, count - len(span)))  # a character with a step matrix has no column
        columns = np.column_stack([np.cumsum(span) - span, np.cumsum(span)])
        watched = np.array([owners[character] for _, character in changes], np.int64)
        return Seen(
            fewest=np.full(count, np.iinfo(np.int64).max),
            most=np.full(count, np.iinfo(np.int64).min),
            stems=np.array([stems[split] for split, _ in changes], np.uint64),
            characters=watched,
            columns=columns[watched],
            patterns=np.zeros((len(changes), _PATTERNS), np.uint64),
        )

    def news(self, trees: Iterable[np.ndarray], seen: Seen) -> list[np.ndarray]:
        """Those of some trees that add to a record, which is brought up to date."""
        stacked = np.array(list(trees), np.uint32).reshape(-1, *self.trees.shape[1:])
        marks, hashes = np.zeros(len(stacked), bool), np.zeros(stacked.shape[2], np.uint64)
        sift(self.problem.coded, self._searcher.work, seen, hashes, stacked, marks)
        return list(stacked[marks])

    def walk(
        self, start: np.ndarray, seed: int, seen: Seen, aim: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """The trees on a walk that would add to a record, and last the one where it ends.

        aim: int (characters), 1 to head for more steps and -1 for fewer. Unset: at random.
        """
        work, trial = self._searcher.work, new_work(self.problem)
        work.tree[:], work.stream[0] = start, seed
        aim = self._by_owner(np.zeros(self.task.matrix.n_characters, int) if aim is None else aim)
        own = Seen(*(values.copy() for values in seen))
        found = np.empty((_NEWS_PER_WALK, *start.shape), np.uint32)
        hashes = np.zeros(start.shape[1], np.uint64)
        count, beaten = walk(self.problem.coded, work, trial, own, hashes, aim, _SWEEPS, found)
        if beaten:
            warn_incomplete(BEATEN)
        return [*found[:count].copy(), work.tree.copy()]
