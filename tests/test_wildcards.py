"""Choosing the taxa to prune, and the consensus without them."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from helpers import FISHES, matrix_of, names
from test_challenges import patchy_case

from cladebench import CladebenchError, ParsimonySettings, parse_trees, read_matrix, search
from cladebench.compare.pruning import TAXON_COST, Prunings
from cladebench.compare.wildcards import LEAST_GAIN, find_wildcards
from cladebench.core.analysis import Analysis
from cladebench.core.constraints import random_tree
from cladebench.core.matrix import Matrix
from cladebench.core.splits import posterior_consensus
from cladebench.core.tree import Forest, Tree, members, taxon_set
from cladebench.models.criterion import Criterion


def shares_without(trees, pruned):
    """Each group's share of the trees, by pruning them one by one."""
    gone = [trees.taxa[taxon] for taxon in members(pruned)]
    counts = Counter(split for tree in trees for split in tree.without(gone).splits())
    return {split: count / len(trees) for split, count in counts.items()}


def strict_without(trees, pruned):
    return {split for split, share in shares_without(trees, pruned).items() if share == 1}


def value_without(trees, pruned, strict):
    shares = np.array(list(shares_without(trees, pruned).values()))
    worth = (shares == 1).sum() if strict else np.clip(4 * (shares - 0.5), 0, 1).sum()
    return worth - TAXON_COST * pruned.bit_count()


def every_set(n):
    return [taxon_set(each) for size in range(n - 3) for each in combinations(range(n), size)]


def wandering(n, wanderers, count, seed, chance=1):
    """Trees that are alike but for their last few taxa, each put anywhere with some chance."""
    rng, trees = random.Random(seed), []
    for _ in range(count):
        clades = set(random_tree(names(n - wanderers), (), seed).node_splits()) - {0}
        for tip in (1 << taxon for taxon in range(n - wanderers, n)):
            edges = sorted(clades)
            edge = rng.choice(edges) if rng.random() < chance else edges[1]
            clades = {c | tip if c & edge == edge else c for c in clades} | {edge, tip}
        trees.append(Tree.from_splits(names(n), clades))
    return Forest.of(trees, names(n))


def in_sample(trees, **given):
    matrix = Matrix.from_cells(trees.taxa, np.ones((len(trees.taxa), 1)))
    return find_wildcards(matrix, Analysis(posterior_consensus(trees), trees=trees), None, **given)


def test_one_wandering_taxon_by_hand():
    trees = parse_trees("(a,(b,x),(c,(d,(e,(f,g))))); (a,b,(c,(d,(e,((f,x),g)))));")
    prunings = Prunings(Forest.of(trees, trees[0].taxa), strict=True)
    x = 1 << trees[0].taxa.index("x")
    assert (prunings.best(), prunings.worth(0), prunings.worth(x)) == (x, 0, 4)


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("seed", range(10))
def test_the_set_chosen_is_the_best_of_all_sets(seed, strict):
    trees = wandering(9, 2 + seed % 3, 3 if strict else 9, seed, chance=0.7)
    prunings = Prunings(trees, strict)
    values = {pruned: value_without(trees, pruned, strict) for pruned in every_set(9)}
    assert {pruned: prunings.value(pruned) for pruned in values} == pytest.approx(values)
    for keep in (0, 1 << 8):
        best = prunings.best(keep)
        assert not best & keep
        assert values[best] == pytest.approx(max(v for s, v in values.items() if not s & keep))


@pytest.mark.parametrize("concavity", [None, 2])
@pytest.mark.parametrize("seed", range(1, 10))
def test_from_one_kept_tree_the_result_is_that_of_all_optimal_trees(seed, concavity):
    task, found, optimal = patchy_case(seed, concavity, max_trees=1)
    problem = task.matrix, found, Criterion(concavity), task.constraints
    for prune in (0b1, 0b1100000):
        given = find_wildcards(*problem, prune=prune)
        assert sum(given.pruned) == prune
        assert set(given.consensus.splits) == strict_without(optimal, prune)
    chosen = find_wildcards(*problem)
    assert set(chosen.consensus.splits) == strict_without(optimal, sum(chosen.pruned))
    if task.matrix.n_taxa == 7:
        sizes = {pruned: len(strict_without(optimal, pruned)) for pruned in every_set(7)}
        best = max(sizes, key=lambda pruned: sizes[pruned] - TAXON_COST * pruned.bit_count())
        assert len(chosen.consensus.splits) == sizes[best * (sizes[best] >= sizes[0] + LEAST_GAIN)]


