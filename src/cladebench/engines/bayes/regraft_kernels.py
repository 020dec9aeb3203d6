"""The sampler's main move: pruning and regrafting, steered by the guide. See `move_kernels`."""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.random_kernels import uniform
from cladebench.engines.bayes.chain import MAX_LENGTH, MIN_LENGTH, Run, Target
from cladebench.engines.bayes.edge_kernels import set_edge
from cladebench.engines.bayes.guide import Guide
from cladebench.engines.bayes.guide_kernels import attachment_score, face_guide, join_guide
from cladebench.engines.bayes.likelihood_kernels import around, evaluate
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.move_kernels import accepts, connect, copy_into, is_allowed
from cladebench.engines.bayes.partial_kernels import face
from cladebench.engines.bayes.workspace import (
    Work,
    is_inner,
    node_of,
    turn,
    turn_back,
    unface,
)

_MARGIN = 4.0  # how far below its level, on average and in log units, a regraft's walk may pass


@inline
def _regraft(link: np.ndarray, a: int, b: int, near: int) -> None:
    """Move the node that has slots `a` and `b` onto the edge of `near`, with `a` towards it."""
    far = link[near]
    connect(link, link[a], link[b])
    connect(link, a, near)
    connect(link, b, far)


@inner
def _move_node(model: Model, work: Work, a: int, b: int, near: int, part: float) -> None:
    """`_regraft`, with the edges: the two left behind merge, and the node is `part` from `near`."""
    link, edge, lengths = work.link, work.edge, work.length
    kept, freed, divided = edge[a], edge[b], edge[near]
    edge[link[b]] = kept
    edge[a] = edge[near] = freed
    edge[b] = divided
    _regraft(link, a, b, near)
    lengths[kept] += lengths[freed]
    lengths[freed] = part
    lengths[divided] -= part
    for number in (kept, freed, divided):
        set_edge(model, work, number, lengths[number])


@inline
def _propose_place(
    work: Work, guide: Guide, run: Run, power: float, slot: int
) -> tuple[int, float, float]:
    """Find another place for what `slot` leads to, by a slice-sampling step (Neal 2003).

    Every other edge offers one point, drawn uniformly, whose weight is the guide's likelihood times
    the edge's length (the Jacobian). A level is drawn below the present weight, and any other point
    above that level is chosen. The walk that finds them stops at points more than a random margin
    below it, so it covers the same edges from wherever among them it starts. The occasional wide
    margin lets a subtree cross a valley between islands of trees.

    Gives the near slot of the chosen edge, or -1; the point's distance from that slot; and the gain
    in the guide's log likelihood.
    """
    link, edge, lengths = work.link, work.edge, work.length
    a, b = turn(slot), turn_back(slot)
    subtree, stem = node_of(link[slot]), lengths[edge[slot]]
    merged = lengths[edge[a]] + lengths[edge[b]]
    nodes = node_of(link[a]), node_of(link[b]), subtree
    present = attachment_score(guide, nodes, (lengths[edge[a]], lengths[edge[b]], stem))
    level = power * present + np.log(merged * uniform(run.stream))
    margin = -_MARGIN * np.log(uniform(run.stream))
    slots, depths = guide.slots, guide.depths
    count = found = 0
    for end in (link[a], link[b]):
        if is_inner(link, end):
            slots[count], slots[count + 1] = turn(end), turn_back(end)
            depths[count] = depths[count + 1] = 0
            count += 2
    chosen, chosen_part, chosen_score = -1, 0.0, 0.0
    while count:
        count -= 1
        near, depth = slots[count], depths[count]
        back = guide.facing[node_of(near)]
        beside = turn(near) if turn(near) != back else turn_back(near)
        here = len(guide.facing) + depth
        behind, along = here - 1, lengths[edge[back]]
        if depth == 0:
            behind, along = node_of(link[b if back == link[a] else a]), merged
        join_guide(guide, here, behind, along, node_of(link[beside]), lengths[edge[beside]])
        length = lengths[edge[near]]
        part, jacobian = length * uniform(run.stream), np.log(length)
        nodes = here, node_of(link[near]), subtree
        score = attachment_score(guide, nodes, (part, length - part, stem))
        weight = power * score + jacobian
        if weight > level and min(part, length - part) >= MIN_LENGTH:
            found += 1
            if uniform(run.stream) * found < 1:
                chosen, chosen_part, chosen_score = near, part, score
        if weight > level - margin and is_inner(link, link[near]):
            slots[count], slots[count + 1] = turn(link[near]), turn_back(link[near])
            depths[count] = depths[count + 1] = depth + 1
            count += 2
    return chosen, chosen_part, chosen_score - present


@inline
def move_regraft(
    target: Target,
    model: Model,
    work: Work,
    guide: Guide,
    run: Run,
    index: int,
    slot: int,
    tuning: bool,
) -> None:
    """Prune what `slot` leads to, and regraft it. The tree's length does not change.

    The proposal is reversible under the guide's likelihood, so it is accepted by how far the exact
    gain exceeds the guide's (delayed acceptance; Christen & Fox 2005). While `tuning`, any
    gain will do: on the way up from a random tree, the guide's errors are large.
    """
    chain, link, edge, power = run.chains[index], work.link, work.edge, run.powers[index]
    a, b = turn(slot), turn_back(slot)
    if work.length[edge[a]] + work.length[edge[b]] > MAX_LENGTH:
        return
    face_guide(guide, work, slot)
    near, part, expected = _propose_place(work, guide, run, power, slot)
    if near < 0:
        return
    if uniform(run.stream) < 0.5:
        a, b = b, a
    if len(target.forbidden):
        copy_into(target.trial, link)
        _regraft(target.trial, a, b, near)
        if not is_allowed(target, target.trial, work.slot_queue):
            return
    home, home_part = link[a], work.length[edge[a]]
    unface(work, work.facing, slot)
    _move_node(model, work, a, b, near, part)
    face(model, work, slot)
    proposed = evaluate(model, work, *around(work, slot))
    gain = proposed - chain.log_likelihood
    if (tuning and gain > 0) or accepts(run, power * (gain - expected)):
        chain.log_likelihood = proposed
        unface(work, guide.facing, slot)
    else:
        _move_node(model, work, a, b, home, home_part)
        unface(work, work.facing, slot)
