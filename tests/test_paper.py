"""From `cladebench init --matrix` to the figures, tables and sentences of a paper."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml
from browser import opened
from bs4 import BeautifulSoup
from helpers import FISHES, cladebench, matrix_of, needs, rows_of

from cladebench import CladebenchError, parse_trees, read_tree, score
from cladebench.cli.main import main
from cladebench.core.summary import SearchSummary
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.report import datasets, placement
from cladebench.study.first_study import first_study
from cladebench.study.plan import make_plan
from cladebench.study.preflight import preflight
from cladebench.study.settings import Study
from cladebench.study.study_file import read_study_file

HOSTILE = "</script><img src=x onerror=alert(1)> #: $x$"


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """A finished study's results, and what the run printed."""
    folder = tmp_path_factory.mktemp("paper")
    source = folder / "my [1] fishes.nex"
    source.write_text(FISHES.read_text().replace("Velox", f"'{HOSTILE}'"))
    given = ["--outgroup", "Archaeus,Basalis", "--focal", "Dubius", "--exclude", "40"]
    cladebench("init", "paper", "--matrix", source, *given, cwd=folder)
    folder /= "paper"
    study = read_study_file(folder / "study.yaml")
    [dataset] = study["datasets"].values()
    dataset |= {
        "groups": {"lobed": ["Lobatus", "Lobulus", "Carnosus", "Crassus", "Brachius"]},
        "hypotheses": {"rival": {"require": [["Dubius", "Incertus", "lobed"]]}},
        "ancestral": 7,
        "majority_rule": True,
        "influence_trees": 40,
    }
    study["datasets"] = {"f": dataset}
    del study["methods"]["implied"]
    study["methods"]["equal"] |= {"replicates": 100, "gaps": "missing"}
    study["methods"]["bayes"]["sweeps"] = 200
    study["figures"]["dpi"] = 50
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "results/paper", cladebench("run", "--cores", 2, cwd=folder)


def test_every_tree_figure_comes_in_three_formats(paper):
    kinds = {path.name.split("--")[0] for path in (paper[0] / "figures").glob("*.svg")}
    assert kinds - {"collapsed"} == {
        *("tree", "reduced", "majority", "versus", "clades"),
        *("places", "apomorphies", "ancestors", "constrained"),
    }
    for path in (paper[0] / "figures").glob("*.svg"):
        assert path.with_suffix(".pdf").exists() and path.with_suffix(".png").exists()


def test_the_tables_and_the_tree_file_agree_on_the_numbers(paper):
    tables = paper[0] / "tables/f"
    nodes = {row["group"]: row["node"] for row in rows_of(tables / "groups.tsv")}
    assert sorted(map(int, nodes.values())) == list(range(1, len(nodes) + 1))
    pair = nodes["Dubius,Incertus"]
    rows = [row for row in rows_of(tables / "apomorphies.tsv") if row["method"] == "equal"]
    ours = {
        row["character"] for row in rows if row["node"] == pair and row["unambiguous"] == "true"
    }
    [theirs] = paper[0].glob("analyses/f/equal/*/*/synapomorphies.tsv")
    assert ours == {
        row["character"] for row in rows_of(theirs) if row["split"] == "Dubius,Incertus"
    }
    assert ours and f"node={pair}]" in (paper[0] / "trees/f/equal.nex").read_text()
    assert len(read_tree(paper[0] / "trees/f/equal.optimised.nex").splits()) == 13
    states = [row for row in rows_of(tables / "ancestral-states.tsv") if row["node"] == pair]
    assert [(row["method"], row["state_name"]) for row in states] == [
        ("equal", "present"),
        ("bayes", "absent"),
        ("bayes", "present"),
    ]
    assert float(states[2]["probability"]) > 90


def test_the_reduced_consensus_is_numbered_and_diagnosed(paper):
    """Fragmentum hides the groups of the rayed fishes, each of which three characters mark."""
    tables = paper[0] / "tables/f"
    groups = {
        row["group"]: row
        for row in rows_of(tables / "reduced-groups.tsv")
        if row["method"] == "equal"
    }
    pair = groups["Radiatus,Spinosus"]
    assert float(pair["bremer"]) == 3 and float(pair["symmetric-gc"]) > 50
    rows = [
        row for row in rows_of(tables / "reduced-apomorphies.tsv") if row["node"] == pair["node"]
    ]
    assert [row["unambiguous"] for row in rows] == ["true"] * 3


def test_an_unconverged_run_is_marked_in_every_figure_that_uses_it(paper):
    figures = paper[0] / "figures"
    for path in [
        *figures.glob("*bayes*.svg"),
        *figures.glob("places*.svg"),
        *figures.glob("clades*.svg"),
    ]:
        assert "CONVERGED" in path.read_text("utf-8"), path.name


