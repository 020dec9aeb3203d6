"""The arrays that parsimony kernels work on.

A tree is uint32 (3, N), with N = 2n - 2 nodes: each node's PARENT, LEFT child and RIGHT child.
Tips are nodes 0 to n - 1. It hangs from tip 0, whose LEFT child is the top inner node, so every
edge is named by the node below it.
"""

from typing import NamedTuple

import numpy as np

from cladebench.compiled.jit import inline
from cladebench.compiled.lanes import aligned, aligned_zeros
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.coding import Problem
from cladebench.engines.parsimony.rows import PLANE

PARENT, LEFT, RIGHT = 0, 1, 2
TIE = 1e-9  # scores closer than this are equal
RELATIVE_TIE = 1e-5  # the share of TIE that is added for each unit of score, for rounding
SCREEN_PLANES = 4  # bits in a level of the screen
QUEUE_ENTRY = 3  # numbers in an entry of `Work.queue`: a row, and the two that it is made from
MOST_PEAKS = 1000  # the limit of the setting `additions`

# The kinds of row in `Work.sets`. For the edge above a node: the state sets of the subtree below
# it, of the rest of the tree, and of the edge itself; then the same while the tree is cut.
DOWN, UP, EDGE, CUT, CUT_EDGE = range(5)

# The screens in `Work.levels`: the one in use, that of the whole tree, and that which holds for
# a character with one step fewer.
IN_USE, WHOLE_TREE, ONE_FEWER = range(3)

# The lists of edges in `Work.parts`. The two parts of a cut tree: that with tip 0, and that below
# the cut. Then those that pass the screen against a batch of the other part's, and against one.
REST, PRUNED, SHORTLIST, PASSED = range(4)

# A row of `Work.moves`: the edge of the rest, and the new root of the pruned part.
MOVE_EDGE, MOVE_ROOT = range(2)

# A row of `Work.history`. Each change to a row of `Work.sets` gives it a version that no row has
# had, so it need not be computed again from two rows with the versions that it was made from.
VERSION, FIRST_SOURCE, SECOND_SOURCE = range(3)

STATUS = np.dtype(
    [
        ("score", float),  # weighted cost of the extra steps, plus penalties
        ("unit", float),  # the price of one level of the screen
        ("violations", np.int64),
        ("version", np.int64),  # the latest that any row has been given
        ("planes", np.int64),  # bit planes of the screen in use
        ("linear", np.int64),  # whether the screen gives characters' exact prices on any tree
        ("priced", np.int64),  # the first columns, which the screen cannot price
        ("leeway", np.int64),  # the levels by which step matrices can make any join cheaper
        ("dearest", np.int64),  # the most levels that one step of a row's credit is worth
    ]
)


class Work(NamedTuple):
    """One thread's tree and scratch space, for trees of n tips and N nodes."""

    stream: np.ndarray  # uint64 (1), the state of the random numbers
    status: np.ndarray  # one STATUS record

    tree: np.ndarray  # uint32 (3, N), the current tree
    order: np.ndarray  # uint32 (N), the nodes in preorder, without tip 0
    position: np.ndarray  # uint32 (N), each node's place in `order`
    size: np.ndarray  # uint32 (N), the number of nodes in each node's subtree
    forks: np.ndarray  # uint32 (N), the inner nodes in preorder
    numbers: np.ndarray  # uint32 (N), each node's number in a sector or a `Forest`
    hashes: np.ndarray  # uint64 (N), a hash of each node's clade
    peaks: np.ndarray  # uint64 (MOST_PEAKS), hashes of trees that no move improves

    sets: np.ndarray  # uint64 (kinds of row, N, words), see `rows`
    vectors: np.ndarray  # the same memory as int32, for step matrices
    history: np.ndarray  # int64 (3 * N, 3), for each row of the whole tree; see VERSION
    onward: np.ndarray  # uint32 (2 * N, 2), the two rows made from each DOWN and UP row, or 0
    weights: np.ndarray  # float64 (characters)
    extra: np.ndarray  # int64 (characters), steps beyond the least
    offset: np.ndarray  # int64 (characters), what to add to steps on this tree to get `extra`
    levels: np.ndarray  # uint64 (screens, blocks, SCREEN_PLANES, PLANE), least prices in binary
    word_levels: np.ndarray  # uint64 (words of columns, 2, SCREEN_PLANES), the last two screens
    levelled: np.ndarray  # int64 (columns), the extra steps for which each one's levels were set

    shuffled: np.ndarray  # uint32 (N), a random order of cuts to try, or of taxa to add
    rows: np.ndarray  # uint32 (N), where in `sets` each edge's set is while the tree is cut
    queue: np.ndarray  # uint32, entries for the sets that a cut has yet to change
    parts: np.ndarray  # uint32 (lists, N), edges of the cut tree; see REST
    moves: np.ndarray  # uint32 (n * n, 2), the reconnections found at one cut
    changes: np.ndarray  # float64 (n * n), what each adds to the score
    cheapest_move: np.ndarray  # uint32 (N), the best of those that end on each edge


