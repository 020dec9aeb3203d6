"""Ways out of a local optimum. Each takes the tree in `work.tree` and leaves one no worse."""

import numpy as np

from cladebench.compiled.jit import inner, kernel
from cladebench.compiled.random_kernels import below, uniform
from cladebench.compiled.references import by_reference
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.screen_kernels import settle
from cladebench.engines.parsimony.sector_kernels import open_sector, put_back
from cladebench.engines.parsimony.set_kernels import refresh, rescore, step_price
from cladebench.engines.parsimony.tbr_kernels import (
    add_taxa,
    climb,
    is_peak,
    list_moves,
    make_move,
    tree_hash,
)
from cladebench.engines.parsimony.tree_kernels import (
    copy_tree,
    hash_clades,
    lay_out,
    set_children,
    tip_count,
)
from cladebench.engines.parsimony.workspace import LEFT, RIGHT, TIE, Fusion, Work

_SHARE = 0.15  # of characters that the ratchet drops, and that it doubles
_RECENT = 16  # local optima that a search remembers
_WARMTH = 0.7  # the mean loss that drift allows a move, in average steps
_DRIFTS_PER_EDGE = 2  # cuts that one turn of drift tries
_SECTOR_ADDITIONS = 3  # random additions with TBR in one sector
_SECTORS_PER_NODE = 2  # how often one turn of sectorial search covers the tree

# The turns of a search, which repeat. A tree too small for sectors has the ratchet in their place.
_RATCHET, _SECTORS, _DRIFT = range(3)
_TURNS = (_RATCHET, _SECTORS, _RATCHET, _RATCHET, _SECTORS, _DRIFT)


@inner
def _keep_best(work: Work, score: float, best: float) -> float:
    """Save the tree as `work.best_tree` if it is no worse than `best`; else go back to that."""
    if score <= best + TIE:
        copy_tree(work.best_tree, work.tree)
        return score
    copy_tree(work.tree, work.best_tree)
    return best


@inner
def _ratchet(coded: Coded, work: Work, weights: np.ndarray) -> None:
    """Climb with a share of the characters dropped and as many doubled (Nixon 1999)."""
    for character in range(len(weights)):
        draw = uniform(work.stream)
        work.weights[character] = weights[character] * ((draw > _SHARE) + (draw > 1 - _SHARE))
    climb(coded, work, 0)
    for character in range(len(weights)):
        work.weights[character] = weights[character]


@inner
def _drift(coded: Coded, work: Work) -> None:
    """Wander by TBR moves, the worse ones less often (after Goloboff 1999)."""
    settle(coded, work)
    step = 0.0
    for character in range(len(coded.span)):
        step += step_price(coded, work, character, work.extra[character]) / len(work.extra)
    for character in range(len(coded.span), len(work.extra)):  # those with step matrices
        step += work.weights[character] * coded.first_step / len(work.extra)
    edges = work.tree.shape[1] - 1
    for _ in range(_DRIFTS_PER_EDGE * edges):
        cut = 1 + below(work.stream, edges)
        found = list_moves(
            coded, work, cut, TIE - _WARMTH * step * np.log(uniform(work.stream)), False
        )
        if found:
            make_move(coded, work, cut, below(work.stream, found))


@inner
def _solve_sector(coded: Coded, work: Work, sector: Work, nodes: np.ndarray, near: int) -> None:
    """Solve the part round a node afresh (Goloboff 1999)."""
    open_sector(coded, work, sector, nodes, near)
    best = work.status[0].score
    copy_tree(sector.best_tree, sector.tree)
    for _ in range(_SECTOR_ADDITIONS):
        add_taxa(coded, sector)
        best = _keep_best(sector, climb(coded, sector, 0), best)
    put_back(work.tree, sector.tree, nodes)


