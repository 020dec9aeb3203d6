"""Inapplicable cells, gaps as a state, extended weights and step matrices."""

import subprocess
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from helpers import ROOT, matrix_of, names, needs, random_matrix, rows_of
from oracles import all_split_sets, all_trees
from parsimony_oracles import GAP, cell_sets, oracle_steps

from cladebench import (
    CladebenchError,
    ConstraintSettings,
    ParsimonySettings,
    parse_trees,
    read_matrix,
    read_trees,
    search,
)
from cladebench.compare.wildcards import find_wildcards
from cladebench.core.characters import with_ranges
from cladebench.core.constraints import build_constraints, random_tree
from cladebench.core.step_matrices import StepMatrix
from cladebench.core.tree import Forest, Tree, is_trivial
from cladebench.engines.parsimony.challenges import checked
from cladebench.engines.parsimony.coding import Columns
from cladebench.engines.parsimony.neighbour_kernels import bound_splits, rearrange
from cladebench.engines.parsimony.scoring import Fit, character_steps
from cladebench.engines.parsimony.search import Searcher, as_forest
from cladebench.engines.parsimony.synapomorphies import synapomorphies
from cladebench.engines.parsimony.tables import parsimony_tables
from cladebench.engines.parsimony.ties import Ties, all_ties
from cladebench.engines.parsimony.workspace import kernel_tree
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.formats.tree_writers import newick
from cladebench.models.criterion import Criterion, Extension

INAPPLICABLE = Criterion(gaps="inapplicable")
KINDS = [  # the treatment of gaps, and whether some characters have step matrices
    ("inapplicable", False),
    ("inapplicable", True),
    ("state", False),
    ("state", True),
    ("missing", True),
]
WEIGHTINGS = [{}, {"concavity": 1}, {"concavity": 4.5, "extended": True}]
CONSTRAINTS = [
    {},
    {"require": ["t2", "t3", "t4"], "floating": "t7"},
    {},
    {"forbid": [["t2", "t3"], ["t4", "t5", "t6"]]},
]


def gapped(*columns, **given):
    """From one text per character: a digit, `?` or `-` for each taxon."""
    gaps = np.array([[cell == "-" for cell in column] for column in columns]).T
    return matrix_of(*(column.replace("-", "?") for column in columns), gaps=gaps, **given)


def random_costs(rng, states):
    """Whole or not, and with or without shortcuts."""
    costs = np.triu(rng.integers(1, 6, (states, states)), 1) / rng.choice([1, 1, 4])
    return StepMatrix.of(costs + costs.T)


def real_like(rng, n, count, step_matrices=False, gaps=None):
    """With gaps, cells like {0 -} and any step matrices, which inapplicable cells do not share."""
    matrix = random_matrix(rng, n, count, ordered=0.3)
    stepped = np.flatnonzero(rng.random(count) < 0.3 * step_matrices)
    share = rng.choice([0, 0.2, 0.4, 0.6], count)
    if gaps == "inapplicable":
        share[stepped] = 0
    holds_gap = rng.random((n, count)) < share
    beside = np.where(holds_gap & (rng.random((n, count)) < 0.15), matrix.cells, np.uint32(0))
    matrix = replace(
        matrix,
        cells=np.where(holds_gap, np.uint32(0), matrix.cells),
        gaps=holds_gap & (beside == 0),
        ordered=matrix.ordered & ~np.isin(np.arange(count), stepped),
        weights=rng.choice([1, 1, 2, 0.5][: rng.integers(2, 5)], count).astype(float),
    )
    costs = {int(c): random_costs(rng, rng.integers(4, 6)) for c in stepped}
    return replace(matrix, step_matrices=costs, beside_gaps=beside)


def rooted_on(tree, side):
    """The tree with a root of two children, on the edge that has this side."""
    n, everyone = tree.n_taxa, (1 << tree.n_taxa) - 1
    sides = {s ^ flip for s in tree.node_splits()[:-1] for flip in (0, everyone)}
    clades = [s for s in sides if s.bit_count() > 1 and s & side in (s, 0)]
    clades = [*(1 << tip for tip in range(n)), *sorted(clades, key=int.bit_count), everyone]
    parents = [
        next((node for node in range(i + 1, len(clades)) if clades[node] & clade == clade), -1)
        for i, clade in enumerate(clades)
    ]
    return Tree(tree.taxa, np.array(parents, np.int32))


