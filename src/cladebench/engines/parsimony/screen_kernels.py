"""The screen: a quick lower bound of what a join costs, which spares most joins from being priced.

Each column has a `level`, the least that a step in it can cost, rounded down to a few bits. The
screen adds up the levels of the columns whose sets are disjoint. Under equal weights that is
their exact price. Arguments named `a` and `b` are positions of rows in the flattened `Work.sets`.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import (
    Vector,
    item,
    load,
    popcount,
    store,
    total,
)
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.cost_kernels import (
    most_saved,
)
from cladebench.engines.parsimony.fitch_kernels import ONE, clash
from cladebench.engines.parsimony.gap_kernels import (
    both_have_states,
    credit,
)
from cladebench.engines.parsimony.rows import (
    BINARY_BLOCK,
    BLOCK,
    PLANE,
    WORD,
    CostLayout,
    GapLayout,
)
from cladebench.engines.parsimony.set_kernels import refresh, rescore, step_price, stepping
from cladebench.engines.parsimony.workspace import (
    IN_USE,
    ONE_FEWER,
    SCREEN_PLANES,
    WHOLE_TREE,
    Work,
)

_TOP_LEVEL = 2**SCREEN_PLANES - 1
_TOP_PRICE = 2  # in mean prices: a dearer step gets the top level, to keep the others apart


@inline
def _block_levels(levels: np.ndarray, planes: int, block: int, disjoint: Vector) -> int:
    start = block * PLANE * SCREEN_PLANES
    counts = popcount(disjoint & load(levels, start))
    if planes > 1:
        counts += popcount(disjoint & load(levels, start + PLANE)) << 1
        if planes > 2:
            counts += popcount(disjoint & load(levels, start + 2 * PLANE)) << 2
            counts += popcount(disjoint & load(levels, start + 3 * PLANE)) << 3
    return total(counts)


@inline
def _word_levels(sets: np.ndarray, levels: np.ndarray, planes: int, a: int, b: int) -> int:
    """Up to 64 binary columns fill one word, which scalar instructions count sooner."""
    disjoint = ~(item(sets, a) & item(sets, b) | item(sets, a + PLANE) & item(sets, b + PLANE))
    found = popcount(disjoint & item(levels, 0)) + (popcount(disjoint & item(levels, PLANE)) << 1)
    if planes > 2:
        found += popcount(disjoint & item(levels, 2 * PLANE)) << 2
        found += popcount(disjoint & item(levels, 3 * PLANE)) << 3
    return found


@inline
def is_one_word(coded: Coded, work: Work) -> bool:
    return coded.blocks[1] == BINARY_BLOCK and len(coded.owner) <= WORD


@inline
def screen(coded: Coded, work: Work, one_word: bool, planes: int, a: int, b: int, most: int) -> int:
    """A lower bound, in levels, of the price of joining two rows. It may stop once past `most`."""
    sets, blocks, levels = work.sets, coded.blocks, work.levels
    if one_word:
        return _word_levels(sets, levels, planes, a, b)
    if sets.shape[2] == BINARY_BLOCK:
        return _block_levels(levels, planes, 0, clash(sets, a, b, 0, BINARY_BLOCK))
    found = _block_levels(levels, planes, 0, clash(sets, a, b, 0, blocks[1]))
    for block in range(1, len(blocks) - 1):
        if found > most:
            break
        disjoint = clash(sets, a, b, blocks[block], blocks[block + 1])
        found += _block_levels(levels, planes, block, disjoint)
    return found


@inline
def allowance(coded: Coded, work: Work, a: int, b: int) -> int:
    """The levels by which a join may cost less than the screen says: 0 for plain characters."""
    return _allowance(coded.costs, coded.gaps, work, a, b)


@inline
def _allowance(costs: CostLayout | None, gaps: GapLayout | None, work: Work, a: int, b: int) -> int:
    if costs is None:
        return 0
    return work.status[0].leeway + work.status[0].dearest * credit(gaps, work.sets, a, b)


@inline
def passes(
    coded: Coded, work: Work, one_word: bool, planes: int, a: int, b: int, most: int
) -> bool:
    """Whether a join of two rows may cost no more than so many levels."""
    most += allowance(coded, work, a, b)
    return screen(coded, work, one_word, planes, a, b, most) <= most


@inline
def _scan(coded: Coded, work: Work, one_word: bool, planes: int, edges: Any, most: int) -> int:
    (a, nodes, first, end), rows = edges, work.rows
    while first < end:
        b = rows[nodes[np.uint32(first)]]
        if passes(coded, work, one_word, planes, a, b, most):
            break
        first += 1
    return first


@inline
def next_passing(
    coded: Coded, work: Work, a: int, part: int, first: int, end: int, most: int
) -> int:
    """The place of the next of a part's edges whose join with the row `a` passes the screen."""
    edges, planes = (a, work.parts[part], first, end), work.status[0].planes
    # Each call has constant arguments, so that the compiler makes a tight loop of each.
    if not is_one_word(coded, work):
        return _scan(coded, work, False, planes, edges, most)
    if planes <= 2:
        return _scan(coded, work, True, 2, edges, most)
    return _scan(coded, work, True, SCREEN_PLANES, edges, most)


