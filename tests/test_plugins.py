"""An engine that the package knows nothing of."""

import shutil
from pathlib import Path

import pytest
from helpers import rows_of, run_study

from cladebench import CladebenchError, read_analysis, read_tree
from cladebench.engines import registry
from cladebench.study.plan import make_plan
from cladebench.workflow.schedule import Schedule

ENGINE = Path(__file__).with_name("neighbour_joining.py")
STUDY = {
    "name": "s",
    "plugins": "nj.py",
    "datasets": {
        "d": {
            "tree": {"shape": "pectinate", "tips": 7},
            "replicates": 2,
            "simulate": {"characters": 3000, "rate": 0.03},
        }
    },
    "methods": {"joined": {"type": "nj"}},
    "figures": {"dpi": 50},
}


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_ENGINES", dict(registry._engines()))


def test_neighbour_joining_from_one_file_runs_through_a_study(tmp_path):
    shutil.copy(ENGINE, tmp_path / "nj.py")
    said, root = run_study(tmp_path, STUDY), tmp_path / "results/s"
    tree = read_analysis(root / "analyses/d/joined/batch-001/0001").consensus.tree()
    true = read_tree(root / "matrices/d/batch-001/0001/true-tree.nwk").with_taxa(tree.taxa)
    assert tree.splits() == true.splits()
    assert [row["similarity"] for row in rows_of(root / "tables/verdict.tsv")] == ["1"] * 3
    assert "joined has a mean similarity to the true tree, 1.000" in said
    assert "Method joined is of type nj" in (root / "report.html").read_text()


def test_an_edit_to_a_plugin_changes_its_results_keys(tmp_path, monkeypatch):
    keys = []
    for number in range(2):
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        Path("nj.py").write_text(f"{ENGINE.read_text()}\nEDITION = {number}\n")
        jobs = Schedule(STUDY).jobs
        keys.append([jobs[f"{each}/batch-001"].key for each in ("matrices/d", "analyses/d/joined")])
    assert keys[0][0] == keys[1][0] and keys[0][1] != keys[1][1]


def test_a_plugins_settings_are_checked_and_its_faults_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ENGINE, "nj.py")
    with pytest.raises(CladebenchError, match=r"methods\.joined\.powr: unknown setting"):
        make_plan(STUDY | {"methods": {"joined": {"type": "nj", "powr": 2}}})
    Path("broken.py").write_text("import absent_module")
    with pytest.raises(CladebenchError, match=r"broken\.py failed: .*absent_module"):
        make_plan(STUDY | {"plugins": "broken.py"})


def test_a_doubt_that_a_job_raises_reaches_the_answer(tmp_path):
    doubting = """
    def tables(self, task, analysis, outgroup):
        import warnings
        from cladebench.core.errors import CladebenchWarning

        warnings.warn("a better tree turned up", CladebenchWarning)
        return {"own.txt": "more"}
"""
    (tmp_path / "nj.py").write_text(ENGINE.read_text() + doubting)
    said = run_study(tmp_path, STUDY | {"datasets": {"d": {"matrices": "data/fishes.nex"}}})
    assert said.startswith("Caution: analyses/d/joined/batch-001: a better tree turned up.")
    assert (tmp_path / "results/s/analyses/d/joined/batch-001/fishes/own.txt").exists()
