"""Other places for a taxon, tests between hypotheses, and the supports of a reduced consensus."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import oracles
import pytest
from helpers import FISHES, matrix_of, measured_tree, names, random_matrix
from scipy import stats

from cladebench import (
    ParsimonySettings,
    SimulationSettings,
    parse_trees,
    read_matrix,
    search,
    simulate_matrix,
)
from cladebench.compare.agreement import Opinion
from cladebench.compare.attachments import attachments, on_consensus, pruned_trees
from cladebench.compare.nodes import Nodes
from cladebench.compare.paired_sites import paired_sites_row, templeton, winning_sites
from cladebench.compare.wildcards import find_wildcards
from cladebench.core.analysis import Replicates
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import build_constraints
from cladebench.core.matrix import Matrix
from cladebench.core.rooting import root_on
from cladebench.core.seeds import derive_seed
from cladebench.core.support import POSTERIOR, TREE_SHARE
from cladebench.core.tree import Forest, canonical_side, is_trivial, restored
from cladebench.diagnosis.focal import focal_rows
from cladebench.diagnosis.placements import placements
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.places import place_costs
from cladebench.engines.parsimony.plateau import Plateau
from cladebench.engines.parsimony.reduced import replicate_groups
from cladebench.engines.parsimony.resampling import multipliers
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.models.criterion import PLAIN
from cladebench.report import placement
from cladebench.tables.diagnoses import FOCAL


def place_of(tree, taxon, others):
    """The edge of the other taxa that is a split both with the taxon on one side and the other."""
    everyone, kept = (1 << tree.n_taxa) - 1, others | 1 << taxon
    sides = {side & kept for clade in tree.clades() for side in (clade, everyone ^ clade)}
    [place] = {
        canonical_side(side, others)
        for side in sides
        if side and not side >> taxon & 1 and side != others and side | 1 << taxon in sides
    }
    return place


@pytest.mark.parametrize("seed", range(10))
def test_attachments_on_random_trees(seed):
    rng = np.random.default_rng(seed)
    forest = Forest.of((measured_tree(rng, 11) for _ in range(20)), names(11))
    pruned = rng.permutation(11)[:4].tolist() if seed % 2 else [0, 1, 5]
    others = 2**11 - 1 - sum(1 << taxon for taxon in pruned)
    expected = [Counter(place_of(tree, taxon, others) for tree in forest) for taxon in pruned]
    assert attachments(forest, pruned, others) == expected
    few = others & (others - 1) & 0b111111110
    gone = [name for taxon, name in enumerate(forest.taxa) if not few >> taxon & 1]
    distinct = {frozenset(tree.without(gone).splits()) for tree in forest}
    found = [frozenset(tree.splits()) for tree in pruned_trees(forest + forest, few, 100)]
    assert set(found) == distinct and len(found) == len(distinct)


def test_a_place_inside_a_polytomy_is_not_put_on_its_stem():
    rooted = root_on(parse_trees("(a,b,(c,d,e),f);")[0], [0])
    places = [0b011100, 0b000100, 0b001100, 0b100010, 0b000110]  # the last contradicts the tree
    assert on_consensus(places, rooted) == ({0b011100, 0b000100}, {0b011100, 0b111110})


@pytest.mark.parametrize(("seed", "concavity"), list(product(range(4), (None, 3))))
def test_the_cost_of_every_place_equals_enumeration(seed, concavity):
    matrix, taxon = random_matrix(np.random.default_rng(seed), 7, 25), 2 * seed
    constraints = (
        {"forbid": [["t2", "t4"]]}
        if seed == 3
        else {"require": [["t2", "t4"]]}
        if seed == 2
        else {}
    )
    settings = ParsimonySettings(support=[], concavity=concavity, constraints=constraints)
    task = Task(matrix, build_constraints(settings.constraints, matrix.taxa))
    every, others = oracles.all_trees(matrix.taxa), 127 ^ 1 << taxon
    best = {}
    for tree, score in zip(every, Fit.of(matrix, every, settings.criterion).score, strict=True):
        if all(each.allows(tree) for each in task.constraints):
            place = place_of(tree, taxon, others)
            best[place] = min(score, best.get(place, np.inf))
    places = sorted({place_of(tree, taxon, others) for tree in every})
    found = place_costs(task, search(matrix, settings), settings.criterion, taxon, places)
    assert found == pytest.approx({p: s - min(best.values()) for p, s in best.items()}, abs=1e-7)


def test_places_and_their_posteriors_by_hand():
    trees = parse_trees("(o,a,((b,x),(c,d)));" * 2 + "(o,a,(b,((c,d),x))); (o,a,(d,((b,c),x)));")
    sample = Forest.of(trees, trees[0].taxa)
    nodes = Nodes({"m": Consensus(sample.taxa, tuple(trees[0].splits()))}, [0])
    found = placements(3, sample[0], nodes, None, sample)
    likely = [(row["sister"], row["posterior"], row["on_tree"]) for row in found.rows[:3]]
    assert likely == [("b", 50, True), ("node 3 (c and d)", 25, True), ("b and c", 25, False)]
    assert len(found.rows) == 8 and found.present == 0b100
    assert {split: share for split, share in found.posteriors.items() if share} == {4: 50, 24: 25}


def test_where_the_focal_taxa_are(tmp_path):
    texts = "(o,a,(b,((x,y),(c,d))));", "(o,a,((c,x),d),b,y);"
    taxa = parse_trees(texts[0])[0].taxa
    opinions = {}
    for method, text in zip("pq", texts, strict=True):
        splits = sorted(parse_trees(text)[0].with_taxa(taxa).splits())
        supports = {"posterior": 60.0 + np.arange(len(splits))}
        opinions[method] = Opinion(Consensus(taxa, tuple(splits), supports), POSTERIOR)
    nodes = Nodes({name: each.consensus for name, each in opinions.items()}, [0], {"Cd": 0b1100000})
    rows = list(focal_rows(opinions, nodes, 0b11001))
    (tmp_path / FOCAL.file).write_text(FOCAL.text(rows))
    assert list(placement._focal({FOCAL: FOCAL.read(tmp_path)})) == [
        "The consensus of p has o in the outgroup; and node 3 (x and y) sister to node 4 (Cd) with "
        "posterior probability 0.61, together forming node 2 with posterior probability 0.62.",
        "The consensus of q has o in the outgroup; and y in a polytomy at the ingroup; and x "
        "sister to c, together forming node 6 with posterior probability 0.60, within Cd.",
    ]


@pytest.mark.parametrize("seed", range(20))
def test_both_tests_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    for count, method in ((12, stats.PermutationMethod(np.inf)), (120, "asymptotic")):
        differences = rng.choice([-2, -1, 0, 1, 2, 0.5], count, p=[0.05, 0.25, 0.2, 0.3, 0.1, 0.1])
        if count == 120 or seed < 4:
            theirs = stats.wilcoxon(differences[differences != 0], method=method).pvalue
            assert templeton(differences) == pytest.approx(theirs)
        wins, losses = (differences > 0).sum(), (differences < 0).sum()
        assert winning_sites(wins, losses) == pytest.approx(
            stats.binomtest(wins, wins + losses).pvalue
        )
    untied = rng.normal(0.3, 1, 40)
    assert templeton(untied) == pytest.approx(stats.wilcoxon(untied, method="exact").pvalue)


def test_templeton_rejects_few_equally_good_trees_and_most_worse_ones():
    rng = np.random.default_rng(0)
    for chance, low, high in ((0.5, 0.01, 0.05), (0.85, 0.9, 1)):
        signs = np.where(rng.random((1500, 25)) < chance, 1, -1) * rng.choice(
            [1, 1, 1, 2], (1500, 25)
        )
        assert low < np.mean([templeton(each) <= 0.05 for each in signs]) <= high


def test_the_range_over_pairs_of_trees():
    a = np.array([[2, 2, 2, 2, 2, 1, 1], [2, 2, 2, 2, 2, 1, 1], [2, 2, 2, 2, 2, 2, 0]], float)
    row = paired_sites_row(a, np.ones((1, 7)))
    assert (row["difference"], row["pairs"], row["favour_b_min"], row["favour_b_max"]) == (
        5,
        2,
        5,
        6,
    )
    assert (row["winning_sites_p_min"], row["winning_sites_p_max"]) == pytest.approx(
        (2 / 32, 16 / 128)
    )
    assert paired_sites_row(a[:1], a[:1])["templeton_p_min"] == 1


def tbr_neighbours(tree, every):
    """The trees that share both parts of one of a tree's cuts."""

    def within(each, part):
        return frozenset(canonical_side(clade, part) for clade in each.clades())

    everyone = (1 << tree.n_taxa) - 1
    cuts = {
        side: (within(tree, side), within(tree, everyone ^ side))
        for side in tree.node_splits()[:-1]
    }
    for other in every:
        shared = (side for side in other.node_splits() if side in cuts)
        yield any((within(other, s), within(other, everyone ^ s)) == cuts[s] for s in shared)


