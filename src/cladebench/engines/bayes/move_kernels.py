"""The sampler's moves. Each leaves the posterior, with its likelihood raised to a power, intact.

A local move acts at one slot, and no node of the guide may face away from the node there. It is
reversible with that slot held fixed, and the order of slots round each node part of the state.
Walking round the tree is one-to-one on slots, so a fixed number of steps is exact as well.
`index` picks a chain of the run, whose tree must be the one in `work`.
"""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.random_kernels import uniform
from cladebench.engines.bayes.chain import LEAP, MAX_LENGTH, MIN_LENGTH, SCALE, Run, Target
from cladebench.engines.bayes.edge_kernels import set_edge
from cladebench.engines.bayes.gamma import CATEGORIES, MAX_SHAPE, MIN_SHAPE
from cladebench.engines.bayes.guide import Guide
from cladebench.engines.bayes.likelihood_kernels import around, evaluate, recompute
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.partial_kernels import face, join
from cladebench.engines.bayes.workspace import (
    Work,
    is_inner,
    node_of,
    taxon_count,
    turn,
    turn_back,
)

# A move of the shape keeps the rate of the categories that change within some length of tree. That
# length is drawn on a log scale, from the least up to so many times the least.
_LEAST_REACH, _REACH_RANGE = 0.5, 200
_SECOND_RATE_CHANCE = 0.4  # that a LEAP keeps the second-fastest rate instead
_NOMINAL_SPREAD = 0.1  # the standard deviation of a nominal tree length, in log units


@inline
def accepts(run: Run, log_ratio: float) -> bool:
    return log_ratio >= 0 or uniform(run.stream) < np.exp(log_ratio)


@inline
def _length_prior(target: Target, old: float, new: float) -> float:
    """The change in log prior between two tree lengths."""
    return target.length_rate * (old - new) - target.length_power * np.log(new / old)


@inline
def draw_nominal_total(run: Run, index: int) -> None:
    """Draw the tree length that the guide assumes, from a lognormal about the real one.

    The guide may depend on nothing that changes while it is in use. So it takes this auxiliary
    variable instead, whose density counts in any move that changes the tree's length meanwhile.
    """
    chain = run.chains[index]
    normal = np.sqrt(-2 * np.log(uniform(run.stream))) * np.cos(2 * np.pi * uniform(run.stream))
    chain.nominal_total = chain.total * np.exp(_NOMINAL_SPREAD * normal)


@inline
def _nominal_density(nominal: float, old: float, new: float) -> float:
    """The change in the log density of a nominal tree length, between two real ones."""
    return np.log(new / old) * np.log(nominal * nominal / (old * new)) / (2 * _NOMINAL_SPREAD**2)


@inline
def connect(link: np.ndarray, a: int, b: int) -> None:
    link[a], link[b] = b, a


@inline
def list_inner_slots(link: np.ndarray, slots: np.ndarray) -> None:
    """List each inner node's slot that leads towards tip 0, parents first."""
    slots[0] = link[0]
    count = 1
    for index in range(taxon_count(link) - 2):
        for slot in (turn(slots[index]), turn_back(slots[index])):
            slots[count] = link[slot]
            count += is_inner(link, link[slot])


@inner
def is_allowed(target: Target, link: np.ndarray, slots: np.ndarray) -> bool:
    """Whether a tree meets the constraints: read as characters, required ones need one step."""
    list_inner_slots(link, slots)
    for word in range(len(target.forbidden)):
        sides = target.sides[word]
        once = twice = np.uint64(0)
        for index in range(taxon_count(link) - 3, -2, -1):  # tip 0 joins last
            slot = slots[max(index, 0)]
            a, b = node_of(link[turn(slot)]), node_of(link[turn_back(slot)])
            if index < 0:
                a, b = 0, node_of(slot)
            inside, outside = sides[a, 0] & sides[b, 0], sides[a, 1] & sides[b, 1]
            step = ~(inside | outside)
            sides[node_of(slot), 0], sides[node_of(slot), 1] = inside | step, outside | step
            once, twice = once | step, twice | (once & step)
        if twice != target.forbidden[word]:
            return False
    return True


