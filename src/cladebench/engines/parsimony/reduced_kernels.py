"""Which groups survive a tree's equally good TBR moves, once some taxa are pruned.

Without those taxa, edges that only they separate merge into one, which is called a chain here. A
move removes a chain's group if it crosses the whole chain, with some remaining taxon on each side
of its cut.
"""

import numpy as np

from cladebench.compiled.jit import inline, kernel
from cladebench.compiled.references import by_reference
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.neighbour_kernels import edges_crossed
from cladebench.engines.parsimony.screen_kernels import settle
from cladebench.engines.parsimony.tbr_kernels import list_moves
from cladebench.engines.parsimony.tree_kernels import sibling, tip_count
from cladebench.engines.parsimony.workspace import LEFT, PARENT, RIGHT, TIE, Work

# The rows of `chains`. By node: the remaining taxa below it, and the node that names its chain.
# By that node: the chain's edges, and how many of them the move in hand crosses.
TAXA, CHAIN, EDGES, CROSSED = range(4)
CHAIN_ROWS = 4


@inline
def _find_chains(work: Work, remains: np.ndarray, total: int, chains: np.ndarray) -> None:
    tree, last = work.tree, len(work.order) - 2
    for place in range(last, -1, -1):
        node = work.order[place]
        chains[EDGES, node] = chains[CROSSED, node] = 0
        chains[CHAIN, node] = node
        if node < tip_count(tree):
            chains[TAXA, node] = remains[node]
        else:
            chains[TAXA, node] = chains[TAXA, tree[LEFT, node]] + chains[TAXA, tree[RIGHT, node]]
    for place in range(last + 1):
        node = work.order[place]
        parent = tree[PARENT, node]
        if parent and chains[TAXA, node] == chains[TAXA, parent]:
            chains[CHAIN, node] = chains[CHAIN, parent]
        elif parent and chains[TAXA, parent] == total and chains[TAXA, node]:
            chains[CHAIN, node] = min(node, sibling(tree, node))  # no remaining taxon is above
        chains[EDGES, chains[CHAIN, node]] += 1


@kernel
def mark_firm(
    coded: Coded, work: Work, remains: np.ndarray, chains: np.ndarray, firm: np.ndarray
) -> None:
    """Mark the edges of `work.tree` whose groups of remaining taxa no equally good move removes.

    remains: bool (taxa). chains: int64 (CHAIN_ROWS, N), scratch. firm: bool (N), the result.
    """
    coded, work = by_reference(coded), by_reference(work)
    settle(coded, work)
    total, crossed = 0, work.queue
    for taxon in range(len(remains)):
        total += remains[taxon]
    _find_chains(work, remains, total, chains)
    for node in range(len(firm)):
        firm[node] = True
    for cut in range(1, len(firm)):
        if not 0 < chains[TAXA, cut] < total:
            continue
        for move in range(list_moves(coded, work, cut, TIE, False)):
            for side in range(2):
                end = work.moves[move, side]
                count = edges_crossed(work, cut, end, crossed) if end != cut else 0
                for step in range(count):
                    chains[CROSSED, chains[CHAIN, crossed[step]]] += 1
                for step in range(count):
                    chain = chains[CHAIN, crossed[step]]
                    firm[chain] &= chains[CROSSED, chain] < chains[EDGES, chain]
                    chains[CROSSED, chain] = 0
    for node in range(1, len(firm)):
        firm[node] = firm[chains[CHAIN, node]]
