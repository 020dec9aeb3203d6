"""Quick ways to the chance of being collected, for blocks of many classes.

All take the three `nodes` and `edges` of a star and set `work.collectable`, or, without `star`,
join the first two into the node `joined`.

**Variable, unordered.** Given a node's state, `other` is the chance that all the scored taxa below
it have one particular other state, and `varied` is the chance that they differ among themselves.
Where none is scored these are 1 and 1 - k, which the formulas pass through exactly. `varied` is
never found by subtraction from 1, so float32 holds it to seven digits however small it is.

**Informative, binary.** A node has four rows for each class: the chance that no scored taxon below
it differs from the background, given that the node has that state and given that it has not; and
then the same for exactly one. Their sum at the root is taken from 1, so they are float64.

**Informative, unordered.** With more states, several odd taxa may each have a state of their own.
By symmetry only their number matters, and for each number j a node has three rows: the chance of
j odd taxa below it, given that it has the background, a state that none of them has, or one that
one has. The first two are divided by j! and the last by (j - 1)!, so that joining two subtrees is
multiplying polynomials.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import Vector, larger, load, opaque, smaller, spread, store
from cladebench.engines.bayes.edge_kernels import entry_at, stay_and_change, two_state_message
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.math_kernels import TINY
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.program_kernels import mean_of_categories, next_turn
from cladebench.engines.bayes.vectors import LANES
from cladebench.engines.bayes.workspace import Work, place_of, row_at

_BINARY_ROWS = 4
_UNSEEN, _SEEN, _TRIPLE = CATEGORIES, 2 * CATEGORIES, 3 * CATEGORIES  # within the rows for one j


@inline
def _pass_variation(work: Work, at: int, k: float, change: Vector) -> tuple[Vector, Vector]:
    """`other` and `varied` at the far end of an edge."""
    other, varied = load(work.partials, at), load(work.partials, at + LANES)
    return other + change * (1.0 - varied - other * k), varied


@inline
def _join_variation(a: Any, b: Any, k: float) -> tuple[Vector, Vector]:
    """The taxa of two subtrees vary if some lack the node's state, unless all share another."""
    a_lacks, b_lacks = a[1] + a[0] * (k - 1), b[1] + b[0] * (k - 1)
    # A subtree with no scored taxon has the high `other` and the low `varied`, which cancel first.
    high, low = larger(a[0], b[0]), smaller(a[0], b[0])
    varied = smaller(a[1], b[1]) + high * (k - 1)
    varied += (low - low * high) * (k - 1) + larger(a[1], b[1])
    return a[0] * b[0] + TINY, varied - a_lacks * b_lacks


@inline
def variable_unordered(
    model: Model, work: Work, block: Any, joined: int, nodes: Any, edges: Any, star: bool
) -> None:
    kind = model.kinds[np.uint32(block.kind)]
    k, start = kind.states, model.variation + block.start
    out, out_step = place_of(model, work, joined)
    a, a_step = place_of(model, work, nodes[0])
    b, b_step = place_of(model, work, nodes[1])
    c, c_step = place_of(model, work, nodes[2])
    category, share = 0, np.float32(1 / model.categories)
    while category < model.categories:
        a_change = stay_and_change(work, edges[0], kind.entry, category)[1]
        b_change = stay_and_change(work, edges[1], kind.entry, category)[1]
        c_change = stay_and_change(work, edges[2], kind.entry, category)[1]
        first = 0
        while first < block.classes:
            at = start + 2 * first
            left = _pass_variation(work, a + at, k, a_change)
            both = _join_variation(left, _pass_variation(work, b + at, k, b_change), k)
            if star:
                third = _pass_variation(work, c + at, k, c_change)
                chance = _join_variation(both, third, k)[1] * share
                if category:
                    chance += load(work.collectable, block.first_class + first)
                store(work.collectable, block.first_class + first, chance)
            else:
                store(work.partials, out + at, both[0])
                store(work.partials, out + at + LANES, both[1])
            first = opaque(first + LANES)
        out, a, b, c = out + out_step, a + a_step, b + b_step, c + c_step
        category = opaque(category + 1)


@inline
def _pass_binary(rows: np.ndarray, at: int, change: Vector) -> Any:
    none = two_state_message(load(rows, at), load(rows, at + CATEGORIES), change)
    at += 2 * CATEGORIES
    return none + two_state_message(load(rows, at), load(rows, at + CATEGORIES), change)


@inline
def _join_binary(a: Any, b: Any) -> Any:
    return a[0] * b[0], a[1] * b[1], a[0] * b[2] + a[2] * b[0], a[1] * b[3] + a[3] * b[1]


