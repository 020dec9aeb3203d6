"""The trees on which matrices like a real one are simulated."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cladebench.core.matrix import Matrix
from cladebench.core.tree import Forest, Tree
from cladebench.engines.parsimony.scoring import possible_states

POOL = 100  # trees for a generator; further replicates use them again
_PSEUDO_CHANGES = 0.5  # on every branch, since one that shows no change need not have no length
_PSEUDO_CHARACTERS = 0.1  # a share of all, which draws a poorly scored branch to the mean length


def branch_changes(matrix: Matrix, forest: Forest) -> tuple[np.ndarray, np.ndarray]:
    """(trees, branches): the changes on each branch, and the characters that could show one.

    Those are the characters with a scored taxon on each side. A change counts in full if the two
    ends share no most parsimonious state, and as a half if they share only some.
    """
    trees, parents = np.arange(len(forest))[:, None], forest.parents[:, :-1]
    changes, able = np.zeros(parents.shape), np.zeros(parents.shape)
    for rows, columns, sets in possible_states(matrix, forest):
        own, above = trees[: len(sets)], parents[rows]
        scored = np.zeros(sets.shape, np.int32)
        scored[:, : matrix.n_taxa] = (matrix.cells[:, columns] > 0) & matrix.active[columns]
        for node in range(above.shape[1]):
            scored[own[:, 0], above[:, node]] += scored[:, node]
        shows = (scored[:, :-1] > 0) & (scored[:, :-1] < scored[:, -1:])
        lower, upper = sets[:, :-1], sets[own, above]
        changes[rows] += ((lower != upper) * (1 + (lower & upper == 0)) * shows).sum(axis=2) / 2
        able[rows] += shows.sum(axis=2)
    return changes, able


def with_parsimony_lengths(matrix: Matrix, forest: Forest) -> Forest:
    """Some trees, with the changes per character on each branch as its length."""
    changes, able = branch_changes(matrix, forest)
    changes += _PSEUDO_CHANGES
    mean = changes.sum(axis=1, keepdims=True) / np.maximum(able.sum(axis=1, keepdims=True), 1)
    prior = _PSEUDO_CHARACTERS * matrix.active.sum()
    lengths = (changes + prior * mean) / (able + prior)
    return replace(forest, lengths=np.pad(lengths, ((0, 0), (0, 1))))


def generating_trees(matrix: Matrix, forests: Sequence[Forest], seed: int) -> list[Tree]:
    """POOL trees drawn from each of some analyses in turn, each scaled to a total length of 1."""
    rng, drawn = np.random.default_rng(seed), []
    for forest in forests:
        some = forest.take(rng.permutation(len(forest))[:POOL])
        drawn.append(some if some.lengths is not None else with_parsimony_lengths(matrix, some))
    trees = []
    for number in range(POOL):
        turn, source = divmod(number, len(drawn))
        tree = drawn[source][turn % len(drawn[source])]
        assert tree.lengths is not None
        trees.append(replace(tree, lengths=tree.lengths / tree.lengths.sum()))
    return trees
