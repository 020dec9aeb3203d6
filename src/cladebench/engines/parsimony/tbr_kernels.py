"""Tree bisection and reconnection, and random addition.

The tree is cut once. Each edge of each part gets the state set that it has with the other part
gone, and a reconnection costs the columns in which the two edges' sets are disjoint. Most edges
fail even against the union of all the other part's sets, so few pairs are ever priced.
"""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import lane, load, lowest_bit, opaque, spread, store
from cladebench.compiled.random_kernels import below, scramble, shuffle
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.rows import BLOCK, PLANE, WORD, CostLayout
from cladebench.engines.parsimony.screen_kernels import (
    allowance,
    focus,
    is_one_word,
    next_passing,
    passes,
    reprice,
    screen,
    settle,
    spare_empty,
)
from cladebench.engines.parsimony.set_kernels import (
    block_count,
    combine,
    count_beyond,
    count_steps,
    recount,
    refresh,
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
    PRUNED,
    QUEUE_ENTRY,
    RELATIVE_TIE,
    REST,
    RIGHT,
    TIE,
    UP,
    Work,
    row,
)

_UNLIMITED = 1 << 40  # more levels than any join has
_ROUNDING = 1e-10  # of a level, so that a price of exactly so many levels passes the screen


@inline
def _enqueue(queue: np.ndarray, tail: int, node: int, a: int, b: int) -> int:
    """Note that the set above `node` is now the combination of two rows."""
    queue[np.uint32(tail)] = node
    queue[np.uint32(tail + 1)] = a
    queue[np.uint32(tail + 2)] = b
    return tail + QUEUE_ENTRY


@inline
def _enqueue_children(work: Work, tail: int, node: int, above: int, wanted: bool) -> int:
    """Note that the set above `node` is now the row `above`. Written without branches."""
    left, right = work.tree[LEFT, node], work.tree[RIGHT, node]
    _enqueue(work.queue, tail, left, above, row(work.sets, DOWN, right))
    _enqueue(work.queue, tail + QUEUE_ENTRY, right, above, row(work.sets, DOWN, left))
    return tail + 2 * QUEUE_ENTRY * (wanted & (node >= tip_count(work.tree)))


@inline
def _bisect(coded: Coded, work: Work, cut: int, whole: bool) -> None:
    """Point `work.rows`, by node, at each edge's set once the tree is cut above `cut`.

    Sets are recomputed outwards from the cut only as far as they change. `whole` is as for
    `combine`. Tip 0 stands for the place where the cut part hangs now.
    """
    sets, tree, rows, queue = work.sets, work.tree, work.rows, work.queue
    unpacked = unpack(coded, work)
    for node in range(len(rows)):
        rows[node] = row(sets, EDGE, node)
    tail = 0
    if cut >= tip_count(tree):
        left, right = tree[LEFT, cut], tree[RIGHT, cut]
        tail = _enqueue_children(work, tail, left, row(sets, DOWN, right), True)
        tail = _enqueue_children(work, tail, right, row(sets, DOWN, left), True)
    child = tree[PARENT, cut]
    if child:
        stump = sibling(tree, cut)
        tail = _enqueue_children(work, tail, stump, row(sets, UP, child), True)
        lower = row(sets, DOWN, stump)
        while tree[PARENT, child]:
            node, beside = tree[PARENT, child], sibling(tree, child)
            tail = _enqueue(queue, tail, beside, lower, row(sets, UP, node))
            fresh = row(sets, CUT, node)
            if not combine(
                coded.costs,
                unpacked,
                fresh,
                lower,
                row(sets, DOWN, beside),
                row(sets, DOWN, node),
                whole,
            ):
                break
            rows[node] = row(sets, CUT_EDGE, node)
            combine(coded.costs, unpacked, rows[node], fresh, row(sets, UP, node), 0, whole)
            child, lower = node, fresh
    head = 0
    while head < tail:
        node, a, b = queue[np.uint32(head)], queue[np.uint32(head + 1)], queue[np.uint32(head + 2)]
        head += QUEUE_ENTRY
        fresh = row(sets, CUT, node)
        changed = combine(coded.costs, unpacked, fresh, a, b, row(sets, UP, node), whole)
        if changed or coded.costs is None:  # a plain row costs less than a wrong guess at this
            rows[node] = row(sets, CUT_EDGE, node)
            combine(coded.costs, unpacked, rows[node], fresh, row(sets, DOWN, node), 0, whole)
        tail = _enqueue_children(work, tail, node, fresh, changed)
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
    for place in range(first, last):
        node = work.order[np.uint32(place)]
        work.parts[part, np.uint32(count)] = node
        count += (node != skip) & (node != omit)
    return count


