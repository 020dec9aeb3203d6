from dataclasses import replace

import numpy as np
import pytest
from helpers import matrix_of, names, random_matrix
from oracles import all_split_sets, all_trees, best_reconstructions

from cladebench import CladebenchError, ConstraintSettings, ParsimonySettings, parse_trees, search
from cladebench.core.constraints import build_constraints, random_tree
from cladebench.core.tree import Forest, is_trivial, members
from cladebench.engines.parsimony.scoring import Fit, character_steps
from cladebench.engines.parsimony.synapomorphies import synapomorphies
from cladebench.engines.registry import engine_for
from cladebench.models.criterion import Criterion
from cladebench.models.mk import mk_characters

# Under symmetric resampling, the chance that two characters outweigh one by -2, -1, ... 4.
MARGIN = np.convolve(np.convolve(*[[0.33, 0.34, 0.33]] * 2), [0.33, 0.34, 0.33])
CONSTRAINTS = [
    {},
    {"require": ["t2", "t3", "t4"]},
    {"require": [["t1", "t5"], ["t2", "t3"]], "floating": ["t8", "t6"]},
    {"forbid": [["t2", "t3"], ["t4", "t5", "t6"]], "require": ["t7", "t8"]},
    {"forbid": ["t2", "t3"], "floating": ["t4", "t5"]},
]


def as_read(column, ordered):
    """A character's cells, with every state of an ordered cell's range."""
    states = [members(int(cell)) for cell in column]
    if ordered:
        states = [range(min(each), max(each) + 1) if each else () for each in states]
    return np.array([sum(1 << state for state in each) for each in states])


@pytest.mark.parametrize("seed", range(5))
def test_steps_equal_the_best_of_every_reconstruction(seed):
    matrix = random_matrix(np.random.default_rng(seed), 6, 25)
    tree = random_tree(matrix.taxa, (), seed)
    columns = zip(matrix.cells.T, matrix.ordered, strict=True)
    expected = [best_reconstructions(tree, as_read(*each), each[1])[0] for each in columns]
    assert character_steps(matrix, tree)[0].tolist() == expected


def test_least_steps_and_informativeness_hold_over_all_trees():
    matrix = random_matrix(np.random.default_rng(1), 7, 400, states=5)
    fit = Fit.of(matrix, all_trees(matrix.taxa))
    assert fit.least.tolist() == fit.steps.min(axis=0).tolist()
    assert (fit.most >= fit.steps.max(axis=0)).all()


def with_a_hole(**given):
    """The first character is 1 1 {02} 1 1. The others need one step each on one tree."""
    matrix = matrix_of("11011", "01110", "00111", "00011", ordered=np.arange(4) == 0, **given)
    matrix.cells[2, 0] = 0b101
    return matrix


def test_an_ordered_cell_is_a_range():
    """As a set, {02} would cost a step among the 1s. The second character conflicts."""
    found = search(with_a_hole(), ParsimonySettings(support=[]))
    assert found.facts.score == 4
    assert Fit.of(with_a_hole(), found.trees).steps[0, 0] == 0


def test_the_mk_model_still_takes_an_ordered_cell_as_a_set():
    """As ranges, all the cells would allow state 1."""
    matrix = matrix_of("11100", ordered=np.array([True]))
    matrix.cells[3:, 0] = 0b101
    assert Fit.of(matrix, all_trees(matrix.taxa)).most.tolist() == [0]
    assert mk_characters(matrix, "observed", "informative").cells.T.tolist() == [[2, 2, 2, 5, 5]]


@pytest.mark.parametrize("engine", ["native", "tnt"])
def test_first_results_are_right_unless_an_active_ordered_cell_has_a_hole(engine):
    still_right = engine_for(ParsimonySettings(engine=engine)).still_right
    assert still_right(2, with_a_hole()) and not still_right(1, with_a_hole())
    assert still_right(1, with_a_hole(excluded=np.arange(4) == 0))
    assert still_right(1, replace(with_a_hole(), ordered=np.arange(4) > 0))
    assert not still_right(3, matrix_of("0011"))


def test_indices_of_a_hand_worked_tree():
    fit = Fit.of(matrix_of("00011", "01010", "00001"), parse_trees("((t1,t2),t3,(t4,t5));")[0])
    assert fit.steps.tolist() == [[1, 2, 1]]
    assert (fit.consistency[0], fit.retention[0]) == (3 / 4, 1 / 2)
    assert replace(fit, criterion=Criterion(3)).score == [1 / 4]