def clean_matrix(n, unscored=0, unmarked=0):
    """A character for each group of a tree but a few, and then some taxa that are not scored."""
    splits = sorted(random_tree(names(n), (), 1).splits())[unmarked:]
    return splits, matrix_of(*(f"{split:0{n}b}"[::-1] + "?" * unscored for split in splits))


def test_taxa_that_hide_each_other_are_pruned_together():
    """Any one of the four unscored taxa breaks every group, so no smaller set gains anything."""
    splits, matrix = clean_matrix(20, unscored=4)
    found = search(matrix, ParsimonySettings(support=[], max_trees=10))
    assert not found.consensus.splits
    for threads in (1, 3):
        wildcards = find_wildcards(matrix, found, Criterion(), threads=threads)
        assert wildcards.pruned == [1 << taxon for taxon in range(20, 24)]
        assert (wildcards.consensus.taxa, list(wildcards.consensus.splits)) == (names(20), splits)
    assert not find_wildcards(matrix, found, Criterion(), keep=1 << 21).pruned


def test_polytomies_without_wildcards_prune_nothing_unless_asked():
    splits, matrix = clean_matrix(20, unmarked=5)
    found = search(matrix, ParsimonySettings(support=[], max_trees=10))
    assert find_wildcards(matrix, found, Criterion()) == ([], found.consensus, (), None)
    given = find_wildcards(matrix, found, Criterion(), prune=1 << 19)
    expected = Tree.from_splits(matrix.taxa, splits).without(["t20"]).splits()
    assert given.pruned == [1 << 19] and set(given.consensus.splits) == expected


def test_a_wandering_clade_is_one_set():
    matrix = matrix_of(*(f"{'0' * i:1<10}??" for i in range(2, 9)), *["0" * 10 + "11"] * 2)
    wildcards = find_wildcards(matrix, search(matrix, ParsimonySettings(support=[])), Criterion())
    assert wildcards.pruned == [0b11 << 10] and len(wildcards.consensus.splits) == 7


def test_a_posterior_loses_its_wanderers_and_counts_the_whole_sample():
    trees = wandering(24, 8, 700, seed=3)
    wildcards = in_sample(trees)
    assert sum(wildcards.pruned) == 0xFF << 16
    assert wildcards.consensus.values("posterior") == dict.fromkeys(
        random_tree(names(16), (), 3).splits(), 100
    )
    given = in_sample(trees, prune=0x7E << 16 | 1).consensus.values("posterior")
    shares = shares_without(trees, 0x7E << 16 | 1)
    assert given == pytest.approx({s: 100 * share for s, share in shares.items() if share >= 0.5})


@pytest.mark.parametrize("seed", range(3))
def test_noise_in_a_posterior_is_not_a_wildcard(seed):
    taxa = names(12)
    assert not in_sample(
        Forest.of((random_tree(taxa, (), 300 * seed + i) for i in range(300)), taxa)
    ).pruned
    assert not in_sample(wandering(16, 2, 300, seed, chance=0.1)).pruned


def test_impossible_requests_are_refused():
    trees = wandering(6, 1, 2, 0)
    with pytest.raises(CladebenchError, match="both pruned and kept: t2"):
        in_sample(trees, prune=0b11, keep=0b10)
    with pytest.raises(CladebenchError, match="at least 4 taxa"):
        in_sample(trees, prune=0b111)


def test_the_example_has_one_wildcard():
    matrix = read_matrix(FISHES).for_analysis()
    wildcards = find_wildcards(matrix, search(matrix, ParsimonySettings(support=[])), Criterion())
    assert wildcards.pruned == [1 << matrix.taxa.index("Fragmentum")]
