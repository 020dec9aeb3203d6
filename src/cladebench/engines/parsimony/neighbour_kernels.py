"""What a tree's TBR neighbours say: other optimal trees, and weak splits."""

import numpy as np

from cladebench.compiled.jit import inline, inner, kernel
from cladebench.compiled.random_kernels import scramble
from cladebench.compiled.references import by_reference
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.collapse_kernels import must_change
from cladebench.engines.parsimony.screen_kernels import settle
from cladebench.engines.parsimony.set_kernels import refresh
from cladebench.engines.parsimony.tbr_kernels import list_moves, tree_hash
from cladebench.engines.parsimony.tree_kernels import (
    copy_tree,
    export_tree,
    hash_clades,
    lay_out,
    reconnect,
    sibling,
    tip_count,
)
from cladebench.engines.parsimony.workspace import (
    MOVE_EDGE,
    MOVE_ROOT,
    PARENT,
    RELATIVE_TIE,
    TIE,
    Work,
)

COMPLETE, CUT_SHORT, IMPROVED = range(3)  # how collecting ties can end
WAY_CUT, WAY_EDGE, WAY_ROOT = range(3)  # a row of `ways`: the arguments of `reconnect`


@kernel
def export_trees(work: Work, trees: np.ndarray, parents: np.ndarray, numbers: np.ndarray) -> None:
    """Write uint32 (trees, 3, N) as a `Forest`'s parents, and each node's number there."""
    for index in range(len(trees)):
        lay_out(trees[index], work.order, work.position, work.size)
        export_tree(trees[index], work.order, numbers[index], parents[index])


@inline
def _holds(work: Work, top: int, node: int) -> bool:
    return work.position[top] <= work.position[node] < work.position[top] + work.size[top]


@inline
def edges_crossed(work: Work, cut: int, end: int, crossed: np.ndarray) -> int:
    """Fill uint32 (N) `crossed` with the edges between a cut and one of a move's two new ends.

    Returns how many there are.
    """
    tree, count = work.tree, 0
    joint = cut if _holds(work, cut, end) else tree[PARENT, cut]
    node = tree[PARENT, end]
    while node and not _holds(work, node, joint):
        crossed[count] = node
        node, count = tree[PARENT, node], count + 1
    while not _holds(work, joint, end):
        crossed[count] = joint
        joint, count = tree[PARENT, joint], count + 1
    return count


@inline
def _note(work: Work, node: int, cut: int, move: int, costs: np.ndarray, ways: np.ndarray) -> None:
    if work.changes[move] < costs[node]:
        costs[node] = work.changes[move]
        ways[node, WAY_CUT] = cut
        ways[node, WAY_EDGE] = work.moves[move, MOVE_EDGE]
        ways[node, WAY_ROOT] = work.moves[move, MOVE_ROOT]


@inner
def cheapest_removals(
    coded: Coded, work: Work, limit: float, costs: np.ndarray, ways: np.ndarray
) -> None:
    """For each edge of a settled tree, the cheapest TBR move up to `limit` that removes it.

    A move removes the edges between its cut and its two new ends.
    costs: float64 (N), infinite where there is none. ways: uint32 (N, 3), for `reconnect`.
    """
    for node in range(len(costs)):
        costs[node] = np.inf
    for cut in range(1, len(costs)):
        found = list_moves(coded, work, cut, limit, False)
        cheapest = work.cheapest_move
        for node in range(len(costs) if found else 0):
            cheapest[node] = found
        for move in range(found):
            for side in range(2):
                end = work.moves[move, side]
                if cheapest[end] == found or work.changes[move] < work.changes[cheapest[end]]:
                    cheapest[end] = move
        for end in range(1, len(costs) if found else 0):
            move = cheapest[end]
            if move == found or end == cut:
                continue
            for step in range(edges_crossed(work, cut, end, work.queue)):
                _note(work, work.queue[step], cut, move, costs, ways)


