"""Felsenstein's pruning algorithm on the layout of `model`. Nodes and edges may be spares."""

from typing import Any

import numpy as np

from cladebench.bayes.model import Model
from cladebench.bayes.workspace import Work, is_inner, taxon_count, turn, turn_back
from cladebench.core.jit import inline, inner, kernel
from cladebench.core.lanes import (
    Vector,
    lane,
    larger,
    load,
    opaque,
    reinterpret,
    spread,
    store,
    to_float,
    total,
)
from cladebench.core.references import by_reference

_LOG2 = float(np.log(2))
_FLOOR = 1e-15  # of a transition probability, so that a product of two is a normal float32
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


@inner
def set_edge(model: Model, work: Work, edge: int, length: float) -> None:
    """Compute an edge's transition probabilities, for all four categories at once."""
    out, waves = work.transitions, work.passed
    time = load(work.rates, 0) * length
    for kind in model.kinds:
        k, start = kind.states, (edge * out.shape[1] + kind.entry) * 4
        if not kind.ordered:
            change = _expm1(time * (-k / (k - 1)))
            store(out, start, change + 1.0)
            store(out, start + 4, larger(change * (-1 / k), _FLOOR))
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
                store(out, start + 4 * (i * k + j), larger(entry, _FLOOR))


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
    at = np.uint32(edge), np.uint32(entry), np.uint32(category)
    stay, change = work.transitions[at], work.transitions[at[0], np.uint32(entry + 1), at[2]]
    return spread(np.float32(stay)), spread(np.float32(change))


@inline
def _state_sum(partials: np.ndarray, start: int, states: int) -> Vector:
    summed = load(partials, start) + load(partials, start + 16)
    state = 2
    while state < states:
        summed += load(partials, start + 16 * state)
        state = opaque(state + 1)
    return summed


@inline
def _ordered_message(
    work: Work, start: int, edge: int, entry: int, category: int, k: int
) -> Vector:
    """One row of an ordered kind's matrix, starting at `entry`, times a group's partials."""
    message = spread(np.float32(0))
    state = 0
    while state < k:
        chance = np.float32(
            work.transitions[np.uint32(edge), np.uint32(entry + state), np.uint32(category)]
        )
        message += load(work.partials, start + 16 * state) * chance
        state = opaque(state + 1)
    return message


@inline
def _rescale(partials: np.ndarray, out: int, a: int, b: int, largest: Vector) -> Vector:
    """Store a group's exponents, and return the factor that brings `largest` to between 1 and 2."""
    biased = reinterpret(largest) >> 23
    below = reinterpret(load(partials, a)) + reinterpret(load(partials, b))
    store(partials, out, reinterpret(below + biased - 127))
    return reinterpret((254 - biased) << 23)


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


@inner
def join(model: Model, work: Work, node: int, left: int, near: int, right: int, far: int) -> None:
    """Give `node` the partials of `left` along `near`, times those of `right` along `far`."""
    partials = work.partials
    (out0, step), (a0, a_step) = _place(model, work, node), _place(model, work, left)
    b0, b_step = _place(model, work, right)
    for kind in model.kinds:
        k = kind.states
        for category in range(model.categories):
            out = out0 + category * step + kind.start
            a, b = a0 + category * a_step + kind.start, b0 + category * b_step + kind.start
            end = out + kind.groups * (k + 1) * 16
            a_stay, a_change = _rates_of(work, near, kind.entry, category)
            b_stay, b_change = _rates_of(work, far, kind.entry, category)
            while k == 2 and out < end:
                a_first, a_second = load(partials, a), load(partials, a + 16)
                b_first, b_second = load(partials, b), load(partials, b + 16)
                a_any, b_any = (a_first + a_second) * a_change, (b_first + b_second) * b_change
                first = (a_first * a_stay + a_any) * (b_first * b_stay + b_any)
                second = (a_second * a_stay + a_any) * (b_second * b_stay + b_any)
                factor = _rescale(partials, out + 32, a + 32, b + 32, larger(first, second))
                store(partials, out, first * factor)
                store(partials, out + 16, second * factor)
                out, a, b = opaque(out + 48), a + 48, b + 48
            while out < end:
                a_any = _state_sum(partials, a, k) * a_change
                b_any = _state_sum(partials, b, k) * b_change
                largest = spread(np.float32(0))
                at = 0
                while at < 16 * k:
                    if kind.ordered:
                        entry = kind.entry + (at >> 4) * k
                        value = _ordered_message(work, a, near, entry, category, k)
                        value *= _ordered_message(work, b, far, entry, category, k)
                    else:
                        value = load(partials, a + at) * a_stay + a_any
                        value *= load(partials, b + at) * b_stay + b_any
                    store(partials, out + at, value)
                    largest = larger(largest, value)
                    at = opaque(at + 16)
                factor = _rescale(partials, out + at, a + at, b + at, largest)
                while at:
                    at = opaque(at - 16)
                    store(partials, out + at, load(partials, out + at) * factor)
                out, a, b = out + 16 * (k + 1), a + 16 * (k + 1), b + 16 * (k + 1)
    _pass_rows(model, work, 0, left, near)
    _pass_rows(model, work, 1, right, far)
    rows, passed = work.rows, work.passed
    previous, summed = -1, spread(0.0)
    for term in model.terms:
        product = load(passed, 4 * term.left) * load(passed, 4 * (passed.shape[1] + term.right))
        summed = summed * (1.0 if term.row == previous else 0.0) + product * term.factor
        store(rows, 4 * (node * rows.shape[1] + term.row), summed)
        previous = term.row