def test_draw_keeps_a_studys_numbers(paper, tmp_path):
    source = paper[0] / "trees/f/bayes.nex"
    numbers = re.findall(r"node=(\d+)", source.read_text("utf-8"))
    main(["draw", str(source), "--out", str(tmp_path / "a.svg"), "--numbers", "--supports", "none"])
    assert set(numbers) <= set(re.findall(r">(\d+)<", (tmp_path / "a.svg").read_text("utf-8")))


def test_one_hypothesis_has_the_free_analysis_for_its_rival(paper):
    """Characters 7 and 8 are for it, and 9 to 11 against."""
    tables = paper[0] / "tables/f"
    [test] = rows_of(tables / "paired-sites.tsv")
    assert [test[key] for key in ("hypothesis_a", "hypothesis_b", "difference")] == [
        "rival",
        "free",
        "1",
    ]
    shorter = {r["character"]: r["always_shorter_under"] for r in rows_of(tables / "steps.tsv")}
    assert shorter["7"] == shorter["8"] == "rival"
    assert "rival" not in [shorter[character] for character in ("9", "10", "11")]
    assert rows_of(tables / "sides.tsv")[0]["hypothesis_b"] == "free"


def test_the_answer_opens_with_the_focal_taxon_and_the_report_with_the_usual_sentence(paper):
    root, said = paper
    first = next(line for line in said.splitlines() if line.startswith("- "))
    assert first.startswith(
        "- The consensus of equal has Dubius sister to Incertus, together forming"
    )
    best = rows_of(root / "tables/f/places.tsv")[0]
    assert (best["sister"], best["cost"]) == ("Incertus", "0") and float(best["posterior"]) > 90
    page = BeautifulSoup((root / "report.html").read_text("utf-8"), "html.parser")
    usual = r"\d+ most parsimonious trees of \d+ steps, CI 0\.\d\d, RI 0\.\d\d \(equal\)"
    assert re.match(usual, page.find("p").text)
    methods = page.find(id="methods").p.text
    for words in (
        "16 taxa and 41 characters",
        "character 40 was excluded",
        "rooted on Archaeus and Basalis",
    ):
        assert words in methods
    assert not re.search(
        r"_|[{\[]|per-character|gamma-dirichlet|coding", methods.partition(".nex")[2]
    )


@needs("chromium")
def test_the_reports_own_tree_can_be_explored(paper, tmp_path):
    shutil.copy(paper[0] / "report.html", tmp_path)
    with opened(tmp_path / "report.html") as page:
        page.click(".explorer .focal text")
        assert page.each(".explorer h4") == ["Dubius"]
        page.click('.explorer [aria-label="Node 3"] rect')
        assert "Bremer" in page.each(".explorer .details")[0] and page.each(".explorer td")
        assert HOSTILE in page.each(".explorer text") and not page.each("img[src=x]")
        assert page.heard("Runtime.exceptionThrown") == []


def test_another_outgroup_repeats_no_inference(paper, tmp_path):
    shutil.copytree(paper[0].parent.parent, tmp_path, dirs_exist_ok=True)
    study = read_study_file(tmp_path / "study.yaml")
    study["datasets"]["f"]["outgroup"] = "Primus"
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    cladebench("run", "--until", "infer_trees", cwd=tmp_path)
    root = tmp_path / "results/paper"
    logs = root.glob("logs/analyses/f/*/*.log")
    assert sum("no inference is needed" in log.read_text() for log in logs) == 2
    for new in root.glob("analyses/f/*/*/*/summary.json"):
        old = json.loads((paper[0] / new.relative_to(root)).read_text())
        assert json.loads(new.read_text()) == old | {"outgroup": "Primus"}


@pytest.mark.parametrize("name", ["yes", "1.10", "a: b # c", "'quoted' [x], *y"])
def test_the_first_study_and_its_suggestions_keep_any_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    matrix = matrix_of("000111", "001111")
    matrix = replace(matrix, taxa=(name, *matrix.taxa[1:-1], f"{name}2"))
    (tmp_path / "m.nex").write_text(nexus_matrix(matrix))
    main(["init", ".", "--matrix", "m.nex"])
    text = re.sub(r"(?m)^    # (?!Remove)", "    ", (tmp_path / "study.yaml").read_text())
    (tmp_path / "study.yaml").write_text(text)
    plan = make_plan(read_study_file(tmp_path / "study.yaml"))
    settings = plan.study.datasets["m"]
    assert (settings.outgroup, settings.focal) == (name, (f"{name}2",)) and not preflight(plan)


