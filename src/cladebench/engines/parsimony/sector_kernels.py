"""Sectors: connected parts of a tree, with everything beyond them reduced to tips.

`nodes` is uint32 (the sector's nodes): the whole tree's node for each.
"""

import numpy as np

from cladebench.compiled.jit import inner, kernel
from cladebench.compiled.random_kernels import below
from cladebench.compiled.references import by_reference
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.set_kernels import note_change, refresh, rescore
from cladebench.engines.parsimony.tree_kernels import (
    replace_child,
    set_children,
    sibling,
    tip_count,
)
from cladebench.engines.parsimony.workspace import DOWN, LEFT, PARENT, RIGHT, UP, Work

_SEEDS = 1 << 52  # as many as one random draw can tell apart


@inner
def _choose_sector(work: Work, sector: Work, nodes: np.ndarray, top: int) -> None:
    """Grow a random connected part of a refreshed tree from a node, and copy it to `sector`.

    The sector's tip 0 stands for everything above its top node, which is `nodes[0]`.
    """
    tree, tips = work.tree, tip_count(sector.tree)
    n = tip_count(tree)
    nodes[1], nodes[2], nodes[tips] = tree[LEFT, top], tree[RIGHT, top], top
    count = 3
    while count < tips:
        pick = below(work.stream, count)
        if pick == 0 and tree[PARENT, top]:
            nodes[count] = sibling(tree, top)
            top = tree[PARENT, top]
            nodes[tips + count - 2] = top
            count += 1
        elif pick and nodes[pick] >= n:
            node = nodes[pick]
            nodes[pick], nodes[count] = tree[LEFT, node], tree[RIGHT, node]
            nodes[tips + count - 2] = node
            count += 1
    nodes[0] = top
    local = work.numbers
    for index in range(1, len(nodes)):
        local[nodes[index]] = index
    for index in range(tips, len(nodes)):
        node = nodes[index]
        set_children(sector.tree, index, local[tree[LEFT, node]], local[tree[RIGHT, node]])
    sector.tree[LEFT, 0] = local[top]
    sector.tree[PARENT, local[top]] = 0
    for index in range(tips):
        for word in range(work.sets.shape[2]):
            sector.sets[DOWN, index, word] = work.sets[DOWN if index else UP, nodes[index], word]
        note_change(sector, index)


@kernel
def open_sector(coded: Coded, work: Work, sector: Work, nodes: np.ndarray, near: int) -> None:
    """Set up a sector round an inner node, so that its trees score as the whole tree would."""
    coded, work, sector = by_reference(coded), by_reference(work), by_reference(sector)
    sector.stream[0] = below(work.stream, _SEEDS)
    refresh(coded, work)
    rescore(coded, work)
    _choose_sector(work, sector, nodes, near)
    for character in range(len(work.extra)):
        sector.offset[character] = 0
    refresh(coded, sector)
    rescore(coded, sector)
    for character in range(len(work.extra)):
        sector.offset[character] = work.extra[character] - sector.extra[character]


@kernel
def put_back(tree: np.ndarray, part: np.ndarray, nodes: np.ndarray) -> None:
    """Give a tree the arrangement that its sector now has."""
    replace_child(tree, tree[PARENT, nodes[0]], nodes[0], nodes[part[LEFT, 0]])
    for index in range(tip_count(part), len(nodes)):
        set_children(tree, nodes[index], nodes[part[LEFT, index]], nodes[part[RIGHT, index]])
