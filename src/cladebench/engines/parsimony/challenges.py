"""Searches for optimal trees beyond those that were kept."""

from collections.abc import Iterator, Sequence

from cladebench.core.constraints import Constraint
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Forest, Tree
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.search import (
    Searcher,
    Ties,
    all_ties,
    as_forest,
)
from cladebench.engines.parsimony.workspace import TIE, kernel_tree

from cladebench.models.criterion import Criterion
_MORE_TREES = 1000


def binary_optima(
    matrix: Matrix, criterion: Criterion, constraints: Sequence[Constraint], optimal: Forest
) -> Forest:
    """Some optimal trees, with more that differ from them only where branches would collapse."""
    searcher = Searcher(Columns.of(matrix, criterion).problem(constraints))
    starts = [kernel_tree(tree) for tree in optimal]
    score = searcher.improve(0, starts[0]).score
    ties = all_ties(searcher, starts, score, len(starts) + _MORE_TREES, collapse=False)
    if not isinstance(ties, Ties):
        return optimal
    return as_forest(searcher.work, matrix.taxa, ties.trees)[0]


def dispensable(
    matrix: Matrix,
    criterion: Criterion,
    constraints: Sequence[Constraint],
    optimal: Tree,
    banned: Sequence[Constraint],
    seed: int,
) -> Iterator[Constraint]:
    """The forbidden groups without which a search finds a tree as good as `optimal`."""
    columns, start = Columns.of(matrix, criterion), kernel_tree(optimal)
    best = Searcher(columns.problem(constraints)).improve(seed, start).score
    for group in banned:
        searcher = Searcher(columns.problem([*constraints, group]))
        if searcher.has_regions:
            node = list(map(group.shown_by, optimal.node_splits())).index(True, matrix.n_taxa)
            found = searcher.improve_region(seed, start, node)
        else:
            found = searcher.improve(seed, start, searcher.brief + 10)
        if found.score <= best + TIE:
            yield group