@pytest.mark.parametrize("seed", range(6))
def test_a_replicates_groups_without_some_taxa_equal_enumeration(seed):
    rng = np.random.default_rng(seed)
    cells = 1 << (rng.random((7, 14)) < 0.4)
    pruned = [[0], [3], [0, 1], [2, 5], [0, 6], [4]][seed]
    cells[pruned] *= rng.random((len(pruned), 14)) < 0.3
    matrix, remaining = Matrix.from_cells(names(7), cells), 127 - sum(1 << t for t in pruned)
    every, drawn = oracles.all_trees(matrix.taxa), 4
    stream = np.random.default_rng(derive_seed(1, "bootstrap", 0))
    scores = multipliers("bootstrap", (drawn, 14), stream) @ Fit.of(matrix, every).steps.T
    best, expected = every.take(scores.argmin(axis=1)), Counter()
    for tree, own in zip(best, scores, strict=True):
        tied = every.take(own == own.min())
        near = (t for t, is_near in zip(tied, tbr_neighbours(tree, tied), strict=True) if is_near)
        expected.update(
            set.intersection(*({canonical_side(c, remaining) for c in t.clades()} for t in near))
        )
    problem, replicates = Columns.of(matrix, PLAIN).problem(), Replicates(best, np.arange(drawn))
    found = replicate_groups(Task(matrix), problem, "bootstrap", replicates, remaining)
    groups = [side for side in range(128) if not is_trivial(side, remaining.bit_count())]
    assert [found[side] for side in groups] == [expected[side] for side in groups]


