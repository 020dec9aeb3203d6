"""Small studies, end to end."""

import copy
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from bs4 import BeautifulSoup
from helpers import FISHES, ROOT, cladebench, matrix_of, needs, program, rows_of, run_study
from oracles import quartet_counts

from cladebench import CladebenchError, read_analysis, read_tree
from cladebench.cli.run import _take_study, _with_shipped_profiles
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.study.plan import make_plan
from cladebench.study.preflight import preflight
from cladebench.study.study_file import read_study_file
from cladebench.workflow.schedule import Schedule

NASTY = """=it's "$(touch x)"; <script>alert(1)</script> $a_b$"""
SMALL = {
    "name": "s",
    "batch_size": 2,
    "datasets": {
        "d": {
            "tree": {"shape": "balanced", "tips": 8},
            "replicates": 3,
            "simulate": {"characters": 30, "rate": {"uniform": [0.1, 0.2]}},
        }
    },
    "methods": {
        "equal": {"type": "parsimony", "support": ["symmetric", "bremer"], "replicates": 40},
        NASTY: {"type": "bayes", "sweeps": 40},
    },
    "figures": {"dpi": 60, "per_matrix": True},
}
TABLES = "results/s/tables/means.tsv"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("étude à moi")
    run_study(folder, SMALL, "--cores", "2")
    return folder


def tables(folder):
    return {path.name: path.read_bytes() for path in (folder / "results/s/tables").glob("*.tsv")}


def changed(*keys, to):
    study = place = copy.deepcopy(SMALL)
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = to
    return study


def test_means_are_those_of_the_stored_trees(finished):
    counts, root = [], finished / "results/s"
    for folder in root.glob("analyses/d/equal/*/0*"):
        tree = read_analysis(folder).consensus.collapse("symmetric-gc", 50).tree()
        true = read_tree(root / "matrices/d" / folder.parent.name / folder.name / "true-tree.nwk")
        counts.append(quartet_counts(tree, true.with_taxa(tree.taxa))[:3])
    wanted = {"method": "equal", "support": "symmetric-gc", "unit": "quartets", "threshold": "50"}
    [row] = [row for row in rows_of(finished / TABLES) if row | wanted == row]
    s, d, r = np.mean(counts, axis=0)
    assert len(counts) == 3 and [float(row[c]) for c in "sdr"] == pytest.approx([s, d, r])
    assert float(row["similarity"]) == pytest.approx(1 - (2 * d + r) / 140)


def test_names_stay_text_and_unconverged_runs_are_marked(finished):
    assert not list(finished.rglob("x"))
    for name in ("means", "best", "matched", "calibration"):
        rows = rows_of(finished / f"results/s/tables/{name}.tsv")
        marks = {(row["method"], row["unconverged"]) for row in rows}
        assert marks == {("equal", "0"), ("'" + NASTY, "3")}


@needs("chromium")
def test_the_report_in_a_browser(finished, tmp_path):
    shutil.copy(finished / "results/s/report.html", tmp_path)  # it needs no other file
    probe = "onload = () => document.title = [...document.images].map(i => i.naturalWidth)"
    with (tmp_path / "report.html").open("a") as page:
        page.write(f"<script>{probe}</script>")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync" + " --no-sandbox" * (os.geteuid() == 0)
    words = [*flags.split(), f"--user-data-dir={tmp_path}/profile", "--dump-dom"]
    shown = subprocess.run(
        ["chromium", *words, (tmp_path / "report.html").as_uri()], capture_output=True, timeout=120
    )
    page = BeautifulSoup(shown.stdout, "html.parser")
    widths = list(map(int, page.title.text.split(",")))
    assert len(widths) == 6 and min(widths) > 100 and len(page.find_all("script")) == 1
    assert f"{NASTY} DID NOT CONVERGE on 3 of 3" in page.find(id="answer").text
    assert "mean similarity to the true tree" in page.find(id="answer").text
    assert not [
        tag
        for tag in page.select("[src], [href]")
        if "//" in str(tag.get("href", tag.get("src")))[:8]
    ]


def test_snakemakes_own_report(finished):
    cladebench("run", "--report", "own.html", cwd=finished)
    assert "methods--d.png" in (finished / "own.html").read_text()


