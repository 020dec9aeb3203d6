"""The rows of the current tree (see `rows`), its steps and its score.

Arguments named `a`, `b`, `out` and `old` are positions of rows in the flattened `Work.sets`.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import (
    Vector,
    any_set,
    lane,
    load,
    lowest_bit,
    opaque,
    store,
)
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.cost_kernels import (
    combine_costs,
    count_costs,
    score_costs,
)
from cladebench.engines.parsimony.fitch_kernels import ALL, ONE, clash, fitch_block
from cladebench.engines.parsimony.gap_kernels import (
    both_have_states,
    combine_regions,
    count_surplus,
    has_surplus,
)
from cladebench.engines.parsimony.rows import (
    BINARY_BLOCK,
    BLOCK,
    PLANE,
    WORD,
    GapLayout,
)
from cladebench.engines.parsimony.tree_kernels import lay_out, tip_count
from cladebench.engines.parsimony.workspace import (
    DOWN,
    EDGE,
    LEFT,
    RIGHT,
    UP,
    Work,
    row,
)

_BLOCK_BITS = BLOCK.bit_length() - 1


@inline
def block_count(columns: int) -> int:
    """How many blocks hold so many columns."""
    return (columns + BLOCK - 1) >> _BLOCK_BITS


@inline
def unpack(coded: Coded, work: Work) -> Any:
    """What `combine` needs. Taken out before a loop, it stays in the processor's registers."""
    return work.sets, coded.blocks, coded.gaps, coded.costs, work.vectors


@inline
def combine(unpacked: Any, out: int, a: int, b: int, old: int) -> bool:
    """Combine two rows into a third. Returns whether that differs from the row `old`."""
    sets, blocks, gaps, costs, vectors = unpacked
    changed = _combine_columns(gaps, sets, blocks, out, a, b, old)
    return changed | combine_costs(costs, vectors, out, a, b, old)


@inline
def _combine_columns(
    gaps: GapLayout | None, sets: np.ndarray, blocks: np.ndarray, out: int, a: int, b: int, old: int
) -> bool:
    if gaps is not None:
        return combine_regions(gaps, sets, blocks, out, a, b, old)
    if sets.shape[2] == BINARY_BLOCK:  # the compiler drops every loop
        return any_set(fitch_block(sets, out, a, b, old, 0, BINARY_BLOCK, ALL)[0])
    difference = fitch_block(sets, out, a, b, old, 0, blocks[1], ALL)[0]
    for block in range(1, len(blocks) - 1):
        difference |= fitch_block(sets, out, a, b, old, blocks[block], blocks[block + 1], ALL)[0]
    return any_set(difference)


@inline
def stepping(coded: Coded, sets: np.ndarray, a: int, b: int, block: int) -> Vector:
    """The columns of one block that gain a step, any surplus aside, when two rows are joined."""
    disjoint = clash(sets, a, b, coded.blocks[block], coded.blocks[block + 1])
    return disjoint & both_have_states(coded.gaps, sets, a, b, block)


@inner
def refresh(coded: Coded, work: Work) -> int:
    """Lay the tree out and compute all its rows. Returns its number of edges."""
    sets, unpacked, tree, order = work.sets, unpack(coded, work), work.tree, work.order
    count = lay_out(tree, order, work.position, work.size)
    n = tip_count(tree)
    forks = 0
    for place in range(count):
        work.forks[forks] = order[place]
        forks += order[place] >= n
    for index in range(forks - 1, -1, -1):
        node = work.forks[index]
        left, right = row(sets, DOWN, tree[LEFT, node]), row(sets, DOWN, tree[RIGHT, node])
        combine(unpacked, row(sets, DOWN, node), left, right, 0)
    for word in range(0, sets.shape[2], PLANE):  # above the top node is only tip 0
        store(sets, row(sets, UP, order[0]) + opaque(word), load(sets, word))
    for index in range(forks):
        node = work.forks[index]
        left, right, above = tree[LEFT, node], tree[RIGHT, node], row(sets, UP, node)
        combine(unpacked, row(sets, UP, left), above, row(sets, DOWN, right), 0)
        combine(unpacked, row(sets, UP, right), above, row(sets, DOWN, left), 0)
    for place in range(count):
        node = order[place]
        combine(unpacked, row(sets, EDGE, node), row(sets, UP, node), row(sets, DOWN, node), 0)
    return count


@inline
def step_price(coded: Coded, work: Work, character: int, extra: int) -> float:
    """What one more step costs a character that has so many extra steps."""
    index = np.uint32(extra + coded.origin[character])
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
        disjoint = stepping(coded, work.sets, a, b, block)
        for word in range(PLANE):
            bits = lane(disjoint, word)
            while bits:
                column = BLOCK * block + WORD * word + lowest_bit(bits)
                if column >= columns:
                    break
                character = coded.owner[np.uint32(column)]
                bits &= bits - ONE
                fewer = work.extra[character] - (sign < 0)
                work.extra[character] += sign
                if character < len(coded.required):
                    violations += step_violations(coded, character, fewer)
                else:
                    price += step_price(coded, work, character, fewer)
    return price, violations


@inline
def count_beyond(coded: Coded, work: Work, a: int, b: int, sign: int) -> float:
    """Like `count_steps`, for the surplus of columns with gaps, and for step matrices."""
    price = count_surplus(coded.gaps, coded, work, a, b, sign)
    return price + count_costs(coded.costs, work, a, b, sign)


@inline
def price_beyond(coded: Coded, work: Work, a: int, b: int) -> float:
    """What `count_beyond` would add after `count_steps`, leaving the counts as they are."""
    return _surplus_price(coded.gaps, coded, work, a, b) + count_costs(coded.costs, work, a, b, 0)


@inline
def _surplus_price(gaps: GapLayout | None, coded: Coded, work: Work, a: int, b: int) -> float:
    if gaps is None:
        return 0.0
    if not has_surplus(coded, work, a, b):
        return 0.0
    price = 0.0
    for sign in (1, -1):  # what is added is taken away again
        count_steps(coded, work, a, b, sign, work.status[0].priced)
        price += count_surplus(gaps, coded, work, a, b, sign) * (sign > 0)
    return price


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
        if characters > len(coded.required):
            count_beyond(coded, work, left, right, 1)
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
    for character in range(len(coded.required), len(coded.span)):
        fit = coded.fit[work.extra[character] + coded.origin[character]]
        score += work.weights[character] * fit
    score += score_costs(coded.costs, work)
    status.score = score + status.violations * coded.penalty
    return status.score