@pytest.mark.parametrize(
    ("column", "missing", "inapplicable", "state"),
    [  # on (t1,(t2,(t3,(t4,(t5,(t6,t7))))))
        ("00---00", 0, 1, 2),  # two regions
        ("00---11", 1, 1, 2),  # the change between them is not counted as well
        ("01---01", 2, 3, 4),
        ("00--000", 0, 0, 2),  # two losses are as few as a loss and a gain
        ("0011---", 1, 1, 2),
        ("0?---?0", 0, 1, 2),
        ("??---??", 0, 0, 0),
    ],
)
def test_hand_worked_characters(column, missing, inapplicable, state):
    [tree] = parse_trees("(t1,(t2,(t3,(t4,(t5,(t6,t7))))));")
    for gaps, steps in {"missing": missing, "inapplicable": inapplicable, "state": state}.items():
        assert character_steps(gapped(column), tree, Criterion(gaps=gaps)).tolist() == [[steps]]


def test_hand_worked_extended_weights():
    """Each character has two extra steps. Their f are 1, 1 + 3 / 14 and the limit."""
    [tree] = parse_trees("(t1,(t2,(t3,(t4,(t5,(t6,(t7,(t8,(t9,t10)))))))));")
    matrix = gapped("0011001111", "0101010?-?", "010101????")
    fit = Fit.of(matrix, tree, Criterion(3, extension=Extension(0.5, 1.25)))
    assert (fit.steps - fit.least).tolist() == [[2, 2, 2]]
    own = np.array([3, 3 / (1 + 3 / 14), 3 / 1.25])
    assert fit.character_scores[0] == pytest.approx((1 + own) / 4 * 2 / (2 + own))


@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_steps_equal_the_oracles_on_any_rooting(seed, gaps, step_matrices):
    rng = np.random.default_rng(seed)
    n = 14 if (gaps, step_matrices) == ("inapplicable", False) else 6
    matrix, tree = real_like(rng, n, 40, step_matrices, gaps), random_tree(names(n), (), seed)
    expected = oracle_steps(matrix, rooted_on(tree, 1), gaps)
    for side in tree.node_splits()[:-1]:
        rooted = rooted_on(tree, side)
        assert character_steps(matrix, rooted, Criterion(gaps=gaps))[0] == pytest.approx(expected)
        if n == 14:
            assert oracle_steps(matrix, rooted, gaps) == expected


@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS)
def test_bounds_hold_over_all_trees(gaps, step_matrices):
    matrix = real_like(np.random.default_rng(2), 7, 200, step_matrices, gaps)
    fit = Fit.of(matrix, all_trees(matrix.taxa), Criterion(gaps=gaps))
    assert (fit.steps >= fit.least).all() and (fit.steps <= fit.most).all()
    sets = [cell_sets(matrix, character) for character in range(200)]
    plain = np.array(
        [all(GAP not in cell or len(cell) == 1 for cell in each if cell) for each in sets]
    )
    for character, step_matrix in matrix.step_matrices.items():
        plain[character] &= not step_matrix.shortcut
    assert fit.least[plain] == pytest.approx(fit.steps.min(axis=0)[plain])
    if gaps == "inapplicable":
        simple = plain & ~matrix.ordered & (np.bitwise_count(matrix.cells) < 2).all(axis=0)
        simple[list(matrix.step_matrices)] = False
        assert fit.most[simple].tolist() == fit.steps.max(axis=0)[simple].tolist()


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_trees_consensus_and_bremer_equal_enumeration(seed, gaps, step_matrices, weighting):
    rng = np.random.default_rng(seed)
    matrix = real_like(rng, 7, int(rng.integers(3, 20)), step_matrices, gaps)
    given = ConstraintSettings(**CONSTRAINTS[seed % 4])
    settings = ParsimonySettings(gaps=gaps, constraints=given, **weighting)
    scores, every = (
        Fit.of(matrix, all_trees(matrix.taxa), settings.criterion).score,
        all_split_sets(7),
    )
    for rule in build_constraints(given, matrix.taxa):
        scores[[any(map(rule.shown_by, each)) != rule.required for each in every]] = np.inf
    best = [
        frozenset(split for split in each if not is_trivial(split, 7))
        for each, score in zip(every, scores, strict=True)
        if score < scores.min() + 1e-9
    ]
    for more in ({"support": ("bremer",)}, {"support": ()}, {"support": (), "max_trees": 1}):
        found = search(matrix, settings.model_copy(update=more))
        assert found.facts.score == pytest.approx(scores.min())
        assert {frozenset(tree.splits()) for tree in found.trees} <= set(best)
        assert set(found.consensus.splits) == frozenset.intersection(*best)
        for split, value in found.consensus.values("bremer").items() if more["support"] else ():
            without = scores[[split not in each for each in every]].min()
            assert value == pytest.approx(without - scores.min())