@kernel
def bound_splits(
    coded: Coded, work: Work, limit: float, costs: np.ndarray, ways: np.ndarray
) -> None:
    """`cheapest_removals` for the tree in `work.tree`."""
    coded, work = by_reference(coded), by_reference(work)
    settle(coded, work)
    cheapest_removals(coded, work, limit, costs, ways)


@kernel
def rearrange(tree: np.ndarray, way: np.ndarray) -> None:
    """Make a move that `bound_splits` found."""
    reconnect(tree, way[WAY_CUT], way[WAY_EDGE], way[WAY_ROOT])


@inner
def _collapsed_hash(coded: Coded, work: Work, collapse: bool, supported: np.ndarray) -> np.uint64:
    """Mark the inner edges whose minimum length is above zero, and hash the tree they make."""
    tree = work.tree
    refresh(coded, work)
    hash_clades(tree, work.order, work.hashes)
    found = np.uint64(0)
    for node in range(tree.shape[1]):
        parent = tree[PARENT, node]
        supported[node] = node >= tip_count(tree) and parent != 0
        if supported[node] and collapse:
            supported[node] = must_change(coded, work, node, sibling(tree, node), parent)
        if supported[node]:
            found += scramble(work.hashes[node])
    return found | np.uint64(1)


@inner
def _is_new(seen: np.ndarray, key: np.uint64) -> bool:
    slot = np.int64(key >> np.uint64(1)) & (len(seen) - 1)
    while seen[slot] and seen[slot] != key:
        slot = (slot + 1) & (len(seen) - 1)
    new = seen[slot] != key
    seen[slot] = key
    return new


@inline
def _is_recent(work: Work, recent: np.ndarray) -> bool:
    """Whether this very tree was met lately. From now on it was."""
    lay_out(work.tree, work.order, work.position, work.size)
    key = tree_hash(work)
    slot = np.uint32(key) % np.uint32(len(recent))
    known, recent[slot] = recent[slot] == key, key
    return bool(known)


@kernel
def collect_ties(
    coded: Coded,
    work: Work,
    trial: Work,
    starts: np.ndarray,
    score: float,
    collapse: bool,
    effort: int,
    known: int,
    trees: np.ndarray,
    supported: np.ndarray,
    seen: np.ndarray,
    recent: np.ndarray,
) -> tuple[int, int]:
    """Swap on trees with `score` until none is new. Returns their number and an outcome.

    Trees count as the same if they are once collapsed. If a better tree turns up, the outcome is
    IMPROVED and it is in `trial.tree`. It is CUT_SHORT if `trees` fills, or after `effort` ties.
    Every start is scored, even then.
    known: how many of `trees` an earlier call found and swapped on, with these same arrays.
    starts: uint32 (starts, 3, N). trees: uint32 (capacity, 3, N). supported: bool (capacity, N).
    seen: uint64 (a power of two, above capacity). recent: uint64, of any length. Both start as 0.
    """
    coded, work, trial = by_reference(coded), by_reference(work), by_reference(trial)
    margin = TIE * (1 + RELATIVE_TIE * score)
    count = swapped = known
    started = cut = found = move = 0
    while started < len(starts) or (count < len(trees) and effort):
        if started < len(starts):
            copy_tree(trial.tree, starts[started])
            started += 1
            if settle(coded, trial) < score - margin:
                return count, IMPROVED
        elif move < found:
            copy_tree(trial.tree, work.tree)
            reconnect(trial.tree, cut, work.moves[move, MOVE_EDGE], work.moves[move, MOVE_ROOT])
            if work.changes[move] < -margin:
                return count, IMPROVED
            move, effort = move + 1, effort - 1
        else:
            cut = cut % (len(work.order) - 1) + 1
            if cut == 1:
                if swapped == count:
                    return count, COMPLETE
                copy_tree(work.tree, trees[swapped])
                settle(coded, work)
                swapped += 1
            move, found = 0, list_moves(coded, work, cut, TIE, False)
            continue
        if count == len(trees) or _is_recent(trial, recent):
            continue
        if _is_new(seen, _collapsed_hash(coded, trial, collapse, supported[count])):
            copy_tree(trees[count], trial.tree)
            count += 1
    return count, CUT_SHORT
