"""Ways out of a local optimum: the ratchet, annealing and fusing."""

import numpy as np

from cladebench.compiled.jit import inline, inner, kernel
from cladebench.compiled.random_kernels import uniform
from cladebench.compiled.references import by_reference
from cladebench.engines.parsimony.anneal_kernels import anneal
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.screen_kernels import settle
from cladebench.engines.parsimony.set_kernels import refresh, rescore
from cladebench.engines.parsimony.tbr_kernels import climb, tree_hash
from cladebench.engines.parsimony.tree_kernels import (
    copy_tree,
    hash_clades,
    lay_out,
    set_children,
    tip_count,
)
from cladebench.engines.parsimony.wagner_kernels import add_taxa
from cladebench.engines.parsimony.workspace import LEFT, RIGHT, TIE, Fusion, Work

_SHARES = 0.3, 0.15  # of characters that the ratchet drops, and that it doubles, by turns
_WARMTHS = 0.6, 0.3  # likewise, as for `anneal`
_TAXA_PER_TOUR, _FEWEST_TOURS, _MOST_TOURS = 7, 3, 10  # to cool a tree; the ratchet makes half
_TURNS_PER_ADDITION = 20  # after which a search wanders on from a new random addition
_TURNS_PER_CLIMB = 5  # TBR costs more than a turn, and is otherwise kept for the best trees
_RECENT = 16  # local optima that a search remembers


@inline
def _tours(work: Work) -> int:
    return min(max(_FEWEST_TOURS, tip_count(work.tree) // _TAXA_PER_TOUR), _MOST_TOURS)


@inline
def _ratchet(coded: Coded, work: Work, weights: np.ndarray, share: float, warmth: float) -> None:
    """Anneal with a share of the characters dropped and as many doubled (after Nixon 1999)."""
    for character in range(len(weights)):
        draw = uniform(work.stream)
        work.weights[character] = weights[character] * ((draw > share) + (draw > 1 - share))
    anneal(coded, work, _tours(work) // 2, warmth, warmth)
    for character in range(len(weights)):
        work.weights[character] = weights[character]


@inner
def _fuse(coded: Coded, work: Work, fusion: Fusion, donor: np.ndarray) -> float:
    """Take each part of `donor` that does no harm, between the groups that both trees have.

    Returns the score.
    """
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
    return best


@inner
def _climb(coded: Coded, work: Work, climbs: int) -> float:
    """A search's next `climb`, which remembers where the last few ended."""
    score = climb(coded, work, min(climbs, _RECENT))
    work.peaks[climbs % _RECENT] = tree_hash(work)
    return score


@kernel
def improve(
    coded: Coded,
    work: Work,
    fusion: Fusion,
    weights: np.ndarray,
    donors: np.ndarray,
    fresh: bool,
    patience: int,
    tied: np.ndarray,
) -> tuple[float, int]:
    """Search from a random addition, if `fresh`, or from `work.tree`.

    First the tree is fused with each of `donors`, uint32 (trees, 3, N). Then a copy wanders. In
    each turn it is ratcheted, cooled, and fused with the best tree, until `patience` turns have
    gained nothing. No TBR move improves the result.
    weights: float64 (characters), those that the ratchet goes back to.
    tied: uint32 (capacity, 3, N), receives the last trees that the turns left with the best score.
    Returns that score, and how many trees are in `tied`.
    """
    coded, work, fusion = by_reference(coded), by_reference(work), by_reference(fusion)
    if fresh:
        add_taxa(coded, work)
    settle(coded, work)
    if fresh or work.status[0].violations:
        anneal(coded, work, _tours(work), _WARMTHS[0] * fresh, 0.0)
    for donor in range(len(donors)):
        _fuse(coded, work, fusion, donors[donor])
    best = _climb(coded, work, 0)
    copy_tree(fusion.best, work.tree)
    turn, stalled, climbs, ties = 0, 0, 1, 0
    while stalled < patience:
        turn, warmth = turn + 1, _WARMTHS[turn % 2]
        if turn % _TURNS_PER_ADDITION:
            _ratchet(coded, work, weights, _SHARES[turn % 2], warmth)
        else:
            add_taxa(coded, work)
        score = anneal(coded, work, _tours(work), warmth, 0.0)
        if turn % _TURNS_PER_CLIMB == 0:
            score, climbs = _climb(coded, work, climbs), climbs + 1
        copy_tree(fusion.wanderer, work.tree)
        if score < best - TIE:
            score = _fuse(coded, work, fusion, fusion.best)
        elif score > best + TIE:
            copy_tree(work.tree, fusion.best)
            score = _fuse(coded, work, fusion, fusion.wanderer)
        stalled += 1
        if score < best - TIE:
            best, climbs, stalled, ties = _climb(coded, work, climbs), climbs + 1, 0, 0
        copy_tree(tied[ties % len(tied)], work.tree)
        ties += 1
        copy_tree(fusion.best, work.tree)
        copy_tree(work.tree, fusion.wanderer)
    copy_tree(work.tree, fusion.best)
    score = _climb(coded, work, climbs) if patience else best
    return score, min(ties, len(tied)) if score >= best - TIE else 0
