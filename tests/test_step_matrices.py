"""Step matrices and wishes about gaps: from files and settings, to engines, and out again."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import matrix_of, random_matrix, rows_of, run_study
from test_awkward import BODY, TNT, nexus, read
from test_criteria import random_costs, real_like
from test_engines import scripted_tnt

from cladebench import (
    BayesSettings,
    CladebenchError,
    ParsimonySettings,
    length,
    parse_trees,
    read_matrix,
    sample,
    search,
)
from cladebench.core.constraints import random_tree
from cladebench.core.step_matrices import StepMatrix
from cladebench.engines.external.command_settings import CommandSettings
from cladebench.engines.infer import infer
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.protocol import Described, Task
from cladebench.engines.registry import engine_for
from cladebench.formats.matrices import parse_matrix
from cladebench.formats.matrix_writers import nexus_matrix, tnt_matrix, written_rows
from cladebench.formats.stored_matrix import load_matrix, matrix_bytes, matrix_digest
from cladebench.workflow.reuse import question_key

HOP = ((0, 1, 3), (1, 0, 2), (3, 2, 0))
LINE = ((0, 2, 1), (2, 0, 1), (1, 1, 0))  # 0-2-1
GAPPED = BODY.replace("000000", "00-000").replace("010120", "01-120")
[TREE] = parse_trees("(Alvora,Brenix,(Caldus,(Dorvia,Elmops)));")


def typed(definition, **given):
    return nexus(f"begin assumptions; usertype {definition}; typeset * a = m: 1; end;", **given)


@pytest.mark.parametrize(
    ("source", "costs"),
    [
        (typed("m (stepmatrix)=3 012 . 1 3 1 . 2 3 2 ."), HOP),
        (typed("M STEPMATRIX = 3\n 0 1 2\n[0] 0 1 3\n[1] 1 0 2\n[2] 3 2 0\n"), HOP),
        (typed("'m' = 3 2 0 1 - 3 2 3 - 1 2 1 -"), HOP),
        (typed("m (realmatrix) = 3 0 1 2 . 1.0 3.0 1.0 . 2.0 3.0 2.0 ."), HOP),
        (typed("m (cstree) = ((1)2)0"), LINE),
        (typed("m CSTREE = (0, 1) 2"), LINE),
        (TNT + "smatrix =0 (hop) 0/2 3 1/2 2; smatrix +0 0; ccode ( 0;", HOP),
        (TNT + "smatrix =4 (hop) 0>2 3 2>0 3\n1 / 2 2;\nsmatrix + hop 0;", HOP),
        (TNT + "ccode ( 0; costs 0 = ?/? 2 0/1 1; costs 0 = 2/0 3;", HOP),
        (TNT + "ccode ( 0; costs 0 = [01]/2 1 0/1 2;", LINE),
        (TNT + "cstree 0 = 0-2-1;", LINE),
        (TNT + "cstree 0 = 0 -- 2\n                |\n                1;", LINE),
        (TNT + "cstree 0 =\n   2\n  / \\\n 0   1\n;", LINE),
    ],
)
def test_each_way_of_writing_costs(source, costs):
    matrix = read(source).for_analysis()
    assert matrix.step_matrices == {0: StepMatrix.of(costs)} and not matrix.ordered.any()
    assert not read(source, unordered="1").step_matrices


@pytest.mark.parametrize(
    ("given", "costs"),
    [(HOP, HOP), ("0 1 3; 1 0 2; 3,2,0", HOP), ("(0,1)2", LINE)],
)
def test_costs_from_settings_replace_those_of_the_file(given, costs):
    matrix = read(typed("m = 2 0 1 . 1 2 ."), ordered="all", step_matrices={"1 3": given})
    assert matrix.for_analysis().step_matrices == dict.fromkeys([0, 2], StepMatrix.of(costs))
    assert np.flatnonzero(~matrix.ordered).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (typed("m = 3 012 . 1 3 1 . 1 2 1 ."), "m, which is asymmetric"),
        (typed("m = 3 012 . 1 i 1 . 1 i 1 ."), "forbids some changes"),
        (typed("m = 2 01 . 1 1 ."), "lacks state 2"),
        (typed("m = 2 12 . 1 1 ."), "lacks state 0"),
        (typed("m = 3 012 . 1 3 1 . 1 3 1"), "3 rows of 3 costs"),
        (typed("m = 3 012 . 1 3 1 . 1 3 1 . 4"), "3 rows of 3 costs"),
        (typed("m = 3 012 . . 3 . . 1 3 1 ."), "'.' for a cost"),
        (typed("m = 3 011 . 1 3 1 . 1 3 1 ."), "a state twice"),
        (typed("m = 3 01- . 1 3 1 . 1 3 1 ."), "costs for '-'"),
        (typed("m (cstree) = ((1)2"), "not a tree"),
        (typed("m (cstree) = (1,,2)0"), "not a tree"),
        (typed("m (cstree) = (12)0"), "not a tree"),
        (typed("m (cstree) = (0,1)"), "lacks state 2"),
        (typed("m (web) = 1"), "unknown kind"),
        (typed("other = 2 01 . 1 1 ."), "does not define"),
        (nexus("begin paup; ctype irrev: 1; end;"), "step matrix irrev"),
        (TNT + "costs 0 = 0>2 3;", "asymmetric"),
        (TNT + "costs 0 = 0/2;", "'0/2' among its costs"),
        (TNT + "costs 0 = 0/1 1/2 2;", "among its costs"),
        (TNT + "ccode + 0; costs 0 = 0/2 3;", "leaves out some costs"),
        (TNT + "ccode ( 0;", "does not define"),
        (TNT + "smatrix +3 0;", "does not define"),
        (TNT + "cstree 0 = 0-1 2;", "does not join"),
        (TNT + "cstree 0 = 0-1-2\n|;", "does not join two states"),
    ],
)
def test_costs_that_cannot_be_used_are_refused_by_name(source, fault):
    with pytest.raises(CladebenchError, match=rf'1 \(.*{fault}.*--exclude "1"'):
        read(source).for_analysis()
    assert not read(source, exclude="1").for_analysis().step_matrices
    assert not read(source, unordered="1").unsupported


def test_faulty_costs_in_a_setting_are_an_error():
    with pytest.raises(CladebenchError, match="that of character 2 is asymmetric"):
        read(TNT, step_matrices={2: [[0, 1], [2, 0]]})


def test_characters_with_step_matrices_are_not_excluded_as_uninformative():
    body = BODY.replace("122111", "022111").replace("010120", "210120").replace("221011", "021011")
    source = typed("m (cstree) = (0,2)1", body=body) + "begin paup; exclude uninf; end;"
    with pytest.raises(CladebenchError, match="list the characters"):
        read(source)


def test_a_node_without_a_symbol_is_a_step_from_its_neighbours():
    """The first character is 0 0 1 1 2, so it changes twice, by two steps each time."""
    matrix = read(typed("m (cstree) = (0,1,2)"))
    assert length(matrix, TREE, characters=True).steps[0] == 4
    assert Fit.of(matrix, TREE).least[0] == 3 and "only ancestors" in matrix.notes[0]


@pytest.mark.parametrize("seed", range(10))
def test_states_that_the_costs_skip_change_nothing(seed):
    rng = np.random.default_rng(seed)
    matrix, costs = random_matrix(rng, 9, 12, ordered=0), random_costs(rng, 4)
    states = rng.choice(30, 4, replace=False).tolist()
    cells = sum((matrix.cells >> old & 1) << new for old, new in enumerate(states))
    spread = replace(
        matrix, cells=cells, step_matrices=dict.fromkeys(range(12), costs.among(states))
    )
    matrix = replace(matrix, step_matrices=dict.fromkeys(range(12), costs))
    ours, theirs = (Fit.of(each, random_tree(matrix.taxa, (), 1)) for each in (spread, matrix))
    for name in ("steps", "least", "most"):
        assert getattr(ours, name).tolist() == getattr(theirs, name).tolist()


def test_a_real_tree_of_states_costs_what_its_binary_columns_do(reference):
    """Each edge of the tree of states is a character: the states beyond it, against the rest."""
    matrix = read_matrix(reference / "files/Schneider02cockles2.nex").for_analysis()
    beyond = [
        "J",
        "JD",
        "JDG",
        "JDGC",
        "JDGCB",
        "JDGCBA",
        "F",
        "FE",
        "I",
        "IH",
        "M",
        "ML",
        "MLK",
        "N",
    ]
    cells = [matrix.describe_cell(taxon, 4) for taxon in range(matrix.n_taxa)]
    columns = ("".join(c if c == "?" else str(int(c in side)) for c in cells) for side in beyond)
    binary = replace(matrix_of(*columns), taxa=matrix.taxa)
    trees = [random_tree(matrix.taxa, (), seed) for seed in range(5)]
    assert Fit.of(matrix, trees).steps[:, 4].tolist() == Fit.of(binary, trees).length.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_costs_and_gaps_survive_storing_and_export(seed, tmp_path):
    matrix = replace(real_like(np.random.default_rng(seed), 8, 20, True), gaps_as_state=True)
    (tmp_path / "stored").write_bytes(matrix_bytes(matrix))
    for again in (load_matrix(tmp_path / "stored"), parse_matrix(nexus_matrix(matrix))):
        assert matrix_digest(again, True) == matrix_digest(matrix, True) and again.gaps_as_state
        assert again.step_matrices == matrix.step_matrices
    again = parse_matrix(tnt_matrix(replace(matrix, weights=np.ones(20))))
    assert again.step_matrices == matrix.step_matrices
    assert np.array_equal(again.cells, matrix.cells)


def test_a_stored_analysis_depends_on_just_what_its_engine_sees():
    def key(source, gaps="missing"):
        return question_key(engine_for(ParsimonySettings(gaps=gaps)), Task(read(source)), None)

    plain = nexus()
    assert (
        len({key(plain), key(typed("m (cstree) = (0,1)2")), key(typed("m cstree = (0,2)1"))}) == 3
    )
    either, unknown = (plain.replace("000000", f"{cell}00000") for cell in ("{0-}", "?"))
    assert written_rows(read(either))[0] == "{0-}00000"
    assert key(either) == key(unknown) and key(either, "state") != key(unknown, "state")


@pytest.mark.parametrize(
    "source",
    [
        nexus("begin paup; pset gapmode=new; end;", body=GAPPED),
        nexus("begin assumptions; options gapmode=newstate; end;", body=GAPPED),
        f"nstates gaps;\nxread\n6 5\n{GAPPED};\n",
    ],
)
def test_a_file_that_asks_for_gaps_as_a_state_gets_them_unless_overruled(source):
    """The third character is - - 2 2 1."""
    matrix = read(source)
    assert "count gaps as a state" in matrix.notes[-1]
    assert length(matrix, TREE, characters=True).steps[2] == 2
    assert length(matrix, TREE, ParsimonySettings(gaps="missing"), characters=True).steps[2] == 1
    assert search(matrix, ParsimonySettings(support=[])).facts.settings["gaps"] == "state"


def test_a_stray_wish_about_gaps_must_be_decided():
    matrix = read(nexus("options gapmode=newstate;", body=GAPPED))
    with pytest.raises(CladebenchError, match=r"line 13: .*outside.*--gaps"):
        length(matrix, TREE)
    assert length(matrix, TREE, ParsimonySettings(gaps="state"), characters=True).steps[2] == 2


def test_methods_without_costs_refuse_them_unless_told():
    matrix = read(typed("m (cstree) = (0,1)2"))
    with pytest.raises(CladebenchError, match=r"characters 1\..*step_matrices: unordered"):
        sample(matrix)
    command = engine_for(CommandSettings(command=["true", "{matrix}"], tree="out"))
    with pytest.raises(CladebenchError, match="type command cannot use the step matrices"):
        infer(command, Task(matrix))
    told = sample(matrix, BayesSettings(sweeps=20, step_matrices="unordered"))
    plain = sample(read(nexus()), BayesSettings(sweeps=20))
    assert np.array_equal(told.trace["log_likelihood"], plain.trace["log_likelihood"])


def test_tnt_gets_the_costs(tmp_path):
    """On the ladder, the first character changes from 0 to 2, and the second to 1 and to a gap."""
    matrix = matrix_of("000222", "0011??", "000002", ordered=np.array([False, True, False]))
    matrix.gaps[4:, 1] = True
    matrix = replace(matrix, step_matrices={0: StepMatrix.of(HOP)})
    given = {"engine": "tnt", "program": scripted_tnt(tmp_path, 6), "support": [], "gaps": "state"}
    engine = engine_for(ParsimonySettings(**given))
    assert infer(engine, Task(matrix, folder=tmp_path)).facts.score == 6
    assert "ccode ( 0;\ncosts 0 = 0/1 1 0/2 3 1/2 2;" in (tmp_path / "matrix.tnt").read_text()
    halves = replace(matrix, step_matrices={0: StepMatrix.of(np.array(HOP) / 2)})
    with pytest.raises(CladebenchError, match="TNT needs whole costs"):
        engine.check(halves, ())


def test_a_study_of_a_file_with_gaps_as_a_state_and_costs(tmp_path):
    (tmp_path / "m.nex").write_text(nexus("begin paup; pset gapmode=new; end;", body=GAPPED))
    hypotheses = {"a": {"require": ["Alvora", "Brenix"]}, "b": {"require": ["Alvora", "Elmops"]}}
    dataset = {"matrices": "m.nex", "step_matrices": {1: [list(row) for row in HOP]}}
    method = {"type": "parsimony", "concavity": [None, 3], "support": []}
    study = {"name": "s", "datasets": {"d": dataset | {"hypotheses": hypotheses}}}
    run_study(tmp_path, study | {"methods": {"p": method}}, "--until", "cost_hypotheses")
    matrix = read_matrix(tmp_path / "results/s/matrices/d/batch-001/m/matrix.nex")
    assert matrix.step_matrices == {0: StepMatrix.of(HOP)} and matrix.gaps_as_state
    steps = rows_of(tmp_path / "results/s/tables/d/steps.tsv")
    assert {row["method"] for row in steps} == {"p-equal", "p-k3"}
    assert {(row["min_a"], row["min_b"]) for row in steps if row["character"] == "1"} == {
        ("3", "4")
    }


def test_the_methods_paragraph_says_what_was_done():
    settings = ParsimonySettings(concavity=3, extended=True, support=[])
    used = {"gaps": ["state"], "step_matrices": [2]}
    engine = engine_for(settings)
    text = " ".join(engine.describe([Described("a", settings, used)]))
    assert "Gaps were treated as a state." in text
    assert {"Goloboff 2014", "Sankoff 1975"} <= {key for key in engine.references if key in text}
