"""Which file a study means, and what a result's key takes from it."""

import os
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from helpers import FISHES, ROOT, matrix_of

from cladebench import BayesSettings, CladebenchError, read_matrix
from cladebench.core.files import atomically, find_files
from cladebench.engines.external.command_settings import CommandSettings
from cladebench.engines.infer import infer
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.formats.stored_matrix import load_matrix, matrix_bytes
from cladebench.workflow.schedule import Schedule


@pytest.fixture(autouse=True)
def study_folder(tmp_path, monkeypatch):
    """The working folder is another."""
    for name in ("work", "study"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "study"


def executable(path, body=""):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path.absolute()


@pytest.mark.parametrize("written", ["m.nex", "*.nex"])
def test_two_files_of_one_name_must_be_the_same(study_folder, written):
    (study_folder / "m.nex").write_text("one")
    assert find_files(written, [study_folder]) == [study_folder / "m.nex"]
    Path("m.nex").write_text("one")
    assert len(find_files(written, [study_folder])) == 1
    Path("m.nex").write_text("another")
    with pytest.raises(CladebenchError, match=r"could mean .*work/m\.nex or .*study/m\.nex"):
        find_files(written, [study_folder])


def test_a_users_file_comes_before_one_of_ours(study_folder):
    assert find_files("data/fishes.nex", [study_folder]) == [FISHES]
    (study_folder / "data").mkdir()
    (study_folder / "data/fishes.nex").write_text("edited")
    assert find_files("data/fishes.nex", [study_folder]) == [study_folder / "data/fishes.nex"]


def test_a_program_with_a_folder_is_never_the_one_on_the_path(study_folder, tmp_path, monkeypatch):
    on_path = executable(tmp_path / "mb")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    usual, own = (BayesSettings(engine="mrbayes", program=name) for name in (None, "./mb"))
    assert engine_for(usual).programs() == [on_path]
    with pytest.raises(CladebenchError, match=r"'\./mb' was not found"):
        engine_for(own, [study_folder]).programs()
    beside = executable(study_folder / "mb")
    assert engine_for(own, [study_folder]).programs() == [beside]


def test_a_commands_script_is_found_but_its_output_never_replaces_a_file(study_folder):
    script = study_folder / "infer.sh"
    script.write_text('echo "((T1,T2),T3,T4);" | tee "$1" > "$2"')
    for name in ("tree.nwk", "out"):
        Path(name).write_text("mine")
    settings = CommandSettings(command="sh infer.sh ./tree.nwk out")
    engine = engine_for(settings, [study_folder])
    assert engine.programs()[1:] == [script]
    assert infer(engine, Task(matrix_of("0011"))).consensus.splits == (0b1100,)
    assert Path("tree.nwk").read_text() == Path("out").read_text() == "mine"
    wrapped = CommandSettings(command=["sh", "-c", f"sh {script} a b"])
    assert engine_for(wrapped).programs()[1:] == [script]


def test_keys_hold_no_path_and_no_name_of_the_study(study_folder):
    def keys(name, folder):
        (folder / "m.nex").write_bytes(FISHES.read_bytes())
        (folder / "study.yaml").write_text("name: s")
        study = {"name": name, "datasets": {"d": {"matrices": "m.nex"}}}
        jobs = Schedule(
            study | {"methods": {"p": {"type": "parsimony"}}}, [folder / "study.yaml"]
        ).jobs
        return {place: job.key for place, job in jobs.items() if place not in ("figures", "report")}

    assert keys("a", study_folder) == keys("b", Path())


def test_with_conda_mrbayes_gets_its_environment_and_need_not_be_installed(monkeypatch):
    methods = {"mb": {"type": "bayes", "engine": "mrbayes"}, "own": {"type": "bayes"}}
    study = {"name": "s", "datasets": {"d": {"matrices": str(FISHES)}}, "methods": methods}
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CladebenchError, match="'mb' was not found"):
        Schedule(study).check()
    (schedule := Schedule(study, conda=True)).check()
    jobs = [schedule.jobs[f"analyses/d/{name}/batch-001"] for name in methods]
    assert [job.environment for job in jobs] == [ROOT / "envs/mrbayes.yaml", None]
    assert jobs[0].key


def test_a_matrix_passes_between_stages_with_every_field():
    matrix = replace(read_matrix(FISHES), unsupported={3: "continuous"}, notes=("a note",))
    matrix = replace(matrix, weights=np.linspace(0, 1, 42), deleted=("Velox",), symbols="01x")
    Path("matrix.npz").write_bytes(matrix_bytes(matrix))
    loaded = load_matrix(Path("matrix.npz"))
    for field in fields(matrix):
        assert np.array_equal(getattr(loaded, field.name), getattr(matrix, field.name)), field.name


def test_a_write_that_fails_leaves_the_file_as_it_was():
    Path("file").write_text("old")
    with pytest.raises(OSError, match="full"), atomically(Path("file")) as draft:
        draft.write_text("ne")
        raise OSError("full")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("file", "old")]
