"""A walk among equally good trees, which keeps those that show something new.

It looks at a hundred trees in the time that Sankoff's algorithm takes for one. It only chooses
trees: what they show is then worked out by `scoring`.
"""

from typing import NamedTuple

import numpy as np

from cladebench.compiled.jit import inline, inner, kernel
from cladebench.compiled.lanes import item
from cladebench.compiled.random_kernels import below, scramble
from cladebench.compiled.references import by_reference
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.cost_kernels import best_states
from cladebench.engines.parsimony.fitch_kernels import ONE
from cladebench.engines.parsimony.rows import (
    BLOCK,
    MAY_APPLY,
    MAY_NOT,
    PLANE,
    WORD,
    CostLayout,
    GapLayout,
)
from cladebench.engines.parsimony.screen_kernels import settle
from cladebench.engines.parsimony.set_kernels import refresh, rescore
from cladebench.engines.parsimony.tbr_kernels import list_moves
from cladebench.engines.parsimony.tree_kernels import (
    copy_tree,
    hash_clades,
    reconnect,
    sibling,
)
from cladebench.engines.parsimony.workspace import (
    DOWN,
    LEFT,
    PARENT,
    RELATIVE_TIE,
    RIGHT,
    TIE,
    UP,
    Work,
    row,
)

_MOVES_PER_CUT = 12  # ties to look at, so that a part that can go anywhere does not take all day


class Seen(NamedTuple):
    """What the trees so far have shown. Characters are numbered as in `Coded.owner`.

    fewest, most: int64 (characters), the range of each one's extra steps.
    stems: uint64 (changes), for each change that is watched, the hash of its clade.
    characters: int64 (changes), its character.
    columns: int64 (changes, 2), where that character's columns start and end.
    patterns: uint64 (changes, capacity), hashes of its character's state sets in the four subtrees
        round the stem, which decide the states at both ends. Unused places hold 0.
    """

    fewest: np.ndarray
    most: np.ndarray
    stems: np.ndarray
    characters: np.ndarray
    columns: np.ndarray
    patterns: np.ndarray


@kernel
def measure(coded: Coded, work: Work, hashes: np.ndarray) -> float:
    """The score of `work.tree`. uint64 (N) `hashes` receives that of the clade below each node."""
    coded, work = by_reference(coded), by_reference(work)
    score = settle(coded, work)
    hash_clades(work.tree, work.order, hashes)
    return score


@inline
def _presence(
    gaps: GapLayout | None, sets: np.ndarray, word: int, block: int, bit: np.uint64
) -> np.uint64:
    """Two bits: whether a column may apply at the top of a subtree, and whether it may not."""
    if gaps is None:
        return np.uint64(0)
    at = word + gaps.start + block * gaps.width
    return item(sets, at + MAY_APPLY) >> bit & ONE | (item(sets, at + MAY_NOT) >> bit & ONE) << ONE


@inline
def _states(coded: Coded, work: Work, start: int, first: int, last: int) -> np.uint64:
    """A hash of some columns' states in the row at `start`."""
    sets, found = work.sets, np.uint64(1)
    for column in range(first, last):
        block, bit = column // BLOCK, np.uint64(column % WORD)
        offset = start + column % BLOCK // WORD
        for plane in range(coded.blocks[block], coded.blocks[block + 1], PLANE):
            found = found * np.uint64(3) + (item(sets, offset + plane) >> bit & ONE)
        found = found * np.uint64(5) + _presence(coded.gaps, sets, offset, block, bit)
    return scramble(found)


@inline
def _pattern(coded: Coded, work: Work, node: int, first: int, last: int) -> np.uint64:
    """A hash of some columns' states in the two subtrees at each end of the edge above a node."""
    sets, tree = work.sets, work.tree
    inside = _states(coded, work, row(sets, DOWN, tree[LEFT, node]), first, last)
    inside += _states(coded, work, row(sets, DOWN, tree[RIGHT, node]), first, last)
    outside = _states(coded, work, row(sets, DOWN, sibling(tree, node)), first, last)
    outside += _states(coded, work, row(sets, UP, tree[PARENT, node]), first, last)
    return scramble(inside) + outside | np.uint64(1)


@inline
def _ends(costs: CostLayout | None, work: Work, node: int, index: int) -> np.uint64:
    """A hash of the states that a step matrix allows at each end of the edge above a node."""
    if costs is None:
        return ONE
    below, above = row(work.sets, DOWN, node), row(work.sets, UP, node)
    inside = best_states(costs, work, below, above, index)
    return scramble(scramble(inside) + best_states(costs, work, above, below, index)) | ONE