@inline
def copy_into(target: np.ndarray, source: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inner
def set_rates(target: Target, model: Model, work: Work, shape: float) -> None:
    """Set the categories' rates, by cubic interpolation in the table."""
    table = target.rate_table
    place = (np.log(shape) - table[0, 0]) / (table[1, 0] - table[0, 0])
    row, x = int(place), place - int(place)
    for category in range(CATEGORIES):
        values = table[:, category + 1]
        rate = (x - 1) * (x - 2) * (3 * (x + 1) * values[row] - x * values[row - 1])
        rate += x * (x + 1) * ((x - 1) * values[row + 2] - 3 * (x - 2) * values[row + 1])
        work.rates[category] = max(rate / 6, 0.0) if model.categories > 1 else 1.0


@inline
def move_length(
    target: Target, model: Model, work: Work, run: Run, index: int, slot: int, step: float
) -> bool:
    """Multiply the length of an inner slot's edge by exp(step)."""
    chain, edge = run.chains[index], work.edge[slot]
    length = work.length[edge] * np.exp(step)
    if not MIN_LENGTH <= length <= MAX_LENGTH:
        return False
    spare, total = len(work.length), chain.total + length - work.length[edge]
    set_edge(model, work, spare, length)
    face(model, work, slot)
    nodes, edges = around(work, slot)
    proposed = evaluate(model, work, nodes, (spare, edges[1], edges[2]))
    gain = run.powers[index] * (proposed - chain.log_likelihood)
    gain += _nominal_density(chain.nominal_total, chain.total, total)
    if not accepts(run, gain + _length_prior(target, chain.total, total) + step):
        return False
    chain.log_likelihood, chain.total, work.length[edge] = proposed, total, length
    set_edge(model, work, edge, length)
    return True


@inline
def _telling_rate(work: Work, run: Run, reach: float, second: float) -> float:
    """The mean rate, with each category weighted by its chance of a change within `reach`.

    With chance `second` it is the second-fastest rate, which tells when the fastest is saturated.
    """
    if uniform(run.stream) < second:
        return float(work.rates[CATEGORIES - 2])
    rates = weights = 0.0
    for rate in work.rates:
        weight = -np.expm1(-reach * rate)
        rates, weights = rates + rate * weight, weights + weight
    return rates / weights


@inner
def move_whole(
    target: Target, model: Model, work: Work, run: Run, index: int, move: int, step: float
) -> bool:
    """Make a SCALE, SHAPE or LEAP move. Spoils all partials.

    SCALE multiplies all lengths by exp(step), and SHAPE does so to the shape. LEAP draws the shape
    from its prior. Slow characters go uncollected, so the data fix the rate of the others, and a
    new shape comes with the lengths that keep that rate. Without this, a chain seldom passes
    between a large shape and one so small that only the fastest category counts.
    """
    chain = run.chains[index]
    shape, scale, ratio = chain.shape, np.exp(step), 0.0
    if move != SCALE:
        shape *= scale
        ratio = target.shape_rate * (chain.shape - shape) + step
        if move == LEAP:
            shape, ratio = -np.log(uniform(run.stream)) / target.shape_rate, 0.0
        if not MIN_SHAPE <= shape <= MAX_SHAPE:
            return False
        reach = _LEAST_REACH * _REACH_RANGE ** uniform(run.stream)
        second = _SECOND_RATE_CHANCE if move == LEAP else 0.0
        set_rates(target, model, work, chain.shape)
        scale = _telling_rate(work, run, reach, second)
        set_rates(target, model, work, shape)
        scale /= _telling_rate(work, run, reach, second)
    for length in work.length:
        if not MIN_LENGTH <= length * scale <= MAX_LENGTH:
            return False
    set_rates(target, model, work, shape)
    proposed = recompute(model, work, scale, False)
    jacobian = len(work.length) * np.log(scale)
    ratio += run.powers[index] * (proposed - chain.log_likelihood) + jacobian
    if not accepts(run, ratio + _length_prior(target, chain.total, chain.total * scale)):
        return False
    chain.log_likelihood, chain.total, chain.shape = proposed, chain.total * scale, shape
    for edge in range(len(work.length)):
        work.length[edge] *= scale
    return True


@inline
def swap_branches(link: np.ndarray, a: int, b: int) -> None:
    """Exchange what hangs from two slots."""
    far_a, far_b = link[a], link[b]
    connect(link, a, far_b)
    connect(link, b, far_a)


@inline
def move_interchange(
    target: Target, model: Model, work: Work, guide: Guide, run: Run, index: int, slot: int
) -> None:
    """Swap two subtrees across an inner edge (NNI). Each takes its own edge with it."""
    chain, link, edge = run.chains[index], work.link, work.edge
    other = link[slot]
    a, b = turn(slot), turn_back(slot)
    c, d = turn(other), turn_back(other)
    if uniform(run.stream) < 0.5:
        c, d = d, c
    spare = len(work.facing)
    face(model, work, slot)
    join(model, work, spare, node_of(link[c]), edge[c], node_of(link[b]), edge[b])
    edges = np.int64(edge[slot]), np.int64(edge[a]), np.int64(edge[d])
    proposed = evaluate(model, work, (spare, node_of(link[a]), node_of(link[d])), edges)
    if not accepts(run, run.powers[index] * (proposed - chain.log_likelihood)):
        return
    if len(target.forbidden):
        copy_into(target.trial, link)
        swap_branches(target.trial, a, c)
        if not is_allowed(target, target.trial, work.slot_queue):
            return
    swap_branches(link, a, c)
    edge[a], edge[c] = edge[c], edge[a]
    work.facing[node_of(other)] = guide.facing[node_of(other)] = -1
    chain.log_likelihood = proposed