@inner
def reprice(coded: Coded, work: Work, for_cuts: bool) -> None:
    """Set the screen from the weights and, under implied weights, the extra steps.

    `for_cuts` also prepares the two screens that `focus` blends.
    """
    status = work.status[0]
    highest = summed = heaviest = 0.0
    used, whole = 0, not coded.implied
    for character in range(len(coded.required), len(coded.span)):
        price = step_price(coded, work, character, work.extra[character])
        highest, summed, used = max(highest, price), summed + price, used + (price > 0)
        heaviest = max(heaviest, work.weights[character])
        whole &= price == int(price)
    whole &= highest <= _TOP_LEVEL
    status.unit = (
        1.0 if whole or not used else min(highest, _TOP_PRICE * summed / used) / _TOP_LEVEL
    )
    status.planes = SCREEN_PLANES if not whole or highest > 3 else 1 + (highest > 1)
    status.linear = whole
    status.priced = len(coded.required) if status.linear else len(coded.owner)
    status.leeway = np.ceil(most_saved(coded.costs, work) / status.unit)
    status.dearest = np.ceil(heaviest * coded.first_step / status.unit)
    _set_levels(coded, work, IN_USE, 0)
    if for_cuts:
        for word in range(0, work.levels[IN_USE].size, PLANE):
            store(work.levels[WHOLE_TREE], word, load(work.levels, word))
        _set_levels(coded, work, ONE_FEWER, 1)


@inner
def _set_levels(coded: Coded, work: Work, screen: int, fewer: int) -> None:
    """Round down each column's least price, were its character to have `fewer` steps."""
    scale = 1 / work.status[0].unit
    for start in range(0, len(coded.owner), WORD):
        ones = twos = fours = eights = np.uint64(0)
        for column in range(min(start + WORD, len(coded.owner)) - 1, start - 1, -1):
            character = coded.owner[np.uint32(column)]
            cheapest = work.extra[character] + coded.span[character] - 1 - fewer
            price = step_price(coded, work, character, cheapest)
            level = np.uint64(np.int64(min(price * scale, _TOP_LEVEL)))
            ones = ones << ONE | level & ONE
            twos = twos << ONE | level >> ONE & ONE
            fours = fours << ONE | level >> np.uint64(2) & ONE
            eights = eights << ONE | level >> np.uint64(3)
        for plane, bits in enumerate((ones, twos, fours, eights)):
            work.levels[screen, start // BLOCK, plane, start // WORD % PLANE] = bits


@inline
def _sharpen(coded: Coded, work: Work, a: int, b: int) -> None:
    """Raise the screen for the columns that lose a step when the join of two rows is cut."""
    levels, size = work.levels, work.levels[IN_USE].size
    for block in range(len(coded.blocks) - 1):
        lost = stepping(coded, work.sets, a, b, block)
        for plane in range(SCREEN_PLANES):
            word = PLANE * (SCREEN_PLANES * block + plane)
            whole = load(levels, WHOLE_TREE * size + word)
            cut = load(levels, ONE_FEWER * size + word)
            store(levels, word, whole ^ (whole ^ cut) & lost)


@inline
def spare_empty(gaps: GapLayout | None, coded: Coded, work: Work, a: int, b: int) -> None:
    """Lower the screen for joins of two parts, in the columns where one part has no states."""
    if gaps is None:
        return
    for block in range(len(coded.blocks) - 1):
        counted = both_have_states(gaps, work.sets, a, b, block)
        for plane in range(SCREEN_PLANES):
            word = PLANE * (SCREEN_PLANES * block + plane)
            store(work.levels, word, load(work.levels, word) & counted)


@inline
def focus(coded: Coded, work: Work, a: int, b: int) -> None:
    """Fit the screen to a tree whose join of two rows is cut, and no longer counted."""
    if coded.implied and credit(coded.gaps, work.sets, a, b):  # the cut may have added steps
        _set_levels(coded, work, IN_USE, 0)
    elif coded.implied or coded.gaps is not None:
        _sharpen(coded, work, a, b)
    spare_empty(coded.gaps, coded, work, a, b)


@inner
def settle(coded: Coded, work: Work) -> float:
    """Bring everything up to date with a whole tree and the weights. Returns the score."""
    refresh(coded, work)
    score = rescore(coded, work)
    reprice(coded, work, coded.implied or coded.gaps is not None)
    return score