@pytest.mark.parametrize("concavity", [None, 1, 4.5])
@pytest.mark.parametrize("seed", range(20))
def test_score_consensus_and_bremer_equal_exhaustive_enumeration(seed, concavity):
    rng = np.random.default_rng(seed)
    matrix = random_matrix(rng, 8, int(rng.integers(4, 25)))
    matrix = replace(
        matrix, weights=rng.choice([1, 1, 2, 0.5][: 2 + seed % 3], matrix.n_characters)
    )
    given = ConstraintSettings(**CONSTRAINTS[seed % 5])
    steps = character_steps(matrix, all_trees(matrix.taxa))
    extra = steps - steps.min(axis=0)
    scores = (extra / (extra + concavity) if concavity else 1.0 * steps) @ matrix.weights
    every = all_split_sets(8)
    for rule in build_constraints(given, matrix.taxa):
        scores[[any(map(rule.shown_by, each)) != rule.required for each in every]] = np.inf
    best = [each for each, s in zip(every, scores, strict=True) if s < scores.min() + 1e-9]
    strict = {split for split in frozenset.intersection(*best) if not is_trivial(split, 8)}

    for more in ({"support": ["bremer"]}, {"support": [], "max_trees": 1}):
        found = search(matrix, ParsimonySettings(concavity=concavity, constraints=given, **more))
        assert found.summary["score"] == pytest.approx(scores.min())
        assert set(found.consensus.splits) == strict
        assert not found.consensus.upper_bounds
        for split, value in found.consensus.values("bremer").items() if more["support"] else ():
            without = scores[[split not in each for each in every]].min()
            assert value == pytest.approx(without - scores.min())


def test_synapomorphies_are_the_changes_in_every_reconstruction():
    matrix = random_matrix(np.random.default_rng(3), 6, 60, states=3)
    tree = random_tree(matrix.taxa, (), 3)
    expected = set()
    for character, column in enumerate(matrix.cells.T):
        ordered = matrix.ordered[character]
        states = best_reconstructions(tree, as_read(column, ordered), ordered)[1]
        for node in range(6, len(tree.parent) - 1):
            before, after = set(states[:, tree.parent[node]]), set(states[:, node])
            if not before & after:
                expected.add((tree.clades()[node], character, frozenset(after)))
    found = synapomorphies(matrix, Forest.of([tree], matrix.taxa), sorted(tree.splits()))
    assert expected and {(*each[:2], frozenset(members(each.after))) for each in found} == expected


@pytest.mark.parametrize(
    ("kind", "wins", "loses"),
    [  # two characters for the group and one against: whose resampled weight is greater?
        ("jackknife", 0.64**2 + 2 * 0.64 * 0.36**2, 0.36**2 * 0.64),
        ("bootstrap", 20 / 27, 7 / 27),
        ("symmetric", MARGIN[3:].sum(), MARGIN[:2].sum()),
    ],
)
def test_resampled_supports_match_their_probabilities(kind, wins, loses):
    settings = ParsimonySettings(support=[kind], replicates=20_000)
    supports = search(matrix_of("0011", "0011", "0101"), settings).consensus.supports
    assert supports[f"{kind}-frequency"] == pytest.approx([100 * wins], abs=1.2)
    assert supports[f"{kind}-gc"] == pytest.approx([100 * (wins - loses)], abs=2)


def test_threads_do_not_change_the_result():
    matrix = random_matrix(np.random.default_rng(0), 18, 40)
    settings = ParsimonySettings(support=["symmetric", "bremer"], replicates=100, concavity=3)
    one, three = (search(matrix, settings, threads=threads) for threads in (1, 3))
    assert np.array_equal(one.trees.parents, three.trees.parents)
    for support in one.consensus.supports:
        assert one.consensus.values(support) == three.consensus.values(support)


@pytest.mark.parametrize(
    ("columns", "score", "groups"),
    [
        (["0011"], 1, 1),
        (["00000", "00001"], 1, 0),  # nothing informative
        (["0011?", "0011?"], 2, 0),  # a taxon that is all unknown can go anywhere
        (["0" * 20 + "1" * 20], 1, 1),  # identical taxa
    ],
)
def test_degenerate_matrices(columns, score, groups):
    settings = ParsimonySettings(support=["symmetric", "bremer"], replicates=20)
    found = search(matrix_of(*columns), settings)
    assert (found.summary["score"], len(found.consensus.splits)) == (score, groups)


def test_millions_of_optimal_trees_leave_only_the_group_that_all_have():
    """Each of 14 independent conflicts has two best resolutions, and they join in any order."""
    blocks = ["0000" * i + part + "0000" * (13 - i) for i in range(14) for part in ("1100", "0110")]
    matrix = matrix_of(*(f"000{column}" for column in blocks), "011" + "0" * 56)
    found = search(matrix, ParsimonySettings(support=[], max_trees=50))
    assert not found.summary["all_trees_kept"]
    assert 0b110 in found.consensus.splits
    assert all(split == 0b110 or split.bit_count() == 3 for split in found.consensus.splits)


@pytest.mark.parametrize("n", [160, 260])
def test_bremer_support_on_a_large_tree_without_homoplasy_counts_its_characters(n):
    true = random_tree(names(n), (), 0)
    counts = {split: 1 + split % 5 for split in sorted(true.splits())[:-5]}
    columns = [f"{split:0{n}b}"[::-1] for split, count in counts.items() for _ in range(count)]
    found = search(matrix_of(*columns), ParsimonySettings(support=["bremer"], hits=1, max_trees=5))
    assert found.consensus.values("bremer") == counts
    assert found.consensus.upper_bounds == {split for split, count in counts.items() if count > 1}


def test_contradictory_constraints_name_the_pair():
    given = ConstraintSettings(require=[["t1", "t2"], ["t5", "t6"], ["t2", "t3"]])
    with pytest.raises(CladebenchError, match=r"\[t1, t2\] and require \[t2, t3\]"):
        build_constraints(given, names(6))
