"""ACCTRAN and DELTRAN (Swofford & Maddison 1987), for any costs of change.

Both go outwards from the outgroup. Of the states that keep a reconstruction most parsimonious,
ACCTRAN gives a node the one furthest from its ancestor's, so that changes come early and may
reverse. DELTRAN gives it the nearest, so that they come late and in parallel.
"""

from collections.abc import Iterator

import numpy as np

from cladebench.core.matrix import Matrix
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.scoring import Reconstruction, reconstructions
from cladebench.models.criterion import Criterion
from cladebench.models.parsimony import NO_STATE, ParsimonyCharacters


def _edges_from(tree: Tree, start: int) -> Iterator[tuple[int, int]]:
    """Each edge as its nearer and its further node, in order of distance from a node."""
    children, queue = tree.children(), [(-1, start)]
    for came_from, node in queue:
        for other in {*children[node], int(tree.parent[node])} - {came_from, -1}:
            queue.append((node, other))
            yield node, other


def _traced(
    found: Reconstruction, tree: Tree, start: int, outgroup: int, accelerate: bool
) -> np.ndarray:
    """int (nodes, columns): one reconstruction of a group of characters on one tree."""
    totals, tips = found.totals()[:, 0], found.group.tips
    each_state = np.where(np.eye(len(totals), dtype=bool), 0, 1 << 40)[..., None]
    steps = found.group.through_edge(each_state)[..., 0]  # (to, from)
    states = np.empty(totals.shape[1:], int)
    best = totals[:, start] == totals[:, start].min(axis=0)
    states[start] = np.argmax(best * (1 + (tips[:, outgroup] == 0)), axis=0)
    for near, far in _edges_from(tree, start):
        if tree.parent[far] == near:
            edge, beyond = far, found.below[:, 0, far]
        else:
            edge, beyond = near, totals[:, far] - found.across(near, found.below[:, :, near])[:, 0]
        change = steps[:, states[near]] * (1 if found.joined is None else found.joined[0, edge])
        tied = beyond + change == (beyond + change).min(axis=0)
        states[far] = np.where(tied, change if accelerate else -change, -np.inf).argmax(axis=0)
    return states


def optimised(
    matrix: Matrix, tree: Tree, criterion: Criterion, start: int, outgroup: int, accelerate: bool
) -> np.ndarray:
    """int (nodes, characters): each node's state by ACCTRAN or DELTRAN, or NO_STATE where a
    character does not apply.

    start: the node at the outgroup's end of the edge that has the root.
    outgroup: a taxon. Of several best states, `start` takes this one's, or else the lowest.
    """
    read = ParsimonyCharacters.of(matrix, criterion)
    states = np.full((len(tree.parent), matrix.n_characters), NO_STATE)
    for _, found in reconstructions(read, tree.parent[None]):
        columns = found.group.columns
        own = _traced(found, tree, start, outgroup, accelerate) + read.first_states[columns]
        states[:, columns] = (
            own if found.applies is None else np.where(found.applies[0], own, NO_STATE)
        )
    return states
