"""The pruning algorithm for the rough likelihood of `guide`.

An edge divides a node's values by its `_fading`. Both sides of each fraction are multiplied by
those divisors, which leaves one division for each group of patterns.
"""

from typing import Any

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import Vector, load, opaque, spread, store, total
from cladebench.engines.bayes.guide import Guide
from cladebench.engines.bayes.math_kernels import rough_log
from cladebench.engines.bayes.vectors import LANES
from cladebench.engines.bayes.workspace import Work, node_of, turn, turn_back, unface

_LEAST_FADING = 1.0005  # above 1 by far more than rounding, so that every likelihood is positive


@inline
def _fading(decays: Vector, length: float) -> Vector:
    """The start of the series for exp(decays * length)."""
    return decays * (decays * (0.5 * length * length) + length) + _LEAST_FADING


@inline
def set_guide_rates(guide: Guide, changes: np.ndarray, tree_length: float) -> None:
    """Give each pattern the rate at which it makes its `changes`, float32 (patterns), on a tree."""
    for lane in range(len(guide.decays)):
        guide.decays[lane] = guide.unit_decays[lane] * changes[guide.patterns[lane]] / tree_length
    for node in range(len(guide.facing)):
        guide.facing[node] = -1


@inner
def join_guide(guide: Guide, node: int, left: int, near: float, right: int, far: float) -> None:
    """Give `node` the values of `left` at a distance `near`, and of `right` at a distance `far`."""
    partials, width = guide.partials, guide.partials.shape[1]
    out, a, b = node * width, left * width, right * width
    lane = 0
    while lane < guide.binary_lanes:
        decays = load(guide.decays, lane)
        x_fading, y_fading = _fading(decays, near), _fading(decays, far)
        x, y = load(partials, a + lane), load(partials, b + lane)
        store(partials, out + lane, (x * y_fading + y * x_fading) / (x_fading * y_fading + x * y))
        lane = opaque(lane + LANES)
    start = lane
    for k in guide.states:
        decays = load(guide.decays, lane)
        x_fading, y_fading = _fading(decays, near), _fading(decays, far)
        summed, at, end = spread(np.float32(0)), start, start + k * LANES
        while at < end:
            product = (load(partials, a + at) + x_fading) * (load(partials, b + at) + y_fading)
            store(partials, out + at, product)
            summed, at = summed + product, opaque(at + LANES)
        scale = k / summed
        while start < end:
            store(partials, out + start, load(partials, out + start) * scale - 1.0)
            start = opaque(start + LANES)
        lane += LANES


@inner
def attachment_score(guide: Guide, nodes: Any, lengths: Any) -> float:
    """What the log likelihood gains when the last of three nodes is attached between the others.

    `lengths` are their distances from the point at which they meet.
    """
    partials, width = guide.partials, guide.partials.shape[1]
    a, b, c = nodes[0] * width, nodes[1] * width, nodes[2] * width
    logs, lane = spread(np.float32(0)), 0
    while lane < guide.binary_lanes:
        decays = load(guide.decays, lane)
        x_fading, y_fading = _fading(decays, lengths[0]), _fading(decays, lengths[1])
        x, y, z = load(partials, a + lane), load(partials, b + lane), load(partials, c + lane)
        without = (x_fading * y_fading + x * y) * _fading(decays, lengths[2])
        ratio = (x * y_fading + y * x_fading) * z / without + 1.0
        logs += rough_log(ratio) * load(guide.weights, lane)
        lane = opaque(lane + LANES)
    at = lane
    for k in guide.states:
        decays = load(guide.decays, lane)
        x_fading, y_fading = _fading(decays, lengths[0]), _fading(decays, lengths[1])
        without = gained = spread(np.float32(0))
        end = at + k * LANES
        while at < end:
            product = (load(partials, a + at) + x_fading) * (load(partials, b + at) + y_fading)
            without, gained = without + product, gained + product * load(partials, c + at)
            at = opaque(at + LANES)
        ratio = gained / (without * _fading(decays, lengths[2])) + 1.0
        logs += rough_log(ratio) * load(guide.weights, lane)
        lane += LANES
    return total(logs)


@inline
def face_guide(guide: Guide, work: Work, slot: int) -> None:
    """Turn the guide's nodes towards an inner slot's node."""
    link, edge, length = work.link, work.edge, work.length
    for index in range(unface(work, guide.facing, slot) - 1, 0, -1):
        end = work.slot_queue[index]
        a, b = turn(end), turn_back(end)
        left, right = node_of(link[a]), node_of(link[b])
        join_guide(guide, node_of(end), left, length[edge[a]], right, length[edge[b]])
        guide.facing[node_of(end)] = end
