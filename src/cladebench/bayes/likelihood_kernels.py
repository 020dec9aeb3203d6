"""Felsenstein's pruning algorithm on the layout of `model`. Nodes and edges may be spares.

Rescaling doubles the work, so it is done only while `work.scaled` is set. Otherwise partial
likelihoods stop falling at _TINY. They only shrink on their way up the tree, so that adds at most
_TINY a node to a pattern's likelihood, which is lost in rounding unless that is tiny too.
Functions that take `scaled`, `star` or `k` get constants, for the compiler to specialise.
"""

from typing import Any

import numpy as np

from cladebench.bayes.model import Model
from cladebench.bayes.workspace import Work, is_inner, taxon_count, turn, turn_back
from cladebench.core.jit import inline, inner, kernel
from cladebench.core.lanes import (
    Vector,
    any_set,
    item,
    lane,
    larger,
    load,
    opaque,
    reinterpret,
    smaller,
    spread,
    store,
    store_short,
    to_float,
    total,
)
from cladebench.core.references import by_reference

_LOG2 = float(np.log(2))
_FLOOR = 1e-15  # of a transition probability, so that a product of two is above _TINY
_TINY = 2.0**-110
_LEAST_EXPONENT = -82  # of any pattern's likelihood, for _TINY to be harmless
_ROUND = 1.5 * 2.0**52  # adding this leaves a float's nearest integer in its lowest bits


@inline
def _expm1(x: Vector) -> Vector:
    """exp(x) - 1 for float64 lanes with x <= 0, exact to rounding even near 0."""
    x = larger(x, -700.0)
    shifted = x * (1 / _LOG2) + _ROUND
    rest = x - (shifted - _ROUND) * _LOG2
    square = rest * rest
    even = square * (1 / 479001600) + 1 / 3628800
    odd = square * (1 / 6227020800) + 1 / 39916800
    for a, b in ((40320, 362880), (720, 5040), (24, 120), (2, 6)):
        even, odd = even * square + 1 / a, odd * square + 1 / b
    power = reinterpret((reinterpret(shifted) + 1023) << 52)
    return power * (rest + square * (even + rest * odd)) + (power - 1.0)


@inline
def _split_log(x: Vector) -> tuple[Vector, Vector]:
    """For positive float32 lanes, the binary exponent and the natural log of the rest."""
    exponent = (reinterpret(x) - 0x3F3504F3) >> 23  # leaves a factor between 0.707 and 1.414
    factor = reinterpret(reinterpret(x) - (exponent << 23))
    ratio = (factor - 1.0) / (factor + 1.0)
    square = ratio * ratio
    series = (((square * (2 / 9) + 2 / 7) * square + 2 / 5) * square + 2 / 3) * square + 2.0
    return exponent, ratio * series


@inline
def _set_entry(work: Work, at: int, values: Vector) -> None:
    store(work.transitions, at, values)
    store_short(work.rounded, at, values)


@inner
def set_edge(model: Model, work: Work, edge: int, length: float) -> None:
    """Compute an edge's transition probabilities, for all four categories at once."""
    waves = work.passed
    time = load(work.rates, 0) * length
    for kind in model.kinds:
        k, start = kind.states, (edge * work.transitions.shape[1] + kind.entry) * 4
        if not kind.ordered:
            change = _expm1(time * (-k / (k - 1)))
            _set_entry(work, start, change + 1.0)
            _set_entry(work, start + 4, larger(change * (-1 / k), _FLOOR))
            continue
        # The eigenvectors are cosines, so entry (i, j) is wave(i - j) + wave(i + j + 1).
        for distance in range(k + 1):
            store(waves, 4 * distance, 0.0)
        for mode in range(1, k):
            decay = _expm1(time * ((model.cosines[kind.cosine + mode] - 1) * k / (k - 1))) * (1 / k)
            angle = 0
            for distance in range(k + 1):
                wave = load(waves, 4 * distance) + decay * model.cosines[kind.cosine + angle]
                store(waves, 4 * distance, wave)
                angle = opaque(angle + mode - (2 * k if angle + mode >= 2 * k else 0))
        for i in range(k):
            for j in range(k):
                mirrored = min(i + j + 1, 2 * k - i - j - 1)
                entry = (
                    load(waves, 4 * abs(i - j))
                    + load(waves, 4 * mirrored)
                    + (1.0 if i == j else 0.0)
                )
                _set_entry(work, start + 4 * (i * k + j), larger(entry, _FLOOR))


@inline
def _place(model: Model, work: Work, node: int) -> tuple[int, int]:
    """Where a node's partials start, and the distance between its categories."""
    n = taxon_count(work.link)
    if node < n:
        return node * model.width, 0
    return (n + (node - n) * model.categories) * model.width, model.width


