"""TNT, and a user's own program."""

import shlex
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import FISHES, ROOT, matrix_of, needs, program, rows_of, run_study, split_of

from cladebench import CladebenchError, ParsimonySettings, read_matrix, read_trees, search
from cladebench.core.constraints import build_constraints
from cladebench.core.settings import ConstraintSettings
from cladebench.engines.external.command_settings import CommandSettings
from cladebench.engines.infer import infer
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.formats.text import read_text
from cladebench.formats.tnt_tags import parse_tags
from cladebench.study.study_file import read_study_file

KINDS = {"symmetric": "sym", "jackknife": "jak"}


def stand_in(folder, reference, stem, score):
    script, output = Path(__file__).with_name("tnt_stand_in.py"), reference / "tool-output/tnt"
    return program(
        folder, shlex.join(map(str, [sys.executable, script, output / stem, score])) + ' "$@"'
    )


def published(reference, number, method):
    folder = reference / "congreve-lamsdell"
    matrix = read_matrix(folder / "matrices" / f"{number}.nex")
    rows = rows_of(folder / "tnt-supports.tsv")
    rows = (row for row in rows if (row["matrix"], row["method"]) == (number, method))
    return matrix, {split_of(row["split"], matrix.taxa): row for row in rows}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stem", ["eq.001", "eq.002", "k3.001"])
def test_real_tags_give_the_published_supports(reference, stem, kind):
    matrix, rows = published(reference, stem[3:], stem[:2].replace("eq", "equal"))
    text = read_text(reference / "tool-output/tnt" / f"{stem}.{KINDS[kind]}")
    expected = {s: (float(r[f"{kind}_frequency"]), float(r[f"{kind}_gc"])) for s, r in rows.items()}
    assert parse_tags(text, matrix.taxa) == expected


def test_real_trees_of_another_matrix_all_have_one_length(reference):
    folder = reference / "tool-output/tnt"
    matrix = read_matrix(folder / "Rotadiscus_Data_S2.nex")
    trees = read_trees(folder / "ew.tre", matrix.taxa)
    assert len({Fit.of(matrix, tree).length[0] for tree in trees}) == 1 < len(trees)
    shared = set.intersection(*(tree.with_taxa(matrix.taxa).splits() for tree in trees))
    assert set(parse_tags(read_text(folder / "ew.sym"), matrix.taxa)) <= shared
    assert len({frozenset(tree.taxa) for tree in read_trees(folder / "MPtrees.nex")}) == 1


def test_the_rule_runs_tnt_and_reads_its_supports(reference, tmp_path):
    matrix, rows = published(reference, "001", "k3")
    optima = rows_of(reference / "congreve-lamsdell/tnt-optima.tsv")
    score = next(row["score"] for row in optima if (row["matrix"], row["method"]) == ("001", "k3"))
    method = {"type": "parsimony", "engine": "tnt", "concavity": 3, "support": list(KINDS)}
    method["program"] = stand_in(tmp_path, reference, "k3.001", f"{float(score):.5f}")
    path = str(reference / "congreve-lamsdell/matrices/001.nex")
    study = {"name": "s", "datasets": {"d": {"matrices": path}}, "methods": {"tnt": method}}
    run_study(tmp_path, study, "--until", "infer_trees")
    found = rows_of(tmp_path / "results/s/analyses/d/tnt/batch-001/001/splits.tsv")
    assert {split_of(row["split"], matrix.taxa): float(row["jackknife-gc"]) for row in found} == {
        split: float(row["jackknife_gc"]) for split, row in rows.items()
    }
    script = (tmp_path / "results/s/logs/engines/d/tnt/001/search.run").read_text()
    assert "xmult=hits 20 level 4 chklevel 5 rat10 drift10;" in script and "piwe=3" in script


def test_tnt_gets_a_search_per_group_for_bremer_support(reference, tmp_path):
    matrix, _ = published(reference, "001", "equal")
    tnt = stand_in(tmp_path, reference, "eq.001", 192)
    theirs = search(matrix, ParsimonySettings(engine="tnt", program=tnt, support=["bremer"]))
    ours = search(matrix, ParsimonySettings(support=["bremer"]))
    assert theirs.consensus.values("bremer") == ours.consensus.values("bremer")


