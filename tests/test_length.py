"""Scoring given trees, and lists of concavities."""

import pytest
from helpers import cladebench, rows_of
from test_criteria import gapped

from cladebench import CladebenchError, ParsimonySettings, length, parse_trees
from cladebench.core.errors import CladebenchWarning
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.study.plan import make_plan

MATRIX = gapped("000111", "010101", "00--00")
TREES = "(t1,(t2,(t3,(t4,(t5,t6))))); (t1,t2,t3,t4,t5,t6); ((t6,t5),t4,(t3,(t2,t1)));"


def test_hand_worked_trees_with_a_hard_polytomy():
    with pytest.warns(CladebenchWarning, match="hard.*tree 2$"):
        table = length(MATRIX, parse_trees(TREES), ParsimonySettings(concavity=2))
    assert table.to_dict("list") == {
        "tree": [1, 2, 3],
        "score": [2 / 4, 2 / 4 + 2 / 4, 2 / 4],
        "steps": [4, 6, 4],
        "ci": [2 / 4, 2 / 6, 2 / 4],
        "ri": [2 / 4, 0, 2 / 4],
    }


def test_the_command(tmp_path):
    (tmp_path / "m.nex").write_text(nexus_matrix(MATRIX))
    (tmp_path / "t.nwk").write_text(TREES)
    (tmp_path / "t.tre").write_text("tread 'by row'\n(0 (1 (2 (3 (4 5 )))));\nproc-;\n")

    def run(*words, **options):
        return cladebench("length", "m.nex", *words, cwd=tmp_path, **options)

    said = run("t.nwk", "--gaps", "state")
    assert said.startswith("tree\tscore\tsteps\tci\tri\n1\t6\t6\t0.5\t") and "as hard" in said
    rows = rows_of(run("t.tre", "--characters", "--exclude", "1", "--gaps", "state"))
    assert [(row["character"], row["steps"]) for row in rows] == [("2", "3"), ("3", "2")]
    assert "\n1\t3\t3\t" in run("t.tre", "--delete", "t2")
    assert "a method with a concavity" in run("t.tre", "--extended", ok=False)


def test_a_tree_of_other_taxa_is_refused():
    with pytest.raises(CladebenchError, match=r"tree 1: .*t6"):
        length(MATRIX, parse_trees("(t1,t2,(t3,(t4,t5)));"))


def test_the_command_gives_the_scores_of_treesearch(reference):
    stem = reference / "inapplicable/Sun2018"
    options = "--gaps", "inapplicable", "--concavity", 10, "--extended"
    said = cladebench("length", f"{stem}.nex", f"{stem}.nwk", *options).partition("Note")[0]
    rows = (row for row in rows_of(stem.with_name("scores.tsv")) if row["matrix"] == stem.name)
    expected = [float(row["inapplicable_k10_extended"]) for row in rows]
    assert [float(row["score"]) for row in rows_of(said)] == pytest.approx(expected, abs=1e-6)


def planned(methods, **more):
    datasets = {"d": {"matrices": "data/fishes.nex"}}
    return make_plan({"name": "s", "datasets": datasets, "methods": methods, **more}).study


def test_a_list_of_concavities_makes_a_method_for_each():
    listed = {"type": "parsimony", "concavity": [3, 7.5, None], "hits": 4}
    methods = {"all": {"type": "consensus", "of": "iw"}, "iw": listed}
    study = planned(methods, figures={"supports_of": ["iw"]})
    names = ("iw-k3", "iw-k7.5", "iw-equal")
    assert study.methods["all"].of == study.figures.supports_of == names
    assert [study.methods[name] for name in names] == [
        ParsimonySettings(concavity=k, hits=4) for k in listed["concavity"]
    ]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([], "one or more different"),
        ([3, 3.0], "one or more different"),
        (["x"], "'x' is not a number"),
        ([3, 0], "iw-k0.concavity"),
        ([5], "second 'iw-k5'"),
    ],
)
def test_a_faulty_list_of_concavities(values, message):
    methods = {"iw": {"type": "parsimony", "concavity": values}, "iw-k5": {"type": "parsimony"}}
    with pytest.raises(CladebenchError, match=message):
        planned(methods)
