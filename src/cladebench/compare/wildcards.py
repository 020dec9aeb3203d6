"""Wildcards: taxa whose removal resolves a consensus, and the consensus without them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cladebench.compare.rogues import reduced_consensus
from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.matrix import Matrix
from cladebench.core.splits import meeting
from cladebench.core.support import POSTERIOR
from cladebench.core.tree import Tree, evenly_spaced, members, taxon_set
from cladebench.engines.parsimony.challenges import binary_optima, dispensable
from cladebench.models.criterion import Criterion

_MOST_SAMPLES = 2000


class Wildcards(NamedTuple):
    """The sets of taxa that were pruned, and the consensus of the rest."""

    pruned: list[int]
    consensus: Consensus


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
    """Prune the taxa that blur an analysis's consensus.

    criterion: that of the optimal trees, or None for a sample from a posterior.
    prune: the user's own set of taxa to prune, in place of a search. keep: taxa never to prune.
    """
    forest = analysis.trees
    assert forest is not None
    if criterion:
        problem = matrix, criterion.concavity, constraints
        trees = binary_optima(*problem, forest)
    else:
        trees = forest.take(evenly_spaced(len(forest), _MOST_SAMPLES))
    removed, remaining, splits = reduced_consensus(
        map(Tree.splits, trees), matrix.n_taxa, bool(criterion)
    )
    if not removed:
        return Wildcards([], analysis.reported)
    groups = [Constraint(split, remaining ^ split, required=False) for split in splits]
    supports = {}
    if criterion:  # the trees in hand may not be all that there are
        new = [g for g in groups if not any(map(g.shown_by, analysis.consensus.splits))]
        lost = {g.inside for g in dispensable(*problem, forest[0], new, analysis.facts.seed)}
        splits = [split for split in splits if split not in lost]
    else:
        supports[POSTERIOR.name] = np.array([100 * (~meeting(forest, [g])).mean() for g in groups])
    kept = members(remaining)
    renumbered = (taxon_set(new for new, old in enumerate(kept) if s >> old & 1) for s in splits)
    consensus = Consensus(tuple(matrix.taxa[old] for old in kept), tuple(renumbered), supports)
    if len(consensus.splits) <= len(analysis.reported.splits):
        return Wildcards([], analysis.reported)
    return Wildcards([side for side, _ in removed], consensus)