def test_a_wrong_score_or_a_broken_constraint_fails(reference, tmp_path):
    matrix, _ = published(reference, "001", "equal")
    settings = {
        "engine": "tnt",
        "support": [],
        "program": stand_in(tmp_path, reference, "eq.001", 191),
    }
    with pytest.raises(CladebenchError, match=r"reported a score of 191, but .* scores 192"):
        search(matrix, ParsimonySettings(**settings))
    stand_in(tmp_path, reference, "eq.001", 192)
    with pytest.raises(CladebenchError, match=r"break: require \[t2, t22\]"):
        search(matrix, ParsimonySettings(**settings, constraints={"require": ["t2", "t22"]}))


def test_tnt_is_told_everything_and_its_licence_is_left_to_the_user(tmp_path):
    matrix = matrix_of("001122", "01?011", "000111", ordered=np.array([True, False, False]))
    matrix = replace(matrix, taxa=("a; quit", *matrix.taxa[1:]), weights=np.array([1, 2, 0.0]))
    given = ConstraintSettings(require=["t2", "t3"], floating="t6")
    settings = ParsimonySettings(engine="tnt", program=program(tmp_path, "read answer || exit 1"))
    with pytest.raises(CladebenchError, match="start it once yourself"):
        infer(
            engine_for(settings),
            Task(matrix, build_constraints(given, matrix.taxa), folder=tmp_path),
        )
    assert "sectsch: slack 40;" in (tmp_path / "search.run").read_text()
    assert "force + [1 2 (5)];\nconstrain=;" in (tmp_path / "search.run").read_text()
    written = read_matrix(tmp_path / "matrix.tnt")
    assert written.taxa[0] == "T1" and np.array_equal(written.cells, matrix.cells)
    assert written.ordered[0] and (written.weights * written.active).tolist() == [1, 2, 0]


def scripted_tnt(folder, score, tree="(0 (1 (2 (3 (4 5 )))))"):
    """A program that answers every task with one tree and one score."""
    return program(
        folder,
        f"""task=${{3%.run,}}
        printf "tread 'a tree'\\n{tree};\\nproc-;\\n" > $task.tre
        echo "Best score: {score}. cladebench_finished" > $task.log""",
    )


@pytest.mark.parametrize(
    ("column", "score", "way"),
    [  # 002200 has one extra step in each of its two columns, and 001100 has one column
        ("002200", 2 / (2 + 3), "whole"),
        ("002200", 2 * 1 / (1 + 3), "columns"),
        ("001100", 1 / (1 + 3), None),
    ],
)
def test_tnt_may_fit_an_ordered_character_whole_or_by_columns(tmp_path, column, score, way):
    matrix = matrix_of(column, ordered=np.array([True]))
    tnt = scripted_tnt(tmp_path, f"{score:.5f}")
    settings = ParsimonySettings(engine="tnt", program=tnt, concavity=3, support=[])
    facts = search(matrix, settings).facts
    assert (facts.score, facts.ordered_fit) == (score, way)
    assert any("each step of an ordered" in text for text in facts.warnings()) == (way == "columns")
    scripted_tnt(tmp_path, "0.45000")
    with pytest.raises(CladebenchError, match=r"reported a score of 0\.45"):
        search(matrix, settings)


def test_tnt_gets_an_ordered_cell_as_a_range(tmp_path):
    matrix = matrix_of("111111", "001111", ordered=np.array([True, False]))
    matrix.cells[0] = 0b101
    settings = ParsimonySettings(engine="tnt", program=scripted_tnt(tmp_path, 1), support=[])
    assert infer(engine_for(settings), Task(matrix, folder=tmp_path)).facts.score == 1
    assert "T1  [012][02]" in (tmp_path / "matrix.tnt").read_text()


