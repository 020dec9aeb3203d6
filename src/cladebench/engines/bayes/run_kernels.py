"""Running chains: sweeps round the tree, swaps between chains, and samples."""

import numpy as np

from cladebench.compiled.jit import inline, kernel
from cladebench.compiled.random_kernels import below, uniform
from cladebench.compiled.references import by_reference
from cladebench.engines.bayes.chain import (
    INTERCHANGE,
    LEAP,
    LENGTH,
    REGRAFT,
    SCALE,
    SHAPE,
    Run,
    Target,
)
from cladebench.engines.bayes.guide import Guide
from cladebench.engines.bayes.guide_kernels import set_guide_rates
from cladebench.engines.bayes.likelihood_kernels import recompute, track_changes
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.move_kernels import (
    copy_into,
    draw_nominal_total,
    list_inner_slots,
    move_interchange,
    move_length,
    move_whole,
    set_rates,
    swap_branches,
)
from cladebench.engines.bayes.regraft_kernels import move_regraft
from cladebench.engines.bayes.workspace import (
    SLOTS,
    Work,
    is_inner,
    node_of,
    taxon_count,
    turn,
    turn_back,
    unface,
)

_BEST_ACCEPTANCE = 0.4  # about the most efficient for a move in one dimension
_TUNING_PACE = 0.2  # how far one sweep's outcomes change a window
_TRACKING_PACE = 0.05  # how far one sweep changes the rates of the guide
_WIDEST_TUNED = 20.0  # windows are in log units; without data they would grow for ever
_UNTUNED_WINDOW = 6.0  # wide enough to reach another mode
_TUNED_CHANCE = 0.7  # that a move of the whole tree uses its tuned window


@inline
def _tune(run: Run, index: int, move: int, accepted: bool, pace: float) -> None:
    """Nudge a move's window towards the best rate of acceptance."""
    factor = 1 + pace * (accepted - _BEST_ACCEPTANCE)
    run.windows[index, move] = min(run.windows[index, move] * factor, _WIDEST_TUNED)


