"""Each feature through the API, its command and the workflow, at the usual size and ten times it.

The matrices are simulated here. Times are CPU seconds with kernels compiled, and memory is the
largest process's peak. The workflow's time is for a whole study, figures and report included.
Give sizes, such as 75x300 or 2000 (tips to score), to run only those.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

import cladebench as api
from benchmarks.common import CLADEBENCH, cpu_time, process_cost, show
from cladebench.engines.external.programs import safe_names
from cladebench.engines.registry import engine_for
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.formats.tree_writers import newick
from cladebench.simulate.settings import TreeSettings
from cladebench.simulate.trees import make_tree

SIZES = "75x300", "750x300", "75x10000", "200", "2000"
SEARCH = {"type": "parsimony", "hits": 1, "replicates": 10}
SAMPLE = {"type": "bayes", "sweeps": 100, "runs": 2}


def tree_of(tips, seed):
    return make_tree(TreeSettings(shape="birth-death", tips=tips, height=1), seed)


def study(dataset, method):
    """The words that run a study of one dataset and one method. It keeps what is already done."""
    values = {"name": method["type"], "datasets": {"d": dataset}, "methods": {"m": method}}
    Path("study.yaml").write_text(yaml.safe_dump(values))
    return "run", "--cores=1"


def row(job, size, call, *commands):
    result, seconds = cpu_time(*call)
    costs = [process_cost(CLADEBENCH, *words) for words in commands]
    times = [cost[0] for cost in costs] + [""] * (2 - len(costs))
    show(job, size, seconds, *times, max((cost[1] for cost in costs), default=""))
    return result


def options(method):
    return [f"--set={key}={value}" for key, value in method.items()]


def matrix_rows(taxa, characters):
    size, dataset = f"{taxa} x {characters}", {"matrices": "m.nex"}
    recipe = api.SimulationSettings(
        characters=characters, rate=0.5, gamma_shape=1, states={2: 4, 3: 1}, missing={"share": 0.2}
    )
    matrix = row("Simulate", size, (api.simulate_matrix, tree_of(taxa, 5), recipe))
    Path("m.nex").write_text(nexus_matrix(matrix))
    row("Read", size, (api.read_matrix, "m.nex"), ["inspect", "m.nex"])
    call = api.search, matrix, api.ParsimonySettings(**SEARCH)
    words = "search", "m.nex", "--out=p", *options(SEARCH)
    row("Search, 10 replicates", size, call, words, study(dataset, SEARCH))
    row(
        "Search, Bremer",
        size,
        (api.search, matrix, api.ParsimonySettings(hits=1, support="bremer")),
    )
    call = api.sample, matrix, api.BayesSettings(**SAMPLE)
    words = "sample", "m.nex", "--out=b", *options(SAMPLE)
    row("Sample, 2 x 100 sweeps", size, call, words, study(dataset, SAMPLE))
    sides = {side: {side: ["t1", "t2"]} for side in ("require", "forbid")}
    call, words = (api.character_influence, matrix, "b", "b"), ("influence", "m.nex", "b", "b")
    whole = study(dataset | {"hypotheses": sides, "map": 1}, SAMPLE)
    row("Influence, 300 trees", size, call, [*words, "--out=i"], whole)


def score_rows(tips):
    """The workflow simulates ten matrices, and collapses a ready-made tree at 51 thresholds."""
    true, *trees = (tree_of(tips, seed) for seed in range(11))
    Path("true").write_text(newick(true))
    Path("trees").write_text("\n".join(map(newick, trees)))
    supports = dict(
        enumerate(np.random.default_rng(0).integers(101, size=tips - 2).astype(str), tips)
    )
    Path("guess").write_text(newick(replace(trees[0], taxa=safe_names(tips)), supports))
    method = {
        "type": "command",
        "command": f"cp {Path('guess').absolute()} tree.nwk",
        "support": "s",
    }
    dataset = {"tree": "true", "replicates": 10, "simulate": {"characters": 100, "rate": 0.5}}
    call, words = (
        (list, map(api.score, trees, [true] * 10, strict=True)),
        ("score", "trees", "--reference=true"),
    )
    row("Score 10 trees", f"{tips} tips", call, words, study(dataset, method))


def main():
    engine_for(api.ParsimonySettings(support=["symmetric", "bremer"])).compile()
    engine_for(api.BayesSettings()).compile()
    api.score(tree_of(5, 0), tree_of(5, 1))
    api.simulate_matrix(tree_of(5, 0), api.SimulationSettings(characters=1, rate=1))
    show("Job", "Size", "API", "Command", "Workflow", "MB")
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            (matrix_rows if "x" in size else score_rows)(*map(int, size.split("x")))


if __name__ == "__main__":
    main()