def test_tnt_gets_extended_weights_and_need_not_print_our_total(tmp_path):
    """The character has two extra steps, and with f = 1 + 0.25 / 6 its own k is 2.88."""
    given = {"concavity": 3, "extended": True, "extended_proportion": 0.25, "support": []}
    tnt = scripted_tnt(tmp_path, "0.51000", "(0 (1 (2 (3 (4 (5 6 ))))))")
    engine = engine_for(ParsimonySettings(engine="tnt", program=tnt, **given))
    facts = infer(engine, Task(matrix_of("010101?"), folder=tmp_path)).facts
    assert facts.score == pytest.approx(3.88 / 4 * 2 / 4.88)
    assert facts.program_score == 0.51 and "0.51" in facts.warnings()[0]
    assert "proc matrix.tnt;\nxpiwe(*0.25 <5;" in (tmp_path / "search.run").read_text()
    scripted_tnt(tmp_path, "0.51000", "(0 (1 (2 (3 (4 5 )))))*(0 (2 (1 (3 (4 5 )))))")
    with pytest.raises(CladebenchError, match=r"best tree scores 0\.0+, but its tree 2"):
        infer(engine, Task(matrix_of("001111"), folder=tmp_path))


def test_real_trees_under_extended_weights_all_have_one_score(reference):
    folder = reference / "tool-output/tnt"
    matrix = read_matrix(folder / "Rotadiscus_Data_S2.nex")
    criterion = ParsimonySettings(concavity=3, extended=True).criterion
    trees = read_trees(folder / "xpiwe3.tre", matrix.taxa)
    assert np.ptp([Fit.of(matrix, tree, criterion).score for tree in trees]) < 1e-9 < len(trees) - 1


def test_tnt_gets_gaps_as_a_state_and_refuses_them_as_inapplicable(tmp_path):
    matrix = matrix_of("00??11")
    matrix.gaps[2] = True
    given = {"engine": "tnt", "program": scripted_tnt(tmp_path, 2), "support": []}
    found = infer(
        engine_for(ParsimonySettings(gaps="state", **given)), Task(matrix, folder=tmp_path)
    )
    assert found.facts.score == 2
    assert read_matrix(tmp_path / "matrix.tnt").cells.T.tolist() == [[1, 1, 4, 0, 2, 2]]
    with pytest.raises(ValueError, match="TNT cannot treat gaps as inapplicable"):
        ParsimonySettings(gaps="inapplicable", **given)


@needs("tnt")
@pytest.mark.parametrize("concavity", [None, 3])
def test_the_real_tnt_agrees_with_the_native_engine(concavity):
    given = {"concavity": concavity, "support": ["symmetric", "bremer"], "replicates": 2000}
    ours = search(read_matrix(FISHES), ParsimonySettings(**given)).consensus
    theirs = search(read_matrix(FISHES), ParsimonySettings(engine="tnt", **given)).consensus
    assert theirs.values("bremer") == pytest.approx(ours.values("bremer"), abs=1e-4)
    assert theirs.values("symmetric-gc") == pytest.approx(ours.values("symmetric-gc"), abs=10)


@needs("iqtree2")
def test_the_shipped_iqtree_method():
    given = read_study_file(ROOT / "config/studies/iqtree.yaml")["methods"]["iqtree"]
    matrix = matrix_of(*["111000", "110000", "000011", "010000", "000100"] * 8)
    found = infer(engine_for(CommandSettings(**given)), Task(matrix)).consensus.values("ufboot")
    assert set(found) == {split_of(s, matrix.taxa) for s in ("t1,t2", "t1,t2,t3", "t5,t6")}
    assert min(found.values()) > 90


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("echo out of luck; exit 3", r"exit code 3\): out of luck"),
        ("kill -SEGV $$", "Segmentation fault"),
        ("sleep 60", "time_limit of 0.5 s"),
        ("true", "cannot read the file"),
        ("echo '((T1,T2' > tree.nwk", "brackets do not balance"),
        ("echo '((T1,T2)9,T3,T9);' > tree.nwk", "only the tree has T9"),
        ("echo '((T1,T2)high,T3,T4);' > tree.nwk", "not one number"),
    ],
)
def test_a_program_that_crashes_hangs_or_writes_rubbish(tmp_path, body, message):
    settings = CommandSettings(command=[program(tmp_path, body)], support="own", time_limit=0.5)
    with pytest.raises(CladebenchError, match=message):
        infer(engine_for(settings), Task(matrix_of("0011")))