def tbr_neighbours(tree):
    """Every tree one TBR move away, as its splits, by cutting and joining sets of taxa."""
    n, everyone = tree.n_taxa, (1 << tree.n_taxa) - 1
    edges = tree.node_splits()[:-1]

    def rootings(part):
        sides = {side for edge in edges for side in (edge & part, ~edge & part) if side} - {part}
        for root in sides or [part]:
            yield {side for side in sides if side & root in (side, 0)}

    for cut in edges:
        for lower, upper in product(rootings(cut), list(rootings(cut ^ everyone))):
            sides = {side ^ everyone if side & 1 else side for side in {cut, *lower, *upper}}
            yield frozenset(side for side in sides if not is_trivial(side, n))


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS)
@pytest.mark.parametrize(("n", "count"), [(18, 12), (13, 300)])
def test_the_screen_loses_no_move(n, count, gaps, step_matrices, weighting):
    """However tight the limit, each edge's cheapest removal is that among all TBR neighbours."""
    criterion = ParsimonySettings(gaps=gaps, **weighting).criterion
    matrix = real_like(np.random.default_rng(n), n, count, step_matrices, gaps)
    searcher = Searcher(Columns.of(matrix, criterion).problem())
    work, tree = searcher.work, random_tree(matrix.taxa, (), count)
    neighbours = list(set(tbr_neighbours(tree)))
    forest = Forest.of([tree, *(Tree.from_splits(tree.taxa, s) for s in neighbours)], tree.taxa)
    own, *scores = Fit.of(matrix, forest, criterion).score
    costs, ways = np.empty(2 * n - 2), np.empty((2 * n - 2, 3), np.uint32)
    for node, split in list(enumerate(tree.node_splits()))[n:-1]:
        least = min(s for s, each in zip(scores, neighbours, strict=True) if split not in each)
        work.tree[:] = kernel_tree(tree)
        bound_splits(searcher.problem.coded, work, least - own + 1e-9, costs, ways)
        assert costs[node] == pytest.approx(least - own, abs=1e-9)
        rearrange(work.tree, ways[node])
        moved = as_forest(work, tree.taxa, work.tree[None])[0][0]
        assert scores[neighbours.index(moved.splits())] == pytest.approx(least)


@pytest.mark.parametrize("weighting", WEIGHTINGS[::2])
@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS[1::2])
def test_a_sector_scores_as_the_whole_tree_does(gaps, step_matrices, weighting):
    """So solving one never makes the whole tree worse, and separate code confirms its score."""
    criterion = ParsimonySettings(gaps=gaps, **weighting).criterion
    matrix = real_like(np.random.default_rng(0), 90, 30, step_matrices, gaps)
    searcher = Searcher(Columns.of(matrix, criterion).problem())
    start = kernel_tree(random_tree(matrix.taxa, (), 1))
    found = [searcher.improve_near(0, start, 110, 40, 0)]
    for node in range(90, 110):
        found.append(searcher.improve_near(node, found[-1].tree, node, 40, 1))
    forest, _ = as_forest(searcher.work, matrix.taxa, np.array([each.tree for each in found]))
    changes = np.diff(Fit.of(matrix, forest, criterion).score)
    assert changes == pytest.approx(np.diff([each.score for each in found]), abs=1e-9)
    assert changes.max() < 1e-9 and changes.min() < -1e-9


