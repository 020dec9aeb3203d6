"""Whether an edge is needed, or collapses because its minimum length is zero."""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import (
    any_set,
    lane,
    lowest_bit,
    spread,
)
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.cost_kernels import (
    costs_must_change,
)
from cladebench.engines.parsimony.fitch_kernels import ALL, ONE, clash
from cladebench.engines.parsimony.gap_kernels import (
    bit_of,
    both_apply,
    odd_columns,
    surplus,
)
from cladebench.engines.parsimony.rows import (
    PLANE,
    WORD,
    GapLayout,
)
from cladebench.engines.parsimony.set_kernels import combine, stepping, unpack
from cladebench.engines.parsimony.workspace import (
    CUT,
    CUT_EDGE,
    DOWN,
    LEFT,
    RIGHT,
    UP,
    Work,
    row,
)


@inline
def must_change(coded: Coded, work: Work, node: int, beside: int, parent: int) -> bool:
    """Whether some character changes on the edge above an inner node in every reconstruction.

    For a column, that needs the two subtrees at each end to agree with each other, and what they
    agree on to be found in neither subtree at the other end.
    """
    sets, tree = work.sets, work.tree
    a, b = row(sets, DOWN, tree[LEFT, node]), row(sets, DOWN, tree[RIGHT, node])
    c, d = row(sets, DOWN, beside), row(sets, UP, parent)
    below, above = row(sets, DOWN, node), row(sets, UP, node)
    for block in range(len(coded.blocks) - 1):
        first, last = coded.blocks[block], coded.blocks[block + 1]
        forced = (clash(sets, a, b, first, last) | clash(sets, c, d, first, last)) ^ ALL
        forced &= clash(sets, below, c, first, last) & clash(sets, below, d, first, last)
        forced &= clash(sets, above, a, first, last) & clash(sets, above, b, first, last)
        forced &= both_apply(coded.gaps, sets, a, b, block) & both_apply(
            coded.gaps, sets, c, d, block
        )
        if any_set(forced):
            return True
    if costs_must_change(coded.costs, work, below, above):
        return True
    return _regions_need(coded.gaps, coded, work, (a, b, c, d, below, above))


@inline
def _regions_need(gaps: GapLayout | None, coded: Coded, work: Work, rows: Any) -> bool:
    """Whether a column with gaps gains steps in one of the other two ways to resolve an edge.

    Such a column has no set of best reconstructions. For one that has, this test is the same.
    """
    if gaps is None:
        return False
    a, b, c, d, _, _ = rows
    first, second = row(work.sets, CUT, 0), row(work.sets, CUT_EDGE, 0)  # tip 0 has no edge above
    for _ in range(2):
        combine(coded.costs, unpack(coded, work), first, a, c, first, False)
        combine(coded.costs, unpack(coded, work), second, b, d, second, False)
        if _gains_steps(coded, work, rows, (a, c, b, d, first, second)):
            return True
        c, d = d, c
    return False


@inline
def _steps_in_joins(coded: Coded, sets: np.ndarray, rows: Any, block: int) -> Any:
    """Over three pairs of rows: the two bits of each column's steps, and the odd columns."""
    twos = ones = odd = spread(np.uint64(0))
    for pair in range(0, len(rows), 2):
        steps = stepping(coded, sets, rows[pair], rows[pair + 1], block)
        twos, ones = twos | (ones & steps), ones ^ steps
        odd |= odd_columns(coded, sets, rows[pair], rows[pair + 1], block)
    return twos, ones, odd


@inner
def _gains_steps(coded: Coded, work: Work, before: Any, after: Any) -> bool:
    """Whether some column has more steps in the three joins `after` than in those `before`."""
    for block in range(len(coded.blocks) - 1):
        twos, ones, odd = _steps_in_joins(coded, work.sets, before, block)
        new_twos, new_ones, new_odd = _steps_in_joins(coded, work.sets, after, block)
        more = (new_twos & (twos ^ ALL)) | ((new_twos ^ twos ^ ALL) & new_ones & (ones ^ ALL))
        odd |= new_odd
        if any_set(more & (odd ^ ALL)):
            return True
        for word in range(PLANE):
            bits = lane(odd, word)
            while bits:
                place = WORD * word + lowest_bit(bits)
                bits &= bits - ONE
                gain = 2 * (bit_of(new_twos, place) - bit_of(twos, place))
                gain += bit_of(new_ones, place) - bit_of(ones, place)
                for pair in range(0, len(before), 2):
                    gain += surplus(coded, work, after[pair], after[pair + 1], block, place)
                    gain -= surplus(coded, work, before[pair], before[pair + 1], block, place)
                if gain > 0:
                    return True
    return False