def test_edits_rerun_only_what_they_touch(finished, monkeypatch):
    monkeypatch.chdir(finished)

    def planned(study):
        (schedule := Schedule(study)).take_stock()
        return {place for place, job in schedule.jobs.items() if job not in schedule.current}

    last = {"figures", "report"}
    assert planned(SMALL) == set()
    assert planned(changed("figures", "dpi", to=70)) == last
    assert planned(changed("thresholds", to={"gc": [0, 50]})) == {"scores/d/equal", "tables", *last}
    added = planned(changed("methods", "k3", to={"type": "parsimony", "concavity": 3}))
    own = {"analyses/d/k3/batch-001", "analyses/d/k3/batch-002", "scores/d/k3"}
    assert added == {*own, "tables", *last}
    more = planned(changed("datasets", "d", "replicates", to=5))
    assert "analyses/d/equal/batch-003" in more and not any("batch-001" in each for each in more)


def test_another_batch_size_and_more_replicates_repeat_no_analysis(finished, tmp_path):
    shutil.copytree(finished / "results", tmp_path / "results")
    study = changed("datasets", "d", "replicates", to=4) | {"batch_size": 5}
    said = run_study(tmp_path, study, "--verbose", "--until", "infer_trees")
    assert set(re.findall(r"reason: ([\w ]+)", said)) == {"Missing output files"}
    logs = (tmp_path / "results/s/logs/analyses/d/equal").glob("batch-001-*.log")
    assert sum(log.read_text().count("no inference is needed") for log in logs) == 3
    assert len(list(tmp_path.glob("results/s/analyses/d/equal/*/*/summary.json"))) == 4


def test_every_job_keeps_a_benchmark(finished):
    root = finished / "results/s"
    assert len(list(root.glob("logs/benchmarks/analyses/d/*/*.tsv"))) == 4
    assert "max_rss" in next(root.glob("logs/benchmarks/report-*.tsv")).read_text()


def test_the_terminal_gets_the_answer_and_a_log_gets_the_rest(finished):
    said = cladebench("run", cwd=finished)
    assert said.startswith("Caution: ") and said.endswith("Report: results/s/report.html\n")
    assert "- Counting quartets on 3 matrices" in said and "Building DAG" not in said
    assert "Building DAG" in (finished / "results/s/logs/snakemake.log").read_text()


@pytest.mark.parametrize("words", [["--profile", "slurm"], ["--profile=slurm"]])
def test_either_spelling_finds_a_shipped_profile(words):
    assert list(_with_shipped_profiles(words)) == ["--profile", str(ROOT / "profiles/slurm")]


def test_ctrl_c_stops_the_jobs_without_a_traceback(tmp_path):
    method = {"type": "command", "command": program(tmp_path, "touch started; sleep 600")}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(SMALL | {"methods": {"own": method}}))
    words = [Path(sys.executable).with_name("cladebench"), "run"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not list(tmp_path.rglob("started")):
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        assert (run.communicate(timeout=60)[1], run.returncode) == ("Interrupted.\n", 130)
    assert not list(tmp_path.glob(".snakemake/locks/*"))


def test_the_consensus_rule_and_a_reanalysis_by_ci(tmp_path):
    """Two methods agree only on t1 + t2, and one matrix of the two has no homoplasy."""
    columns = {"clean": ["110000", "001100", "000011"], "noisy": ["110000", "101000", "100010"]}
    for name, each in columns.items():
        (tmp_path / f"{name}.nex").write_text(nexus_matrix(matrix_of(*each)))
    (tmp_path / "true.nwk").write_text("((t1,t2),(t3,t4),(t5,t6));")
    methods = {
        name: {"type": "parsimony", "replicates": 20, "constraints": {"require": clades}}
        for name, clades in (
            ("right", [["t1", "t2"], ["t3", "t4"], ["t5", "t6"]]),
            ("wrong", [["t1", "t2"], ["t3", "t5"], ["t4", "t6"]]),
        )
    }
    methods["both"] = {"type": "consensus", "of": ["right", "wrong"]}
    dataset = {"matrices": "*.nex", "tree": "true.nwk", "reanalyse_min_ci": 0.9}
    run_study(tmp_path, {"name": "s", "datasets": {"d": dataset}, "methods": methods}, "--", TABLES)
    root = tmp_path / "results/s"
    [shared] = rows_of(root / "analyses/d/both/batch-001/clean/splits.tsv")
    assert (shared["split"], shared["symmetric-gc"]) == ("t3,t4,t5,t6", "100")
    assert [row["ci"] for row in rows_of(root / "tables/replicates.tsv")] == ["1", "0.6"]
    found = {
        (row["dataset"], row["method"]): (row["replicates"], row["s"], row["d"], row["r"])
        for row in rows_of(tmp_path / TABLES)
        if (row["support"], row["unit"], row["threshold"]) == ("symmetric-gc", "splits", "0")
    }
    assert found["d", "both"] == ("2", "1", "0", "2")
    assert found["d, CI from 0.9", "wrong"] == ("1", "1", "2", "0")


def test_a_killed_study_on_one_core_and_in_one_batch_gives_the_same_tables(finished, tmp_path):
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(SMALL | {"batch_size": 7}, sort_keys=False))
    words = ["run", "--cores", "1", "--", TABLES]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(
        [Path(sys.executable).with_name("cladebench"), *words], cwd=tmp_path, **quiet
    ) as run:
        while run.poll() is None and not list(
            tmp_path.glob("results/s/store/analyses/d/*/*/*.unfinished")
        ):
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGKILL)
    assert "cladebench run --unlock" in cladebench(*words, cwd=tmp_path, ok=False)
    cladebench("run", "--unlock", cwd=tmp_path)
    cladebench(*words, cwd=tmp_path)
    assert tables(tmp_path) == tables(finished)

    fewer = changed("datasets", "d", "replicates", to=2)
    del fewer["methods"][NASTY]
    run_study(tmp_path, fewer, *words[1:])
    assert {(row["method"], row["replicates"]) for row in rows_of(tmp_path / TABLES)} == {
        ("equal", "2")
    }


