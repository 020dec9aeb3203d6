"""Fitch's state sets and the score of the current tree.

Arguments named `a`, `b` and `out` are positions of rows in the flattened `Work.sets`.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import (
    Vector,
    any_set,
    item,
    lane,
    load,
    lowest_bit,
    opaque,
    popcount,
    store,
    total,
)
from cladebench.engines.parsimony.coding import BINARY_BLOCK, BLOCK, PLANE, WORD, Coded
from cladebench.engines.parsimony.tree_kernels import lay_out, tip_count
from cladebench.engines.parsimony.workspace import (
    DOWN,
    EDGE,
    IN_USE,
    LEFT,
    ONE_FEWER,
    RIGHT,
    SCREEN_PLANES,
    UP,
    WHOLE_TREE,
    Work,
    row,
)

_ALL = np.uint64(2**64 - 1)
_BLOCK_BITS = BLOCK.bit_length() - 1
_ONE = np.uint64(1)
_TOP_LEVEL = 2**SCREEN_PLANES - 1
_TOP_PRICE = 2  # in mean prices: a dearer step gets the top level, to keep the others apart


@inline
def block_count(columns: int) -> int:
    """How many blocks hold so many columns."""
    return (columns + BLOCK - 1) >> _BLOCK_BITS


@inline
def clash(sets: np.ndarray, a: int, b: int, first: int, last: int) -> Vector:
    """The columns of one block, with planes from `first` to `last`, whose two sets are disjoint."""
    shared = load(sets, a + first) & load(sets, b + first)
    shared |= load(sets, a + first + PLANE) & load(sets, b + first + PLANE)
    word = first + BINARY_BLOCK
    while word < last:
        shared |= load(sets, a + word) & load(sets, b + word)
        word = opaque(word + PLANE)
    return shared ^ _ALL


@inline
def _merge(sets: np.ndarray, out: int, a: int, b: int, old: int, disjoint: Vector) -> Vector:
    x, y = load(sets, a), load(sets, b)
    merged = (x & y) | (disjoint & (x | y))
    difference = merged ^ load(sets, old)
    store(sets, out, merged)
    return difference


@inline
def _fitch_block(
    sets: np.ndarray, out: int, a: int, b: int, old: int, first: int, last: int
) -> Vector:
    disjoint = clash(sets, a, b, first, last)
    word = first + PLANE
    difference = _merge(sets, out + first, a + first, b + first, old + first, disjoint)
    difference |= _merge(sets, out + word, a + word, b + word, old + word, disjoint)
    word += PLANE
    while word < last:
        difference |= _merge(sets, out + word, a + word, b + word, old + word, disjoint)
        word = opaque(word + PLANE)
    return difference


@inline
def fitch(sets: np.ndarray, blocks: np.ndarray, out: int, a: int, b: int, old: int) -> bool:
    """Combine two rows into a third. Returns whether that differs from the row `old`."""
    if sets.shape[2] == BINARY_BLOCK:  # one binary block: the compiler drops every loop
        return any_set(_fitch_block(sets, out, a, b, old, 0, BINARY_BLOCK))
    difference = _fitch_block(sets, out, a, b, old, 0, blocks[1])
    for block in range(1, len(blocks) - 1):
        difference |= _fitch_block(sets, out, a, b, old, blocks[block], blocks[block + 1])
    return any_set(difference)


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
    return work.sets.shape[2] == BINARY_BLOCK and len(coded.owner) <= WORD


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
def _scan(coded: Coded, work: Work, one_word: bool, planes: int, edges: Any, most: int) -> int:
    (a, nodes, first, end), rows = edges, work.rows
    while first < end:
        b = rows[nodes[np.uint32(first)]]
        if screen(coded, work, one_word, planes, a, b, most) <= most:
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
def refresh(coded: Coded, work: Work) -> int:
    """Lay the tree out and compute all its state sets. Returns its number of edges."""
    sets, blocks, tree, order = work.sets, coded.blocks, work.tree, work.order
    count = lay_out(tree, order, work.position, work.size)
    n = tip_count(tree)
    forks = 0
    for place in range(count):
        work.forks[forks] = order[place]
        forks += order[place] >= n
    for index in range(forks - 1, -1, -1):
        node = work.forks[index]
        left, right = row(sets, DOWN, tree[LEFT, node]), row(sets, DOWN, tree[RIGHT, node])
        fitch(sets, blocks, row(sets, DOWN, node), left, right, 0)
    fitch(sets, blocks, row(sets, UP, order[0]), 0, 0, 0)
    for index in range(forks):
        node = work.forks[index]
        left, right, above = tree[LEFT, node], tree[RIGHT, node], row(sets, UP, node)
        fitch(sets, blocks, row(sets, UP, left), above, row(sets, DOWN, right), 0)
        fitch(sets, blocks, row(sets, UP, right), above, row(sets, DOWN, left), 0)
    for place in range(count):
        node = order[place]
        fitch(sets, blocks, row(sets, EDGE, node), row(sets, UP, node), row(sets, DOWN, node), 0)
    return count


@inline
def step_price(coded: Coded, work: Work, character: int, extra: int) -> float:
    """What one more step costs a character that has so many extra steps."""
    index = np.uint32(extra + len(coded.fit) // 2)
    return work.weights[character] * (coded.fit[np.uint32(index + 1)] - coded.fit[index])


@inline
def step_violations(coded: Coded, constraint: int, extra: int) -> int:
    """How one more step in a constraint's column changes the number of violations."""
    return int(extra >= 0) if coded.required[constraint] else -int(extra == 0)


