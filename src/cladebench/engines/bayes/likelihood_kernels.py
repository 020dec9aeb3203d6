"""The log likelihood, from the partials of three nodes that meet: a `star`."""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner, kernel
from cladebench.compiled.lanes import (
    Vector,
    larger,
    load,
    opaque,
    reinterpret,
    smaller,
    spread,
    store,
    to_float,
    total,
)
from cladebench.compiled.references import by_reference
from cladebench.engines.bayes.ascertainment_kernels import correction
from cladebench.engines.bayes.edge_kernels import set_edge
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.math_kernels import LOG2, TINY, any_negative, power_of_two, split_log
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.partial_kernels import exponents_at, face, multiply
from cladebench.engines.bayes.vectors import LANES
from cladebench.engines.bayes.workspace import Work, node_of, place_of, star_node, turn, turn_back

_LEAST_EXPONENT = -82  # of any pattern's likelihood, for TINY to be harmless


@inline
def _star(model: Model, work: Work, nodes: Any) -> Any:
    """The places of the spare node that `evaluate` fills, and of the three that meet there."""
    spare, (a, b, c) = place_of(model, work, star_node(work)), nodes
    return spare, place_of(model, work, a), place_of(model, work, b), place_of(model, work, c)


@inline
def _star_exponents(model: Model, work: Work, places: Any, category: int, pattern: int) -> Vector:
    return (
        exponents_at(model, work, places[1], category, pattern)
        + exponents_at(model, work, places[2], category, pattern)
        + exponents_at(model, work, places[3], category, pattern)
    )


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
        for category in range(1, CATEGORIES):
            if model.categories == 1:
                break
            more = load(partials, start + category * model.width + pattern)
            if scaled:
                own = _star_exponents(model, work, places, category, pattern)
                highest = larger(top, own)
                value = value * power_of_two(top - highest) + TINY
                value, top = more * power_of_two(own - highest) + value, highest
            else:
                value += more
        exponent, log = split_log(value)
        weights = load(model.weights, pattern)
        logs += log * weights
        exponents += to_float(top + exponent) * weights
        lowest, pattern = smaller(lowest, exponent), opaque(pattern + LANES)
    store(work.lowest, 0, lowest)
    return total(logs) + LOG2 * total(exponents)


@inner
def evaluate(model: Model, work: Work, nodes: Any, edges: Any) -> float:
    """The log likelihood of the tree in which three nodes meet, each along its edge."""
    result = model.constant + correction(model, work, nodes, edges)
    places = _star(model, work, nodes)
    multiply(model, work, places, edges, True)
    if work.scaled[0]:
        return result + _log_total(model, work, places, True)
    return result + _log_total(model, work, places, False)


@inline
def around(work: Work, slot: int) -> tuple[Any, Any]:
    """An inner slot's node's neighbours and edges, for `evaluate`, starting with that slot's."""
    link, edge, a, b, c = work.link, work.edge, slot, turn(slot), turn_back(slot)
    nodes = node_of(link[a]), node_of(link[b]), node_of(link[c])
    return nodes, (np.int64(edge[a]), np.int64(edge[b]), np.int64(edge[c]))


@inner
def recompute(model: Model, work: Work, stretch: float, scaled: bool) -> float:
    """The log likelihood from scratch, with every length times `stretch`.

    Rescaling is turned on if `scaled`, or if some pattern turns out to need it.
    """
    for edge in range(len(work.length)):
        set_edge(model, work, edge, work.length[edge] * stretch)
    while True:
        work.scaled[0] = scaled
        for node in range(len(work.facing)):
            work.facing[node] = -1
        face(model, work, work.link[0])
        nodes, edges = around(work, work.link[0])
        result = evaluate(model, work, nodes, edges)
        if scaled or not any_negative(load(work.lowest, 0) - _LEAST_EXPONENT):
            return result
        scaled = True


@inline
def track_changes(model: Model, work: Work, changes: np.ndarray, total: float, pace: float) -> None:
    """Move `changes`, float32 (patterns), towards each pattern's mean rate times a tree's length.

    The mean is over the categories, given the pattern. It must follow `recompute`.
    """
    places = _star(model, work, around(work, work.link[0])[0])
    for pattern in range(0, len(model.weights), LANES):
        summed = rates = spread(np.float32(0))
        top = _star_exponents(model, work, places, 0, pattern)
        for category in range(model.categories):
            value = load(work.partials, places[0][0] + category * model.width + pattern)
            if work.scaled[0]:
                own = _star_exponents(model, work, places, category, pattern)
                highest = larger(top, own)
                shrink, top = power_of_two(top - highest), highest
                summed, rates = summed * shrink, rates * shrink
                value *= power_of_two(own - highest)
            summed, rates = summed + value + TINY, rates + value * work.rates[category]
        before = load(changes, pattern)
        store(changes, pattern, before + (rates / summed * total - before) * pace)


@kernel
def pattern_likelihoods(
    model: Model,
    work: Work,
    rates: np.ndarray,
    totals: np.ndarray,
    logs: np.ndarray,
    collectable: np.ndarray,
) -> None:
    """Evaluate the tree in `work` under each row of `rates`, float64 (sets, 4).

    totals: float64 (sets), receives the log likelihood.
    logs: float32 (sets, categories, patterns), receives log(k * likelihood), uncorrected.
    collectable: float64 (sets, classes), receives the chance that a character could be collected.
    """
    model, work = by_reference(model), by_reference(work)
    for index in range(len(rates)):
        store(work.rates, 0, load(rates, CATEGORIES * index))
        totals[index] = recompute(model, work, 1.0, True)
        for each in range(len(work.collectable)):
            collectable[index, each] = work.collectable[each]
        places = _star(model, work, around(work, work.link[0])[0])
        for category in range(model.categories):
            start = places[0][0] + category * model.width
            for pattern in range(0, len(model.weights), LANES):
                exponent, log = split_log(load(work.partials, start + pattern))
                exponent += _star_exponents(model, work, places, category, pattern)
                at = (index * model.categories + category) * logs.shape[2] + pattern
                store(logs, at, to_float(exponent) * LOG2 + log)