@inline
def _sift(coded: Coded, work: Work, part: int, count: int, others: int, most: int) -> int:
    """Keep those edges of one part that pass the screen against the union of the other's sets."""
    sets, parts, rows = work.sets, work.parts, work.rows
    union = rows[parts[1 - part, 0]]
    if others > 1:
        union = row(sets, CUT, 0)  # free, as tip 0 has no edge above it
        word = 0
        while word < coded.screened:
            merged = spread(np.uint64(0))
            index = 0
            while index < others:
                merged |= load(sets, rows[parts[1 - part, np.uint32(index)]] + word)
                index = opaque(index + 1)
            store(sets, union + word, merged)
            word += PLANE
    kept, planes = 0, work.status[0].planes
    for index in range(count):
        node = parts[part, index]
        parts[part, np.uint32(kept)] = node
        kept += passes(coded, work, is_one_word(coded, work), planes, rows[node], union, most)
    return kept


@inline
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
    if status.violations or price > _UNLIMITED * status.unit:
        return _UNLIMITED
    return int(np.floor(price / status.unit + _ROUNDING))


@inline
def find_moves(coded: Coded, work: Work, cut: int, limit: float, best: bool) -> int:
    """List the TBR moves at one cut that change the score by at most `limit`; return how many.

    With `best`, each move listed is better than the one before, so the last is the best.
    A move is an edge and a root for `reconnect`, in `work.moves`; see also `work.changes`.
    """
    sets, tree, rows, parts = work.sets, work.tree, work.rows, work.parts
    status = work.status[0]
    down, up = row(sets, DOWN, cut), row(sets, UP, cut)
    saved, spared = count_steps(coded, work, down, up, -1, status.priced)
    saved += count_beyond(coded.costs, coded, work, down, up, -1)
    focus(coded, work, down, up)
    if status.linear:
        saved += screen(coded, work, is_one_word(coded, work), status.planes, down, up, _UNLIMITED)
    most = _levels(work, saved + limit)
    found = 0
    if most + status.leeway >= 0 or coded.gaps is not None:  # with gaps, a join can save steps
        _bisect(coded, work, cut, False)
        has_costs = coded.costs is None
        start, joint = work.position[cut], tree[PARENT, cut]
        end = start + work.size[cut]
        stump = sibling(tree, cut) if joint else cut
        roots = _list_edges(work, PRUNED, 0, start, end, tree[LEFT, cut], tree[RIGHT, cut])
        parts[REST, 0] = 0
        edges = _list_edges(work, REST, 1, 0, start, joint, stump)
        edges = _list_edges(work, REST, edges, end, len(rows) - 1, joint, stump)
        part, count, others = (REST, edges, roots) if edges > roots else (PRUNED, roots, edges)
        for _ in range(0 if is_one_word(coded, work) else 2):  # one word is not worth sifting
            if others and count > 1:
                count = _sift(coded, work, part, count, others, most)
            part, count, others = 1 - part, others, count
        if count < others:  # the longer list goes innermost
            part, count, others = 1 - part, others, count
        for first in range(others):
            fixed, second = parts[1 - part, first], -1
            while True:
                second = next_passing(coded, work, rows[fixed], part, second + 1, count, most)
                if second == count:
                    break
                other = parts[part, second]
                edge, root = (fixed, other) if part == PRUNED else (other, fixed)
                a, b = rows[edge], rows[root]
                if edge == 0 and root == cut:
                    continue
                levels = screen(
                    coded, work, is_one_word(coded, work), status.planes, a, b, _UNLIMITED
                )
                change = levels * status.linear - saved
                if status.priced:
                    change += _join_price(coded, work, a, b, spared, saved + limit)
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
    count_steps(coded, work, down, up, 1, status.priced)
    count_beyond(coded.costs, coded, work, down, up, 1)
    return found


