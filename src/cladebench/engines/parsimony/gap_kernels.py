"""Inapplicable cells (Brazeau, Guillerme & Smith 2019), in a form that prices a join at once.

Their first two passes make a character apply at each node where some most parsimonious
reconstruction of "applies or not" has it apply. Its steps are the changes within each region
where it applies, and one for each region after the first. So a subtree can be summed up by:

- MAY_APPLY and MAY_NOT, Fitch's set for "applies or not".
- Its state set, supposing that the character applies at its parent. That set is empty if no
  scored tip would then be in the parent's region.
- MERGES, the steps that this supposition saves within the subtree, by making one region of several
  that share a state. It is a signed binary number, with a plane for each bit.
- HAS_STATES, whether any of its tips is scored.

Joining two subtrees that both have states costs a step where their sets are disjoint, as in
Fitch's algorithm, and the screen counts those steps. The few `odd` columns have a `surplus` over
that. It can be negative, so each row has a `credit`, by which the screen must be lenient.

A function whose `gaps` may be None is then compiled to nothing.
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
    put_item,
    spread,
    store,
    total,
)
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.fitch_kernels import ALL, ONE, clash, fitch_block
from cladebench.engines.parsimony.rows import (
    BLOCK,
    CREDIT,
    HAS_STATES,
    MAY_APPLY,
    MAY_NOT,
    MERGES,
    PLANE,
    SEVERAL,
    WORD,
    GapLayout,
)
from cladebench.engines.parsimony.workspace import Work


@inline
def _put(sets: np.ndarray, out: int, old: int, plane: Vector) -> Vector:
    """Store a plane, and return the columns in which it differs from another."""
    difference = plane ^ load(sets, old)
    store(sets, out, plane)
    return difference


@inner
def combine_regions(coded: Coded, work: Work, out: int, a: int, b: int, old: int) -> bool:
    """Combine two rows' states and gap planes. Returns whether they differ from the row `old`."""
    gaps, sets, blocks = coded.gaps, work.sets, coded.blocks
    difference = spread(np.uint64(0))
    credit = several = np.int64(0)
    # Most rows have no more than one merge in any column, and so only one plane to add.
    had_several = _several(gaps, sets, a) | _several(gaps, sets, b)
    had_several |= _several(gaps, sets, old) | _several(gaps, sets, out)
    for block in range(len(blocks) - 1):
        at = gaps.start + block * gaps.width
        apply_a, apply_b = load(sets, a + at + MAY_APPLY), load(sets, b + at + MAY_APPLY)
        not_a, not_b = load(sets, a + at + MAY_NOT), load(sets, b + at + MAY_NOT)
        may_apply = (apply_a & apply_b) | ((not_a & not_b) ^ ALL)
        may_not = (not_a & not_b) | ((apply_a & apply_b) ^ ALL)
        has_states = load(sets, a + at + HAS_STATES) | load(sets, b + at + HAS_STATES)
        difference |= _put(sets, out + at + MAY_APPLY, old + at + MAY_APPLY, may_apply)
        difference |= _put(sets, out + at + MAY_NOT, old + at + MAY_NOT, may_not)
        difference |= _put(sets, out + at + HAS_STATES, old + at + HAS_STATES, has_states)

        reached = apply_a | apply_b  # the character applies here if it does at the parent
        changed, disjoint = fitch_block(
            sets, out, a, b, old, blocks[block], blocks[block + 1], reached
        )

        # The children's merges are added up, with one more if their own regions share a state.
        undecided, word = reached & may_not, at + MERGES
        ones, carry = _add(sets, a + word, b + word, disjoint ^ ALL, undecided)
        difference |= changed | _put(sets, out + word, old + word, ones)
        if not (had_several or any_set(carry)):
            credit += total(popcount(ones & (may_apply ^ ALL)))
            continue
        higher = sign = spread(np.uint64(0))
        while word + PLANE < at + gaps.width:
            word = opaque(word + PLANE)
            sign, carry = _add(sets, a + word, b + word, carry, undecided)
            difference |= _put(sets, out + word, old + word, sign)
            higher |= sign
        saving = (ones | higher) & (may_apply ^ sign ^ ALL)  # where the surplus can be negative
        credit += total(_magnitudes(sets, out + at + MERGES, out + at + gaps.width, saving, sign))
        several |= any_set(higher)
    put_item(sets, out + gaps.totals + CREDIT, credit)
    put_item(sets, out + gaps.totals + SEVERAL, several)
    return any_set(difference)


@inline
def _several(gaps: GapLayout, sets: np.ndarray, row: int) -> np.uint64:
    return item(sets, row + gaps.totals + SEVERAL)


@inline
def _add(sets: np.ndarray, a: int, b: int, carry: Vector, kept: Vector) -> tuple[Vector, Vector]:
    """Add one bit of two numbers in some columns. Returns that of their sum, and the carry."""
    x, y = load(sets, a), load(sets, b)
    return (x ^ y ^ carry) & kept, ((x & y) | (carry & (x ^ y))) & kept