@inline
def _across(
    work: Work, kind: Any, k: int, a: int, b: int, edge: int, category: int
) -> tuple[Vector, Vector]:
    """A group's likelihoods in one category across an edge, times k, and their exponents."""
    partials = work.partials
    stay, change = _rates_of(work, edge, kind.entry, category)
    value = load(partials, a) * load(partials, b) + load(partials, a + 16) * load(partials, b + 16)
    at = 32
    if k > 2 and kind.ordered:
        value, at = spread(np.float32(0)), 0
        while at < 16 * k:
            message = _ordered_message(work, b, edge, kind.entry + (at >> 4) * k, category, k)
            value += load(partials, a + at) * message
            at = opaque(at + 16)
    else:
        while at < 16 * k:
            value += load(partials, a + at) * load(partials, b + at)
            at = opaque(at + 16)
        value = value * stay + _state_sum(partials, a, k) * _state_sum(partials, b, k) * change
    return value, reinterpret(load(partials, a + at)) + reinterpret(load(partials, b + at))


@inline
def _lowered(scaled: tuple[Vector, Vector], exponent: Vector) -> Vector:
    """A value that comes with a binary exponent, in terms of a higher one."""
    return scaled[0] * reinterpret((larger(scaled[1] - exponent, -70) + 127) << 23)


@inline
def _kind_total(
    model: Model, work: Work, kind: Any, k: int, left: int, right: int, edge: int
) -> float:
    """The weighted sum of one kind's log likelihoods."""
    (a, a_step), (b, b_step) = _place(model, work, left), _place(model, work, right)
    a, b = a + kind.start, b + kind.start
    logs = exponents = spread(np.float32(0))
    for group in range(kind.groups):
        value, top = _across(work, kind, k, a, b, edge, 0)
        if model.categories > 1:
            second = _across(work, kind, k, a + a_step, b + b_step, edge, 1)
            third = _across(work, kind, k, a + 2 * a_step, b + 2 * b_step, edge, 2)
            fourth = _across(work, kind, k, a + 3 * a_step, b + 3 * b_step, edge, 3)
            highest = larger(larger(top, second[1]), larger(third[1], fourth[1]))
            value = _lowered((value, top), highest) + _lowered(second, highest)
            value, top = value + _lowered(third, highest) + _lowered(fourth, highest), highest
        exponent, log = _split_log(value)
        weights = load(model.weights, kind.pattern + 16 * group)
        logs += log * weights
        exponents += to_float(top + exponent) * weights
        a, b = a + 16 * (k + 1), b + 16 * (k + 1)
    return total(logs) + _LOG2 * total(exponents)


@inline
def _unseen(model: Model, work: Work, left: int, first: int, end: int) -> tuple[float, int]:
    """The probability of one class's uncollectable patterns, from its first term; the next term."""
    summed, passed = spread(0.0), work.passed
    while first < len(model.terms) and model.terms[np.uint32(first)].row < end:
        term = model.terms[np.uint32(first)]
        product = load(work.rows, 4 * (left * work.rows.shape[1] + term.left))
        product *= load(passed, 4 * term.right)
        summed += product * (term.factor * model.root_weights[np.uint32(term.row)])
        first += 1
    return (total(summed) / 4 if model.categories > 1 else lane(summed, 0)), first


@inner
def evaluate(model: Model, work: Work, left: int, right: int, edge: int) -> float:
    """The log likelihood of the tree in which `edge` joins two nodes."""
    # The first kind is always binary. Saying so lets the compiler drop its loops over states.
    result = model.constant + _kind_total(model, work, model.kinds[0], 2, left, right, edge)
    for kind in model.kinds[1:]:
        result += _kind_total(model, work, kind, kind.states, left, right, edge)
    _pass_rows(model, work, 0, right, edge)
    term = 0
    for index in range(len(model.ends)):
        unseen, term = _unseen(model, work, left, term, model.ends[index])
        if unseen > 1 - 1e-13:
            return -np.inf
        result -= model.corrected[index] * np.log(1 - unseen)
    return result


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
def recompute(model: Model, work: Work, scale: float) -> float:
    """The log likelihood from scratch, with every length times `scale`. Leaves slot 0 faced."""
    for edge in range(len(work.length)):
        set_edge(model, work, edge, work.length[edge] * scale)
    for node in range(len(work.facing)):
        work.facing[node] = -1
    face(model, work, 0)
    return evaluate(model, work, 0, work.link[0] >> 2, work.edge[0])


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
        totals[index] = recompute(model, work, 1.0)
        term = 0
        for each in range(len(model.ends)):
            unseen[index, each], term = _unseen(model, work, 0, term, model.ends[each])
        start, step = _place(model, work, work.link[0] >> 2)
        for kind in model.kinds:
            for group in range(kind.groups):
                a = kind.start + group * (kind.states + 1) * 16
                for category in range(model.categories):
                    b = start + category * step + a
                    value, top = _across(work, kind, kind.states, a, b, work.edge[0], category)
                    exponent, log = _split_log(value)
                    at = (index * model.categories + category) * logs.shape[2] + kind.pattern
                    store(logs, at + 16 * group, to_float(top + exponent) * _LOG2 + log)
