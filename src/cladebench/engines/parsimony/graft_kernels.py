"""Moving one taxon to every edge of a tree."""

import numpy as np

from cladebench.compiled.jit import kernel
from cladebench.compiled.references import by_reference
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.screen_kernels import settle
from cladebench.engines.parsimony.tree_kernels import copy_tree, reconnect
from cladebench.engines.parsimony.workspace import LEFT, PARENT, Work


@kernel
def graft(
    coded: Coded, work: Work, host: np.ndarray, taxon: int, trees: np.ndarray, scores: np.ndarray
) -> None:
    """Move a taxon to the edge above each node of `host` in turn, and score the tree.

    The three edges round its own joint all stand for the place where it already is.
    host: uint32 (3, N). trees: uint32 (N, 3, N) and scores: float64 (N) receive the results.
    """
    coded, work = by_reference(coded), by_reference(work)
    joint = host[PARENT, taxon] if taxon else host[LEFT, 0]
    for node in range(host.shape[1]):
        copy_tree(work.tree, host)
        edge = node if node else host[LEFT, 0]
        if edge == joint or host[PARENT, edge] == joint:
            pass
        elif taxon:
            reconnect(work.tree, taxon, edge, taxon)
        else:  # the tree hangs from tip 0, so moving that reroots the rest
            reconnect(work.tree, joint, joint, edge)
        scores[node] = settle(coded, work)
        copy_tree(trees[node], work.tree)
