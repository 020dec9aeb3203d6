"""Two quick ways to the chance of being collected, for blocks of many classes.

Both take the three `nodes` and `edges` of a star and set `work.collectable`, or, without `star`,
join the first two into the node `joined`.

**Variable, unordered.** Given a node's state, `other` is the chance that all the scored taxa below
it have one particular other state, and `varied` is the chance that they differ among themselves.
Where none is scored these are 1 and 1 - k, which the formulas pass through exactly. `varied` is
never found by subtraction from 1, so float32 holds it to seven digits however small it is.

**Informative, binary.** A node has four rows for each class: the chance that no scored taxon below
it differs from the background, given that the node has that state and given that it has not; and
then the same for exactly one. Their sum at the root is taken from 1, so they are float64.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline
from cladebench.compiled.lanes import Vector, larger, load, opaque, smaller, store
from cladebench.engines.bayes.edge_kernels import entry_at, stay_and_change, two_state_message
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.math_kernels import TINY
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.program_kernels import mean_of_categories
from cladebench.engines.bayes.vectors import LANES
from cladebench.engines.bayes.workspace import Work, place_of, row_at

_BINARY_ROWS = 4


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
