"""Searches for optimal trees on which something that the kept trees agree on is false.

A challenge can only miss: every tree that it returns is optimal, so a range of steps is never too
wide, and a change or a group is never dropped wrongly.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint
from cladebench.core.splits import meeting
from cladebench.core.tree import Forest, evenly_spaced, side_without
from cladebench.core.work import in_order, progress
from cladebench.engines.parsimony.plateau import Plateau, warn_incomplete
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.parsimony.synapomorphies import synapomorphies
from cladebench.engines.parsimony.walk_kernels import Seen
from cladebench.engines.parsimony.workspace import kernel_tree
from cladebench.engines.protocol import Task
from cladebench.models.criterion import Criterion

_FREE_WALKS = 100  # without an aim, from the most varied of the kept trees
_AIMED_WALKS = 400  # in a round; where there are more ends of ranges, several share one
_RATCHETS = 50  # likewise: they cost more, and real matrices seldom have an island to find
_ROUNDS_PER_FIND = 3  # more empty rounds to wait, for each in which a search found something
_MOST_EMPTY_ROUNDS = 9
_ROUNDS_TIMES_TAXA = 1200  # limits the rounds; most real matrices need only one or two
_FEWEST_ROUNDS = 5  # that limit, on the largest trees
_BATCH = 16  # challenges that run side by side, unaware of each other's finds
_NEIGHBOURS = 300  # of each walk's end, among which to look for a tree without a group
_FULL_EFFORT_TAXA = 150  # on larger trees, where each search costs more, there are fewer

Challenge = Callable[[], list[np.ndarray]]


def _effort(count: int, plateau: Plateau) -> int:
    """How many of some challenges to make. The cost of each grows as the square of the taxa."""
    share = min(1, _FULL_EFFORT_TAXA / plateau.task.matrix.n_taxa) ** 2
    return max(_BATCH, int(count * share))


def _group(split: int, n_taxa: int) -> Constraint:
    return Constraint(split, split ^ ((1 << n_taxa) - 1))


class _Survey:
    """Gathers the optimal trees that widen a range of steps, or alter the states round a stem."""

    def __init__(self, plateau: Plateau, splits: Sequence[int], traced: Sequence[int]) -> None:
        """It watches the unambiguous changes on some splits' stems or, if some characters are
        `traced`, all the states of those."""
        self.plateau, self.matrix, self.splits = plateau, plateau.task.matrix, splits
        self._tracing = bool(traced)
        self.changes = list(product(splits, np.intersect1d(traced, plateau.problem.characters)))
        if not traced:
            self.changes = self._changes_on(plateau.trees[:1])
        self.seen = plateau.watch(self.changes)
        self.found = plateau.news(plateau.trees, self.seen)
        self._drop_refuted(self.found)
        self._most_rounds = max(_FEWEST_ROUNDS, _ROUNDS_TIMES_TAXA // self.matrix.n_taxa)
        self._fruitful = 0  # rounds in which a search found what the walks had not

    def _changes_on(self, trees: Sequence[np.ndarray] | np.ndarray) -> list[tuple[int, int]]:
        forest, criterion = self.plateau.forest(trees), self.plateau.criterion
        found = synapomorphies(self.matrix, forest, self.splits, criterion=criterion)
        return [(each.clade, each.character) for each in found]

    def _drop_refuted(self, trees: list[np.ndarray]) -> None:
        """Stop watching the changes that fail on one of some trees."""
        if not trees or not self.changes or self._tracing:
            return
        holding = set(self._changes_on(trees))
        rows = [row for row, change in enumerate(self.changes) if change in holding]
        self.changes = [self.changes[row] for row in rows]
        fewest, most, *by_change = self.seen
        self.seen = Seen(fewest, most, *(values[rows] for values in by_change))

    def _walk(
        self, start: np.ndarray, seed: int, aim: np.ndarray | None = None
    ) -> list[np.ndarray]:
        return self.plateau.walk(start, seed, self.seen, aim)

    def _ratchet(self, start: np.ndarray, seed: int, aim: np.ndarray) -> list[np.ndarray]:
        """Head for an aim by a ratchet, which may reach another island, and then by a walk."""
        trees = self.plateau.favouring(aim, start, seed, thorough=self._fruitful > 0)
        return trees + self._walk(trees[-1], seed, aim) if trees else []

    def _dislodge(self, split: int, start: np.ndarray, seed: int) -> list[np.ndarray]:
        """Search for a tree without a split, and walk on from it."""
        tree = self.plateau.without(_group(split, self.matrix.n_taxa), start, seed, thorough=False)
        return [] if tree is None else [tree, *self._walk(tree, seed)]

    def _ends(self, number: int) -> np.ndarray:
        """The ends of ranges that could still move.

        Each row is a character, -1 or 1 for its least or most steps, and a tree of `found` there.
        """
        fit = Fit.of(self.matrix, self.plateau.forest(self.found), self.plateau.criterion)
        rng = np.random.default_rng(self.plateau.seed("ends", number))
        ends = []
        for direction, bound in ((-1, fit.least), (1, fit.most)):
            for character in rng.permutation(self.plateau.problem.characters):
                steps = fit.steps[:, character]
                end = steps.max() if direction > 0 else steps.min()
                if end != bound[character]:
                    ends.append((character, direction, rng.choice(np.flatnonzero(steps == end))))
        return np.array(ends)

    def _aimed(
        self, way: Callable[..., list[np.ndarray]], most: int, number: int
    ) -> list[Challenge]:
        """Walks or ratchets that try to move each end of each range, from a tree at that end."""
        ends = self._ends(number)
        count = min(len(ends), _effort(most, self.plateau))
        challenges: list[Challenge] = []
        for turn, share in enumerate(np.array_split(ends, count) if count else ()):
            characters, directions, trees = share.T
            aim = np.zeros(self.matrix.n_characters, np.int8)
            aim[characters] = directions
            seed = self.plateau.seed("aim", number, turn)
            challenges.append(partial(way, self.found[trees[0]], seed, aim))
        return challenges

    def _stem_challenges(self, number: int) -> list[Challenge]:
        """For each stem with a change, forbid in turn each group that adjoins it on some tree.

        The states at a stem's ends can differ only if the tree round it does.
        """
        stems, firm = {split for split, _ in self.changes}, set(self.splits)
        starts: dict[int, np.ndarray] = {}
        for start, tree in zip(self.found, self.plateau.forest(self.found), strict=True):
            splits, parent, n = tree.node_splits(), tree.parent.tolist(), tree.n_taxa
            inner = range(n, len(parent) - 1)
            watched = (node for node, split in enumerate(splits[:-1]) if split in stems)
            ends = {end for node in watched for end in (node, parent[node])}
            for node in inner:
                if splits[node] not in firm and (node in ends or parent[node] in ends):
                    starts.setdefault(splits[node], start)
        return [
            partial(self._dislodge, split, start, self.plateau.seed("stem", number, f"{split:x}"))
            for split, start in list(starts.items())[: _effort(_FREE_WALKS, self.plateau)]
        ]

    def _walks(self, starts: Sequence[np.ndarray], *names: int) -> list[Challenge]:
        return [
            partial(self._walk, start, self.plateau.seed("walk", *names, turn))
            for turn, start in enumerate(starts)
        ]

    def _make(self, challenges: Sequence[Challenge]) -> list[np.ndarray]:
        """Make some challenges, and return the trees that showed something new."""
        news = []
        with progress("Checking steps and changes", "searches", len(challenges)) as bar:
            for first in range(0, len(challenges), _BATCH):
                batch = challenges[first : first + _BATCH]
                results = list(in_order(lambda each: each(), batch, self.plateau.task.threads))
                news += self.plateau.news((tree for each in results for tree in each), self.seen)
                bar.update(len(batch))
        self.found += news
        self._drop_refuted(news)
        return news

    def _follow(self, news: list[np.ndarray], number: int) -> None:
        """Walk on from each find, and from each find on those walks."""
        for turn in range(self._most_rounds):
            if not news:
                return
            rows = evenly_spaced(len(news), _effort(_FREE_WALKS, self.plateau))
            news = self._make(self._walks([news[row] for row in rows], number, turn))

    def run(self) -> Forest:
        """Challenge everything, in rounds, for as long as that finds anything.

        When a search finds what the walks did not, and the kept trees do not account for it, the
        optimal trees lie on several islands. Then the searches get longer, and it takes more empty
        rounds to stop.
        """
        self._follow(self.plateau.varied(_effort(_FREE_WALKS, self.plateau)), 0)
        self._follow(self._make(self._stem_challenges(0)), 1)
        empty, walked = 0, -1
        for number in range(2, 2 + self._most_rounds):
            near, width = [], int(np.sum(self.seen.most - self.seen.fewest))
            if width != walked:  # aimed walks are repeated only from ranges that have grown
                near, walked = self._make(self._aimed(self._walk, _AIMED_WALKS, number)), width
            far = self._make(self._aimed(self._ratchet, _RATCHETS, number))
            if self._fruitful:
                far += self._make(self._stem_challenges(number))
            self._follow(near + far, number)
            self._fruitful += bool(far) and not self.plateau.has_kept(far)
            empty = 0 if near or far else empty + 1
            if empty > min(_ROUNDS_PER_FIND * self._fruitful, _MOST_EMPTY_ROUNDS):
                break
        if not empty:
            warn_incomplete("optimal trees with other steps or changes were still turning up")
        return self.plateau.forest(self.found)


def checked(task: Task, analysis: Analysis, criterion: Criterion) -> Analysis:
    """An analysis with `more_trees`, so that its `all_trees` stand for every optimal binary tree.

    They have the least and most steps of every character, every state that a change on the stem
    of a group or a tip can go from or to, and a tree without the change if there is one. A
    group that one of them lacks leaves the consensus, and that tree joins the kept ones.
    """
    if analysis.more_trees is not None:
        return analysis
    n, plateau = task.matrix.n_taxa, Plateau(task, analysis, criterion)
    splits = sorted(analysis.consensus.splits)
    tips = [side_without(1 << tip, n) for tip in range(n)]
    trees = plateau.whole or _Survey(plateau, [*splits, *tips], ()).run()
    refuting = {split: ~meeting(trees, [_group(split, n)]) for split in splits}
    refuted = {split: np.argmax(rows) for split, rows in refuting.items() if rows.any()}
    if refuted:
        kept = plateau.kept + trees.take(np.unique(list(refuted.values())))
        changes = {"trees": len(kept), "all_trees_kept": False, "refuted_groups": len(refuted)}
        facts, consensus = analysis.facts.model_copy(update=changes), analysis.consensus
        consensus = consensus.keeping([split not in refuted for split in consensus.splits])
        analysis = replace(analysis, consensus=consensus, facts=facts, trees=kept)
    return replace(analysis, more_trees=trees)


def tracing_trees(
    task: Task, analysis: Analysis, criterion: Criterion, characters: Sequence[int]
) -> Forest:
    """Optimal trees that have every state that some characters can have at each group's node."""
    plateau = Plateau(task, analysis, criterion)
    splits = sorted(analysis.consensus.splits)
    return plateau.whole or plateau.kept + _Survey(plateau, splits, characters).run()


