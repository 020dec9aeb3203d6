"""Wildcards: taxa whose removal resolves a consensus, and the consensus without them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cladebench.compare.attachments import attachments, pruned_trees
from cladebench.compare.pruning import FEWEST_TAXA, Prunings
from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix
from cladebench.core.names import listing
from cladebench.core.splits import meeting
from cladebench.core.support import MAJORITY, POSTERIOR
from cladebench.core.tree import Forest, compatible, evenly_spaced, members, renumbered
from cladebench.engines.protocol import Engine, Task
from cladebench.models.criterion import Criterion
lazy from cladebench.engines.parsimony.challenges import GroupChallenger

LEAST_GAIN = 2  # groups, net of those that go with the taxa: one is not worth a second tree
LIKELY_PLACE = 0.05  # of a sample: a wildcard is shown wherever it is in at least this share
_MOST_PRUNED = 2000  # distinct trees, of those known and of those met, for a reduced diagnosis
_MOST_CHOICES = 6  # of the taxa; after that, refuted groups are only dropped
_MOST_SAMPLES = 500  # that choose the taxa; they give a group's share to within about 4 points
_LEAST_SHARE = 0.35  # of those, for a group to be counted in the whole sample


class Wildcards(NamedTuple):
    """The taxa that were pruned, and the consensus of the rest.

    Attributes
    ----------
    pruned
        Sets of the matrix's taxa. Each is one taxon, or a whole group of the full consensus.
    consensus
        The strict or majority-rule consensus of the trees without them. If there are none, it is
        the analysis's own.
    places
        For each of `pruned`, the edges on which some optimal tree, or 5% of a sample, has it. They
        are splits of the remaining taxa, as those are numbered in `consensus`, which may lack them.
    met
        For parsimony, the optimal trees that the search for wildcards met, with all their taxa.
    """

    pruned: list[int]
    consensus: Consensus
    places: Sequence[Sequence[int]] = ()
    met: Forest | None = None

    def _remaining(self, n_taxa: int) -> int:
        return ((1 << n_taxa) - 1) ^ sum(self.pruned)

    def optimal_trees(self, analysis: Analysis) -> Forest:
        """Distinct optimal trees of the remaining taxa, from all over the islands."""
        assert self.met is not None
        left = self._remaining(len(self.met.taxa))
        known, met = (pruned_trees(f, left, _MOST_PRUNED) for f in (analysis.all_trees, self.met))
        return known + met

    def with_supports(self, engine: Engine, task: Task, analysis: Analysis) -> Wildcards:
        """These, with whatever supports the engine can give the reduced consensus."""
        if not self.pruned:
            return self
        remaining = self._remaining(task.matrix.n_taxa)
        supported = engine.reduced_supports(task, analysis, self.consensus, remaining)
        return self._replace(consensus=supported)


def _groups(splits: Sequence[int], pruned: int, n_taxa: int) -> list[Constraint]:
    """Splits of the remaining taxa as groups in which the pruned ones float."""
    return [Constraint(split, ((1 << n_taxa) - 1) & ~pruned & ~split) for split in splits]


def _choose(prunings: Prunings, keep: int, start: int = 0) -> int:
    """The best set to prune, or none if it gains too little."""
    pruned = prunings.best(keep, start)
    return pruned if prunings.worth(pruned) >= prunings.worth(0) + LEAST_GAIN else 0


def _among_optimal_trees(
    challenger: GroupChallenger, prune: int, keep: int
) -> tuple[int, list[int]]:
    """The taxa to prune, and the groups of the rest that no optimal tree was found to lack.

    A tree that refutes a group joins those in hand, and the taxa are chosen again.
    """
    trees, pruned, choices = challenger.sample, prune, 0
    while True:
        prunings = Prunings(trees, strict=True)
        if not prune and choices < _MOST_CHOICES:
            pruned, choices = _choose(prunings, keep, pruned), choices + 1
        splits = prunings.groups(pruned)
        refuting = pruned and challenger.refute(_groups(splits, pruned, prunings.n_taxa))
        if not refuting:
            return pruned, splits
        trees = trees + refuting


def _in_posterior(sample: Forest, prune: int, keep: int) -> tuple[int, dict[int, float]]:
    """The taxa to prune, and the majority groups of the rest with their posteriors."""
    prunings = Prunings(sample.take(evenly_spaced(len(sample), _MOST_SAMPLES)), strict=False)
    pruned = prune or _choose(prunings, keep)
    if not pruned:
        return 0, {}
    groups = _groups(prunings.groups(pruned, _LEAST_SHARE), pruned, prunings.n_taxa)
    posteriors = np.array([100 * meeting(sample, [group]).mean() for group in groups])
    majority: dict[int, float] = {}
    for index in np.flatnonzero(POSTERIOR.survives(posteriors, MAJORITY)):
        split = groups[index].inside
        if all(compatible(split, other) for other in majority):  # two rivals can both have 50%
            majority[split] = posteriors[index]
    return pruned, majority


def _whole_groups(pruned: int, consensus: Consensus) -> list[int]:
    """Pruned taxa as the largest groups of a consensus that they make up, or else singly."""
    everyone = (1 << len(consensus.taxa)) - 1
    sides = [side for split in consensus.splits for side in (split, everyone ^ split)]
    sides += [1 << taxon for taxon in members(pruned)]
    found = []
    for side in sorted(sides, key=int.bit_count, reverse=True):
        if side & pruned == side:
            found.append(side)
            pruned ^= side
    return sorted(found, key=members)


def find_wildcards(
    matrix: Matrix,
    analysis: Analysis,
    criterion: Criterion | None,
    constraints: Sequence[Constraint] = (),
    *,
    prune: int = 0,
    keep: int = 0,
    threads: int = 1,
) -> Wildcards:
    """Prune the taxa that blur an analysis's consensus. The trees are not inferred again.

    Parameters
    ----------
    matrix, analysis
        The matrix that was analysed, and the result with its trees.
    criterion
        That of the optimal trees, or None for a sample from a posterior.
    constraints
        Those under which the trees are optimal.
    prune
        The user's own set of taxa to prune, in place of a search. The consensus without them is
        given whatever it gains.
    keep
        Taxa never to prune.
    threads
        How many to use. They do not change the result.

    Returns
    -------
    The taxa and the consensus of the rest. A search prunes none unless that gains two groups.
    When not every optimal tree is known, each gained group has withstood a search for one
    without it.
    """
    assert analysis.trees is not None
    if both := members(prune & keep):
        names = listing([matrix.taxa[taxon] for taxon in both])
        raise InputError(f"these taxa cannot be both pruned and kept: {names}")
    if matrix.n_taxa - prune.bit_count() < FEWEST_TAXA:
        raise InputError(f"pruning must leave at least {FEWEST_TAXA} taxa")
    full, supports = analysis.consensus, {}
    if criterion:
        task = Task(matrix, constraints, analysis.facts.seed, threads)
        challenger = GroupChallenger(task, analysis, criterion)
        pruned, splits = _among_optimal_trees(challenger, prune, keep)
    else:
        full = full.collapse(POSTERIOR.name, MAJORITY)
        pruned, posteriors = _in_posterior(analysis.trees, prune, keep)
        splits, supports = list(posteriors), {POSTERIOR.name: np.array(list(posteriors.values()))}
    worthwhile = pruned and len(splits) >= len(full.splits) + LEAST_GAIN
    if not (prune or worthwhile):
        return Wildcards([], analysis.reported)
    left, wildcards = ((1 << matrix.n_taxa) - 1) ^ pruned, _whole_groups(pruned, full)
    taxa = tuple(matrix.taxa[taxon] for taxon in members(left))
    consensus = Consensus(taxa, tuple(renumbered(split, left) for split in splits), supports)
    trees, least = (
        (challenger.seen, 1.0)
        if criterion
        else (analysis.trees, LIKELY_PLACE * len(analysis.trees))
    )
    places = [
        sorted(renumbered(place, left) for place, count in counts.items() if count >= least)
        for counts in attachments(trees, [members(each)[0] for each in wildcards], left)
    ]
    return Wildcards(wildcards, consensus, places, trees if criterion else None)