@inner
def _fuse(coded: Coded, work: Work, fusion: Fusion, donor: np.ndarray) -> None:
    """Take each part of `donor` that does no harm, between the groups that both trees have."""
    tree, n = work.tree, tip_count(work.tree)
    order, match, shared = fusion.order, fusion.match, fusion.shared
    refresh(coded, work)
    best = rescore(coded, work)
    hash_clades(tree, work.order, work.hashes)
    lay_out(donor, order, work.numbers, fusion.size)
    hash_clades(donor, order, fusion.hashes)
    for node in range(tree.shape[1]):
        match[node] = node if node < n else 0
        shared[node] = node < n
    for node in range(n, tree.shape[1]):
        for other in range(n, tree.shape[1]):
            if fusion.hashes[node] == work.hashes[other]:
                match[node] = other
                shared[other] = True
    theirs, ours = fusion.theirs, fusion.ours
    for place in range(len(order) - 2, -1, -1):
        top = order[place]
        if top < n or not match[top] or (match[donor[LEFT, top]] and match[donor[RIGHT, top]]):
            continue
        theirs[0], ours[0] = top, match[top]
        given = taken = 1
        for index in range(n):
            if index == given:
                break
            for side in (LEFT, RIGHT):
                if not match[donor[side, theirs[index]]]:
                    theirs[given] = donor[side, theirs[index]]
                    given += 1
                if not shared[tree[side, ours[index]]]:
                    ours[taken] = tree[side, ours[index]]
                    taken += 1
        for index in range(1, given):
            match[theirs[index]] = ours[index]
        copy_tree(fusion.before, tree)
        for index in range(given):
            node = theirs[index]
            set_children(tree, ours[index], match[donor[LEFT, node]], match[donor[RIGHT, node]])
        refresh(coded, work)
        score = rescore(coded, work)
        if score <= best + TIE:
            best = score
        else:
            copy_tree(tree, fusion.before)


@kernel
def improve(
    coded: Coded,
    work: Work,
    sector: Work,
    nodes: np.ndarray,
    fusion: Fusion,
    donors: np.ndarray,
    fresh: bool,
    patience: int,
) -> float:
    """Search from a random addition, if `fresh`, or from `work.tree`. Returns the final score.

    First the tree is fused with each of `donors`, uint32 (trees, 3, N). Then ratchet, sectorial
    search and drift take turns, each followed by TBR, until `patience` turns have gained nothing.
    sector: a workspace with fewer tips; with as many, there is no sectorial search. Its
        weights are those that the ratchet goes back to.
    nodes: uint32 (the sector's nodes), scratch.
    """
    coded, work, sector = by_reference(coded), by_reference(work), by_reference(sector)
    if fresh:
        add_taxa(coded, work)
    best = np.inf
    turn, stalled, climbs = -len(donors) - 1, 0, 0
    while turn < 0 or stalled < patience:
        if turn < 0:
            if turn >= -len(donors):
                _fuse(coded, work, by_reference(fusion), donors[-turn - 1])
        elif _TURNS[turn % len(_TURNS)] == _DRIFT:
            _drift(coded, work)
        elif _TURNS[turn % len(_TURNS)] == _SECTORS and len(nodes) < len(work.order):
            n = tip_count(work.tree)
            for _ in range(_SECTORS_PER_NODE * len(work.order) // len(nodes)):
                _solve_sector(coded, work, sector, nodes, n + below(work.stream, n - 2))
        else:
            _ratchet(coded, work, sector.weights)
        score = climb(coded, work, min(climbs, _RECENT))
        work.peaks[climbs % _RECENT] = tree_hash(work)
        climbs += 1
        stalled = 0 if turn < 0 or score < best - TIE else stalled + 1
        best = _keep_best(work, score, best)
        turn += 1
    return best


@kernel
def improve_near(
    coded: Coded, work: Work, sector: Work, nodes: np.ndarray, near: int, rounds: int
) -> float:
    """Search only the part of `work.tree` round an inner node. Returns the whole tree's score."""
    coded, work, sector = by_reference(coded), by_reference(work), by_reference(sector)
    for _ in range(rounds):
        _solve_sector(coded, work, sector, nodes, near)
    return settle(coded, work)


@kernel
def scout(coded: Coded, work: Work, score: float, found: np.ndarray) -> int:
    """Make len(found) random additions with TBR, and keep each tree that reaches `score`.

    found: uint32 (additions, 3, N). Returns how many were kept.
    """
    coded, work = by_reference(coded), by_reference(work)
    count = known = 0
    for _ in range(len(found)):
        add_taxa(coded, work)
        reached = climb(coded, work, known) <= score + TIE
        if not is_peak(work, known):
            work.peaks[known] = tree_hash(work)
            copy_tree(found[count], work.tree)
            known, count = known + 1, count + reached
    return count