@inline
def count_steps(
    coded: Coded, work: Work, a: int, b: int, sign: int, columns: int
) -> tuple[float, int]:
    """Add (sign 1) or remove (-1) the steps between two rows, in so many of the first columns.

    Returns their price and violations.
    """
    price, violations = 0.0, 0
    for block in range(block_count(columns)):
        disjoint = clash(work.sets, a, b, coded.blocks[block], coded.blocks[block + 1])
        for word in range(PLANE):
            bits = lane(disjoint, word)
            while bits:
                column = BLOCK * block + WORD * word + lowest_bit(bits)
                if column >= columns:
                    break
                character = coded.owner[np.uint32(column)]
                bits &= bits - _ONE
                fewer = work.extra[character] - (sign < 0)
                work.extra[character] += sign
                if character < len(coded.required):
                    violations += step_violations(coded, character, fewer)
                else:
                    price += step_price(coded, work, character, fewer)
    return price, violations


@inner
def recount(coded: Coded, work: Work, characters: int, columns: int) -> None:
    """Count a whole, refreshed tree's violations, and the extra steps of the first characters."""
    sets, tree = work.sets, work.tree
    for character in range(characters):
        work.extra[character] = work.offset[character]
    for node in range(tip_count(tree) - 1, tree.shape[1]):
        above = node if node >= tip_count(tree) else 0  # the first turn is for tip 0's edge
        left, right = row(sets, DOWN, tree[LEFT, above]), row(sets, DOWN, tree[RIGHT, above])
        count_steps(coded, work, left, right, 1, columns)
    violations = 0
    for constraint in range(len(coded.required)):
        extra = work.extra[constraint]
        violations += max(extra, 0) if coded.required[constraint] else extra <= 0
    work.status[0].violations = violations


@inner
def rescore(coded: Coded, work: Work) -> float:
    """Count the steps of a whole, refreshed tree, and return its score."""
    status, score = work.status[0], 0.0
    recount(coded, work, len(work.extra), len(coded.owner))
    for character in range(len(coded.required), len(work.extra)):
        score += work.weights[character] * coded.fit[work.extra[character] + len(coded.fit) // 2]
    status.score = score + status.violations * coded.penalty
    return status.score


@inner
def reprice(coded: Coded, work: Work, for_cuts: bool) -> None:
    """Set the screen from the weights and, under implied weights, the extra steps.

    `for_cuts` also prepares the two screens that `sharpen` blends.
    """
    status = work.status[0]
    highest = summed = 0.0
    used, whole = 0, not coded.implied
    for character in range(len(coded.required), len(work.extra)):
        price = step_price(coded, work, character, work.extra[character])
        highest, summed, used = max(highest, price), summed + price, used + (price > 0)
        whole &= price == int(price)
    whole &= highest <= _TOP_LEVEL
    status.unit = (
        1.0 if whole or not used else min(highest, _TOP_PRICE * summed / used) / _TOP_LEVEL
    )
    status.planes = SCREEN_PLANES if not whole or highest > 3 else 1 + (highest > 1)
    status.linear = whole
    status.priced = len(coded.required) if status.linear else len(coded.owner)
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
            ones = ones << _ONE | level & _ONE
            twos = twos << _ONE | level >> _ONE & _ONE
            fours = fours << _ONE | level >> np.uint64(2) & _ONE
            eights = eights << _ONE | level >> np.uint64(3)
        for plane, bits in enumerate((ones, twos, fours, eights)):
            work.levels[screen, start // BLOCK, plane, start // WORD % PLANE] = bits


@inline
def sharpen(coded: Coded, work: Work, a: int, b: int) -> None:
    """Raise the screen for the columns that lose a step when the join of two rows is cut."""
    levels, size = work.levels, work.levels[IN_USE].size
    for block in range(len(coded.blocks) - 1):
        lost = clash(work.sets, a, b, coded.blocks[block], coded.blocks[block + 1])
        for plane in range(SCREEN_PLANES):
            word = PLANE * (SCREEN_PLANES * block + plane)
            whole = load(levels, WHOLE_TREE * size + word)
            cut = load(levels, ONE_FEWER * size + word)
            store(levels, word, whole ^ (whole ^ cut) & lost)


@inner
def settle(coded: Coded, work: Work) -> float:
    """Bring everything up to date with a whole tree and the weights. Returns the score."""
    refresh(coded, work)
    score = rescore(coded, work)
    reprice(coded, work, coded.implied)
    return score


@inline
def must_change(coded: Coded, work: Work, node: int, beside: int, parent: int) -> bool:
    """Whether some column changes on the edge above an inner node in every reconstruction.

    That needs the two subtrees at each end to agree with each other, and what they agree on to
    be found in neither subtree at the other end.
    """
    sets, tree = work.sets, work.tree
    a, b = row(sets, DOWN, tree[LEFT, node]), row(sets, DOWN, tree[RIGHT, node])
    c, d = row(sets, DOWN, beside), row(sets, UP, parent)
    below, above = row(sets, DOWN, node), row(sets, UP, node)
    for block in range(len(coded.blocks) - 1):
        first, last = coded.blocks[block], coded.blocks[block + 1]
        forced = (clash(sets, a, b, first, last) | clash(sets, c, d, first, last)) ^ _ALL
        forced &= clash(sets, below, c, first, last) & clash(sets, below, d, first, last)
        forced &= clash(sets, above, a, first, last) & clash(sets, above, b, first, last)
        if any_set(forced):
            return True
    return False
