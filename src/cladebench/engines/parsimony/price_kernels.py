"""The exact price of joining two rows, for the joins that pass the screen."""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import lane, lowest_bit
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.rows import BLOCK, PLANE, WORD
from cladebench.engines.parsimony.screen_kernels import (
    allowance,
    screen,
    unpack_screen,
)
from cladebench.engines.parsimony.set_kernels import (
    block_count,
    count_beyond,
    count_steps,
    step_price,
    step_violations,
    stepping,
)
from cladebench.engines.parsimony.workspace import (
    Work,
)

UNLIMITED = 1 << 40  # more levels than any join has
_ROUNDING = 1e-10  # of a level, so that a price of exactly so many levels passes the screen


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
def levels_for(work: Work, price: float) -> int:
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


@inline
def count_join(coded: Coded, work: Work, a: int, b: int, sign: int) -> None:
    """Add (sign 1) or remove (-1) all the steps between two rows that the screen cannot price."""
    count_steps(coded, work, a, b, sign, work.status[0].priced)
    count_beyond(coded.costs, coded, work, a, b, sign)
