"""Tree bisection and reconnection, and random addition.

The tree is cut once. Each edge of each part gets the state set that it has with the other part
gone, and a reconnection costs the columns in which the two edges' sets are disjoint. Most edges
fail even against the union of all the other part's sets, so few pairs are ever priced.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner, signed
from cladebench.compiled.lanes import item, lane, load, lowest_bit, opaque, put_item, spread, store
from cladebench.compiled.random_kernels import below, scramble, shuffle
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.rows import BLOCK, PLANE, WORD, CostLayout
from cladebench.engines.parsimony.screen_kernels import (
    allowance,
    focus,
    relevel,
    reprice,
    screen,
    settle,
    sift,
    spare_empty,
    unpack_screen,
)
from cladebench.engines.parsimony.set_kernels import (
    block_count,
    combine,
    copy_row,
    count_beyond,
    count_steps,
    link,
    note_all_changed,
    refresh,
    rescore,
    step_price,
    step_violations,
    stepping,
    unpack,
)
from cladebench.engines.parsimony.tree_kernels import (
    attach,
    hash_clades,
    reconnect,
    sibling,
    tip_count,
)
from cladebench.engines.parsimony.workspace import (
    CUT,
    CUT_EDGE,
    DOWN,
    EDGE,
    LEFT,
    MOVE_EDGE,
    MOVE_ROOT,
    PARENT,
    PASSED,
    PRUNED,
    QUEUE_ENTRY,
    RELATIVE_TIE,
    REST,
    RIGHT,
    SHORTLIST,
    TIE,
    UP,
    Work,
    row,
)

UNLIMITED = 1 << 40  # more levels than any join has
_BATCH = 8  # neighbouring edges, whose sets are alike enough to be screened as one
_ADDITIONS_PER_UNIT = 16  # prices fall as a tree grows, so the screen needs a smaller unit
_ROUNDING = 1e-10  # of a level, so that a price of exactly so many levels passes the screen


@inline
def _edge_of(nodes: int, index: int) -> tuple[int, int]:
    """From the number of a DOWN or UP row: its node, and the number of the row that faces it."""
    return (index, index + nodes) if index < nodes else (index - nodes, index - nodes)


@inline
def _enqueue(walk: Any, tail: int, index: int, source: int, wanted: bool) -> int:
    """Queue the two rows made from a DOWN or UP row, whose sets are now those at `source`.

    Written without branches. Returns the queue's new end.
    """
    queue, onward, nodes, words = walk
    first, second = signed(item(onward, 2 * index)), signed(item(onward, 2 * index + 1))
    for at, made, other in ((tail, first, second), (tail + QUEUE_ENTRY, second, first)):
        put_item(queue, at, made)
        put_item(queue, at + 1, source)
        put_item(queue, at + 2, _edge_of(nodes, other)[1] * words)
    return tail + 2 * QUEUE_ENTRY * (wanted & (first != 0))


@inline
def _dequeue(walk: Any, head: int) -> tuple[int, int, int]:
    queue = walk[0]
    return signed(item(queue, head)), item(queue, head + 1), item(queue, head + 2)


@inline
def _unpack_walk(work: Work) -> Any:
    return work.queue, work.onward, work.sets.shape[1], work.sets.shape[2]


@inline
def _leave_cut(walk: Any, index: int) -> int:
    """Start a queue for the part that a DOWN or UP row looks into, with that row gone."""
    _, onward, nodes, words = walk
    first, second = signed(item(onward, 2 * index)), signed(item(onward, 2 * index + 1))
    if not first:
        return 0
    tail = _enqueue(walk, 0, first, _edge_of(nodes, second)[1] * words, True)
    return _enqueue(walk, tail, second, _edge_of(nodes, first)[1] * words, True)


@inner
def _bisect(coded: Coded, work: Work, cut: int, whole: bool) -> None:
    """Point `work.rows`, by node, at each edge's set once the tree is cut above `cut`.

    Sets are recomputed outwards from the cut only as far as they change. `whole` is as for
    `combine`. Tip 0 stands for the place where the cut part hangs now.
    """
    sets, rows, unpacked, walk = work.sets, work.rows, unpack(coded, work), _unpack_walk(work)
    nodes, words = sets.shape[1:]
    for node in range(nodes):
        rows[node] = row(sets, EDGE, node)
    for part in (REST, PRUNED):
        head, tail = 0, _leave_cut(walk, part * nodes + cut)
        while head < tail:
            index, a, b = _dequeue(walk, head)
            head += QUEUE_ENTRY
            node, facing = _edge_of(nodes, index)
            fresh, edge = row(sets, CUT, node), row(sets, CUT_EDGE, node)
            changed = combine(coded.costs, unpacked, fresh, a, b, index * words, whole)
            if changed or coded.costs is None:  # a plain row costs less than a wrong guess at this
                put_item(rows, node, edge)
                combine(coded.costs, unpacked, edge, fresh, facing * words, 0, whole)
            tail = _enqueue(walk, tail, index, fresh, changed)
    rows[0], rows[cut] = row(sets, UP, cut), row(sets, DOWN, cut)


@inner
def _bisect_costs(costs: CostLayout | None, coded: Coded, work: Work, cut: int) -> None:
    """Bisect again with any step matrices. At most cuts, no move gets far enough to need them."""
    if costs is None:
        return
    if len(costs.sizes):
        _bisect(coded, work, cut, True)


@inline
def _list_edges(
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
def _list_all(work: Work, cut: int) -> tuple[int, int]:
    """List every edge of both parts. Returns how many the rest has, and the pruned part."""
    tree = work.tree
    start, joint = work.position[cut], tree[PARENT, cut]
    end = start + work.size[cut]
    stump = sibling(tree, cut) if joint else cut
    roots = _list_edges(work, PRUNED, 0, start, end, tree[LEFT, cut], tree[RIGHT, cut])
    work.parts[REST, 0] = 0
    edges = _list_edges(work, REST, 1, 0, start, joint, stump)
    return _list_edges(work, REST, edges, end, len(work.rows) - 1, joint, stump), roots


@inner
def _union(coded: Coded, work: Work, first: int, count: int) -> int:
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


@inner
def _join_price(coded: Coded, work: Work, a: int, b: int, spared: int, most: float) -> float:
    """What the `priced` columns add by joining two rows, given the extra steps without that join.

    `spared` violations are free. A join that must cost more than `most` may be priced as infinite.
    """
    price, violations = 0.0, -spared
    previous = gained = -1
    columns = work.status[0].priced
    most += allowance(coded, work, a, b) * work.status[0].unit
    for block in range(block_count(columns)):
        disjoint = stepping(coded, work.sets, a, b, block)
        for word in range(PLANE):
            bits = lane(disjoint, word)
            while bits:
                column = BLOCK * block + WORD * word + lowest_bit(bits)
                if column >= columns:
                    break
                character = coded.owner[np.uint32(column)]
                bits &= bits - np.uint64(1)
                extra = work.extra[character]
                if character < len(coded.required):
                    violations += step_violations(coded, character, extra)
                    continue
                gained = gained + 1 if character == previous else 0
                previous = character
                price += step_price(coded, work, character, extra + gained)
                if price + violations * coded.penalty > most:
                    return np.inf
    return price + violations * coded.penalty


@inline
def _levels(work: Work, price: float) -> int:
    """The most that the screen can say of a join that costs no more than `price`."""
    status = work.status[0]
    if status.violations or price > UNLIMITED * status.unit:
        return UNLIMITED
    return int(np.floor(price / status.unit + _ROUNDING))


@inline
def join_cost(coded: Coded, work: Work, a: int, b: int, spared: int, most: float) -> float:
    """What joining two rows costs, but for `count_beyond`. The rest is as for `_join_price`."""
    status, price = work.status[0], 0.0
    if status.linear:
        price += screen(unpack_screen(coded, work), a, b, UNLIMITED)
    if status.priced:
        price += _join_price(coded, work, a, b, spared, most)
    return price


@inner
def list_moves(coded: Coded, work: Work, cut: int, limit: float, best: bool) -> int:
    """List the TBR moves at one cut that change the score by at most `limit`; return how many.

    With `best`, each move listed is better than the one before, so the last is the best.
    A move is an edge and a root for `reconnect`, in `work.moves`; see also `work.changes`.
    """
    sets, rows, parts, status = work.sets, work.rows, work.parts, work.status[0]
    down, up, nodes = row(sets, DOWN, cut), row(sets, UP, cut), len(rows)
    saved, spared = count_steps(coded, work, down, up, -1, status.priced)
    saved += count_beyond(coded.costs, coded, work, down, up, -1)
    focus(coded, work, down, up)
    if status.linear:
        saved += screen(unpack_screen(coded, work), down, up, UNLIMITED)
    most = _levels(work, saved + limit)
    found = edges = roots = 0
    if most + status.leeway >= 0 or coded.gaps is not None:  # with gaps, a join can save steps
        _bisect(coded, work, cut, False)
        edges, roots = _list_all(work, cut)
    has_costs = coded.costs is None

    # The longer list is screened against the union of the shorter, and then the shorter against
    # the union of each batch of the longer. Only what is left is screened in pairs.
    part, count, others = (REST, edges, roots) if edges > roots else (PRUNED, roots, edges)
    longer, shorter = part * nodes, (1 - part) * nodes
    if count > 1:
        count = sift(coded, work, _union(coded, work, shorter, others), longer, count, longer, most)
    for start in range(longer, longer + count, _BATCH):
        size, listed, shortlist = min(_BATCH, longer + count - start), others, shorter
        if others > 1:
            shortlist, union = SHORTLIST * nodes, _union(coded, work, start, size)
            listed = sift(coded, work, union, shorter, others, shortlist, most)
        for first in range(shortlist, shortlist + listed):
            fixed, passed, tried = item(parts, first), size, start
            if others > 1 and size > 1:
                tried = PASSED * nodes
                passed = sift(coded, work, rows[fixed], start, size, tried, most)
            for second in range(tried, tried + passed):
                other = item(parts, second)
                edge, root = (fixed, other) if part == PRUNED else (other, fixed)
                if edge == 0 and root == cut:
                    continue
                change = (
                    join_cost(coded, work, rows[edge], rows[root], spared, saved + limit) - saved
                )
                if change < np.inf:
                    if not has_costs:
                        _bisect_costs(coded.costs, coded, work, cut)
                        has_costs = True
                    change += count_beyond(coded.costs, coded, work, rows[edge], rows[root], 0)
                if change <= limit:
                    work.moves[found, MOVE_EDGE] = edge if edge else cut
                    work.moves[found, MOVE_ROOT] = root
                    work.changes[found] = change
                    found += 1
                    if best:
                        limit = change - TIE
                        most = _levels(work, saved + limit)
    count_join(coded, work, down, up, 1)
    return found


@inline
def count_join(coded: Coded, work: Work, a: int, b: int, sign: int) -> None:
    """Add (sign 1) or remove (-1) all the steps between two rows that the screen cannot price."""
    count_steps(coded, work, a, b, sign, work.status[0].priced)
    count_beyond(coded.costs, coded, work, a, b, sign)


@inner
def make_move(coded: Coded, work: Work, cut: int, move: int) -> None:
    """Make one of the moves just listed, and bring the workspace up to date."""
    sets, status, ends = work.sets, work.status[0], work.moves[move]
    count_join(coded, work, row(sets, DOWN, cut), row(sets, UP, cut), -1)
    reconnect(work.tree, cut, ends[MOVE_EDGE], ends[MOVE_ROOT])
    refresh(coded, work)
    count_join(coded, work, row(sets, DOWN, cut), row(sets, UP, cut), 1)
    status.score += work.changes[move]
    if status.violations or work.changes[move] > coded.penalty / 2:  # penalties spoil the rounding
        rescore(coded, work)
    if coded.implied:
        relevel(coded, work)


@inner
def tree_hash(work: Work) -> np.uint64:
    """A hash of the whole, laid-out tree's splits."""
    hash_clades(work.tree, work.order, work.hashes)
    found = np.uint64(0)
    for node in range(tip_count(work.tree), work.tree.shape[1]):
        found += scramble(work.hashes[node])
    return found


