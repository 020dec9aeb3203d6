"""No run loses a result or reports a stale one, whatever is done to the study's folder."""

import hashlib
import os
import shutil
import time

import pytest
from helpers import cladebench, rows_of, run_study

# Groups the two taxa that have state 1, and notes each time that it is run.
SCRIPT = """#!/bin/sh
echo >> {calls}
test -e {calls}.fail && echo out of luck && exit 1
awk 'NR > 1 {{ if ($2 ~ /^1/) a = a "," $1; else b = b "," $1 }}
     END {{ print "((" substr(a, 2) ")" b ");" }}' "$1" > tree.nwk
"""
METHOD = {"type": "command", "command": ["./group.sh", "{matrix}"], "format": "phylip"}
STUDY = {
    "name": "t",
    "datasets": {"d": {"matrices": "m.phy"}},
    "methods": {"own": METHOD},
    "figures": {"dpi": 50},
}
OTHER = STUDY | {"seed": 2, "methods": {"second": METHOD}}
ANALYSIS = "results/t/analyses/d/own/batch-001/m"
LONG_AGO, FUTURE = 1e9, time.time() + 1e6


def write_matrix(folder, pair):
    rows = (f"{taxon} {int(taxon in pair)}\n" for taxon in "abcde")
    (folder / "m.phy").write_text("5 1\n" + "".join(rows))


def reported_group(folder, name="t"):
    [row] = rows_of(folder / f"results/{name}/tables/d/groups.tsv")
    return row["group"]


def contents(folder):
    """The digest of every file, by path, but for logs."""
    files = (p for p in folder.rglob("*") if p.is_file() and "logs" not in p.parts)
    return {p.relative_to(folder): hashlib.sha256(p.read_bytes()).digest() for p in files}


def date_all(folder, when):
    for path in folder.rglob("*"):
        os.utime(path, (when, when))


class Study:
    """A copy of a finished study, made as `cp -r` would, and a count of the inferences since."""

    def __init__(self, original, folder):
        shutil.copytree(original / "study", folder, copy_function=shutil.copy)
        self.folder, self.root, self._calls = folder, folder / "results/t", original / "calls"
        self._calls.write_text("")

    @property
    def inferences(self):
        return len(self._calls.read_text())

    def run(self, study=STUDY, *options, **more):
        return run_study(self.folder, study, *options, **more)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    parent = tmp_path_factory.mktemp("original")
    (folder := parent / "study").mkdir()
    (folder / "group.sh").write_text(SCRIPT.format(calls=parent / "calls"))
    (folder / "group.sh").chmod(0o755)
    write_matrix(folder, "bc")
    run_study(folder, STUDY)
    assert reported_group(folder) == "b,c"
    return parent


@pytest.fixture
def study(original, tmp_path):
    return Study(original, tmp_path / "copy")


def test_a_renamed_copy_leaves_the_original_alone(study):
    shutil.copytree(study.root, study.folder / "results/t2")
    before = contents(study.root)
    study.run(STUDY | {"name": "t2"})
    assert contents(study.root) == before
    assert reported_group(study.folder, "t2") == "b,c" and study.inferences == 0


def test_a_second_study_of_one_name_loses_nothing_and_only_clean_deletes(study):
    (study.folder / ANALYSIS / "notes.txt").write_text("my notes")
    (study.root / "trees/d/own.nex").write_text("a tree that I coloured")
    before = contents(study.root)
    said = study.run(OTHER)
    assert set(before.values()) <= set(contents(study.root).values())
    assert (study.folder / ANALYSIS / "notes.txt").read_text() == "my notes"
    [aside] = study.root.glob("set-aside/*/trees/d/own.nex")
    assert aside.read_text() == "a tree that I coloured"
    [line] = [line for line in said.splitlines() if "set aside" in line]
    assert "1 edited or unknown file" in line
    assert not (study.root / "trees/d/own.nex").exists() and study.inferences == 1

    study.run(STUDY)  # going back makes nothing
    now = contents(study.root)
    assert all(now[path] == before[path] for path in before if path.name != "own.nex")
    assert not (study.root / "analyses/d/second").exists() and study.inferences == 1

    listed = cladebench("clean", cwd=study.folder)
    assert "store/analyses/d/second" in listed and "store/analyses/d/own" not in listed
    assert contents(study.root) == now
    cladebench("clean", "--yes", cwd=study.folder)
    assert not aside.exists() and not list(study.root.glob("store/analyses/d/second/*/*"))
    assert "Nothing to be done" in study.run(STUDY, "--dry-run")