def test_with_nothing_pruned_the_supports_are_the_searchs_own():
    matrix = read_matrix(FISHES)
    settings = ParsimonySettings(
        concavity=3, support=["symmetric", "jackknife", "bremer"], replicates=60
    )
    analysis, engine = search(matrix, settings), engine_for(settings)
    bare = Consensus(matrix.taxa, analysis.consensus.splits)
    for each in (analysis, replace(analysis, replicates={})):
        again = engine.reduced_supports(Task(matrix), each, bare, 2**matrix.n_taxa - 1).supports
        assert again.keys() == analysis.consensus.supports.keys()
        assert all(
            np.allclose(again[name], values) for name, values in analysis.consensus.supports.items()
        )


@pytest.mark.parametrize("seed", range(6))
def test_reduced_bremer_support_and_places_equal_enumeration(seed):
    rng, taxon = np.random.default_rng(seed), seed
    recipe = SimulationSettings(characters=40, rate=1, keep="informative")
    matrix = simulate_matrix(measured_tree(rng, 7), recipe, seed=seed)
    matrix.cells[taxon, 2:] = 0
    settings = ParsimonySettings(support="bremer", concavity=[None, 3][seed % 2])
    analysis, every = search(matrix, settings), oracles.all_trees(matrix.taxa)
    found = find_wildcards(matrix, analysis, settings.criterion, prune=1 << taxon)
    reduced = found.with_supports(engine_for(settings), Task(matrix), analysis).consensus
    scores, remaining = Fit.of(matrix, every, settings.criterion).score, 127 ^ 1 << taxon
    groups = [{canonical_side(clade, remaining) for clade in tree.clades()} for tree in every]
    assert reduced.splits
    for split, support in reduced.values("bremer").items():
        lacking = [restored(split, remaining) not in each for each in groups]
        assert support == pytest.approx(scores[lacking].min() - scores.min())
    places = {place_of(tree, taxon, remaining) for tree in every.take(scores < scores.min() + 1e-9)}
    assert {restored(place, remaining) for place in found.places[0]} == places


def test_the_majority_rule_counts_collapsed_trees():
    """t6 can join t4, t5 or both, so no group of those three but the whole is in a majority."""
    matrix = matrix_of("000111", "00011?", "001111")
    analysis = search(matrix, ParsimonySettings(support=[]))
    found = Plateau(Task(matrix), analysis, PLAIN).majority_rule()
    assert found.values(TREE_SHARE) == {0b111000: 100, 0b111100: 100}
    fishes = read_matrix(FISHES)
    analysis = search(fishes, ParsimonySettings(support=[]))
    shares = Plateau(Task(fishes), analysis, PLAIN).majority_rule().values(TREE_SHARE)
    assert {split for split, share in shares.items() if share == 100} == set(
        analysis.consensus.splits
    )
    assert all(50 < share <= 100 for share in shares.values())