@inline
def is_peak(work: Work, known: int) -> bool:
    key, found = tree_hash(work) if known else np.uint64(0), False
    for index in range(known):
        found |= work.peaks[index] == key
    return found


@inner
def climb(coded: Coded, work: Work, known: int) -> float:
    """Make improving TBR moves on a whole tree until there are none. Returns the score.

    The first `known` of `work.peaks` are trees that no move improves, so it can stop at one.
    """
    settle(coded, work)
    count = work.tree.shape[1] - 1
    shuffle(work.stream, work.shuffled, count)
    index, failures = 0, count * is_peak(work, known)
    while failures < count:
        cut = work.shuffled[index] + 1
        index = index + 1 if index + 1 < count else 0
        found = list_moves(coded, work, cut, -TIE * (1 + RELATIVE_TIE * work.status[0].score), True)
        failures += 1
        if found:
            make_move(coded, work, cut, found - 1)
            failures = count if is_peak(work, known) else 1
    return work.status[0].score


@inline
def _add_taxon(coded: Coded, work: Work, taxon: int, joint: int, edge: int) -> None:
    """`attach` a taxon, and recompute rows outwards from it as far as they change."""
    sets, tree, unpacked, walk = work.sets, work.tree, unpack(coded, work), _unpack_walk(work)
    nodes, words = sets.shape[1:]
    attach(tree, taxon, joint, edge)
    link(work.onward, joint, edge, taxon)
    parent = tree[PARENT, joint]
    if parent:
        link(work.onward, parent, tree[LEFT, parent], tree[RIGHT, parent])
    work.onward[tree[LEFT, 0], 0] = 0
    copy_row(sets, row(sets, DOWN, joint), row(sets, DOWN, edge))
    copy_row(sets, row(sets, UP, joint), row(sets, UP, edge))
    above, tip = row(sets, UP, taxon), row(sets, DOWN, taxon)
    copy_row(sets, above, row(sets, EDGE, edge))
    combine(coded.costs, unpacked, row(sets, EDGE, taxon), above, tip, 0, True)
    head, tail = 0, _enqueue(walk, 0, taxon, tip, True)
    while head < tail:
        index, a, b = _dequeue(walk, head)
        head += QUEUE_ENTRY
        (node, facing), out = _edge_of(nodes, index), index * words
        changed = combine(coded.costs, unpacked, out, a, b, out, True)
        combine(coded.costs, unpacked, row(sets, EDGE, node), out, facing * words, 0, True)
        tail = _enqueue(walk, tail, index, out, changed)