@inline
def _rates_of(work: Work, edge: int, entry: int, category: int) -> tuple[Vector, Vector]:
    """An unordered kind's two transition entries, in every lane."""
    at = (edge * work.rounded.shape[1] + entry) * 4 + category
    return spread(item(work.rounded, at)), spread(item(work.rounded, at + 4))


@inline
def _next_state(at: int, k: int) -> int:
    """Step a loop over states, letting the compiler unroll it only for three."""
    return at + 16 if k == 3 else opaque(at + 16)


@inline
def _from_any(partials: np.ndarray, start: int, k: int, change: Vector) -> Vector:
    """What every state of an unordered kind gets along an edge, from any state."""
    summed, at = load(partials, start), 16
    while at < 16 * k:
        summed += load(partials, start + at)
        at = _next_state(at, k)
    return summed * change + _TINY


@inline
def _binary_message(partials: np.ndarray, start: int, change: Vector) -> tuple[Vector, Vector]:
    first, second = load(partials, start), load(partials, start + 16)
    gap = second - first
    return first + gap * change, second - gap * change


@inline
def _ordered_message(
    work: Work, start: int, edge: int, entry: int, category: int, k: int
) -> Vector:
    """One row of an ordered kind's matrix, starting at `entry`, times a group's partials."""
    message, at = spread(np.float32(_TINY)), 0
    row = (edge * work.rounded.shape[1] + entry) * 4 + category
    while at < 16 * k:
        message += load(work.partials, start + at) * item(work.rounded, row + (at >> 2))
        at = _next_state(at, k)
    return message


@inline
def _pass_rows(model: Model, work: Work, side: int, node: int, edge: int) -> None:
    """Carry a node's ascertainment rows along an edge, into one side of `work.passed`."""
    rows, passed, transitions = work.rows, work.passed, work.transitions
    source, target = node * rows.shape[1] * 4, side * passed.shape[1] * 4
    for component in model.components:
        kind = model.kinds[np.uint32(component.kind)]
        first, last = 4 * component.first, 4 * (component.first + component.rows)
        entry = (edge * transitions.shape[1] + kind.entry) * 4
        row = first
        if kind.ordered:
            while row < last:
                summed, other = spread(0.0), first
                while other < last:
                    summed += load(transitions, entry) * load(rows, source + other)
                    entry, other = entry + 4, opaque(other + 4)
                store(passed, target + row, summed)
                row += 4
            continue
        summed = spread(0.0)
        while row < last:
            summed += load(rows, source + row) * model.multiplicities[np.uint32(row >> 2)]
            row = opaque(row + 4)
        summed *= load(transitions, entry + 4)
        while row > first:
            row = opaque(row - 4)
            store(
                passed, target + row, load(transitions, entry) * load(rows, source + row) + summed
            )


@inline
def _multiply_kind(
    model: Model, work: Work, kind: Any, k: int, ordered: bool, places: Any, edges: Any, star: bool
) -> None:
    """`_multiply` for one kind."""
    partials, size, entry = work.partials, 16 * k, kind.entry
    near, far, last = edges
    out = places[0][0] + (kind.pattern if star else kind.start)
    a, b, c = places[1][0] + kind.start, places[2][0] + kind.start, places[3][0] + kind.start
    category, length = 0, kind.groups * size
    while category < model.categories:
        a_stay, a_change = _rates_of(work, near, entry, category)
        b_stay, b_change = _rates_of(work, far, entry, category)
        c_stay, c_change = _rates_of(work, last, entry, category)
        group, total_at = 0, out
        while group < length:
            summed = spread(np.float32(_TINY))
            if k == 2:
                xs = _binary_message(partials, a + group, a_change)
                ys = _binary_message(partials, b + group, b_change)
                products = xs[0] * ys[0] + _TINY, xs[1] * ys[1] + _TINY
                if star:
                    zs = _binary_message(partials, c + group, c_change)
                    summed = products[1] * zs[1] + (products[0] * zs[0] + summed)
                else:
                    store(partials, out + group, products[0])
                    store(partials, out + group + 16, products[1])
            else:
                a_any = _from_any(partials, a + group, k, a_change)
                b_any = _from_any(partials, b + group, k, b_change)
                c_any = _from_any(partials, c + group, k, c_change) if star else summed
                at = 0
                while at < size:
                    row = entry + (at >> 4) * k
                    if ordered:
                        x = _ordered_message(work, a + group, near, row, category, k)
                        y = _ordered_message(work, b + group, far, row, category, k)
                    else:
                        x = load(partials, a + group + at) * a_stay + a_any
                        y = load(partials, b + group + at) * b_stay + b_any
                    product = x * y + _TINY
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
            group, total_at = opaque(group + size), total_at + 16
        out, a, b, c = out + model.width, a + places[1][1], b + places[2][1], c + places[3][1]
        category = opaque(category + 1)


