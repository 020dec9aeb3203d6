"""Felsenstein's pruning algorithm on the layout of `model`. Nodes and edges may be spares.

Rescaling doubles the work, so it is done only while `work.scaled` is set. Otherwise partial
likelihoods stop falling at TINY. They only shrink on their way up the tree, so that adds at most
TINY a node to a pattern's likelihood, which is lost in rounding unless that is tiny too.
Functions that take `star` or `k` get constants, for the compiler to specialise.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import (
    Vector,
    item,
    larger,
    load,
    opaque,
    reinterpret,
    spread,
    store,
)
from cladebench.engines.bayes.ascertainment_kernels import join_ascertainment
from cladebench.engines.bayes.edge_kernels import entry_at, stay_and_change, two_state_message
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.math_kernels import EXPONENT_BIAS, FRACTION_BITS, TINY
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.vectors import LANES
from cladebench.engines.bayes.workspace import Work, node_of, place_of, turn, turn_back, unface


@inline
def _next_state(at: int, k: int) -> int:
    """Step a loop over states, letting the compiler unroll it only for three."""
    return at + LANES if k == 3 else opaque(at + LANES)


@inline
def _from_any(partials: np.ndarray, start: int, k: int, change: Vector) -> Vector:
    """What every state of an unordered kind gets along an edge, from any state."""
    summed, at = load(partials, start), LANES
    while at < LANES * k:
        summed += load(partials, start + at)
        at = _next_state(at, k)
    return summed * change + TINY


@inline
def _binary_message(partials: np.ndarray, start: int, change: Vector) -> tuple[Vector, Vector]:
    return two_state_message(load(partials, start), load(partials, start + LANES), change)


@inline
def _ordered_message(
    work: Work, start: int, edge: int, entry: int, category: int, k: int
) -> Vector:
    """One row of an ordered kind's matrix, starting at `entry`, times a group's partials."""
    message, at = spread(np.float32(TINY)), 0
    row = entry_at(work, edge, entry) + category
    while at < LANES * k:
        message += load(work.partials, start + at) * item(work.rounded, row)
        at, row = _next_state(at, k), row + CATEGORIES
    return message


@inline
def _multiply_kind(
    model: Model, work: Work, kind: Any, k: int, ordered: bool, places: Any, edges: Any, star: bool
) -> None:
    """`multiply` for one kind."""
    partials, size, entry = work.partials, LANES * k, kind.entry
    near, far, last = edges
    out = places[0][0] + (kind.pattern if star else kind.start)
    a, b, c = places[1][0] + kind.start, places[2][0] + kind.start, places[3][0] + kind.start
    category, length = 0, kind.groups * size
    while category < model.categories:
        a_stay, a_change = stay_and_change(work, near, entry, category)
        b_stay, b_change = stay_and_change(work, far, entry, category)
        c_stay, c_change = stay_and_change(work, last, entry, category)
        group, total_at = 0, out
        while group < length:
            summed = spread(np.float32(TINY))
            if k == 2:
                xs = _binary_message(partials, a + group, a_change)
                ys = _binary_message(partials, b + group, b_change)
                products = xs[0] * ys[0] + TINY, xs[1] * ys[1] + TINY
                if star:
                    zs = _binary_message(partials, c + group, c_change)
                    summed = products[1] * zs[1] + (products[0] * zs[0] + summed)
                else:
                    store(partials, out + group, products[0])
                    store(partials, out + group + LANES, products[1])
            else:
                a_any = _from_any(partials, a + group, k, a_change)
                b_any = _from_any(partials, b + group, k, b_change)
                c_any = _from_any(partials, c + group, k, c_change) if star else summed
                at = 0
                while at < size:
                    row = entry + at // LANES * k
                    if ordered:
                        x = _ordered_message(work, a + group, near, row, category, k)
                        y = _ordered_message(work, b + group, far, row, category, k)
                    else:
                        x = load(partials, a + group + at) * a_stay + a_any
                        y = load(partials, b + group + at) * b_stay + b_any
                    product = x * y + TINY
                    if not star:
                        store(partials, out + group + at, product)
                    elif ordered:
                        summed += product * _ordered_message(
                            work, c + group, last, row, category, k
                        )
                    else:
                        summed += product * (load(partials, c + group + at) * c_stay + c_any)
                    at = _next_state(at, k)
            if star:
                store(partials, total_at, summed)
            group, total_at = opaque(group + size), total_at + LANES
        out, a, b, c = out + model.width, a + places[1][1], b + places[2][1], c + places[3][1]
        category = opaque(category + 1)


@inline
def multiply(model: Model, work: Work, places: Any, edges: Any, star: bool) -> None:
    """Multiply what reaches the first of four places from the next two, along two edges.

    With `star`, the last comes in too, and what is stored is each pattern's sum over states.
    """
    for kind in model.kinds:
        if not kind.groups:
            continue
        if kind.states == 2:
            _multiply_kind(model, work, kind, 2, False, places, edges, star)
        elif kind.states == 3 and not kind.ordered:
            _multiply_kind(model, work, kind, 3, False, places, edges, star)
        else:
            _multiply_kind(model, work, kind, kind.states, kind.ordered > 0, places, edges, star)


@inline
def exponents_at(model: Model, work: Work, place: Any, category: int, pattern: int) -> Vector:
    """Those of one group, in one category of the node at a place."""
    start = place[0] + category * place[1]
    return reinterpret(load(work.partials, start + model.exponents + pattern))


@inner
def _rescale(model: Model, work: Work, nodes: Any) -> None:
    """Bring each pattern's largest new partial to between 1 and 2, and keep the exponent."""
    partials = work.partials
    for category in range(model.categories):
        start = out = nodes[0][0] + category * nodes[0][1]
        pattern = 0
        for kind in model.kinds:
            for _ in range(kind.groups):
                largest, at = load(partials, start), LANES
                while at < LANES * kind.states:
                    largest, at = larger(largest, load(partials, start + at)), opaque(at + LANES)
                biased = reinterpret(largest) >> FRACTION_BITS
                below = exponents_at(model, work, nodes[1], category, pattern)
                below += exponents_at(model, work, nodes[2], category, pattern)
                exponents = reinterpret(below + biased - EXPONENT_BIAS)
                store(partials, out + model.exponents + pattern, exponents)
                factor, end = reinterpret((2 * EXPONENT_BIAS - biased) << FRACTION_BITS), start + at
                while start < end:
                    store(partials, start, load(partials, start) * factor)
                    start = opaque(start + LANES)
                pattern += LANES


@inner
def join(model: Model, work: Work, node: int, left: int, near: int, right: int, far: int) -> None:
    """Give `node` the partials of `left` along `near`, times those of `right` along `far`."""
    join_ascertainment(model, work, node, (left, right, right), (near, far, far))
    ours, theirs = place_of(model, work, left), place_of(model, work, right)
    places = place_of(model, work, node), ours, theirs, theirs
    multiply(model, work, places, (near, far, far), False)
    if work.scaled[0]:
        _rescale(model, work, places)


@inner
def face(model: Model, work: Work, slot: int) -> None:
    """Turn all other nodes towards an inner slot's node, recomputing only what must be."""
    link, edge = work.link, work.edge
    for index in range(unface(work, work.facing, slot) - 1, 0, -1):
        end = work.slot_queue[index]
        a, b = turn(end), turn_back(end)
        join(model, work, node_of(end), node_of(link[a]), edge[a], node_of(link[b]), edge[b])
        work.facing[node_of(end)] = end
