"""Characters with step matrices, by Sankoff's algorithm, with a character in each lane.

For each group of characters, a row has a vector for each state at the top of its subtree, and then
one for each state across the edge above. They hold what the subtree costs with that state, beyond
what it costs as a tree of its own. So they stay small, and stop changing a short way from a cut.

`vectors` is `Work.sets` seen as 32-bit integers. A function whose `costs` may be None is then
compiled to nothing.
"""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import (
    Vector,
    any_set,
    item,
    lane,
    load,
    opaque,
    smaller,
    spread,
    store,
)
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.rows import GROUP, CostLayout
from cladebench.engines.parsimony.workspace import Work


@inline
def _least_sum(first: np.ndarray, a: int, second: np.ndarray, b: int, size: int) -> Vector:
    """The least sum of like vectors in two runs of so many values."""
    least = smaller(
        load(first, a) + load(second, b), load(first, a + GROUP) + load(second, b + GROUP)
    )
    at = 2 * GROUP
    while at < size:
        least = smaller(least, load(first, a + at) + load(second, b + at))
        at = opaque(at + GROUP)
    return least


@inline
def _start(costs: CostLayout, row: int) -> int:
    """Where a row's costs start in `vectors`."""
    return 2 * (row + costs.start)


@inner
def combine_costs(coded: Coded, work: Work, out: int, a: int, b: int, old: int) -> bool:
    """Combine two rows' costs. Returns whether they differ from those of the row `old`."""
    costs, vectors = coded.costs, work.vectors
    out, a, b, old = _start(costs, out), _start(costs, a), _start(costs, b), _start(costs, old)
    difference, table = spread(np.int32(0)), 0
    for states in costs.sizes:
        size = GROUP * states
        joined = _least_sum(vectors, a, vectors, b + size, size)
        at = 0
        while at < size:
            cost = load(vectors, a + size + at) + load(vectors, b + size + at) - joined
            difference |= cost ^ load(vectors, old + at)
            store(vectors, out + at, cost)
            at = opaque(at + GROUP)
        while at < 2 * size:
            store(vectors, out + at, _least_sum(vectors, out, costs.tables, table, size))
            at, table = opaque(at + GROUP), table + size
        out, a, b, old = out + 2 * size, a + 2 * size, b + 2 * size, old + 2 * size
    return any_set(difference)


@inline
def _fit(costs: CostLayout, index: int, extra: int) -> float:
    steps = extra * costs.units[index]
    return costs.slopes[index] * steps / (1 + costs.bends[index] * max(steps, 0.0))


@inner
def count_costs(coded: Coded, work: Work, a: int, b: int, sign: int) -> float:
    """Add (sign 1), remove (-1) or only price (0) the steps between two rows. Returns the price."""
    costs = coded.costs
    a, b, price = _start(costs, a), _start(costs, b), 0.0
    count = len(costs.units)
    for group, states in enumerate(costs.sizes):
        size = GROUP * states
        joined = _least_sum(work.vectors, a, work.vectors, b + size, size)
        for place in range(min(GROUP, count - GROUP * group) if any_set(joined) else 0):
            steps = lane(joined, place)
            if steps:
                index = GROUP * group + place
                character = len(work.extra) - count + index
                without = work.extra[character] - steps * (sign < 0)
                work.extra[character] += sign * steps
                gain = _fit(costs, index, without + steps) - _fit(costs, index, without)
                price += work.weights[character] * gain
        a, b = a + 2 * size, b + 2 * size
    return price


@inline
def score_costs(costs: CostLayout | None, work: Work) -> float:
    """What these characters add to the score, once their steps are counted."""
    if costs is None:
        return 0.0
    score, first = 0.0, len(work.extra) - len(costs.units)
    for index in range(len(costs.units)):
        score += work.weights[first + index] * _fit(costs, index, work.extra[first + index])
    return score


@inline
def most_saved(costs: CostLayout | None, work: Work) -> float:
    """The most by which a join can lower the score, with a shortcut at each of its new nodes."""
    if costs is None:
        return 0.0
    saved, first = 0.0, len(work.extra) - len(costs.units)
    for index in range(len(costs.units)):
        saved += 2 * work.weights[first + index] * costs.slopes[index] * costs.shortcuts[index]
    return saved


@inline
def best_states(costs: CostLayout, work: Work, near: int, far: int, index: int) -> np.uint64:
    """The set of one character's cheapest states at the top of the row `near`, joined to `far`."""
    group, at = index // GROUP, index % GROUP
    for earlier in range(group):
        at += 2 * GROUP * costs.sizes[earlier]
    top, across = _start(costs, near) + at, _start(costs, far) + at + GROUP * costs.sizes[group]
    found, least = np.uint64(0), np.int64(0)
    for state in range(costs.sizes[group]):
        cost = np.int64(item(work.vectors, top + GROUP * state))
        cost += item(work.vectors, across + GROUP * state)
        if state == 0 or cost < least:
            found, least = np.uint64(0), cost
        found |= np.uint64(cost == least) << np.uint64(state)
    return found


@inline
def costs_must_change(costs: CostLayout | None, work: Work, below: int, above: int) -> bool:
    """Whether some character costs more with one state at both ends of an edge."""
    if costs is None:
        return False
    vectors, a, b = work.vectors, _start(costs, below), _start(costs, above)
    difference = spread(np.int32(0))
    for states in costs.sizes:
        size = GROUP * states
        unchanged = _least_sum(vectors, a, vectors, b, size)
        difference |= unchanged - _least_sum(vectors, a, vectors, b + size, size)
        a, b = a + 2 * size, b + 2 * size
    return any_set(difference)