@inline
def _magnitudes(sets: np.ndarray, first: int, last: int, columns: Vector, sign: Vector) -> Vector:
    """The sum of the sizes of some columns' signed numbers, by lane."""
    found = popcount(columns & sign)
    for bit in range((last - first) // PLANE):
        found += popcount(columns & (load(sets, first + PLANE * opaque(bit)) ^ sign)) << bit
    return found


@inline
def credit(gaps: GapLayout | None, sets: np.ndarray, a: int, b: int) -> Any:
    """The most steps by which a join of two rows can cost less than the screen says."""
    if gaps is None:
        return 0
    return np.int64(item(sets, a + gaps.totals + CREDIT) + item(sets, b + gaps.totals + CREDIT))


@inline
def both_have_states(gaps: GapLayout | None, sets: np.ndarray, a: int, b: int, block: int) -> Any:
    """The columns of a block in which disjoint sets mean a step."""
    if gaps is None:
        return spread(ALL)
    at = gaps.start + block * gaps.width + HAS_STATES
    return load(sets, a + at) & load(sets, b + at)


@inline
def both_apply(gaps: GapLayout | None, sets: np.ndarray, a: int, b: int, block: int) -> Any:
    """The columns of a block that apply at the top of two subtrees, wherever they are put."""
    if gaps is None:
        return spread(ALL)
    at = gaps.start + block * gaps.width + MAY_NOT
    return (load(sets, a + at) | load(sets, b + at)) ^ ALL


@inline
def _surplus_parts(coded: Coded, sets: np.ndarray, a: int, b: int, block: int) -> Any:
    """The columns that gain a step though their sets meet, and those where each row's merges count.

    All of them are columns in which the character cannot apply at the top of one subtree.
    """
    at = coded.gaps.start + block * coded.gaps.width
    never_a, never_b = load(sets, a + at + MAY_APPLY) ^ ALL, load(sets, b + at + MAY_APPLY) ^ ALL
    not_a, not_b = load(sets, a + at + MAY_NOT), load(sets, b + at + MAY_NOT)
    shared = clash(sets, a, b, coded.blocks[block], coded.blocks[block + 1]) ^ ALL
    apart = (never_a | never_b) & not_a & not_b
    of_a = (apart & (never_a ^ ALL)) | (never_a & (not_b ^ ALL))
    of_b = (apart & (never_b ^ ALL)) | (never_b & (not_a ^ ALL))
    return apart & shared, of_a, of_b


@inline
def odd_columns(coded: Coded, sets: np.ndarray, a: int, b: int, block: int) -> Vector:
    """The columns of a block that have a surplus when two rows are joined."""
    odd, of_a, of_b = _surplus_parts(coded, sets, a, b, block)
    at = coded.gaps.start + block * coded.gaps.width
    several = _several(coded.gaps, sets, a) | _several(coded.gaps, sets, b)
    word, end = at + MERGES, at + (coded.gaps.width if several else MERGES + PLANE)
    while word < end:
        odd |= (load(sets, a + word) & of_a) | (load(sets, b + word) & of_b)
        word = opaque(word + PLANE)
    return odd


@inline
def bit_of(plane: Vector, place: int) -> Any:
    """One column of a block's plane, as 0 or 1."""
    return np.int64(lane(plane, place // WORD) >> np.uint64(place % WORD) & ONE)


@inner
def surplus(coded: Coded, work: Work, a: int, b: int, block: int, place: int) -> int:
    """The steps that one column gains when two rows are joined, beyond one for disjoint sets.

    A subtree that could go either way loses its merges when the other makes the character not
    apply. One in which it could not apply gains its merges when the other makes it.
    """
    sets, width = work.sets, coded.gaps.width
    steps, of_a, of_b = _surplus_parts(coded, sets, a, b, block)
    if not bit_of(of_a | of_b, place):
        return bit_of(steps, place)
    at = (a if bit_of(of_a, place) else b) + coded.gaps.start + block * width
    merges = -bit_of(load(sets, at + width - PLANE), place)
    for word in range(at + width - 2 * PLANE, at + MERGES - PLANE, -PLANE):
        merges = 2 * merges + bit_of(load(sets, word), place)
    lost = bit_of(load(sets, at + MAY_APPLY), place)
    return bit_of(steps, place) + (merges if lost else -merges)


@inline
def has_surplus(coded: Coded, work: Work, a: int, b: int) -> bool:
    odd = spread(np.uint64(0))
    for block in range(len(coded.blocks) - 1):
        odd |= odd_columns(coded, work.sets, a, b, block)
    return any_set(odd)


@inline
def count_surplus(coded: Coded, work: Work, a: int, b: int, sign: int) -> float:
    """Add (sign 1) or remove (-1) the surplus steps between two rows. Returns their price."""
    price = 0.0
    for block in range(len(coded.blocks) - 1):
        odd = odd_columns(coded, work.sets, a, b, block)
        for word in range(PLANE if any_set(odd) else 0):
            bits = lane(odd, word)
            while bits:
                place = WORD * word + lowest_bit(bits)
                bits &= bits - ONE
                character = coded.owner[BLOCK * block + place]
                before = coded.origin[character] + work.extra[character]
                steps = sign * surplus(coded, work, a, b, block, place)
                work.extra[character] += steps
                price += work.weights[character] * (coded.fit[before + steps] - coded.fit[before])
    return sign * price