class GroupChallenger:
    """Looks for optimal trees that lack groups in which some taxa float."""

    def __init__(self, task: Task, analysis: Analysis, criterion: Criterion) -> None:
        self._plateau = Plateau(task, analysis, criterion)
        self._firm = [_group(split, task.matrix.n_taxa) for split in analysis.consensus.splits]

    @cached_property
    def sample(self) -> Forest:
        """All the optimal trees if they can be listed, or else a spread of them."""
        plateau = self._plateau
        if plateau.whole:
            return plateau.whole
        starts, seen = plateau.varied(_effort(_FREE_WALKS, plateau)), plateau.watch()
        seen = seen._replace(fewest=seen.most, most=seen.fewest)  # all steps seen: no early stop

        def wander(turn: int) -> np.ndarray:
            return plateau.walk(starts[turn], plateau.seed("sample", turn), seen)[-1]

        return plateau.forest(in_order(wander, range(len(starts)), plateau.task.threads))

    @cached_property
    def _reserve(self) -> Forest:
        """Many more optimal trees, which are cheaper to look through than a search is to make."""
        plateau = self._plateau
        near = (plateau.neighbours(kernel_tree(tree), _NEIGHBOURS) for tree in self.sample)
        return plateau.kept + plateau.forest(tree for trees in near for tree in trees)

    @property
    def seen(self) -> Forest:
        """All the optimal trees if they can be listed, or else many from all over."""
        return self._plateau.whole or self._reserve

    def _is_firm(self, group: Constraint) -> bool:
        """Whether a group follows from one that has withstood its challenge."""
        taxa = group.inside | group.outside
        return any(
            group.shown_by(firm.inside) and not taxa & ~(firm.inside | firm.outside)
            for firm in self._firm
        )

    def refute(self, groups: Sequence[Constraint]) -> Forest | None:
        """Optimal trees that lack some of the groups, or None if all withstand their challenges.

        groups: ones that every tree of `sample` has.
        """
        plateau = self._plateau
        if plateau.whole:
            return None
        lacking = (np.flatnonzero(~meeting(self._reserve, [group])) for group in groups)
        if rows := sorted({each[0] for each in lacking if len(each)}):
            return self._reserve.take(np.array(rows))
        doubted = [group for group in groups if not self._is_firm(group)]

        def challenge(group: Constraint) -> np.ndarray | None:
            seed = plateau.seed("group", f"{group.inside:x}", f"{group.outside:x}")
            return plateau.without(group, kernel_tree(self.sample[seed % len(self.sample)]), seed)

        found = []
        with progress("Searching without each gained group", "groups", len(doubted)) as bar:
            results = in_order(challenge, doubted, plateau.task.threads)
            for group, tree in zip(doubted, results, strict=True):
                if tree is None:
                    self._firm.append(group)
                else:
                    found.append(tree)
                bar.update()
        return plateau.forest(found) if found else None
