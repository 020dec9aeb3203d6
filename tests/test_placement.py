"""The tables and sentences about one matrix, on cases whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from drawn import Drawn
from helpers import matrix_of, measured_tree, names, random_matrix
from pandas import DataFrame

from cladebench import Analysis, BayesSettings, CladebenchError, ConstraintSettings, sample
from cladebench.compare import agreement, hypotheses
from cladebench.compare.agreement import Opinion
from cladebench.compare.conflicts import conflicts
from cladebench.compare.nodes import Nodes
from cladebench.core.captions import NodeSupports
from cladebench.core.consensus import Consensus
from cladebench.core.rooting import root_on
from cladebench.core.support import BREMER, POSTERIOR, Support
from cladebench.core.tree import Forest
from cladebench.engines.infer import infer
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.figures import trees
from cladebench.formats.results import analysis_files, analysis_row
from cladebench.influence import leaders
from cladebench.influence.table import Influence, Side, influence, until_settled
from cladebench.report import placement
from cladebench.report.leaders import leader_sentences
from cladebench.report.page import cell
from cladebench.study.dataset import PRIOR, QuestionSettings
from cladebench.study.questions import Question
from cladebench.tables.placement import ANALYSES, CONFLICTS, GROUPS, WILDCARDS

GC = Support.gc_of("symmetric")
TAXA = ("a", "b", "Aus bus Smith, 1859", "d", "e", "f")


def opinion(support, values, **more):
    supports = {support.name: np.array(list(values.values()), float)}
    return Opinion(Consensus(TAXA, tuple(values), supports, **more), support)


def test_a_conflicts_strength_is_by_rank_and_not_by_scale():
    """Each side's disputed group is the stronger of its two: the 75th percentile."""
    for gc in ({0b000110: 20, 0b110000: -30}, {0b000110: 99, 0b110000: 98}):
        [found] = conflicts({"p": gc, "mk": {0b001100: 60, 0b110000: 55}}, 6)
        assert found.strength == 75


def test_the_sentences_name_each_measure_and_keep_a_name_with_a_comma_whole(tmp_path):
    opinions = {
        "p": opinion(GC, {0b000110: -6, 0b110000: 40}),
        "mk": opinion(POSTERIOR, {0b001100: 74, 0b110000: 90}),
    }
    pruned = {"method": "p", "groups_before": 2, "groups_after": 3}
    nodes = Nodes({method: each.consensus for method, each in opinions.items()}, [0])
    rows = {
        ANALYSES: [{"method": method, "groups": 2} for method in opinions],
        GROUPS: agreement.group_rows(opinions, nodes),
        CONFLICTS: list(
            agreement.conflict_rows(agreement.find_conflicts(opinions, 0), opinions, nodes)
        ),
        WILDCARDS: [pruned | {"taxa": listed} for listed in ("'Aus bus Smith, 1859',d", "e")],
    }
    for table, each in rows.items():
        (tmp_path / table.file).write_text(table.text(each))
    tables = {table: table.read(tmp_path) for table in rows}
    assert placement.answer(tables) == [
        "Groups in each consensus: p 2 and mk 2. All share 1.",
        "The one conflict is over the place of Aus bus Smith, 1859, between node 1 of p (GC −6) "
        "and node 3 of mk (posterior probability 0.74).",
        "Without Aus bus Smith, 1859; d and e, the consensus of p goes from 2 groups to 3.",
    ]
    shown = [cell(group, GROUPS.columns[0]) for group in tables[GROUPS].group]
    assert shown == ["e and f", "b and Aus bus Smith, 1859", "Aus bus Smith, 1859 and d"]
    assert tables[GROUPS].negative_gc.tolist() == ["", "p", ""]


def test_the_block_to_paste_repeats_no_key_of_the_study():
    [conflict] = conflicts({"p": {0b000110: 20}, "mk": {0b001100: 60}}, 6)
    block = yaml.safe_load(agreement.as_hypotheses(conflict, TAXA, ["groups", "focal"]))
    assert block == {
        "hypotheses": {
            "as in p": {"require": [[TAXA[2], "b"]]},
            "as in mk": {"require": [[TAXA[2], "d"]]},
        }
    }


def test_a_bremer_support_that_is_only_a_bound_is_marked_wherever_it_is_shown():
    own = opinion(BREMER, {0b000110: 3, 0b110000: 5}, upper_bounds=frozenset({0b110000}))
    rooted = root_on(own.consensus.tree(), [0])
    figure = trees.tree_figure(rooted, supports=NodeSupports.of(own.consensus))
    assert {"3", "≤5"} <= set(Drawn(figure).texts)
    rows = agreement.group_rows({"p": own}, Nodes({"p": own.consensus}, [0]))
    assert [row.get("bremer_upper_bound") for row in rows] == [None, "p"]
    files = analysis_files(Analysis(own.consensus))
    assert files["splits.tsv"].endswith("e,f\t5\ttrue\n")
    assert "5[&bremer=5,bremer_upper_bound=true]" in files["consensus.nex"]


def test_an_analysiss_row_has_its_tree_length_apart_from_its_sweeps(tmp_path):
    found = sample(matrix_of("0011", "0101", "0011"), BayesSettings(sweeps=20))
    row = analysis_row(found, tmp_path)
    assert row["sweeps"] == 20 and row["shape"] == np.median(found.trace["shape"])
    assert row["tree_length"] == pytest.approx(np.median(found.trees.lengths.sum(axis=1)), rel=1e-5)


