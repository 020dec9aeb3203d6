"""Results that release 0.1 stored. Its logs, its figures and most of its tables are left out."""

import json
import os
import shutil
import time
from base64 import urlsafe_b64encode
from pathlib import Path

import pytest
import yaml
from helpers import ROOT, cladebench, rows_of

from cladebench import read_analysis
from cladebench.workflow import upgrade
from cladebench.workflow.runner import Order, paths
from cladebench.workflow.schedule import Schedule
from cladebench.workflow.stages import infer
from cladebench.workflow.stages.matrices import prepare_matrices

OLD = ROOT / "tests/release-0.1"
PLAIN, APART = "analyses/real/{}/batch-001", "hypotheses/real/original/apart/{}"
METHODS = ["equal", "mk"]


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(OLD / "old", "results/old", copy_function=shutil.copy)
    for name in ("m.nex", "study.yaml"):
        shutil.copy(OLD / name, name)
    return Path("results/old")


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def is_reused(root, place):
    """Whether the job for a place finds the old analysis, so that it has nothing to infer."""
    upgrade.set_old_layout_aside(root)
    job = Schedule(yaml.safe_load(Path("study.yaml").read_text())).jobs[place]
    [source] = job.upstream()
    files = {name: paths(each) for name, each in source.files.items()}
    prepare_matrices(source.request, Path("prepared"), **files)
    order = Order(root=root, place=place, name="", shown_in=place)
    made = infer.infer_trees(
        job.request, Path("made"), order=order, matrices=Path("prepared"), threads=1
    )
    return made == ["0.1.0"]


def test_a_study_keeps_its_old_results_and_uses_every_analysis(root):
    (root / "analyses/real/mk/notes.txt").write_text("mine")
    said = cladebench("run", "--cores", "2")
    assert "set aside the results of an earlier release" in said
    for path in filter(Path.is_file, (OLD / "old").rglob("*")):
        name = path.relative_to(OLD / "old")
        assert (root / upgrade.OLD_FOLDER / name).read_bytes() == path.read_bytes()
        assert name.parts[0] == "receipts" or (root / name).is_file()
        if name.name in ("summary.json", "consensus.json", "trees.nwk", "trace-1.log"):
            assert (root / name).read_bytes() == path.read_bytes()
    assert (root / upgrade.OLD_FOLDER / "analyses/real/mk/notes.txt").exists()
    means = rows_of(root / "tables/means.tsv")
    assert all(row in means for row in rows_of(OLD / "old/tables/means.tsv"))
    assert read_analysis(root / "analyses/simulated/equal/batch-001/0001").compatible
    assert "cladebench 0.1.0 and " in (root / "report.html").read_text()


@pytest.mark.parametrize("method", METHODS)
def test_not_an_analysis_that_lay_beside_a_matrix_it_was_not_made_from(root, method):
    for path in ("m.nex", root / "matrices/real/batch-001/m/matrix.nex"):
        edit(path, "00100010", "00110010")
    assert not is_reused(root, PLAIN.format(method))


@pytest.mark.parametrize("evidence", [None, "dates", "records"])
def test_nor_after_an_edit_that_changes_no_score(root, evidence):
    """The edit is stood in for by the sign that it would leave: the matrix is the later."""
    if evidence == "dates":
        os.utime(root / "matrices/real/batch-001/m/facts.json", (time.time() + 60,) * 2)
    elif evidence == "records":
        Path(".snakemake/metadata").mkdir(parents=True)
        for when, job in enumerate([PLAIN.format("equal"), "matrices/real/batch-001"]):
            name = urlsafe_b64encode(f"{root}/{job}".encode()).decode()
            Path(".snakemake/metadata", name).write_text(json.dumps({"endtime": when}))
    assert is_reused(root, PLAIN.format("equal")) == (evidence is None)


@pytest.mark.parametrize(
    ("old", "new", "place", "reused"),
    [
        ("figures:", "batch_size: 1\nfigures:", "analyses/simulated/mk/batch-002", True),
        ("figures:", "seed: 2\nfigures:", PLAIN.format("equal"), False),
        ("figures:", "keep_trees: 4\nfigures:", "analyses/simulated/mk/batch-001", False),
        ("replicates: 50", "replicates: 51", PLAIN.format("equal"), False),
        ("rate: 0.2", "rate: 0.3", "analyses/simulated/mk/batch-001", False),
        ("    groups:", "    outgroup: f\n    groups:", PLAIN.format("mk"), True),
        ("pair: [c, d]", "pair: [c, d], unused: [a, b]", APART.format("mk"), True),
        ("pair: [c, d]", "pair: [c, e]", APART.format("mk"), False),
        ("pair: [c, d]", "pair: [c, e]", APART.format("equal"), False),
    ],
)
def test_only_for_the_settings_that_made_it(root, old, new, place, reused):
    edit("study.yaml", old, new)
    if "batch_size" not in new:
        edit("study.yaml", "replicates: 2", "replicates: 1")
    assert is_reused(root, place) == reused