@pytest.mark.parametrize("weighting", WEIGHTINGS[::2])
@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS)
def test_every_tree_that_a_search_hands_on_has_its_score_and_its_constraints(
    gaps, step_matrices, weighting
):
    criterion = ParsimonySettings(gaps=gaps, **weighting).criterion
    matrix = real_like(np.random.default_rng(1), 30, 20, step_matrices, gaps)
    given = ConstraintSettings(require=["t3", "t9", "t20"], forbid=["t3", "t9"], floating="t5")
    rules = build_constraints(given, matrix.taxa)
    searcher = Searcher(Columns.of(matrix, criterion).problem(rules))
    start = kernel_tree(random_tree(matrix.taxa, rules, 0))
    climbed, found = (searcher.improve(1, start, patience) for patience in (0, 12))
    trees = np.array([climbed.tree, found.tree, *found.others])
    forest, _ = as_forest(searcher.work, matrix.taxa, trees)
    first, *rest = Fit.of(matrix, forest, criterion).score
    assert first - np.array(rest) == pytest.approx(climbed.score - found.score, abs=1e-9)
    assert found.score < climbed.score and all(r.allows(tree) for r in rules for tree in forest)


def test_steps_and_scores_are_those_of_treesearch(reference):
    folder = reference / "inapplicable"
    steps = {}
    for row in rows_of(folder / "steps.tsv"):
        steps.setdefault((row["matrix"], row["tree"]), []).append((row["steps"], row["minimum"]))
    criteria = {
        "missing": Criterion(),
        "missing_k3_extended": Criterion(3, extension=Extension()),
        "inapplicable": INAPPLICABLE,
        "inapplicable_k3": Criterion(3, "inapplicable"),
        "inapplicable_k10_extended": Criterion(10, "inapplicable", Extension()),
    }
    rows = rows_of(folder / "scores.tsv")
    matrices = {name: read_matrix(folder / f"{name}.nex") for name in {r["matrix"] for r in rows}}
    for row in rows:
        matrix = matrices[row["matrix"]]
        tree = read_trees(folder / f"{row['matrix']}.nwk")[int(row["tree"]) - 1]
        for column, criterion in criteria.items():
            assert Fit.of(matrix, tree, criterion).score == pytest.approx(float(row[column]))
        expected = np.array(steps[row["matrix"], row["tree"]], int).T.tolist()
        for rooted in (tree, rooted_on(tree, sorted(tree.splits())[7])):
            fit = Fit.of(matrix, rooted, INAPPLICABLE)
            assert [fit.steps[0].tolist(), fit.least.tolist()] == expected


def test_searches_reach_the_best_scores_of_treesearch(reference):
    folder = reference / "inapplicable"
    for row in rows_of(folder / "best.tsv")[:8]:
        weighting = {"concavity": 10, "extended": True} if row["concavity"] else {}
        settings = ParsimonySettings(gaps="inapplicable", support=[], **weighting)
        found = search(read_matrix(folder / f"{row['matrix']}.nex"), settings)
        assert found.facts.score <= float(row["best"]) + 1e-6


@needs("Rscript")
def test_step_matrices_give_phangorns_scores(tmp_path):
    if subprocess.run(["Rscript", "-e", "library(phangorn)"], capture_output=True).returncode:
        pytest.skip("R has no phangorn")
    rng = np.random.default_rng(0)
    matrix = random_matrix(rng, 25, 30, states=5, ordered=0)
    costs = [random_costs(rng, 5) for _ in range(6)] + [StepMatrix.ordered(5).with_gap()]
    assert any(each.shortcut for each in costs) and not all(each.shortcut for each in costs)
    tree = random_tree(matrix.taxa, (), 1)
    (tmp_path / "tree.nwk").write_text(newick(tree))
    np.savetxt(tmp_path / "cells.txt", matrix.cells, "%d")
    for number, each in enumerate(costs):
        np.savetxt(tmp_path / f"costs{number}.txt", each.costs)
    words = ["Rscript", ROOT / "tests/sankoff.R", *(f"costs{n}.txt" for n in range(len(costs)))]
    printed = subprocess.check_output(words, cwd=tmp_path, text=True).splitlines()
    for each, line in zip(costs, printed, strict=True):
        stepped = replace(matrix, step_matrices=dict.fromkeys(range(30), each))
        assert character_steps(stepped, tree)[0].tolist() == list(map(float, line.split()))


