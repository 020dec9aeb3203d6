import random
from math import comb

import numpy as np
import pytest
from helpers import names
from hypothesis import given
from hypothesis import strategies as st
from oracles import quartet_counts
from scipy import stats

from cladebench import parse_trees, score
from cladebench.compare import statistics
from cladebench.compare.conflicts import conflicts
from cladebench.compare.counts import Reference
from cladebench.core.consensus import Consensus, shared_consensus
from cladebench.core.constraints import random_tree
from cladebench.core.tree import Tree
from cladebench.simulate.settings import TreeSettings
from cladebench.simulate.trees import make_tree


def collapsed_tree(n, seed, kept):
    splits, rng = sorted(random_tree(names(n), (), seed).splits()), random.Random(seed)
    return Tree.from_splits(names(n), [s for s in splits if rng.random() < kept], None, seed % n)


@given(st.integers(4, 13), st.integers(0, 10**6), st.floats(0, 1), st.sampled_from([1, 1, 0.6]))
def test_quartets_equal_brute_force(n, seed, kept, kept_in_reference):
    tree, reference = collapsed_tree(n, seed, kept), collapsed_tree(n, seed + 1, kept_in_reference)
    assert tuple(score(tree, reference)["quartets"]) == quartet_counts(tree, reference)


@given(st.integers(5, 12), st.integers(0, 10**6))
def test_a_series_equals_its_trees_one_by_one(n, seed):
    true, splits = collapsed_tree(n, seed, 1), tuple(collapsed_tree(n, seed + 1, 1).splits())
    kept = np.random.default_rng(seed).random((6, n - 3)) < 0.6
    series = Reference(true).series(Consensus(true.taxa, splits), kept)
    for row, (quartets, counts) in zip(kept, series[:, :2], strict=True):
        chosen = {split for split, stays in zip(splits, row, strict=True) if stays}
        assert tuple(quartets) == quartet_counts(Tree.from_splits(true.taxa, chosen), true)[:3]
        same = len(chosen & true.splits())
        assert tuple(counts) == (same, len(chosen) - same, n - 3 - len(chosen))


@pytest.mark.parametrize("seed", range(6))
def test_many_small_batches_equal_brute_force(monkeypatch, seed):
    monkeypatch.setattr("cladebench.compare.counts._TABLE_SIZE", 1)
    tree, reference = collapsed_tree(30, seed, 0.6), collapsed_tree(30, seed + 1, 1 - seed % 2 / 3)
    assert tuple(score(tree, reference)["quartets"]) == quartet_counts(tree, reference)


def test_one_interchange_in_a_very_deep_tree():
    """It changes the quartets with one tip from each of the four subtrees round the edge."""
    n, true = 2000, make_tree(TreeSettings(shape="pectinate", tips=2000), 0)
    taxa = list(true.taxa)
    taxa[999], taxa[1000] = taxa[1000], taxa[999]
    counts = score(Tree(tuple(taxa), true.parent), true)
    assert counts["quartets"][:3] == (comb(n, 4) - 999 * 999, 999 * 999, 0)
    assert counts["splits"][:3] == (n - 4, 1, 0)


def test_thresholds_and_the_consensus_over_methods():
    supports = {"bremer": np.array([1.0, 2.0]), "symmetric-gc": np.array([10.0, -5.0])}
    a = Consensus(names(6), (0b110, 0b11000), supports)
    b = Consensus(names(6), (0b110, 0b110000), {"symmetric-gc": np.array([7.0, 50.0])})
    assert a.collapse("bremer", 1).splits == (0b11000,)
    assert a.collapse("symmetric-gc", 10).splits == (0b110,)
    assert shared_consensus([a, b]).values("symmetric-gc") == {0b110: 7}


def test_tests_agree_with_scipy():
    a, b = np.random.default_rng(0).normal([0, 0.4], [1, 2], (30, 2)).T
    for ours, theirs in (
        (statistics.mean_of(a - b), stats.ttest_rel(a, b)),
        (statistics.welch(a, b), stats.ttest_ind(a, b, equal_var=False)),
    ):
        assert ours[1:] == pytest.approx((*theirs.confidence_interval(), theirs.pvalue))


def test_two_equal_differences_prove_nothing():
    assert statistics.mean_of(np.array([0.1, 0.1])).p == 0.5


def test_accuracy_between_two_thresholds():
    found = statistics.accuracy_at(np.array([[6, 2, 2], [4, 0, 6]]), np.array([0.6, 0.9]))
    assert found[0] == pytest.approx(5 / 6) and np.isnan(found[1])


def test_a_wandering_taxon_is_what_moves_in_the_conflict():
    first, second = parse_trees("(a,(b,x),(c,(d,(e,(f,g))))); (a,b,(c,(d,(e,((f,x),g)))));")
    trees = [first.splits(), second.with_taxa(first.taxa).splits()]
    x = 1 << first.taxa.index("x")
    found = conflicts({"p": dict.fromkeys(trees[0], 90), "q": dict.fromkeys(trees[1], 60)}, 8)
    assert x in [each.moving for each in found] and found[0].strength == 50  # all ranks tie
