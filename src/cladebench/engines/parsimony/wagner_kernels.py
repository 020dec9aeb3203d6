"""Random addition, which builds a Wagner tree."""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import item
from cladebench.compiled.random_kernels import below, shuffle
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.cut_kernels import (
    dequeue,
    edge_of,
    enqueue,
    unpack_walk,
)
from cladebench.engines.parsimony.price_kernels import UNLIMITED, count_join, join_cost, levels_for
from cladebench.engines.parsimony.screen_kernels import (
    allowance,
    relevel,
    reprice,
    screen,
    spare_empty,
    unpack_screen,
)
from cladebench.engines.parsimony.set_kernels import (
    combine,
    copy_row,
    count_beyond,
    count_steps,
    link,
    note_all_changed,
    refresh,
    unpack,
)
from cladebench.engines.parsimony.tree_kernels import (
    attach,
    tip_count,
)
from cladebench.engines.parsimony.workspace import (
    DOWN,
    EDGE,
    LEFT,
    PARENT,
    QUEUE_ENTRY,
    RIGHT,
    TIE,
    UP,
    Work,
    row,
)

_ADDITIONS_PER_UNIT = 16  # prices fall as a tree grows, so the screen needs a smaller unit


@inline
def _add_taxon(coded: Coded, work: Work, taxon: int, joint: int, edge: int) -> None:
    """`attach` a taxon, and recompute rows outwards from it as far as they change."""
    sets, tree, unpacked, walk = work.sets, work.tree, unpack(coded, work), unpack_walk(work)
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
    head, tail = 0, enqueue(walk, 0, taxon, tip, True)
    while head < tail:
        index, a, b = dequeue(walk, head)
        head += QUEUE_ENTRY
        (node, facing), out = edge_of(nodes, index), index * words
        changed = combine(coded.costs, unpacked, out, a, b, out, True)
        combine(coded.costs, unpacked, row(sets, EDGE, node), out, facing * words, 0, True)
        tail = enqueue(walk, tail, index, out, changed)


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
                most = levels_for(work, price - TIE)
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