@inline
def informative_binary(
    model: Model, work: Work, block: Any, joined: int, nodes: Any, edges: Any, star: bool
) -> None:
    rows, change = work.rows, model.kinds[np.uint32(block.kind)].entry + 1
    out, a = row_at(work, joined, block.start), row_at(work, nodes[0], block.start)
    b, c = row_at(work, nodes[1], block.start), row_at(work, nodes[2], block.start)
    a_change = load(work.transitions, entry_at(work, edges[0], change))
    b_change = load(work.transitions, entry_at(work, edges[1], change))
    c_change = load(work.transitions, entry_at(work, edges[2], change))
    each = 0
    while each < block.classes:
        at = each * _BINARY_ROWS * CATEGORIES
        left = _pass_binary(rows, a + at, a_change)
        both = _join_binary(left, _pass_binary(rows, b + at, b_change))
        if star:
            root = _join_binary(both, _pass_binary(rows, c + at, c_change))
            missed = mean_of_categories(model, (root[0] + root[2]) + (root[1] + root[3]))
            work.collectable[np.uint32(block.first_class + each)] = 1 - missed
        else:
            store(rows, out + at, both[0])
            store(rows, out + at + CATEGORIES, both[1])
            store(rows, out + at + 2 * CATEGORIES, both[2])
            store(rows, out + at + 3 * CATEGORIES, both[3])
        each = opaque(each + 1)


@inline
def _pass_unordered(work: Work, k: int, source: int, entry: int, message: np.ndarray) -> None:
    """Carry one class's rows along the edge that has some entry, to the start of `message`."""
    stay, change = load(work.transitions, entry), load(work.transitions, entry + CATEGORIES)
    rows, odd = work.rows, 0
    while odd < k:
        at = odd * _TRIPLE
        background, unseen = load(rows, source + at), load(rows, source + at + _UNSEEN)
        seen = load(rows, source + at + _SEEN)
        from_any = (background + seen + unseen * (k - 1 - odd)) * change
        store(message, at, background * stay + from_any)
        store(message, at + _UNSEEN, unseen * stay + from_any)
        store(message, at + _SEEN, seen * stay + from_any * odd)
        odd = next_turn(odd, k == 3)


@inline
def _product(a: Any, b: Any, k: int, odd: int) -> tuple[Vector, Vector, Vector]:
    """The rows for so many odd taxa in two subtrees, each an array and where its rows start."""
    background = unseen = seen = spread(0.0)
    left = 0
    while left <= odd:
        x, y = a[1] + left * _TRIPLE, b[1] + (odd - left) * _TRIPLE
        x_unseen, y_unseen = load(a[0], x + _UNSEEN), load(b[0], y + _UNSEEN)
        background += load(a[0], x) * load(b[0], y)
        unseen += x_unseen * y_unseen
        seen += load(a[0], x + _SEEN) * y_unseen + x_unseen * load(b[0], y + _SEEN)
        left = next_turn(left, k == 3)
    return background, unseen, seen


@inline
def _unordered_block(
    model: Model, work: Work, block: Any, k: int, joined: int, nodes: Any, edges: Any, star: bool
) -> None:
    rows, lefts, rights = work.rows, work.left_message, work.right_message
    entry, each = model.kinds[np.uint32(block.kind)].entry, 0
    while each < block.classes:
        first = block.start + 3 * k * each
        out, odd = row_at(work, joined, first), 0
        _pass_unordered(
            work, k, row_at(work, nodes[0], first), entry_at(work, edges[0], entry), lefts
        )
        _pass_unordered(
            work, k, row_at(work, nodes[1], first), entry_at(work, edges[1], entry), rights
        )
        while odd < k:
            for row, values in enumerate(_product((lefts, 0), (rights, 0), k, odd)):
                store(rows, out + odd * _TRIPLE + row * CATEGORIES, values)
            odd = next_turn(odd, k == 3)
        if star:
            third, missed, odd = row_at(work, nodes[2], first), spread(0.0), 0
            _pass_unordered(work, k, third, entry_at(work, edges[2], entry), lefts)
            while odd < k:
                for row, values in enumerate(_product((rows, out), (lefts, 0), k, odd)):
                    missed += values * model.root_weights[np.uint32(first + 3 * odd + row)]
                odd = next_turn(odd, k == 3)
            chance = 1 - mean_of_categories(model, missed)
            work.collectable[np.uint32(block.first_class + each)] = chance
        each = opaque(each + 1)


@inner
def informative_unordered(
    model: Model, work: Work, block: Any, joined: int, nodes: Any, edges: Any, star: bool
) -> None:
    """Three states are the commonest, and get code of their own."""
    k = model.kinds[np.uint32(block.kind)].states
    if k == 3:
        _unordered_block(model, work, block, 3, joined, nodes, edges, star)
    else:
        _unordered_block(model, work, block, k, joined, nodes, edges, star)