@inline
def _sweep(
    target: Target, model: Model, work: Work, guide: Guide, run: Run, index: int, pace: float
) -> None:
    """Try each local move at every slot of one chain's tree, then the moves of the whole."""
    link, edge, chain, stream = work.link, work.edge, run.chains[index], run.stream
    n = taxon_count(link)
    for node in range(n, 2 * n - 2):  # a new order of slots, and so a new route for the walk
        if uniform(stream) < 0.5:
            first, second = SLOTS * node, SLOTS * node + 1
            swap_branches(link, first, second)
            edge[first], edge[second] = edge[second], edge[first]
    set_rates(target, model, work, chain.shape)
    chain.log_likelihood = recompute(model, work, 1.0, False)
    chain.total = 0.0
    for length in work.length:
        chain.total += length
    if pace:
        track_changes(model, work, run.changes[index], chain.total, _TRACKING_PACE)
    draw_nominal_total(run, index)
    set_guide_rates(guide, run.changes[index], chain.nominal_total)
    slot_count = 2 * len(work.length)
    slot = below(stream, slot_count)  # among one for each tip, then three for each inner node
    slot = SLOTS * slot if slot < n else SLOTS * (n + (slot - n) // 3) + (slot - n) % 3
    for _ in range(slot_count):
        inner_slot = slot if is_inner(link, slot) else link[slot]
        unface(work, guide.facing, inner_slot)
        if uniform(stream) < target.chances[LENGTH]:
            step = run.windows[index, LENGTH] * (uniform(stream) - 0.5)
            accepted = move_length(target, model, work, run, index, inner_slot, step)
            _tune(run, index, LENGTH, accepted, pace / n)
        if is_inner(link, slot):
            if is_inner(link, link[slot]) and uniform(stream) < target.chances[INTERCHANGE]:
                move_interchange(target, model, work, guide, run, index, slot)
            if uniform(stream) < target.chances[REGRAFT]:
                move_regraft(target, model, work, guide, run, index, slot, pace > 0)
        slot = turn(link[slot]) if is_inner(link, link[slot]) else link[slot]
    for move in (SCALE, SHAPE, LEAP, SCALE, LEAP):
        # Untuned moves may reach another mode. While the tree is still random, that would be
        # the one in which every character is saturated, so they wait for the end of the tuning.
        tuned = move != LEAP and uniform(stream) < _TUNED_CHANCE
        if (tuned or not pace) and uniform(stream) < target.chances[move]:
            window = run.windows[index, move] if tuned else _UNTUNED_WINDOW
            step = window * (uniform(stream) - 0.5)
            accepted = move_whole(target, model, work, run, index, move, step)
            if tuned:
                _tune(run, index, move, accepted, pace)


@inline
def _exchange(rows: np.ndarray, first: int) -> None:
    for index in range(rows.shape[1]):
        rows[first, index], rows[first + 1, index] = rows[first + 1, index], rows[first, index]


@inline
def _swap_chains(run: Run, parity: int) -> None:
    """Offer every other pair of neighbouring chains a swap of states."""
    for first in range(parity, len(run.chains) - 1, 2):
        cold, hot = run.chains[first], run.chains[first + 1]
        gain = hot.log_likelihood - cold.log_likelihood
        if np.log(uniform(run.stream)) < (run.powers[first] - run.powers[first + 1]) * gain:
            _exchange(run.links, first)
            _exchange(run.edges, first)
            _exchange(run.lengths, first)
            cold.shape, hot.shape = hot.shape, cold.shape
            cold.total, hot.total = hot.total, cold.total
            cold.log_likelihood, hot.log_likelihood = hot.log_likelihood, cold.log_likelihood


@inline
def _record(work: Work, run: Run, parents: np.ndarray, lengths: np.ndarray) -> None:
    """Write the cold chain's tree as a row of a `Forest`."""
    link, edge, slots = run.links[0], run.edges[0], work.slot_queue
    list_inner_slots(link, slots)
    n, root = taxon_count(link), len(parents) - 1
    parents[0], lengths[0] = root, run.lengths[0, edge[0]]
    parents[root], lengths[root] = -1, 0.0
    following = root - 1
    for index in range(n - 2):
        for slot in (turn(slots[index]), turn_back(slots[index])):
            child = following if is_inner(link, link[slot]) else node_of(link[slot])
            following -= is_inner(link, link[slot])
            parents[child], lengths[child] = root - index, run.lengths[0, edge[slot]]


@kernel
def advance(
    target: Target,
    model: Model,
    work: Work,
    guide: Guide,
    run: Run,
    done: int,
    until: int,
    every: int,
    parents: np.ndarray,
    lengths: np.ndarray,
    trace: np.ndarray,
) -> None:
    """Take a run from sweep `done` to sweep `until`. Sweeps before 0 tune the moves.

    The state after sweep (i + 1) * every goes into row i of the outputs.
    parents: int32 and lengths: float32 (samples, 2n - 2), as in `Forest`.
    trace: float64 (samples, 3), the log likelihood, tree length and shape.
    """
    target, model, run = by_reference(target), by_reference(model), by_reference(run)
    work, guide = by_reference(work), by_reference(guide)
    for sweep in range(done + 1, until + 1):
        for index in range(len(run.chains)):
            copy_into(work.link, run.links[index])
            copy_into(work.edge, run.edges[index])
            copy_into(work.length, run.lengths[index])
            _sweep(target, model, work, guide, run, index, _TUNING_PACE if sweep <= 0 else 0.0)
            copy_into(run.links[index], work.link)
            copy_into(run.edges[index], work.edge)
            copy_into(run.lengths[index], work.length)
        _swap_chains(run, sweep & 1 if len(run.chains) > 2 else 0)
        if sweep > 0 and sweep % every == 0:
            row, cold = sweep // every - 1, run.chains[0]
            _record(work, run, parents[row], lengths[row])
            trace[row, 0], trace[row, 1], trace[row, 2] = (
                cold.log_likelihood,
                cold.total,
                cold.shape,
            )