def test_the_first_study_suits_its_matrix():
    def methods(matrix):
        return Study(**yaml.safe_load(first_study("s", "m.nex", matrix, {}))).methods

    plain = matrix_of("0011?", "00011")
    with_gaps = replace(plain, gaps=plain.cells == 0)
    assert methods(plain)["equal"].gaps is None and "bayes" in methods(plain)
    assert [methods(with_gaps)[name].gaps for name in ("equal", "implied")] == ["inapplicable"] * 2
    assert methods(replace(with_gaps, gaps_as_state=True))["equal"].gaps == "state"
    assert "bayes" not in methods(replace(plain, weights=np.array([1, 0.5])))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--matrix", FISHES, "--from", "quick"], "not both"),
        (["--focal", "Dubius"], "--focal needs --matrix"),
        (["--matrix", FISHES, "--outgroup", "Archeus"], "nearest: 'Archaeus'"),
    ],
)
def test_init_writes_nothing_for_bad_input(tmp_path, words, message):
    with pytest.raises(SystemExit, match=message):
        main(["init", str(tmp_path / "new"), *map(str, words)])
    assert not (tmp_path / "new").exists()


def test_the_usual_sentence():
    indices = {"length": 597, "consistency_index": 0.441, "retention_index": 0.668}
    facts = SearchSummary(trees=32, score=597, all_trees_kept=True, **indices)
    assert (
        placement.lead("m", facts)
        == "32 most parsimonious trees of 597 steps, CI 0.44, RI 0.67 (m)."
    )
    capped = facts.model_copy(
        update={"all_trees_kept": False, "score": 41.5, "settings": {"concavity": 3}}
    )
    assert placement.lead("m", capped) == (
        "More than 32 most parsimonious trees under implied weights with k = 3, of score 41.50000; "
        "the first has 597 steps, CI 0.44, RI 0.67 (m)."
    )


def test_the_methods_sentences_on_a_matrix_and_on_a_simulation():
    given = {"ordered": np.array([True, True, False]), "weights": np.array([1, 2, 0])}
    matrix, facts = (
        matrix_of("0012?", "00122", "01111", **given),
        {"informative": 0.5, "deleted": ["A_b"]},
    )
    assert " ".join(datasets.lone_matrix("m.nex", matrix, facts, [0, 1])) == (
        "The matrix m.nex was analysed with 5 taxa and 2 characters, of which 1 was "
        "parsimony-informative; 10.0% of the cells were missing. All characters were ordered; "
        "character 3 was excluded; character 2 was given a weight of 2. A b was left out. Trees "
        "were rooted on t1 and t2."
    )
    recipe = {"characters": [100, 1000], "rate": {"uniform": [0.1, 0.2]}, "missing": {"share": 0.4}}
    assert list(datasets.simulation("d", "trees/x.nwk", recipe, 20, "1.1"))[:2] == [
        "For the dataset d, 20 matrices of 100 or 1,000 characters were simulated on the tree in "
        "x.nwk, under the Mk model.",
        "Characters had 2 states; the rate was between 0.1 and 0.2 (uniform) changes per unit of "
        "branch length; 40% of the cells were blanked, at random; all characters were kept.",
    ]


def test_inspect_gives_each_taxons_completeness(tmp_path, capsys):
    path = tmp_path / "m.csv"
    path.write_text("taxon,c1,c2,c3,c4,c5\na,0,1,0,1,?\nb,?,-,1,?,0\nc,0,0,0,?,0\nd,1,1,1,1,1\n")
    main(["inspect", str(path), "--exclude", "5", "--json"])
    assert json.loads(capsys.readouterr().out)["completeness"] == {
        "a": 1,
        "b": 0.5,
        "c": 0.75,
        "d": 1,
    }
    main(["inspect", str(path), "--exclude", "5"])
    assert capsys.readouterr().out.splitlines()[-4].split() == ["50.0%", "1", "1", "2", "b"]


def test_trees_with_different_tips_are_scored_on_those_they_share(tmp_path, capsys):
    (tmp_path / "trees").write_text("((a,(b,x)),c,(d,e));\n((a,c),(b,x),d);\n")
    (tmp_path / "true").write_text("((a,b),((c,y),(d,e)));")
    main(["score", str(tmp_path / "trees"), "--reference", str(tmp_path / "true"), "--shared"])
    rows = [row for row in rows_of(capsys.readouterr().out) if row["unit"] == "quartets"]
    assert [(row["s"], row["d"], row["shared_tips"]) for row in rows] == [
        ("5", "0", "5"),
        ("0", "1", "4"),
    ]
    with pytest.raises(CladebenchError, match="4 tips in common, and there are 3"):
        score(parse_trees("(a,b,(c,d));")[0], parse_trees("(a,b,(c,e));")[0], shared=True)
