"""Running the program of `ascertainment`, in float64 with a lane for each rate category.

`many` is a constant, for the compiler to specialise: whether a block may have several classes.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import Vector, lane, load, opaque, spread, store, total
from cladebench.engines.bayes.edge_kernels import entry_at
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.workspace import Work, row_at


@inline
def mean_of_categories(model: Model, values: Vector) -> float:
    return total(values) / CATEGORIES if model.categories > 1 else lane(values, 0)


@inline
def next_turn(counter: int, unrolled: bool) -> int:
    """Step a loop, which the compiler should unroll only if told to."""
    return counter + 1 if unrolled else opaque(counter + 1)


@inline
def _pass_component(
    model: Model,
    work: Work,
    component: Any,
    count: int,
    unrolled: bool,
    many: bool,
    node: int,
    edge: int,
    message: np.ndarray,
) -> None:
    """`pass_rows` for a component of `count` rows."""
    rows, transitions, first = work.rows, work.transitions, component.first
    kind = model.kinds[np.uint32(component.kind)]
    source, entry = row_at(work, node, 0), entry_at(work, edge, kind.entry)
    classes, each = component.classes if many else 1, 0
    step, start = classes * CATEGORIES, first * CATEGORIES
    if kind.ordered:
        while each < classes:
            at, row = start + each * CATEGORIES, 0
            while row < count:
                summed, other = spread(0.0), 0
                while other < count:
                    chance = load(transitions, entry + (row * count + other) * CATEGORIES)
                    summed += chance * load(rows, source + at + other * step)
                    other = next_turn(other, unrolled)
                store(message, at + row * step, summed)
                row = next_turn(row, unrolled)
            each = next_turn(each, not many)
        return
    stay, change = load(transitions, entry), load(transitions, entry + CATEGORIES)
    while each < classes:
        at, summed, row = start + each * CATEGORIES, spread(0.0), 0
        while row < count:
            multiplicity = model.multiplicities[np.uint32(first + row * classes)]
            summed += load(rows, source + at + row * step) * multiplicity
            row = next_turn(row, unrolled)
        summed, row = summed * change, 0
        while row < count:
            store(message, at + row * step, stay * load(rows, source + at + row * step) + summed)
            row = next_turn(row, unrolled)
        each = next_turn(each, not many)


@inline
def _pass_components(
    model: Model, work: Work, node: int, edge: int, message: np.ndarray, many: bool
) -> None:
    """Most components have two or three rows, and get code of their own."""
    for component in model.components:
        count = component.rows
        if count == 2:
            _pass_component(model, work, component, 2, True, many, node, edge, message)
        elif count == 3:
            _pass_component(model, work, component, 3, True, many, node, edge, message)
        else:
            _pass_component(model, work, component, count, False, many, node, edge, message)


@inner
def _pass_many(model: Model, work: Work, node: int, edge: int, message: np.ndarray) -> None:
    """Compiled once, rather than into each caller."""
    _pass_components(model, work, node, edge, message, True)


@inline
def pass_rows(
    model: Model, work: Work, node: int, edge: int, message: np.ndarray, many: bool
) -> None:
    """Carry a node's rows along an edge, into `message`."""
    if many:
        _pass_many(model, work, node, edge, message)
    else:
        _pass_components(model, work, node, edge, message, False)


@inline
def multiply_rows(model: Model, work: Work, node: int, many: bool) -> None:
    """Give a node its rows, from `work.left_message` and `work.right_message`."""
    rows, lefts, rights = work.rows, work.left_message, work.right_message
    first_row, previous, summed = row_at(work, node, 0), -1, spread(0.0)
    for term in model.terms:
        row, left, right, factor = term.row, term.left, term.right, term.factor
        carried, previous = 1.0 if row == previous else 0.0, row
        classes, each = term.classes if many else 1, 0
        while each < classes:
            out = first_row + CATEGORIES * (row + each)
            product = load(lefts, CATEGORIES * (left + each))
            product *= load(rights, CATEGORIES * (right + each))
            summed = (load(rows, out) if many else summed) * carried + product * factor
            store(rows, out, summed)
            each = next_turn(each, not many)


@inline
def uncollectable(model: Model, work: Work, block: Any, each: int, node: int) -> float:
    """The chance for one class of a block, where a node's rows meet `work.left_message`."""
    summed, index = spread(0.0), block.first_term
    while index < block.end_term:
        term = model.terms[np.uint32(index)]
        product = load(work.rows, row_at(work, node, term.left + each))
        product *= load(work.left_message, CATEGORIES * (term.right + each))
        summed += product * (term.factor * model.root_weights[np.uint32(term.row + each)])
        index = opaque(index + 1)
    return mean_of_categories(model, summed)