def test_an_experiment_blanks_just_the_cells_that_it_names():
    rule = {"characters": "1 2", "taxa": "late", "where_unknown": 3, "except": "t5"}
    settings = QuestionSettings(
        groups={"late": ["t3", "t4", "t5"]},
        experiments={
            "x": {"exclude": 3, "blank": rule},
            "idle": {"blank": rule | {"characters": 3}},
        },
    )
    question = Question(settings, matrix_of("00111", "01011", "?0?1?"))
    changed = question.changed("x")
    assert np.array_equal(changed.cells, matrix_of("00?11", "01?11", "?0?1?").cells)
    assert changed.excluded.tolist() == [False, False, True]
    with pytest.raises(CladebenchError, match="changes no scored cell"):
        question.changed("idle")


def test_the_prior_check_gives_equal_shares_to_stems_that_nothing_tells_apart():
    """With no data, the focal taxon is as likely on any of three edges."""
    positions = {"left": ["t3", "t4"], "right": ["t5", "t6"], "stem": ["t3", "t4", "t5", "t6"]}
    settings = QuestionSettings(focal="t7", prior_check={"positions": positions})
    question = Question(settings, matrix_of("??????1", "??????0"))
    matrix = question.changed(PRIOR)
    assert not matrix.cells.any()
    task = Task(matrix, question.constraints(ConstraintSettings(), PRIOR))
    found = infer(engine_for(BayesSettings(sweeps=3000)), task)
    rows = list(hypotheses.prior_rows(found, question.positions()))
    assert [row["share"] for row in rows] == pytest.approx([100 / 3] * 3, abs=3)
    assert all(row["low"] < row["share"] < row["high"] < row["low"] + 8 for row in rows)


def test_costs_and_steps_by_hand():
    assert [row["cost"] for row in hypotheses.cost_rows({"free": 9, "a": 8, "b": 11})] == [1, 0, 3]
    ranges = {"a": np.array([[1, 1, 1], [1, 2, 1]]), "b": np.array([[1, 2, 2], [1, 2, 3]])}
    rows = hypotheses.step_rows(matrix_of("0011", "0011", "0011"), ranges)
    assert [(row["character"], row["always_shorter_under"]) for row in rows] == [
        (2, None),
        (3, "a"),
    ]


def ranked(*pairs):
    return [{"difference": value, "high": value + margin} for value, margin in pairs]


def test_leaders_are_those_whose_intervals_clear_all_the_rest():
    assert (
        leaders.count_leaders(ranked((2, 0.2), (-1.9, 0.2), (1, 0.2), (0.8, 0.2), (0.4, 0.3))) == 2
    )
    assert leaders.count_leaders(ranked((0.5, 0.3), (0.4, 0.3), (0.1, 0.3))) == 0
    assert (
        leaders.count_leaders(ranked((2, 0.01), (0.4, 0.01), (0.1, 0.01))) == 1
    )  # 0.4 is too small


def test_two_samples_of_one_distribution_have_no_leaders():
    rng, named = np.random.default_rng(0), 0
    matrix = random_matrix(rng, 7, 30)

    def side():
        forest = Forest.of([measured_tree(rng, 7) for _ in range(30)], names(7))
        return Side.of(matrix, forest, np.ones(30, int))

    for _ in range(20):
        named += any(row["leader"] for row in influence(matrix, side(), side()).rows)
    assert named <= 1


@pytest.mark.parametrize(("stored", "settled"), [(20_000, True), (1000, False)])
def test_trees_are_added_until_the_ranking_is_settled_or_there_are_no_more(stored, settled):
    """The margin of 0.15 at 400 trees falls to its bound of 0.05 at 3,600."""

    def table_from(count):
        count = min(count, stored)
        totals = leaders.precision(ranked((0.5, 3 / count**0.5)))
        return Influence([], totals | {"trees_a": count, "trees_b": count})

    totals = until_settled(table_from).totals
    assert totals["settled"] == settled
    assert 3600 <= totals["trees_a"] < 7200 if settled else totals["trees_a"] == stored


def test_a_leader_that_no_focal_taxon_is_scored_for_is_marked():
    matrix, rng = matrix_of("0011??", "010101"), np.random.default_rng(0)

    def side(order):
        tree = replace(measured_tree(np.random.default_rng(1), 6), taxa=order)
        shaken = (replace(tree, lengths=tree.lengths * rng.uniform(0.9, 1.1, 10)) for _ in range(8))
        return Side.of(matrix, Forest.of(shaken, names(6)), np.ones(8, int))

    rows = influence(matrix, side(names(6)), side(names(6)[::-1]), focal=0b110000).rows
    assert {row["character"]: row["unscored_in_focal"] for row in rows} == {1: True, 2: False}
    table = DataFrame({"character": [4, 9], "difference": [-2, 0.1], "leader": [True, False]})
    table = table.assign(unscored_in_focal=True, alike="")
    totals = {"for_a": 0.1, "for_b": 2, "settled": False, "bound": 0.1}
    first, sides, settled = leader_sentences(table, totals, "x", "y")
    assert first.endswith(": 4 (2.00 for y; unscored in every focal taxon)")
    assert sides == "in all, 0.1 log units favour x and 2.0 y" and "NOT SETTLED" in settled