@inline
def _cheapest_edge(coded: Coded, work: Work, tip: int, count: int) -> int:
    """Where a row is cheapest to join, among the first `count` edges of `work.order`."""
    sets, order, screening = work.sets, work.order, unpack_screen(coded, work)
    place = below(work.stream, count)
    chosen, cheapest, most = 0, np.inf, UNLIMITED
    for _ in range(count):
        place = place + 1 if place + 1 < count else 0
        edge = row(sets, EDGE, item(order, place))
        bound = most + allowance(coded, work, edge, tip)
        if screen(screening, edge, tip, bound) <= bound:
            price = join_cost(coded, work, edge, tip, 0, cheapest)
            if price < np.inf:
                price += count_beyond(coded.costs, coded, work, edge, tip, 0)
            if price < cheapest:
                chosen, cheapest = item(order, place), price
                most = _levels(work, price - TIE)
    return chosen


@inner
def add_taxa(coded: Coded, work: Work) -> None:
    """Build a tree by adding taxa in random order, each at its cheapest place."""
    sets, tree, order = work.sets, work.tree, work.order
    n = tip_count(tree)
    shuffle(work.stream, work.shuffled, n - 1)
    tree[LEFT, 0] = work.shuffled[0] + 1
    tree[PARENT, work.shuffled[0] + 1] = 0
    for character in range(len(work.extra)):
        forbidden = character < len(coded.required) and not coded.required[character]
        work.extra[character] = 1 if forbidden else work.offset[character]  # judged once whole
    count_steps(coded, work, 0, row(sets, DOWN, tree[LEFT, 0]), 1, len(coded.owner))
    count_beyond(coded.costs, coded, work, 0, row(sets, DOWN, tree[LEFT, 0]), 1)
    reprice(coded, work)
    work.status[0].violations = 0
    count = refresh(coded, work)
    for added in range(1, n - 1):
        taxon, joint = work.shuffled[added] + 1, n + added - 1
        tip = row(sets, DOWN, taxon)
        spare_empty(coded.gaps, coded, work, row(sets, EDGE, order[0]), tip)
        chosen = _cheapest_edge(coded, work, tip, count)
        count_join(coded, work, row(sets, EDGE, chosen), tip, 1)
        if coded.implied and added % _ADDITIONS_PER_UNIT == 0:
            reprice(coded, work)
        elif coded.implied or coded.gaps is not None:
            relevel(coded, work)
        _add_taxon(coded, work, taxon, joint, chosen)
        order[count], order[count + 1] = taxon, joint
        count += 2
    note_all_changed(work)
