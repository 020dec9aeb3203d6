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
    lane,
    load,
    lowest_bit,
    opaque,
    popcount,
    put_item,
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
_NEVER = -(1 << 40)  # extra steps that no character has
_BITS = (np.arange(_TOP_LEVEL + 1)[:, None] >> np.arange(SCREEN_PLANES) & 1).astype(np.uint64)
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
def unpack_screen(coded: Coded, work: Work) -> Any:
    """What `screen` needs. Taken out before a loop, it stays in the processor's registers."""
    blocks = coded.blocks
    one_word = blocks[1] == BINARY_BLOCK and len(coded.owner) <= WORD
    return work.sets, work.levels, blocks, blocks[1], work.status[0].planes, one_word


@inline
def screen(unpacked: Any, a: int, b: int, most: int) -> int:
    """A lower bound, in levels, of the price of joining two rows. It may stop once past `most`."""
    sets, levels, blocks, first_end, planes, one_word = unpacked
    if one_word:
        return _word_levels(sets, levels, planes, a, b)
    found = _block_levels(levels, planes, 0, clash(sets, a, b, 0, first_end))
    block = 1
    while block < len(blocks) - 1 and found <= most:
        disjoint = clash(sets, a, b, item(blocks, block), item(blocks, block + 1))
        found += _block_levels(levels, planes, block, disjoint)
        block = opaque(block + 1)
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


@inner
def sift(coded: Coded, work: Work, a: int, first: int, count: int, out: int, most: int) -> int:
    """List the edges whose joins with a row may cost no more than so many levels; return how many.

    It reads `count` edges at `first` in the flattened `work.parts`, and writes at `out`.
    """
    unpacked, parts, rows = unpack_screen(coded, work), work.parts, work.rows
    end, kept = first + count, out
    while first < end:
        node = item(parts, first)
        b = rows[node]
        bound = most + allowance(coded, work, a, b)
        put_item(parts, kept, node)
        kept += screen(unpacked, a, b, bound) <= bound
        first = opaque(first + 1)
    return kept - out


@inner
def reprice(coded: Coded, work: Work) -> None:
    """Set the screen from the weights and, under implied weights, the extra steps."""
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
    for column in range(len(work.levelled)):
        work.levelled[column] = _NEVER
    relevel(coded, work)


@inline
def _level(coded: Coded, work: Work, character: int, extra: int, scale: float) -> np.uint64:
    """The least price of a step in any of a character's columns, in levels and rounded down."""
    price = step_price(coded, work, character, extra + coded.span[character] - 1)
    return np.uint64(np.int64(min(price * scale, _TOP_LEVEL)))


@inline
def _put_level(planes: Vector, bit: int, level: np.uint64) -> Vector:
    """Set one column's level, in a vector that has a word of each plane."""
    bits = load(_BITS, SCREEN_PLANES * np.int64(level))
    return planes ^ (planes >> bit & ONE ^ bits) << bit


@inner
def relevel(coded: Coded, work: Work) -> None:
    """Bring the screens up to date in the columns whose extra steps have changed."""
    levels, size, scale = work.levels, work.levels[IN_USE].size, 1 / work.status[0].unit
    owner, extras, levelled, by_word = coded.owner, work.extra, work.levelled, work.word_levels
    for start in range(0, len(owner), WORD):
        stale, word = np.uint64(0), start // WORD
        for bit in range(min(WORD, len(owner) - start)):
            column = np.uint32(start + bit)
            stale |= np.uint64(extras[owner[column]] != levelled[column]) << np.uint64(bit)
        whole, fewer = load(by_word, 2 * PLANE * word), load(by_word, 2 * PLANE * word + PLANE)
        while stale:
            bit = lowest_bit(stale)
            stale &= stale - ONE
            character = owner[np.uint32(start + bit)]
            levelled[np.uint32(start + bit)] = extra = extras[character]
            whole = _put_level(whole, bit, _level(coded, work, character, extra, scale))
            if coded.implied:
                fewer = _put_level(fewer, bit, _level(coded, work, character, extra - 1, scale))
        store(by_word, 2 * PLANE * word, whole)
        store(by_word, 2 * PLANE * word + PLANE, fewer)
        for plane in range(SCREEN_PLANES):
            at = PLANE * (SCREEN_PLANES * (start // BLOCK) + plane) + word % PLANE
            put_item(levels, at, lane(whole, plane))
            put_item(levels, WHOLE_TREE * size + at, lane(whole, plane))
            put_item(levels, ONE_FEWER * size + at, lane(fewer if coded.implied else whole, plane))


@inline
def sharpen(coded: Coded, work: Work, a: int, b: int) -> None:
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
    if coded.implied and coded.gaps is not None:  # the cut may have added steps
        relevel(coded, work)
    elif coded.implied or coded.gaps is not None:
        sharpen(coded, work, a, b)
    spare_empty(coded.gaps, coded, work, a, b)


@inner
def settle(coded: Coded, work: Work) -> float:
    """Bring everything up to date with a whole tree and the weights. Returns the score."""
    refresh(coded, work)
    score = rescore(coded, work)
    reprice(coded, work)
    return score
