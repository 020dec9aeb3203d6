"""Running the program of `ascertainment`, in float64 with a lane for each rate category.

`many` is a constant, for the compiler to specialise: whether a block may have several classes.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline
from cladebench.compiled.lanes import Vector, lane, load, opaque, spread, store, total
from cladebench.engines.bayes.edge_kernels import entry_at
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.workspace import Work, row_at


@inline
def mean_of_categories(model: Model, values: Vector) -> float:
    return total(values) / CATEGORIES if model.categories > 1 else lane(values, 0)


@inline
def _next(counter: int, count: int) -> int:
    """Step a loop over a component's rows, letting the compiler unroll it only for three."""
    return counter + 1 if count == 3 else opaque(counter + 1)


@inline
def _pass_component(
    model: Model,
    work: Work,
    component: Any,
    count: int,
    classes: int,
    node: int,
    edge: int,
    message: np.ndarray,
) -> None:
    """`pass_rows` for a component of `count` rows."""
    rows, transitions, first = work.rows, work.transitions, component.first
    kind = model.kinds[np.uint32(component.kind)]
    source, entry = row_at(work, node, 0), entry_at(work, edge, kind.entry)
    step, at = classes * CATEGORIES, first * CATEGORIES
    end = at + step
    if kind.ordered:
        while at < end:
            row = 0
            while row < count:
                summed, other = spread(0.0), 0
                while other < count:
                    chance = load(transitions, entry + (row * count + other) * CATEGORIES)
                    summed += chance * load(rows, source + at + other * step)
                    other = _next(other, count)
                store(message, at + row * step, summed)
                row = _next(row, count)
            at += CATEGORIES
        return
    stay, change = load(transitions, entry), load(transitions, entry + CATEGORIES)
    while at < end:
        summed, row = spread(0.0), 0
        while row < count:
            multiplicity = model.multiplicities[np.uint32(first + row * classes)]
            summed += load(rows, source + at + row * step) * multiplicity
            row = _next(row, count)
        summed, row = summed * change, 0
        while row < count:
            store(message, at + row * step, stay * load(rows, source + at + row * step) + summed)
            row = _next(row, count)
        at += CATEGORIES


@inline
def pass_rows(
    model: Model, work: Work, node: int, edge: int, message: np.ndarray, many: bool
) -> None:
    """Carry a node's rows along an edge, into `message`."""
    for component in model.components:
        classes = component.classes if many else 1
        if component.rows == 3:
            _pass_component(model, work, component, 3, classes, node, edge, message)
        else:
            _pass_component(model, work, component, component.rows, classes, node, edge, message)


@inline
def multiply_rows(model: Model, work: Work, block: Any, node: int, many: bool) -> None:
    """Give a node one block's rows, from `work.left_message` and `work.right_message`."""
    rows, end = work.rows, CATEGORIES * (block.classes if many else 1)
    previous, summed = -1, spread(0.0)
    for index in range(block.first_term, block.end_term):
        term = model.terms[np.uint32(index)]
        out, left, right = row_at(work, node, term.row), term.left, term.right
        factor, carried, at = term.factor, 1.0 if term.row == previous else 0.0, 0
        previous = term.row
        while at < end:
            product = load(work.left_message, CATEGORIES * left + at)
            product *= load(work.right_message, CATEGORIES * right + at)
            summed = (load(rows, out + at) if many else summed) * carried + product * factor
            store(rows, out + at, summed)
            at = opaque(at + CATEGORIES) if many else end


@inline
def uncollectable(model: Model, work: Work, block: Any, each: int, node: int) -> float:
    """The chance for one class of a block, where a node's rows meet `work.left_message`."""
    summed = spread(0.0)
    for index in range(block.first_term, block.end_term):
        term = model.terms[np.uint32(index)]
        product = load(work.rows, row_at(work, node, term.left + each))
        product *= load(work.left_message, CATEGORIES * (term.right + each))
        summed += product * (term.factor * model.root_weights[np.uint32(term.row + each)])
    return mean_of_categories(model, summed)
