"""The two parts of a cut tree: their edges, and the state sets of those.

A change to one row spreads outwards only as far as it alters others. `walk` has the queue for that.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner, signed
from cladebench.compiled.lanes import item, load, opaque, put_item, spread, store
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.rows import PLANE, CostLayout
from cladebench.engines.parsimony.set_kernels import (
    combine,
    unpack,
)
from cladebench.engines.parsimony.tree_kernels import (
    sibling,
)
from cladebench.engines.parsimony.workspace import (
    CUT,
    CUT_EDGE,
    DOWN,
    EDGE,
    LEFT,
    PARENT,
    PRUNED,
    QUEUE_ENTRY,
    REST,
    RIGHT,
    UP,
    Work,
    row,
)


@inline
def edge_of(nodes: int, index: int) -> tuple[int, int]:
    """From the number of a DOWN or UP row: its node, and the number of the row that faces it."""
    return (index, index + nodes) if index < nodes else (index - nodes, index - nodes)


@inline
def enqueue(walk: Any, tail: int, index: int, source: int, wanted: bool) -> int:
    """Queue the two rows made from a DOWN or UP row, whose sets are now those at `source`.

    Written without branches. Returns the queue's new end.
    """
    queue, onward, nodes, words = walk
    first, second = signed(item(onward, 2 * index)), signed(item(onward, 2 * index + 1))
    for at, made, other in ((tail, first, second), (tail + QUEUE_ENTRY, second, first)):
        put_item(queue, at, made)
        put_item(queue, at + 1, source)
        put_item(queue, at + 2, edge_of(nodes, other)[1] * words)
    return tail + 2 * QUEUE_ENTRY * (wanted & (first != 0))


@inline
def dequeue(walk: Any, head: int) -> tuple[int, int, int]:
    queue = walk[0]
    return signed(item(queue, head)), item(queue, head + 1), item(queue, head + 2)


@inline
def unpack_walk(work: Work) -> Any:
    return work.queue, work.onward, work.sets.shape[1], work.sets.shape[2]


@inline
def _leave_cut(walk: Any, index: int) -> int:
    """Start a queue for the part that a DOWN or UP row looks into, with that row gone."""
    _, onward, nodes, words = walk
    first, second = signed(item(onward, 2 * index)), signed(item(onward, 2 * index + 1))
    if not first:
        return 0
    tail = enqueue(walk, 0, first, edge_of(nodes, second)[1] * words, True)
    return enqueue(walk, tail, second, edge_of(nodes, first)[1] * words, True)


@inner
def bisect(coded: Coded, work: Work, cut: int, whole: bool) -> None:
    """Point `work.rows`, by node, at each edge's set once the tree is cut above `cut`.

    Sets are recomputed outwards from the cut only as far as they change. `whole` is as for
    `combine`. Tip 0 stands for the place where the cut part hangs now.
    """
    sets, rows, unpacked, walk = work.sets, work.rows, unpack(coded, work), unpack_walk(work)
    nodes, words = sets.shape[1:]
    for node in range(nodes):
        rows[node] = row(sets, EDGE, node)
    for part in (REST, PRUNED):
        head, tail = 0, _leave_cut(walk, part * nodes + cut)
        while head < tail:
            index, a, b = dequeue(walk, head)
            head += QUEUE_ENTRY
            node, facing = edge_of(nodes, index)
            fresh, edge = row(sets, CUT, node), row(sets, CUT_EDGE, node)
            changed = combine(coded.costs, unpacked, fresh, a, b, index * words, whole)
            if changed or coded.costs is None:  # a plain row costs less than a wrong guess at this
                put_item(rows, node, edge)
                combine(coded.costs, unpacked, edge, fresh, facing * words, 0, whole)
            tail = enqueue(walk, tail, index, fresh, changed)
    rows[0], rows[cut] = row(sets, UP, cut), row(sets, DOWN, cut)


@inner
def bisect_costs(costs: CostLayout | None, coded: Coded, work: Work, cut: int) -> None:
    """Bisect again with any step matrices. At most cuts, no move gets far enough to need them."""
    if costs is None:
        return
    if len(costs.sizes):
        bisect(coded, work, cut, True)


@inline
def _list_range(
    work: Work, part: int, count: int, first: int, last: int, skip: int, omit: int
) -> int:
    """Add a preorder range of edges, less two, to one part's list. Returns the list's length."""
    order, edges = work.order, work.parts[part]
    while first < last:
        node = item(order, first)
        put_item(edges, count, node)
        count += (node != skip) & (node != omit)
        first = opaque(first + 1)
    return count


@inline
def list_edges(work: Work, cut: int) -> tuple[int, int]:
    """List every edge of both parts. Returns how many the rest has, and the pruned part."""
    tree = work.tree
    start, joint = work.position[cut], tree[PARENT, cut]
    end = start + work.size[cut]
    stump = sibling(tree, cut) if joint else cut
    roots = _list_range(work, PRUNED, 0, start, end, tree[LEFT, cut], tree[RIGHT, cut])
    work.parts[REST, 0] = 0
    edges = _list_range(work, REST, 1, 0, start, joint, stump)
    return _list_range(work, REST, edges, end, len(work.rows) - 1, joint, stump), roots


@inner
def union_of(coded: Coded, work: Work, first: int, count: int) -> int:
    """A row with every state of the `count` edges at `first` in the flattened `work.parts`."""
    sets, parts, rows = work.sets, work.parts, work.rows
    if count == 1:
        return signed(rows[item(parts, first)])
    union, word = row(sets, CUT, 0), 0  # free, as tip 0 has no edge above it
    while word < coded.screened:
        low = high = spread(np.uint64(0))
        index, last = first, min(word + PLANE, coded.screened - PLANE)
        while index < first + count:
            edge = rows[item(parts, index)]
            low, high = low | load(sets, edge + word), high | load(sets, edge + last)
            index = opaque(index + 1)
        store(sets, union + word, low)
        store(sets, union + last, high)
        word += 2 * PLANE
    return union
