"""Transition probabilities along an edge, and the ascertainment rows that pass along it."""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import (
    Vector,
    larger,
    load,
    opaque,
    reinterpret,
    spread,
    store,
    store_short,
)
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.workspace import Work

LOG2 = float(np.log(2))
_FLOOR = 1e-15  # of a transition probability, so that a product of two is above TINY
_ROUND = 1.5 * 2.0**52  # adding this leaves a float's nearest integer in its lowest bits


@inline
def _expm1(x: Vector) -> Vector:
    """exp(x) - 1 for float64 lanes with x <= 0, exact to rounding even near 0."""
    x = larger(x, -700.0)
    shifted = x * (1 / LOG2) + _ROUND
    rest = x - (shifted - _ROUND) * LOG2
    square = rest * rest
    even = square * (1 / 479001600) + 1 / 3628800
    odd = square * (1 / 6227020800) + 1 / 39916800
    for a, b in ((40320, 362880), (720, 5040), (24, 120), (2, 6)):
        even, odd = even * square + 1 / a, odd * square + 1 / b
    power = reinterpret((reinterpret(shifted) + 1023) << 52)
    return power * (rest + square * (even + rest * odd)) + (power - 1.0)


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
def pass_rows(model: Model, work: Work, side: int, node: int, edge: int) -> None:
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
def join_rows(
    model: Model, work: Work, node: int, left: int, near: int, right: int, far: int
) -> None:
    """`join` for the ascertainment program."""
    pass_rows(model, work, 0, left, near)
    pass_rows(model, work, 1, right, far)
    rows, passed = work.rows, work.passed
    previous, summed = -1, spread(0.0)
    for term in model.terms:
        product = load(passed, 4 * term.left) * load(passed, 4 * (passed.shape[1] + term.right))
        summed = summed * (1.0 if term.row == previous else 0.0) + product * term.factor
        store(rows, 4 * (node * rows.shape[1] + term.row), summed)
        previous = term.row