@inline
def _multiply(model: Model, work: Work, places: Any, edges: Any, star: bool) -> None:
    """Multiply what reaches the first of four `_place`s from the next two, along two edges.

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
def _exponents(model: Model, work: Work, place: Any, category: int, pattern: int) -> Vector:
    """Those of one group, in one category of the node at a `_place`."""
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
                largest, at = load(partials, start), 16
                while at < 16 * kind.states:
                    largest, at = larger(largest, load(partials, start + at)), opaque(at + 16)
                biased = reinterpret(largest) >> 23
                below = _exponents(model, work, nodes[1], category, pattern)
                below += _exponents(model, work, nodes[2], category, pattern)
                store(partials, out + model.exponents + pattern, reinterpret(below + biased - 127))
                factor, end = reinterpret((254 - biased) << 23), start + at
                while start < end:
                    store(partials, start, load(partials, start) * factor)
                    start = opaque(start + 16)
                pattern += 16


@inline
def _join_rows(
    model: Model, work: Work, node: int, left: int, near: int, right: int, far: int
) -> None:
    """`join` for the ascertainment program."""
    _pass_rows(model, work, 0, left, near)
    _pass_rows(model, work, 1, right, far)
    rows, passed = work.rows, work.passed
    previous, summed = -1, spread(0.0)
    for term in model.terms:
        product = load(passed, 4 * term.left) * load(passed, 4 * (passed.shape[1] + term.right))
        summed = summed * (1.0 if term.row == previous else 0.0) + product * term.factor
        store(rows, 4 * (node * rows.shape[1] + term.row), summed)
        previous = term.row


@inner
def join(model: Model, work: Work, node: int, left: int, near: int, right: int, far: int) -> None:
    """Give `node` the partials of `left` along `near`, times those of `right` along `far`."""
    _join_rows(model, work, node, left, near, right, far)
    ours, theirs = _place(model, work, left), _place(model, work, right)
    places = _place(model, work, node), ours, theirs, theirs
    _multiply(model, work, places, (near, far, far), False)
    if work.scaled[0]:
        _rescale(model, work, places)


@inline
def _star(model: Model, work: Work, nodes: Any) -> Any:
    """The `_place` of the spare node that `evaluate` fills, and of the three that meet there."""
    spare, (a, b, c) = _place(model, work, len(work.facing) + 1), nodes
    return spare, _place(model, work, a), _place(model, work, b), _place(model, work, c)


@inline
def _star_exponents(model: Model, work: Work, places: Any, category: int, pattern: int) -> Vector:
    return (
        _exponents(model, work, places[1], category, pattern)
        + _exponents(model, work, places[2], category, pattern)
        + _exponents(model, work, places[3], category, pattern)
    )


@inline
def _power_of_two(exponent: Vector) -> Vector:
    return reinterpret((larger(exponent, -120) + 127) << 23)


@inline
def _log_total(model: Model, work: Work, places: Any, scaled: bool) -> float:
    """Add up a star's categories, and then its patterns' weighted logs. Sets `work.lowest`."""
    partials, start = work.partials, places[0][0]
    logs = exponents = spread(np.float32(0))
    lowest = zero = reinterpret(logs)
    pattern = 0
    while pattern < len(model.weights):
        value = load(partials, start + pattern)
        top = _star_exponents(model, work, places, 0, pattern) if scaled else zero
        for category in range(1, 4):
            if model.categories == 1:
                break
            more = load(partials, start + category * model.width + pattern)
            if scaled:
                own = _star_exponents(model, work, places, category, pattern)
                highest = larger(top, own)
                value = value * _power_of_two(top - highest) + _TINY
                value, top = more * _power_of_two(own - highest) + value, highest
            else:
                value += more
        exponent, log = _split_log(value)
        weights = load(model.weights, pattern)
        logs += log * weights
        exponents += to_float(top + exponent) * weights
        lowest, pattern = smaller(lowest, exponent), opaque(pattern + 16)
    store(work.lowest, 0, lowest)
    return total(logs) + _LOG2 * total(exponents)


@inline
def _correction(model: Model, work: Work, nodes: Any, edges: Any) -> float:
    """What conditioning on collectable patterns adds to the log likelihood. Sets `work.unseen`."""
    spare, rows, passed = len(work.facing) + 1, work.rows, work.passed
    _join_rows(model, work, spare, nodes[0], edges[0], nodes[1], edges[1])
    _pass_rows(model, work, 0, nodes[2], edges[2])
    result, index = 0.0, 0
    for each in range(len(model.ends)):
        summed = spread(0.0)
        while index < len(model.terms) and model.terms[np.uint32(index)].row < model.ends[each]:
            term = model.terms[np.uint32(index)]
            product = load(rows, 4 * (spare * rows.shape[1] + term.left))
            product *= load(passed, 4 * term.right)
            summed += product * (term.factor * model.root_weights[np.uint32(term.row)])
            index += 1
        work.unseen[each] = unseen = total(summed) / 4 if model.categories > 1 else lane(summed, 0)
        result -= model.corrected[each] * np.log(1 - unseen) if unseen < 1 - 1e-13 else np.inf
    return result


@inner
def evaluate(model: Model, work: Work, nodes: Any, edges: Any) -> float:
    """The log likelihood of the tree in which three nodes meet, each along its edge."""
    result = model.constant + _correction(model, work, nodes, edges)
    places = _star(model, work, nodes)
    _multiply(model, work, places, edges, True)
    if work.scaled[0]:
        return result + _log_total(model, work, places, True)
    return result + _log_total(model, work, places, False)


@inline
def around(work: Work, slot: int) -> tuple[Any, Any]:
    """An inner slot's node's neighbours and edges, for `evaluate`, starting with that slot's."""
    link, edge, a, b, c = work.link, work.edge, slot, turn(slot), turn_back(slot)
    nodes = np.int64(link[a] >> 2), np.int64(link[b] >> 2), np.int64(link[c] >> 2)
    return nodes, (np.int64(edge[a]), np.int64(edge[b]), np.int64(edge[c]))