@pytest.mark.parametrize(
    ("method", "body", "cause"),
    [
        ("command", "kill -SEGV $$", "Segmentation fault"),
        ("bayes", "sleep 60", "time_limit of 1 s"),
        ("bayes", "echo rubbish > out.run1.t", "output of MrBayes cannot be read"),
    ],
)
def test_a_failing_program_names_its_matrix_and_leaves_no_result(tmp_path, method, body, cause):
    path = program(tmp_path, body)
    own = {"command": path} if method == "command" else {"engine": "mrbayes", "program": path}
    study = SMALL | {"methods": {"own": own | {"type": method, "time_limit": 1}}}
    said = run_study(tmp_path, study, "--cores", "1", ok=False)
    assert re.search(rf"matrix 000\d, method own: .*{cause}.*\nLog: results/s/logs/\S+log", said)
    assert not list(tmp_path.glob("results/s/[at]*/**/*.*")) and "Building DAG" not in said


def test_a_conflict_becomes_hypotheses_and_its_characters_are_found(tmp_path):
    (tmp_path / "m.nex").write_text(FISHES.read_text().replace("Velox", "'=V;<b>''$x'"))
    methods = {
        "equal": {"type": "parsimony", "replicates": 100},
        "mk": {"type": "bayes", "sweeps": 400},
    }
    study = {
        "name": "s",
        "datasets": {"f": {"matrices": "m.nex"}},
        "methods": methods,
        "figures": {"dpi": 60, "apomorphies": [], "side_by_side": []},
    }
    said, folder = run_study(tmp_path, study), tmp_path / "results/s/tables/f"
    assert rows_of(folder / "conflicts.tsv")[0]["moving"] == "Dubius,Incertus"
    assert rows_of(folder / "rogues.tsv")[0]["taxa"] == "Fragmentum"
    block = (folder / "hypotheses.yaml").read_text()
    assert block in said

    text = (tmp_path / "study.yaml").read_text().replace("methods:", block + "    map: 7\nmethods:")
    (tmp_path / "study.yaml").write_text(text)
    assert "rule infer_trees" not in cladebench("run", "--verbose", cwd=tmp_path)
    rows = {(row["method"], row["hypothesis"]): row for row in rows_of(folder / "hypotheses.tsv")}
    assert [rows["equal", f"as in {name}"]["cost"] for name in methods] == ["0", "1"]  # 3 against 2
    assert float(rows["mk", "as in mk"]["posterior"]) > 50
    assert {row["character"] for row in rows_of(folder / "characters.tsv")[:2]} == {"7", "8"}
    assert {row["character"] for row in rows_of(folder / "steps.tsv")} >= {
        "7",
        "8",
        "9",
        "10",
        "11",
    }

    (tmp_path / "m.nex").write_text((tmp_path / "m.nex").read_text().replace("Jaws", "Jaw"))
    assert "rule infer_trees" in cladebench("run", "--dry-run", cwd=tmp_path)


