from itertools import product
from math import log2

import numpy as np
import pytest
from helpers import cladebench, measured_tree, rows_of
from scipy.optimize import linear_sum_assignment

from cladebench import clustering_information, parse_trees, read_tree, read_trees
from cladebench.compare.counts import Reference
from cladebench.core.consensus import Consensus
from cladebench.core.tree import Tree


def mutual(a, b, n):
    """From the definition, for two splits."""
    every, total = (1 << n) - 1, 0
    for x, y in product((a, every ^ a), (b, every ^ b)):
        if both := (x & y).bit_count():
            total += both / n * log2(both * n / x.bit_count() / y.bit_count())
    return total


def expected(splits, true, n):
    table = np.array([[mutual(a, b, n) for b in true] for a in splits])
    table = table.reshape(len(splits), len(true))
    shared = table[linear_sum_assignment(table, maximize=True)].sum()
    own, theirs = (sum(mutual(a, a, n) for a in each) for each in (splits, true))
    return shared, own - shared, theirs - own


def test_four_tips_by_hand():
    one, other, rooted = parse_trees("((a,b),c,d); ((a,c),b,d); (((b,a)),(d,c));")
    assert clustering_information(rooted, one) == (1, 0, 0)
    assert clustering_information(other, one) == (0, 1, 0)


@pytest.mark.parametrize("n", [5, 9, 19, 20, 45, 130])
def test_trees_with_polytomies_match_the_definition(n):
    rng = np.random.default_rng(n)
    for _ in range(8 if n < 100 else 3):
        trees = [measured_tree(rng, n) for _ in range(2)]
        own, true = ([s for s in t.splits() if rng.random() < 0.8] for t in trees)
        pair = (Tree.from_splits(trees[0].taxa, each) for each in (own, true))
        assert clustering_information(*pair) == pytest.approx(expected(own, true, n), abs=1e-7)


def test_each_collapse_of_a_series_gets_its_own_best_matching():
    rng = np.random.default_rng(1)
    tree, true = measured_tree(rng, 25), measured_tree(rng, 25)
    splits = list(tree.splits())
    kept = rng.integers(10, size=len(splits)) >= rng.permutation(12)[:, None]
    found = Reference(true).series(Consensus(tree.taxa, tuple(splits)), kept)[:, 2]
    for bits, chosen in zip(found, kept, strict=True):
        left = [split for split, keep in zip(splits, chosen, strict=True) if keep]
        assert bits == pytest.approx(expected(left, true.splits(), 25), abs=1e-7)


def test_it_gives_treedists_values(reference):
    folder = reference / "distances"
    for row in rows_of(folder / "clustering-information.tsv"):
        tree = read_trees(folder / f"trees-{row['tips']}.nwk")[int(row["tree"]) - 1]
        s, d, r = clustering_information(tree, read_tree(folder / f"reference-{row['tips']}.nwk"))
        names = "mutual", "tree_entropy", "reference_entropy", "distance"
        wanted = [float(row[name]) for name in names]
        assert [s, s + d, s + d + r, 2 * d + r] == pytest.approx(wanted, abs=1e-6)


def test_the_command_prints_bits(tmp_path):
    (tmp_path / "true.nwk").write_text("((a,b),c,d);")
    (tmp_path / "trees.nwk").write_text("((a,b),c,d);\n(a,b,c,d);")
    words = "score", "trees.nwk", "--reference", "true.nwk", "--unit", "information"
    rows = rows_of(cladebench(*words, cwd=tmp_path))
    found = [[row[name] for name in ("tree", "unit", "s", "r", "similarity")] for row in rows]
    assert found == [["1", "information", "1", "0", "1"], ["2", "information", "0", "1", "0.5"]]
