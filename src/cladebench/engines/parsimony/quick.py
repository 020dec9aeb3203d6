"""One good tree, for statistics that are taken of many matrices alike."""

import numpy as np

from cladebench.core.matrix import Matrix
from cladebench.core.tree import Forest
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.search import Searcher, as_forest, best_so_far
from cladebench.models.criterion import PLAIN


def quick_tree(matrix: Matrix, seed: int) -> Forest:
    """The best tree of one attempt, under equal weights and with gaps as missing."""
    searcher = Searcher(Columns.of(matrix, PLAIN).problem(()))
    best = next(best_so_far(searcher, 1, seed, 1))
    return as_forest(searcher.work, matrix.taxa, np.array(best.trees[:1]))[0]