@inline
def _add(patterns: np.ndarray, change: int, pattern: np.uint64) -> bool:
    """Record a pattern, if there is room. Returns whether it was not yet recorded."""
    for place in range(patterns.shape[1]):
        if patterns[change, place] == pattern:
            return False
        if patterns[change, place] == 0:
            patterns[change, place] = pattern
            break
    return True


@inner
def _is_news(coded: Coded, work: Work, seen: Seen, hashes: np.ndarray) -> bool:
    """Count the steps of `work.tree`, and record anything that it is the first to show."""
    refresh(coded, work)
    rescore(coded, work)
    news = False
    for character in range(len(coded.required), len(work.extra)):
        extra = work.extra[character]
        news |= not seen.fewest[character] <= extra <= seen.most[character]
        seen.fewest[character] = min(seen.fewest[character], extra)
        seen.most[character] = max(seen.most[character], extra)
    if len(seen.stems):
        hash_clades(work.tree, work.order, hashes)
    node = 0
    for change in range(len(seen.stems)):
        if change == 0 or seen.stems[change] != seen.stems[change - 1]:
            node = 1
            while node < len(hashes) and hashes[node] != seen.stems[change]:
                node += 1
        pattern = np.uint64(2)  # for a tree without the clade; all others are odd
        if node < len(hashes) and seen.characters[change] >= len(coded.span):
            pattern = _ends(coded.costs, work, node, seen.characters[change] - len(coded.span))
        elif node < len(hashes):
            pattern = _pattern(coded, work, node, seen.columns[change, 0], seen.columns[change, 1])
        news |= _add(seen.patterns, change, pattern)
    return news


@kernel
def sift(
    coded: Coded, work: Work, seen: Seen, hashes: np.ndarray, trees: np.ndarray, news: np.ndarray
) -> None:
    """Mark in bool `news` each of uint32 (trees, 3, N) that adds to `seen`.

    hashes: uint64 (N), scratch.
    """
    coded, work, seen = by_reference(coded), by_reference(work), by_reference(seen)
    for index in range(len(trees)):
        copy_tree(work.tree, trees[index])
        news[index] = _is_news(coded, work, seen, hashes)


@kernel
def walk(
    coded: Coded,
    work: Work,
    trial: Work,
    seen: Seen,
    hashes: np.ndarray,
    aim: np.ndarray,
    sweeps: int,
    found: np.ndarray,
) -> tuple[int, bool]:
    """Move `work.tree` by TBR at no cost, trying every cut in each sweep.

    At each cut it looks at some of the ties, and takes the one with the greatest sum of `aim`
    times extra steps, choosing among equals at random.
    hashes: uint64 (N), scratch. aim: int64 (characters).
    found: uint32 (capacity, 3, N), receives the trees that add to `seen`.
    Returns their number, and whether it passed a better tree.
    """
    coded, work, trial = by_reference(coded), by_reference(work), by_reference(trial)
    seen = by_reference(seen)
    margin = TIE * (1 + RELATIVE_TIE * settle(coded, work))
    edges = work.tree.shape[1] - 1
    count, beaten = 0, False
    first = below(work.stream, edges)
    for turn in range(sweeps * edges):
        cut = 1 + (first + turn) % edges
        ties = list_moves(coded, work, cut, TIE, False)
        chosen, equals, best, left = -1, 1, _height(work, aim), _MOVES_PER_CUT
        for move in range(ties):
            if work.changes[move] < -margin:
                beaten = True
                continue
            if below(work.stream, ties - move) >= left:  # an even sample, in one pass
                continue
            left -= 1
            copy_tree(trial.tree, work.tree)
            reconnect(trial.tree, cut, work.moves[move, 0], work.moves[move, 1])
            if _is_news(coded, trial, seen, hashes):
                copy_tree(found[count], trial.tree)
                count += 1
                if count == len(found):
                    return count, beaten
            height = _height(trial, aim)
            if height >= best:
                equals = equals + 1 if height == best else 1
                best = height
                if below(work.stream, equals) == 0:
                    chosen = move
        if chosen >= 0:
            reconnect(work.tree, cut, work.moves[chosen, 0], work.moves[chosen, 1])
            settle(coded, work)
    return count, beaten


@inline
def _height(work: Work, aim: np.ndarray) -> int:
    height = 0
    for character in range(len(aim)):
        height += aim[character] * work.extra[character]
    return height
