"""Tree bisection and reconnection.

The tree is cut once. Each edge of each part gets the state set that it has with the other part
gone, and a reconnection costs the columns in which the two edges' sets are disjoint. Most edges
fail even against the union of all the other part's sets, so few pairs are ever priced.
"""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import item
from cladebench.compiled.random_kernels import scramble, shuffle
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.cut_kernels import (
    bisect,
    bisect_costs,
    list_edges,
    union_of,
)
from cladebench.engines.parsimony.price_kernels import UNLIMITED, count_join, join_cost, levels_for
from cladebench.engines.parsimony.screen_kernels import (
    focus,
    relevel,
    screen,
    settle,
    sift,
    unpack_screen,
)
from cladebench.engines.parsimony.set_kernels import (
    count_beyond,
    count_steps,
    refresh,
    rescore,
)
from cladebench.engines.parsimony.tree_kernels import (
    hash_clades,
    reconnect,
    tip_count,
)
from cladebench.engines.parsimony.workspace import (
    DOWN,
    MOVE_EDGE,
    MOVE_ROOT,
    PASSED,
    PRUNED,
    RELATIVE_TIE,
    REST,
    SHORTLIST,
    TIE,
    UP,
    Work,
    row,
)

_BATCH = 8  # neighbouring edges, whose sets are alike enough to be screened as one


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
    most = levels_for(work, saved + limit)
    found = edges = roots = 0
    if most + status.leeway >= 0 or coded.gaps is not None:  # with gaps, a join can save steps
        bisect(coded, work, cut, False)
        edges, roots = list_edges(work, cut)
    has_costs = coded.costs is None

    # The longer list is screened against the union of the shorter, and then the shorter against
    # the union of each batch of the longer. Only what is left is screened in pairs.
    part, count, others = (REST, edges, roots) if edges > roots else (PRUNED, roots, edges)
    longer, shorter = part * nodes, (1 - part) * nodes
    if count > 1:
        count = sift(
            coded, work, union_of(coded, work, shorter, others), longer, count, longer, most
        )
    for start in range(longer, longer + count, _BATCH):
        size, listed, shortlist = min(_BATCH, longer + count - start), others, shorter
        if others > 1:
            shortlist, union = SHORTLIST * nodes, union_of(coded, work, start, size)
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
                        bisect_costs(coded.costs, coded, work, cut)
                        has_costs = True
                    change += count_beyond(coded.costs, coded, work, rows[edge], rows[root], 0)
                if change <= limit:
                    work.moves[found, MOVE_EDGE] = edge if edge else cut
                    work.moves[found, MOVE_ROOT] = root
                    work.changes[found] = change
                    found += 1
                    if best:
                        limit = change - TIE
                        most = levels_for(work, saved + limit)
    count_join(coded, work, down, up, 1)
    return found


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