def new_work(problem: Problem, seed: int = 0, tips: int | None = None) -> Work:
    """A workspace for the whole problem, or for a sector of it with fewer tips."""
    n = tips or len(problem.tips)
    nodes, blocks = 2 * n - 2, len(problem.coded.blocks) - 1
    sets = aligned_zeros((CUT_EDGE + 1, nodes, problem.tips.shape[1]), np.uint64)
    sets[DOWN, :n] = problem.tips[:n]
    history = np.zeros(((EDGE + 1) * nodes, 3), np.int64)
    history[:, VERSION] = -1 - np.arange(len(history))
    return Work(
        stream=aligned(np.array([seed], np.uint64)),
        status=aligned_zeros((1,), STATUS),
        tree=np.zeros((3, nodes), np.uint32),
        order=np.zeros(nodes, np.uint32),
        position=np.zeros(nodes, np.uint32),
        size=np.zeros(nodes, np.uint32),
        forks=np.zeros(nodes, np.uint32),
        numbers=np.zeros(nodes, np.uint32),
        hashes=np.zeros(nodes, np.uint64),
        peaks=np.zeros(MOST_PEAKS, np.uint64),
        sets=sets,
        vectors=sets.view(np.int32),
        history=history,
        onward=np.zeros(((UP + 1) * nodes, 2), np.uint32),
        weights=problem.weights.copy(),
        extra=np.zeros(len(problem.least), np.int64),
        offset=-problem.least,
        levels=aligned_zeros((ONE_FEWER + 1, blocks, SCREEN_PLANES, PLANE), np.uint64),
        word_levels=np.zeros((blocks * PLANE, 2, SCREEN_PLANES), np.uint64),
        levelled=np.zeros(len(problem.coded.owner), np.int64),
        shuffled=np.zeros(nodes, np.uint32),
        rows=np.zeros(nodes, np.uint32),
        queue=np.zeros(QUEUE_ENTRY * (nodes + 4), np.uint32),  # children are written ahead
        parts=np.zeros((PASSED + 1, nodes), np.uint32),
        moves=np.empty((n * n, 2), np.uint32),
        changes=np.empty(n * n),
        cheapest_move=np.zeros(nodes, np.uint32),
    )


def note_new_tips(work: Work) -> None:
    """Call this after changing the tips' rows, so that what was made from them is made again."""
    n = work.tree.shape[1] // 2 + 1
    work.history[:n, VERSION] = work.status["version"] + 1 + np.arange(n)
    work.status["version"] += n


class Fusion(NamedTuple):
    """The other trees of a search, and scratch space for fusing one with the current tree."""

    best: np.ndarray  # uint32 (3, N), the best tree so far
    wanderer: np.ndarray  # uint32 (3, N), the tree that the next turn starts from
    before: np.ndarray  # uint32 (3, N), the tree before the latest exchange
    order: np.ndarray  # uint32 (N), as in `Work`, for the donor
    size: np.ndarray  # uint32 (N), likewise
    hashes: np.ndarray  # uint64 (N), likewise
    match: np.ndarray  # uint32 (N), the tree's node for each of the donor's, or 0
    shared: np.ndarray  # bool (N), the tree's nodes whose clades the donor has
    theirs: np.ndarray  # uint32 (N), the donor's nodes in the part that is exchanged
    ours: np.ndarray  # uint32 (N), the tree's nodes in that part


def new_fusion(n_tips: int) -> Fusion:
    nodes = 2 * n_tips - 2
    order, size, match, theirs, ours = np.zeros((5, nodes), np.uint32)
    best, wanderer, before = np.zeros((3, 3, nodes), np.uint32)
    hashes, shared = np.zeros(nodes, np.uint64), np.zeros(nodes, bool)
    return Fusion(best, wanderer, before, order, size, hashes, match, shared, theirs, ours)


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
