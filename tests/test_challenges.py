"""Steps, changes and groups over all optimal trees, when only some of the trees were kept."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from helpers import matrix_of, names, random_matrix, rows_of
from oracles import all_trees, best_reconstructions

from cladebench import (
    ConstraintSettings,
    ParsimonySettings,
    parse_trees,
    read_analysis,
    read_matrix,
    search,
)
from cladebench.core.analysis import Analysis
from cladebench.core.characters import filled_range
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint, build_constraints, random_tree
from cladebench.core.files import write_files
from cladebench.core.summary import SearchSummary
from cladebench.core.tree import Forest, taxon_set
from cladebench.engines.parsimony.challenges import checked
from cladebench.engines.parsimony.plateau import IncompleteSearchWarning, Plateau
from cladebench.engines.parsimony.scoring import character_steps
from cladebench.engines.parsimony.synapomorphies import synapomorphies
from cladebench.engines.parsimony.tables import parsimony_tables
from cladebench.engines.protocol import Task
from cladebench.formats.results import analysis_files
from cladebench.models.criterion import Criterion

CONSTRAINTS = [
    {},
    {"require": ["t2", "t3", "t4"]},
    {"require": [["t1", "t5"], ["t2", "t3"]], "floating": ["t7", "t6"]},
    {"forbid": [["t2", "t3"], ["t4", "t5", "t6"]]},
]


def patchy_case(seed, concavity, max_trees):
    """A small matrix with many ties, a search of it, and all its optimal trees by enumeration."""
    rng = np.random.default_rng(seed)
    matrix = random_matrix(rng, 7 + (seed % 5 == 0), int(rng.integers(5, 12)), states=3)
    cells = np.where(matrix.ordered, filled_range(matrix.cells), matrix.cells)
    cells[-2:][rng.random((2, matrix.n_characters)) < 0.6] = 0
    weights = rng.choice([1, 1, 2, 0.5][: 2 + seed % 3], matrix.n_characters)
    excluded = np.arange(matrix.n_characters) == 0
    matrix = replace(matrix, cells=cells, weights=weights, excluded=excluded)
    given = ConstraintSettings(**CONSTRAINTS[seed % 4])
    task = Task(matrix, build_constraints(given, matrix.taxa), seed)
    settings = ParsimonySettings(
        concavity=concavity, constraints=given, support=[], max_trees=max_trees
    )
    trees = allowed_trees(matrix.taxa, task.constraints)
    steps = character_steps(matrix, trees)
    extra = steps - character_steps(matrix, all_trees(matrix.taxa)).min(axis=0)
    scores = (extra / (extra + concavity) if concavity else extra) @ (weights * ~excluded)
    return task, search(matrix, settings, seed=seed), trees.take(scores < scores.min() + 1e-9)


@cache
def allowed_trees(taxa, constraints):
    trees = all_trees(taxa)
    return trees.take(np.array([all(c.allows(tree) for c in constraints) for tree in trees]))


def changes_by_enumeration(matrix, trees, splits):
    """Each change that is in every reconstruction on every tree, with the states at its ends."""
    for split in splits:
        for character in np.flatnonzero(matrix.active):
            before, after = set(), set()
            for tree in trees:
                node = tree.clades().index(split)
                column, ordered = matrix.cells[:, character], matrix.ordered[character]
                states = best_reconstructions(tree, column, ordered)[1]
                above, below = states[:, tree.parent[node]], states[:, node]
                if (above == below).any():
                    break
                before.update(above)
                after.update(below)
            else:
                yield split, character, taxon_set(before), taxon_set(after)


def analysis_of(matrix, given, splits=(), all_kept=False):
    """What another program might hand over: trees, and no record of how it found them."""
    trees = Forest.of(parse_trees(given) if isinstance(given, str) else given, matrix.taxa)
    length = character_steps(matrix, trees)[0].sum()
    indices = {"consistency_index": None, "retention_index": None}
    facts = SearchSummary(score=length, length=length, all_trees_kept=all_kept, **indices)
    return Analysis(Consensus(matrix.taxa, tuple(splits)), facts, trees)


@pytest.mark.parametrize("max_trees", [1, 1000])
@pytest.mark.parametrize("concavity", [None, 2])
@pytest.mark.parametrize("seed", range(12))
def test_steps_and_changes_equal_exhaustive_enumeration(seed, concavity, max_trees):
    task, found, optimal = patchy_case(seed, concavity, max_trees)
    matrix, splits = task.matrix, found.consensus.splits
    steps = character_steps(matrix, optimal)
    telling = checked(task, found, Criterion(concavity)).all_trees
    least, most = (pick(character_steps(matrix, telling), axis=0) for pick in (np.min, np.max))
    assert (least.tolist(), most.tolist()) == (steps.min(0).tolist(), steps.max(0).tolist())
    expected = list(changes_by_enumeration(matrix, optimal, splits))
    assert synapomorphies(matrix, telling, splits) == expected


@pytest.mark.parametrize("all_kept", [False, True])
def test_a_change_fails_where_an_unscored_taxon_can_be_sister_to_the_rest(all_kept):
    """Both characters mark t4 to t6, in any order. With t6 outermost the second may come later.

    The three trees collapse to one, so this is so even when that one is all that there is to keep.
    """
    matrix = matrix_of("000111", "00011?")
    found = analysis_of(matrix, "(t1,t2,(t3,(t4,(t5,t6))));", [0b111000], all_kept)
    assert len(synapomorphies(matrix, found.trees, [0b111000])) == 2
    rows = rows_of(parsimony_tables(Task(matrix), found, Criterion(), 0)["synapomorphies.tsv"])
    assert [(r["split"], r["character"], r["from"], r["to"]) for r in rows] == [
        ("t4,t5,t6", "1", "0", "1")
    ]


def test_two_conflicting_characters_each_take_one_step_or_two():
    matrix = matrix_of("0011", "0101")
    tables = parsimony_tables(Task(matrix), analysis_of(matrix, "(t1,t2,(t3,t4));"), Criterion(), 0)
    rows = rows_of(tables["characters.tsv"])
    assert [[float(r[c]) for c in ("steps", "steps_min", "steps_max")] for r in rows] == [
        [1, 1, 2],
        [2, 1, 2],
    ]
    assert len(rows_of(tables["trees.tsv"])) == 1


def test_the_tables_are_the_same_from_files_and_on_more_threads(tmp_path):
    matrix = random_matrix(np.random.default_rng(2), 10, 10, ordered=0)
    matrix.cells[-1] = 0  # a taxon that can go anywhere
    found = search(matrix, ParsimonySettings(support=[], max_trees=3))
    assert not found.facts.all_trees_kept
    write_files(tmp_path, analysis_files(found, outgroup=5))
    one, three = (checked(Task(matrix, threads=t), found, Criterion()).all_trees for t in (1, 3))
    assert np.array_equal(one.parents, three.parents)
    stored = checked(Task(matrix), read_analysis(tmp_path), Criterion()).all_trees
    for pick in (np.min, np.max):
        assert np.array_equal(
            *(pick(character_steps(matrix, each), axis=0) for each in (stored, one))
        )


def test_a_better_tree_is_reported():
    matrix = matrix_of("00111", "00011")
    with pytest.warns(IncompleteSearchWarning, match="better"):
        checked(Task(matrix), analysis_of(matrix, "(t1,t4,(t3,(t2,t5)));"), Criterion())


def test_a_false_group_of_the_consensus_is_dropped_and_has_no_changes():
    matrix = matrix_of("00011", "00101", "00111")
    found = analysis_of(matrix, "(t1,t2,(t3,(t4,t5)));", [0b11000, 0b11100])
    found = checked(Task(matrix), found, Criterion())
    assert found.consensus.splits == (0b11100,) and found.facts.refuted_groups == 1
    assert [0b11000 in tree.splits() for tree in found.trees] == [True, False]
    tables = parsimony_tables(Task(matrix), found, Criterion(), 0)
    assert {row["split"] for row in rows_of(tables["synapomorphies.tsv"])} == {"t3,t4,t5"}


def test_in_a_very_large_tree_only_a_group_without_a_character_can_be_done_without():
    true = random_tree(names(260), (), 0)
    splits = sorted(true.splits())
    matrix = matrix_of(*(f"{split:0260b}"[::-1] for split in splits[:100] + splits[101:]))
    plateau = Plateau(Task(matrix), analysis_of(matrix, [true]), Criterion())
    groups = [Constraint(split, split ^ (2**260 - 1)) for split in splits[99:102]]
    lacking = [plateau.without(group, plateau.trees[0], 1) is not None for group in groups]
    assert lacking == [False, True, False]


def test_the_changes_of_a_real_matrix_do_not_depend_on_the_seed(reference):
    matrix = read_matrix(reference / "wildcards" / "Anquetin11.nex").for_analysis()
    first, second = (search(matrix, ParsimonySettings(support=[]), seed=seed) for seed in (1, 2))
    tables = [
        parsimony_tables(Task(matrix, seed=found.facts.seed), found, Criterion(), 0)
        for found in (first, second)
    ]
    assert tables[0]["synapomorphies.tsv"] == tables[1]["synapomorphies.tsv"]
    both = Forest(matrix.taxa, np.concatenate([first.trees.parents, second.trees.parents]))
    on_both = synapomorphies(matrix, both, first.consensus.splits)
    assert 0 < len(rows_of(tables[0]["synapomorphies.tsv"])) <= len(on_both)
