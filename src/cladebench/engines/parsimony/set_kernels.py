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
    put_item,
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
    CostLayout,
    GapLayout,
)
from cladebench.engines.parsimony.tree_kernels import lay_out, tip_count
from cladebench.engines.parsimony.workspace import (
    DOWN,
    EDGE,
    FIRST_SOURCE,
    LEFT,
    RIGHT,
    SECOND_SOURCE,
    UP,
    VERSION,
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
    return work.sets, coded.blocks, coded, work


@inline
def combine(
    costs: CostLayout | None, unpacked: Any, out: int, a: int, b: int, old: int, whole: bool
) -> bool:
    """Combine two rows into a third. Returns whether that differs from the row `old`.

    Unless `whole`, the costs of step matrices are left out.
    """
    sets, blocks, coded, work = unpacked
    if costs is None:
        return _combine_states(sets, blocks, out, a, b, old)
    changed = _combine_columns(coded.gaps, coded, work, out, a, b, old)
    if whole and len(costs.sizes):
        changed |= combine_costs(coded, work, out, a, b, old)
    return changed


@inline
def _combine_states(
    sets: np.ndarray, blocks: np.ndarray, out: int, a: int, b: int, old: int
) -> bool:
    if sets.shape[2] == BINARY_BLOCK:  # the compiler drops every loop
        return any_set(fitch_block(sets, out, a, b, old, 0, BINARY_BLOCK, ALL)[0])
    difference = fitch_block(sets, out, a, b, old, 0, blocks[1], ALL)[0]
    for block in range(1, len(blocks) - 1):
        difference |= fitch_block(sets, out, a, b, old, blocks[block], blocks[block + 1], ALL)[0]
    return any_set(difference)


@inline
def _combine_columns(
    gaps: GapLayout | None, coded: Coded, work: Work, out: int, a: int, b: int, old: int
) -> bool:
    if gaps is None:
        return _combine_states(work.sets, coded.blocks, out, a, b, old)
    return combine_regions(coded, work, out, a, b, old)


@inline
def stepping(coded: Coded, sets: np.ndarray, a: int, b: int, block: int) -> Vector:
    """The columns of one block that gain a step, any surplus aside, when two rows are joined."""
    disjoint = clash(sets, a, b, coded.blocks[block], coded.blocks[block + 1])
    return disjoint & both_have_states(coded.gaps, sets, a, b, block)


@inline
def note_change(work: Work, index: int | np.uint32) -> None:
    """Give a new version to a row, counted through the DOWN, UP and EDGE rows."""
    work.status[0].version += 1
    work.history[index, VERSION] = work.status[0].version


@inline
def note_all_changed(work: Work) -> None:
    """Call this after making rows without `refresh`."""
    for index in range(len(work.history)):
        note_change(work, index)


@inline
def _update(costs: CostLayout | None, unpacked: Any, work: Work, out: int, a: int, b: int) -> None:
    """Make a row from two others, all counted as for `note_change`.

    A plain row is combined sooner than it is found to be up to date.
    """
    words = unpacked[0].shape[2]
    if costs is None:
        combine(costs, unpacked, out * words, a * words, b * words, 0, True)
        return
    history, made = work.history, np.uint32(out)
    first, second = history[np.uint32(a), VERSION], history[np.uint32(b), VERSION]
    if (history[made, FIRST_SOURCE] != first) | (history[made, SECOND_SOURCE] != second):
        history[made, FIRST_SOURCE], history[made, SECOND_SOURCE] = first, second
        if combine(costs, unpacked, out * words, a * words, b * words, out * words, True):
            note_change(work, made)


@inline
def copy_row(sets: np.ndarray, out: int, a: int) -> None:
    for word in range(0, sets.shape[2], PLANE):
        store(sets, out + opaque(word), load(sets, a + word))


@inline
def link(onward: np.ndarray, node: int, left: int, right: int) -> None:
    """Record which rows are made from each of the three that meet at an inner node."""
    up = len(onward) // 2
    put_item(onward, 2 * (up + node), up + left)
    put_item(onward, 2 * (up + node) + 1, up + right)
    put_item(onward, 2 * left, node)
    put_item(onward, 2 * left + 1, up + right)
    put_item(onward, 2 * right, node)
    put_item(onward, 2 * right + 1, up + left)


@inner
def refresh(coded: Coded, work: Work) -> int:
    """Lay the tree out and bring all its rows up to date. Returns its number of edges."""
    sets, unpacked, tree, order = work.sets, unpack(coded, work), work.tree, work.order
    count = lay_out(tree, order, work.position, work.size)
    n, costs = tip_count(tree), coded.costs
    down, up, edge = DOWN * tree.shape[1], UP * tree.shape[1], EDGE * tree.shape[1]
    forks, onward = work.forks, work.onward
    inner_nodes = 0
    for place in range(count):
        forks[np.uint32(inner_nodes)] = order[place]
        inner_nodes += order[place] >= n
    for index in range(inner_nodes - 1, -1, -1):
        node = forks[np.uint32(index)]
        left, right = tree[LEFT, node], tree[RIGHT, node]
        _update(costs, unpacked, work, down + node, down + left, down + right)

    top = up + order[0]  # above which is only tip 0
    copy_row(sets, top * sets.shape[2], 0)
    onward[order[0], 0] = 0
    work.history[top, VERSION], work.history[top, FIRST_SOURCE] = work.history[down, VERSION], 0
    for index in range(inner_nodes):
        node = forks[index]
        left, right = tree[LEFT, node], tree[RIGHT, node]
        link(onward, node, left, right)
        _update(costs, unpacked, work, up + left, up + node, down + right)
        _update(costs, unpacked, work, up + right, up + node, down + left)
    for place in range(count):
        node = order[place]
        _update(costs, unpacked, work, edge + node, up + node, down + node)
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
def count_beyond(
    costs: CostLayout | None, coded: Coded, work: Work, a: int, b: int, sign: int
) -> float:
    """Like `count_steps`, for the surplus of columns with gaps, and for step matrices.

    With a sign of 0, it only prices what would be added after `count_steps` had added its own.
    """
    if costs is None:
        return 0.0
    price = _count_gaps(coded.gaps, coded, work, a, b, sign)
    return price + count_costs(coded, work, a, b, sign) if len(costs.sizes) else price


@inner
def _count_gaps(
    gaps: GapLayout | None, coded: Coded, work: Work, a: int, b: int, sign: int
) -> float:
    if gaps is None:
        return 0.0
    if sign:
        return count_surplus(coded, work, a, b, sign)
    price = 0.0
    if has_surplus(coded, work, a, b):
        for turn in (1, -1):  # what is added is taken away again
            count_steps(coded, work, a, b, turn, work.status[0].priced)
            price += count_surplus(coded, work, a, b, turn) * (turn > 0)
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
            count_beyond(coded.costs, coded, work, left, right, 1)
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