def test_as_a_module_of_another_workflow(tmp_path):
    (tmp_path / "Snakefile").write_text(
        "from cladebench.core.source import WORKFLOW\n"
        f"module cladebench:\n    snakefile: WORKFLOW / 'Snakefile'\n    config: {SMALL!r}\n"
        "use rule * from cladebench as cladebench_*\n"
    )
    words = [sys.executable, "-m", "snakemake", "--cores=1", "results/s/matrices/d/batch-002"]
    subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "results/s/matrices/d/batch-002/0003/matrix.nex").exists()


def test_an_estimate_counts_the_jobs(tmp_path):
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(SMALL, sort_keys=False))
    rows = rows_of(cladebench("estimate", "--matrices", 1, cwd=tmp_path))
    assert [row["jobs"] for row in rows] == ["2", "2", "2", "6"] and float(
        rows[-1]["cpu_hours"]
    ) > 0
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    "line", ["exclude: 1:5", "ordered: 010", "seed: 1\nseed: 2", "a: &s {b: *s}"]
)
def test_what_yaml_would_misread_is_refused(tmp_path, line):
    (tmp_path / "study.yaml").write_text(f"name: s\n{line}\n")
    with pytest.raises(
        CladebenchError, match=r"line \d: .*(base 60 or 8|set twice|used inside itself)"
    ):
        read_study_file(tmp_path / "study.yaml")


def test_the_study_may_follow_the_options():
    words = ["--cores", "1", "s.yaml", "--configfile", "c.yaml", "results/s/settings.yaml"]
    assert _take_study(words) == ["s.yaml"] and _take_study(words) == [] and len(words) == 5


def test_a_non_breaking_space_is_named_as_the_cause(tmp_path):
    (tmp_path / "study.yaml").write_text("name:\N{NO-BREAK SPACE}s\nseed: 1\n", "utf-8")
    with pytest.raises(CladebenchError, match="non-breaking spaces"):
        read_study_file(tmp_path / "study.yaml")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_study_that_snakemake_could_not_decode_is_refused(tmp_path, encoding):
    (tmp_path / "study.yaml").write_text("name: étude\n", encoding)
    assert "must be saved as UTF-8" in cladebench("run", cwd=tmp_path, ok=False)


QUESTION = {"matrices": str(FISHES), "hypotheses": {"b": {"forbid": ["Dubius", "Incertus"]}}}


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (changed("methods", "equal", "concavty", to=3), "methods.equal.concavty: unknown setting"),
        (
            changed("methods", NASTY, "engine", to="mrbayes"),
            "sweeps applies only to engine: native",
        ),
        (
            changed("methods", "own", to={"type": "command", "command": "absent"}),
            "'absent' was not found",
        ),
        (changed("datasets", "d", "tree", to="absent.nwk"), "there is no file 'absent.nwk'"),
        (
            changed("datasets", "d", "simulate", "rate", to=-1),
            "simulate.rate: Input should be greater",
        ),
        (
            changed(
                "datasets", "d", to={"matrices": str(FISHES), "tree": "data/trees/trilobites.nwk"}
            ),
            "tips do not match",
        ),
        (changed("datasets", "d", to=QUESTION | {"ancestral": 99}), "ancestral: 99 is not among"),
        (changed("datasets", "d", to=QUESTION | {"outgroup": ["Primus", "Velux"]}), "'Velox'"),
        (changed("figures", "supports", to="bootstrap-gc"), "no method gives 'bootstrap-gc'"),
        (changed("figures", "side_by_side", to=["equal", "mc"]), "no method is called 'mc'"),
        (
            changed(
                "datasets",
                "d",
                to=QUESTION
                | {"hypotheses": {"a": {"require": ["Dubious", "Velox"]}} | QUESTION["hypotheses"]},
            ),
            "nearest: 'Dubius'",
        ),
    ],
)
def test_a_bad_study_stops_before_any_job(study, message):
    with pytest.raises(CladebenchError, match=message):
        Schedule(study).check()


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.yaml")), ids=lambda path: path.stem)
def test_shipped_studies_are_valid(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trevosim = "trevosim/TREvoSim_000.nex", "trevosim/TREvoSim_tree_000.nex"
    for name in ("king.nex", "congreve-lamsdell/001.nex", *trevosim):
        (tmp_path / "downloads" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "downloads" / name).touch()
    plan = make_plan(read_study_file(path))
    batches = sum(len(plan.batches(dataset)) for dataset in plan.datasets.values())
    assert 0 < batches * (len(plan.study.methods) + 1) < 2900
    if "downloads" not in path.read_text() and "command" not in path.read_text():
        assert preflight(plan) == []
