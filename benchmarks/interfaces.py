"""Each feature through the API, its command and the workflow, at the usual size and ten times it.

The matrices are simulated here. Times are CPU seconds with kernels compiled, and memory is the
command's peak. The workflow's time is for a whole one-matrix study, figures and report included.
"""

import os
import tempfile
from pathlib import Path

import yaml

import cladebench as api
from benchmarks.common import CLADEBENCH, cpu_time, process_cost, show
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.formats.tree_writers import newick
from cladebench.simulate.settings import TreeSettings
from cladebench.simulate.trees import make_tree

SIZES = (20, 50), (75, 300), (750, 300), (75, 10_000)
METHODS = {
    "search": api.ParsimonySettings(replicates=10, hits=1, max_trees=100),
    "sample": api.BayesSettings(sweeps=20, runs=2),
}


def tree_of(tips, seed):
    return make_tree(TreeSettings(shape="birth-death", tips=tips, height=1), seed)


def row(job, size, call, words=(), study=None):
    command = process_cost(CLADEBENCH, *words) if words else ("", "")
    if study:
        Path("study.yaml").write_text(yaml.safe_dump(study))
    workflow = process_cost(CLADEBENCH, "run", "--cores=1")[0] if study else ""
    result, seconds = cpu_time(*call)
    show(job, size, seconds, command[0], workflow, command[1])
    return result


def matrix_rows(taxa, characters):
    size, name = f"{taxa} x {characters}", f"{taxa}-{characters}"
    recipe = api.SimulationSettings(
        characters=characters, rate=0.5, gamma_shape=1, states={2: 4, 3: 1}, missing={"share": 0.2}
    )
    matrix = row("simulate", size, (api.simulate_matrix, tree_of(taxa, 5), recipe))
    Path(name).write_text(nexus_matrix(matrix))
    row("inspect", size, (api.read_matrix, name), ["inspect", name])
    for job, settings in METHODS.items():
        given = settings.model_dump(exclude_defaults=True)
        words = [job, name, "--out", job, *(f"--set={key}={value}" for key, value in given.items())]
        methods = {job: given | {"type": settings.type}}
        study = {"name": f"{job}-{name}", "datasets": {"d": {"matrices": name}}, "methods": methods}
        row(job, size, (getattr(api, job), matrix, settings), words, study)
    words = ["influence", name, "sample", "sample", "--out", "influence"]
    row("influence, 60 trees", size, (api.character_influence, matrix, "sample", "sample"), words)


def main():
    show("Job", "Size", "API", "Command", "Workflow", "MB")
    show("--help", "", "", process_cost(CLADEBENCH, "--help")[0], "", "")
    for size in SIZES:
        matrix_rows(*size)
    for tips in (200, 2000):
        true, *trees = (tree_of(tips, seed) for seed in range(11))
        Path("true").write_text(newick(true))
        Path("trees").write_text("\n".join(map(newick, trees)))
        call = list, map(api.score, trees, [true] * 10)
        row("score, 10 trees", f"{tips} tips", call, ["score", "trees", "--reference", "true"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