@inner
def list_moves(coded: Coded, work: Work, cut: int, limit: float, best: bool) -> int:
    """`find_moves`, compiled once for all its callers."""
    return find_moves(coded, work, cut, limit, best)


@inner
def make_move(coded: Coded, work: Work, cut: int, move: int) -> None:
    """Make one of the moves just listed, and bring the workspace up to date."""
    reconnect(work.tree, cut, work.moves[move, MOVE_EDGE], work.moves[move, MOVE_ROOT])
    if work.status[0].linear:
        work.status[0].score += work.changes[move]
        refresh(coded, work)
        if len(coded.required):
            recount(coded, work, len(coded.required), len(coded.required))
    else:
        settle(coded, work)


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
        found = find_moves(coded, work, cut, -TIE * (1 + RELATIVE_TIE * work.status[0].score), True)
        failures += 1
        if found:
            make_move(coded, work, cut, found - 1)
            failures = count if is_peak(work, known) else 1
    return work.status[0].score


@inner
def add_taxa(coded: Coded, work: Work) -> None:
    """Build a tree by adding taxa in random order, each at its cheapest place."""
    sets, tree, status = work.sets, work.tree, work.status[0]
    n = tip_count(tree)
    shuffle(work.stream, work.shuffled, n - 1)
    tree[LEFT, 0] = work.shuffled[0] + 1
    tree[PARENT, work.shuffled[0] + 1] = 0
    for character in range(len(work.extra)):
        forbidden = character < len(coded.required) and not coded.required[character]
        work.extra[character] = 1 if forbidden else work.offset[character]  # judged once whole
    count_steps(coded, work, 0, row(sets, DOWN, tree[LEFT, 0]), 1, len(coded.owner))
    count_beyond(coded.costs, coded, work, 0, row(sets, DOWN, tree[LEFT, 0]), 1)
    reprice(coded, work, False)
    status.violations = 0
    for added in range(1, n - 1):
        count = refresh(coded, work)
        taxon = work.shuffled[added] + 1
        tip = row(sets, DOWN, taxon)
        spare_empty(coded.gaps, coded, work, row(sets, EDGE, work.order[0]), tip)
        place = below(work.stream, count)
        chosen, cheapest, most = 0, np.inf, _UNLIMITED
        for _ in range(count):
            place = place + 1 if place + 1 < count else 0
            edge = row(sets, EDGE, work.order[place])
            bound = most + allowance(coded, work, edge, tip)
            levels = screen(coded, work, is_one_word(coded, work), status.planes, edge, tip, bound)
            if levels <= bound:
                price = float(levels * status.linear)
                if status.priced:
                    price += _join_price(coded, work, edge, tip, 0, cheapest)
                if price < np.inf:
                    price += count_beyond(coded.costs, coded, work, edge, tip, 0)
                if price < cheapest:
                    chosen, cheapest = work.order[place], price
                    most = _levels(work, price - TIE)
        count_steps(coded, work, row(sets, EDGE, chosen), tip, 1, status.priced)
        count_beyond(coded.costs, coded, work, row(sets, EDGE, chosen), tip, 1)
        if coded.implied or coded.gaps is not None:
            reprice(coded, work, False)
        attach(tree, taxon, n + added - 1, chosen)
