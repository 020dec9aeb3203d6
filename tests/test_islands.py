"""Real matrices with small islands of optimal trees, which few attempts reach."""

import pytest

from cladebench import ParsimonySettings, read_matrix, search
from cladebench.core.tree import side_without, taxon_set
from cladebench.engines.parsimony.scoring import Fit
from cladebench.models.criterion import PLAIN


@pytest.mark.parametrize(
    ("name", "group", "published", "seed"),
    [
        ("Wortley2006", (0, 19), 479, 13),  # every tree is kept
        ("mbank_X30754", range(37, 43), 1067, 11),  # they are capped
    ],
)
def test_a_group_that_only_a_rare_island_lacks_is_dropped(reference, name, group, published, seed):
    """Sankoff's algorithm, which the search does not use, shows that the group is false."""
    matrix = read_matrix(reference / "search" / f"{name}.tnt")
    found = search(matrix, ParsimonySettings(support=[]), seed=seed)
    split = side_without(taxon_set(group), matrix.n_taxa)
    has_it = [split in tree.splits() for tree in found.trees]
    assert any(has_it) and not all(has_it) and split not in found.consensus.splits
    both = found.trees.take([has_it.index(True), has_it.index(False)])
    fit = Fit.of(matrix, both, PLAIN)
    with_it, without = fit.steps @ fit.weights
    assert with_it == without <= published