def test_a_failed_rerun_keeps_the_old_results_and_shows_none_as_current(study, original):
    before, flag = contents(study.root), original / "calls.fail"
    flag.touch()
    try:
        said = study.run(STUDY | {"seed": 2}, ok=False)
    finally:
        flag.unlink()
    assert "out of luck" in said and "rule " not in said
    assert set(before.values()) <= set(contents(study.root).values())
    assert not (study.root / "report.html").exists()
    assert "Run the study first" in cladebench("clean", "--yes", cwd=study.folder, ok=False)
    study.run(STUDY)
    assert contents(study.root).items() >= before.items() and study.inferences == 1


def test_an_edited_matrix_is_never_reported_with_the_old_trees(study, tmp_path):
    write_matrix(study.folder, "de")
    os.utime(study.folder / "m.phy", (LONG_AGO, LONG_AGO))
    study.run(STUDY, "--until", "prepare_matrices")
    assert not (study.folder / ANALYSIS).exists()
    copy = shutil.copytree(study.folder, tmp_path / "again", copy_function=shutil.copy)
    date_all(copy / "results", FUTURE)
    run_study(copy, STUDY)
    assert reported_group(copy) == "d,e" and study.inferences == 1


def test_restored_files_give_way_to_the_current_results(study, original):
    write_matrix(study.folder, "de")
    study.run()
    shutil.copytree(original / "study/results", study.folder / "results", dirs_exist_ok=True)
    assert reported_group(study.folder) == "b,c"
    study.run(STUDY, "--", "results/t/tables/d/groups.tsv")
    assert reported_group(study.folder) == "d,e" and study.inferences == 1


def test_a_comment_in_the_matrix_file_repeats_no_inference(study):
    with (study.folder / "m.phy").open("a") as file:
        file.write("\n\n")
    study.run()
    assert reported_group(study.folder) == "b,c" and study.inferences == 0


def test_an_edit_to_a_commands_script_counts(study):
    script = study.folder / "group.sh"
    script.write_text(script.read_text().replace("$2 ~ /^1/", "NR > 4"))
    os.utime(script, (LONG_AGO, LONG_AGO))
    study.run()
    assert reported_group(study.folder) == "d,e" and study.inferences == 1


def test_dates_and_snakemakes_records_do_not_count(study):
    shutil.rmtree(study.folder / ".snakemake")
    date_all(study.root, LONG_AGO)  # so every script is newer, as after a reinstall
    assert "Nothing to be done" in study.run(STUDY, "--dry-run")
    before = contents(study.root)
    shutil.copytree(study.root, study.folder / ".snakemake/backups/results/t")  # as a kill leaves
    said = study.run(STUDY, "--verbose", "--rerun-triggers", "code")
    assert "Code has changed" in said
    assert contents(study.root) == before and study.inferences == 0


def test_a_damaged_result_is_kept_but_not_used(study):
    [stored] = study.root.glob("store/analyses/d/own/*/*/m/consensus.json")
    stored.write_text(stored.read_text().replace('"6"', '"18"'))
    study.run()
    assert reported_group(study.folder) == "b,c" and study.inferences == 1
    assert '"18"' in stored.read_text()


def test_forcing_and_refreshing_recompute_without_deleting(study):
    assert "Nothing to be done" in study.run(STUDY, "--refresh", "--dry-run")
    study.run(STUDY, "--forcerun", "infer_trees")
    first, second = sorted(study.root.glob("store/analyses/d/own/*/*/.receipt.json"))
    assert study.inferences == 1 and first.with_name("m").is_dir()
    second.write_text(second.read_text().replace('"releases": [\n  "', '"releases": [\n  "0.0.'))
    assert "rule infer_trees" not in study.run(STUDY, "--dry-run")
    assert "rule infer_trees" in study.run(STUDY, "--refresh", "--dry-run")