@inner
def face(model: Model, work: Work, slot: int) -> None:
    """Turn the nodes at both ends of a slot's edge towards it, recomputing only what must be."""
    link, facing, todo = work.link, work.facing, work.todo[0]
    count = index = 0
    pair: tuple[Any, Any] = np.int64(slot), np.int64(link[slot])
    while True:
        for end in pair:
            if is_inner(link, end) and facing[end >> 2] != end:
                todo[count] = end
                count += 1
        if index == count:
            break
        pair = np.int64(link[turn(todo[index])]), np.int64(link[turn_back(todo[index])])
        index += 1
    for index in range(count - 1, -1, -1):
        end = todo[index]
        a, b = turn(end), turn_back(end)
        join(model, work, end >> 2, link[a] >> 2, work.edge[a], link[b] >> 2, work.edge[b])
        facing[end >> 2] = end


@inner
def recompute(model: Model, work: Work, stretch: float, scaled: bool) -> float:
    """The log likelihood from scratch, with every length times `stretch`. Leaves slot 0 faced.

    Rescaling is turned on if `scaled`, or if some pattern turns out to need it.
    """
    for edge in range(len(work.length)):
        set_edge(model, work, edge, work.length[edge] * stretch)
    while True:
        work.scaled[0] = scaled
        for node in range(len(work.facing)):
            work.facing[node] = -1
        face(model, work, 0)
        nodes, edges = around(work, work.link[0])
        result = evaluate(model, work, nodes, edges)
        if scaled or not any_set((load(work.lowest, 0) - _LEAST_EXPONENT) >> 31):
            return result
        scaled = True


@kernel
def pattern_likelihoods(
    model: Model,
    work: Work,
    rates: np.ndarray,
    totals: np.ndarray,
    logs: np.ndarray,
    unseen: np.ndarray,
) -> None:
    """Evaluate the tree in `work` under each row of `rates`, float64 (sets, 4).

    totals: float64 (sets), receives the log likelihood.
    logs: float32 (sets, categories, patterns), receives log(k * likelihood), uncorrected.
    unseen: float64 (sets, classes), receives the probability of the uncollectable patterns.
    """
    model, work = by_reference(model), by_reference(work)
    for index in range(len(rates)):
        store(work.rates, 0, load(rates, 4 * index))
        totals[index] = recompute(model, work, 1.0, True)
        for each in range(len(model.ends)):
            unseen[index, each] = work.unseen[each]
        places = _star(model, work, around(work, work.link[0])[0])
        for category in range(model.categories):
            start = places[0][0] + category * model.width
            for pattern in range(0, len(model.weights), 16):
                exponent, log = _split_log(load(work.partials, start + pattern))
                exponent += _star_exponents(model, work, places, category, pattern)
                at = (index * model.categories + category) * logs.shape[2] + pattern
                store(logs, at, to_float(exponent) * _LOG2 + log)
