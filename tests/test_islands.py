"""Optimal trees that few attempts reach, or that the cap on trees could leave out."""

import numpy as np

from cladebench import Matrix, ParsimonySettings, parse_trees, read_matrix, search
from cladebench.core.tree import side_without, taxon_set
from cladebench.engines.parsimony.bremer import Rivals, stand_in
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.parsimony.search import Found, Searcher
from cladebench.engines.parsimony.ties import Ties, all_ties
from cladebench.engines.parsimony.workspace import kernel_tree
from cladebench.models.criterion import PLAIN

TAXA = tuple("abcdef")
AB, EF, DEF = 0b111100, 0b110000, 0b111000  # each as the side without the first taxon


def columns_of(*columns):
    cells = np.array([[1 << int(state) for state in column] for column in columns]).T
    return Columns.of(Matrix.from_cells(TAXA, cells), PLAIN)


def trees_of(text):
    return [kernel_tree(tree.with_taxa(TAXA)) for tree in parse_trees(text)]


def test_a_shorter_tree_is_not_lost_behind_the_cap():
    """The one character has an extra step on the first three trees, and none on the last."""
    searcher = Searcher(columns_of("110000").problem())
    starts = trees_of(
        "(a,c,(b,(d,(e,f)))); (a,d,(b,(c,(e,f)))); (a,e,(b,(c,(d,f)))); (a,b,(c,(d,(e,f))));"
    )
    assert np.array_equal(all_ties(searcher, starts, 1, most=1, collapse=False), starts[-1])


def test_trees_past_the_cap_count_against_groups_and_so_do_their_collapsed_branches():
    """Only (e,f) has a character. The second tree lacks (a,b), and (d,e,f) collapses on it."""
    columns = columns_of("000011")
    kept, other = trees_of("(a,b,(c,(d,(e,f)))); (a,c,(b,(d,(e,f))));")
    finder = Rivals(Searcher(columns.problem()), columns.problem([stand_in(6)]), 1, 1, 1, 1)
    ties = Ties(kept[None], np.empty(0), 0, complete=False)
    strong = dict.fromkeys((AB, EF, DEF), Found(kept, np.inf))
    assert set(finder.roam(ties, [kept, other], strong, 1)) == {AB, DEF}


def test_a_group_that_only_a_rare_island_lacks_is_dropped(reference):
    """Sankoff's algorithm, which the search does not use, shows that the group is false."""
    matrix = read_matrix(reference / "search" / "Wortley2006.tnt")
    found = search(matrix, ParsimonySettings(support=[]), seed=13)
    split = side_without(taxon_set([0, 19]), matrix.n_taxa)
    has_it = [split in tree.splits() for tree in found.trees]
    assert any(has_it) and not all(has_it) and split not in found.consensus.splits
    both = found.trees.take([has_it.index(True), has_it.index(False)])
    fit = Fit.of(matrix, both, PLAIN)
    with_it, without = fit.steps @ fit.weights
    assert with_it == without == 479  # the published length