@pytest.mark.parametrize("engine", ["native", "tnt"])
def test_settings_that_are_not_in_use_leave_a_stored_analysis_valid(engine):
    earlier = {
        "type": "parsimony",
        "engine": engine,
        "constraints": {"require": [], "forbid": [], "floating": []},
        "concavity": 3.0,
        "support": ["symmetric"],
        "replicates": 1000,
        "additions": 10,
        "hits": 10,
        "max_trees": 1000,
        "xmult": "hits 20 level 4 chklevel 5 rat10 drift10",
    }

    def identity(**more):
        matrix = gapped("00-11")
        return engine_for(ParsimonySettings(**earlier, **more)).completed(matrix).identity(matrix)

    assert identity() == identity(gaps="missing", extended=False) == earlier
    assert identity(gaps="state") == earlier | {"gaps": "state"}
    assert earlier != identity(extended=True) != identity(extended=True, extended_limit=4)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"extended": True}, "extended applies only to a method with a concavity"),
        ({"concavity": 3, "extended_limit": 2}, "extended_limit applies only to extended: true"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        ParsimonySettings(**given)


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ([[0, 1], [2, 0]], "asymmetric"),
        ([[0, np.inf], [np.inf, 0]], "forbids some changes"),
        ([[0, -1], [-1, 0]], "negative"),
        ([[1, 1], [1, 0]], "staying"),
        ([[0, 1], [1]], "not a square"),
        ([[0, 1 / 3], [1 / 3, 0]], "more than 7 digits"),
    ],
)
def test_step_matrices_that_cannot_be_scored_are_refused(costs, message):
    with pytest.raises(CladebenchError, match=message):
        StepMatrix.of(costs)


def test_inapplicable_cells_in_a_step_matrix_are_refused():
    matrix = replace(gapped("00-11", "0-122"), step_matrices={1: StepMatrix.ordered(3)})
    with pytest.raises(CladebenchError, match="characters 2 have both a step matrix and gaps"):
        search(matrix, ParsimonySettings(gaps="inapplicable"))


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_step_matrices_that_spell_out_the_usual_costs_change_nothing(weighting):
    """The trees collapse alike, and each replicate of a resampling has the same best trees."""
    plain = random_matrix(np.random.default_rng(5), 9, 25)
    plain = replace(plain, cells=with_ranges(plain.cells, plain.ordered))
    usual = {True: StepMatrix.ordered(4), False: StepMatrix.of(1 - np.eye(4))}
    costs = {c: usual[plain.ordered[c]] for c in range(0, 25, 2)}
    spelt = replace(plain, step_matrices=costs, ordered=plain.ordered & (np.arange(25) % 2 == 1))
    settings = ParsimonySettings(support=["symmetric", "bremer"], replicates=200, **weighting)
    first, second = search(plain, settings), search(spelt, settings)
    assert first.facts.score == pytest.approx(second.facts.score)
    assert first.consensus.values("bremer") == pytest.approx(second.consensus.values("bremer"))
    gc = first.consensus.values("symmetric-gc")
    assert gc and gc == pytest.approx(second.consensus.values("symmetric-gc"), abs=2)


@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS[::2])
def test_resampled_frequencies_match_their_probabilities(gaps, step_matrices):
    """Over every set of characters that a jackknife can keep, and every tree."""
    matrix = real_like(np.random.default_rng(11), 7, 9, step_matrices, gaps)
    settings = ParsimonySettings(gaps=gaps, concavity=2, support=["jackknife"], replicates=4000)
    kept = np.array(list(product([0, 1], repeat=9)))
    scores = kept @ Fit.of(matrix, all_trees(matrix.taxa), settings.criterion).character_scores.T
    best, chances = (
        scores < scores.min(axis=1)[:, None] + 1e-9,
        np.where(kept, 0.64, 0.36).prod(axis=1),
    )
    found = search(matrix, settings).consensus.values("jackknife-frequency")
    for split, frequency in found.items():
        lacking = [split not in each for each in all_split_sets(7)]
        assert frequency == pytest.approx(100 * chances @ ~best[:, lacking].any(axis=1), abs=3)
    assert found


