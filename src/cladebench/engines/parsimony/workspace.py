"""The arrays that parsimony kernels work on.

A tree is uint32 (3, N), with N = 2n - 2 nodes: each node's PARENT, LEFT child and RIGHT child.
Tips are nodes 0 to n - 1. It hangs from tip 0, whose LEFT child is the top inner node, so every
edge is named by the node below it.
"""

from typing import NamedTuple

import numpy as np

from cladebench.compiled.jit import inline
from cladebench.compiled.lanes import aligned_zeros
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.coding import Problem

PARENT, LEFT, RIGHT = 0, 1, 2
TIE = 1e-9  # scores closer than this are equal
SCREEN_PLANES = 4

# The kinds of row in `Work.sets`. For the edge above a node: the state sets of the subtree below
# it, of the rest of the tree, and of the edge itself; then the same while the tree is cut.
DOWN, UP, EDGE, CUT, CUT_EDGE = range(5)

STATUS = np.dtype(
    [
        ("score", float),  # weighted cost of the extra steps, plus penalties
        ("unit", float),  # the price of one level of the screen
        ("slack", float),  # the part of the score that is due to gaps in ordered cells
        ("violations", np.int64),
        ("planes", np.int64),  # bit planes of the screen in use
        ("linear", np.int64),  # whether the screen gives characters' exact prices on any tree
        ("priced", np.int64),  # the first columns, which the screen cannot price
    ]
)


class Work(NamedTuple):
    """One thread's tree and scratch space, for trees of n tips.

    sets: uint64 (5, N, words), state sets as bit planes.
    tree: the current tree. spare: (4, 3, N), copies.
    order, position, size: uint32 (N), nodes in preorder; each one's place; its subtree's nodes.
    weights, extra, offset: per character, its weight, its extra steps, and what to add to its
        steps on this tree to get them.
    levels: uint64 (3, blocks, SCREEN_PLANES, 4), a lower bound of each column's price, in binary:
        the one in use, that on the whole tree, and that with one step fewer.
    status: one STATUS record.
    rows, queue, cuts: uint32 scratch. spots: uint32 (4, N), the edges of the two parts; scratch.
    moves, changes: uint32 (n * n, 2) and float64 (n * n), reconnections and their cost.
    sankoff: float32 (N, states, 16), scratch for gapped characters.
    hashes: uint64 (2, N). peaks: uint64, hashes of local optima, one per addition at most.
    stream: uint64 (1).
    """

    sets: np.ndarray
    tree: np.ndarray
    spare: np.ndarray
    order: np.ndarray
    position: np.ndarray
    size: np.ndarray
    weights: np.ndarray
    extra: np.ndarray
    offset: np.ndarray
    levels: np.ndarray
    status: np.ndarray
    rows: np.ndarray
    queue: np.ndarray
    cuts: np.ndarray
    spots: np.ndarray
    moves: np.ndarray
    changes: np.ndarray
    sankoff: np.ndarray
    hashes: np.ndarray
    peaks: np.ndarray
    stream: np.ndarray


def new_work(problem: Problem, seed: int = 0, tips: int | None = None) -> Work:
    """A workspace for the whole problem, or for a sector of it with fewer tips."""
    n = tips or len(problem.tips)
    nodes = 2 * n - 2
    sets = aligned_zeros((5, nodes, problem.tips.shape[1]), np.uint64)
    sets[DOWN, :n] = problem.tips[:n]
    order, position, size, rows, cuts = np.zeros((5, nodes), np.uint32)
    return Work(
        sets=sets,
        tree=np.zeros((3, nodes), np.uint32),
        spare=np.zeros((4, 3, nodes), np.uint32),
        order=order,
        position=position,
        size=size,
        weights=problem.weights.copy(),
        extra=np.zeros(len(problem.least), np.int64),
        offset=-problem.least,
        levels=aligned_zeros((3, len(problem.coded.blocks) - 1, SCREEN_PLANES, 4), np.uint64),
        status=np.zeros(1, STATUS),
        rows=rows,
        queue=np.zeros(3 * nodes + 12, np.uint32),
        cuts=cuts,
        spots=np.zeros((4, nodes), np.uint32),
        moves=np.empty((n * n, 2), np.uint32),
        changes=np.empty(n * n),
        sankoff=aligned_zeros((nodes, problem.coded.gapped_costs.shape[2], 16), np.float32),
        hashes=np.zeros((2, nodes), np.uint64),
        peaks=np.zeros(1000, np.uint64),
        stream=np.array([seed], np.uint64),
    )


@inline
def row(sets: np.ndarray, kind: int, node: int) -> int:
    """Where a node's row of some kind starts in the flattened `sets`."""
    return (kind * sets.shape[1] + node) * sets.shape[2]


def kernel_tree(tree: Tree) -> np.ndarray:
    """A binary `Tree` that hangs from the node next to taxon 0, in the kernels' form."""
    nodes = np.zeros((3, len(tree.parent)), np.uint32)
    nodes[PARENT, 1:-1] = tree.parent[1:-1]
    children = np.argsort(tree.parent[1:-1], kind="stable") + 1
    nodes[LEFT:, tree.n_taxa :] = children.reshape(-1, 2).T
    nodes[LEFT, 0] = len(tree.parent) - 1
    return nodes