@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS)
def test_an_edge_collapses_unless_a_character_needs_it(gaps, step_matrices):
    """With gaps, a binary column needs an edge if it gains steps in another resolution."""
    rng, criterion, outcomes = np.random.default_rng(1), Criterion(gaps=gaps), set()
    for seed in range(10):
        matrix = real_like(rng, 12, 6, step_matrices, gaps)
        matrix = replace(matrix, ordered=np.zeros(6, bool))
        searcher = Searcher(Columns.of(matrix, criterion).problem())
        ties = searcher.attempt(seed).tree
        while not isinstance(ties, Ties):
            found = searcher.improve(seed, ties)
            ties = all_ties(searcher, [found.tree], found.score, 1)
        forest, numbers = as_forest(searcher.work, matrix.taxa, ties.trees)
        tree, steps = forest[0], character_steps(matrix, forest, criterion)
        neighbours = set(tbr_neighbours(tree))
        for node in np.flatnonzero((numbers[0] >= 12) & (numbers[0] < 21)):
            others = tree.splits() - {tree.node_splits()[numbers[0, node]]}
            rivals = [each for each in neighbours if others < each]
            resolved = Forest.of((Tree.from_splits(tree.taxa, each) for each in rivals), tree.taxa)
            needed = (character_steps(matrix, resolved, criterion) > steps).any(axis=0)
            hard = character_steps(matrix, Tree.from_splits(tree.taxa, others), criterion) > steps
            stepped = list(matrix.step_matrices)
            needed[stepped] = hard[0, stepped]
            assert ties.supported[0, node] == needed.any()
            outcomes.add(needed.any())
    assert outcomes == {True, False}


@pytest.mark.parametrize(("gaps", "step_matrices"), KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_from_one_kept_tree_steps_changes_and_wildcards_are_those_of_all(seed, gaps, step_matrices):
    rng = np.random.default_rng(seed)
    matrix = real_like(rng, 7, 12, step_matrices, gaps)
    patchy = (rng.random((7, 12)) < 0.7) & (np.arange(7) > 4)[:, None]
    matrix = replace(matrix.blanked(patchy), excluded=np.arange(12) == 0)
    settings = ParsimonySettings(gaps=gaps, support=[], max_trees=1, **WEIGHTINGS[seed % 3])
    criterion, task, found = settings.criterion, Task(matrix), search(matrix, settings)
    fit = Fit.of(matrix, all_trees(matrix.taxa), criterion)
    best = fit.score < fit.score.min() + 1e-9
    optimal, splits = all_trees(matrix.taxa).take(best), found.consensus.splits

    telling = checked(task, found, criterion).all_trees
    least, most = (
        pick(Fit.of(matrix, telling, criterion).steps, axis=0) for pick in (np.min, np.max)
    )
    assert least == pytest.approx(fit.steps[best].min(axis=0))
    assert most == pytest.approx(fit.steps[best].max(axis=0))
    expected = synapomorphies(matrix, optimal, splits, criterion=criterion)
    assert synapomorphies(matrix, telling, splits, criterion=criterion) == expected
    reduced = find_wildcards(matrix, found, criterion, prune=1 << 6).consensus.splits
    assert set(reduced) == set.intersection(*(set(t.without(["t7"]).splits()) for t in optimal))


@pytest.mark.parametrize(
    ("gaps", "changes"),
    [
        ("missing", {("4", "1", "3")}),
        ("inapplicable", {("4", "1", "3")}),  # the third does not apply at the stem's far end
        ("state", {("2", "0", "-"), ("3", "-", "1"), ("4", "1", "3"), ("5", "1", "-")}),
    ],
)
def test_hand_worked_synapomorphies(gaps, changes):
    """Of the last two taxa, on a tree that heavy characters fix as (t1,(t2,(t3,...(t8,t9))))."""
    ladder = ["0" * cut + "1" * (9 - cut) for cut in range(2, 7)]
    matrix = gapped("000000011", "0000000--", "00-----11", "111111133", "3111111--", *ladder)
    weights = np.array([9, 1, 1, 1, 1, 9, 9, 9, 9, 9.0])
    matrix = replace(matrix, ordered=np.isin(np.arange(10), [3, 4]), weights=weights)
    settings = ParsimonySettings(gaps=gaps, support=[])
    tables = parsimony_tables(Task(matrix), search(matrix, settings), settings.criterion, 0)
    rows = [row for row in rows_of(tables["synapomorphies.tsv"]) if row["split"] == "t8,t9"]
    assert {(r["character"], r["from"], r["to"]) for r in rows} == changes | {("1", "0", "1")}


def test_an_excluded_character_that_the_criterion_cannot_score_has_no_steps():
    matrix = gapped("00111", "00011", "0-122", excluded=np.array([False, False, True]))
    matrix = replace(matrix, step_matrices={2: StepMatrix.ordered(3)})
    found = search(matrix, ParsimonySettings(gaps="inapplicable", support=[]))
    rows = rows_of(parsimony_tables(Task(matrix), found, INAPPLICABLE, 0)["characters.tsv"])
    assert [row["steps_max"] for row in rows] == ["1", "1", ""]
