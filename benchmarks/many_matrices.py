"""Planning the full OR study, and its scoring, tables, figures and report.

Inference is not timed here: one batch is made up per dataset and method, and linked to the rest.
"""

import os
import random
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import CLADEBENCH, ROOT, process_cost, show
from cladebench import Analysis, SimulationSettings, read_tree, simulate_matrix
from cladebench.core.consensus import Consensus
from cladebench.core.files import write_files
from cladebench.core.tree import Tree
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.formats.results import analysis_files, versioned_json
from cladebench.formats.tree_writers import newick
from cladebench.study.plan import make_plan
from cladebench.study.preflight import read_study_file

TRUE = read_tree(ROOT / "data/trees/lissamphibia.nwk")
DISTINCT = 10
RULES = "score_trees", "tabulate_scores", "record_settings", "draw_figures", "write_report", "all"


def made_up_analysis(settings, seed):
    rng, taxa = np.random.default_rng(seed), list(TRUE.taxa)
    for tip in random.Random(seed).sample(range(72), 8):
        taxa[tip], taxa[tip + 3] = taxa[tip + 3], taxa[tip]
    splits = tuple(Tree(tuple(taxa), TRUE.parent).with_taxa(TRUE.taxa).splits())
    supports = {name: rng.uniform(0, 100, 72) for name in ("posterior", "symmetric-frequency")}
    supports["symmetric-gc"] = rng.uniform(-50, 100, 72)
    summary = {"settings": settings.model_dump(mode="json") | {"coding": "variable"}}
    return analysis_files(Analysis(Consensus(TRUE.taxa, splits, supports), summary))


def made_up_matrix(characters, seed):
    settings = SimulationSettings(model="hky", characters=characters, rate=0.004)
    facts = {"taxa": 75, "characters": characters, "informative": 1, "missing": 0, "notes": []}
    files = {
        "matrix.nex": nexus_matrix(simulate_matrix(TRUE, settings)),
        "true-tree.nwk": newick(TRUE),
    }
    return files | {
        "facts.json": versioned_json(facts | {"drawn": {"rate": seed, "gamma_shape": seed}})
    }


def fill(places, make, argument, count):
    """Write `count` different results, and link every other folder to one of them."""
    folders = list(places.values())
    for index, folder in enumerate(folders):
        if index < count:
            write_files(folder, make(argument, index + len(str(folder))))
        else:
            shutil.copytree(folders[index % count], folder, copy_function=os.link)


def main():
    run = CLADEBENCH, "run", "oreilly", "--cores=2"
    show("Job", "CPU seconds", "Peak MB")
    show("Planning", *process_cost(*run, "--dry-run"))
    plan = make_plan(read_study_file(ROOT / "config/studies/oreilly.yaml"))
    Path(plan.root, "logs").mkdir(parents=True)
    for dataset in plan.datasets.values():
        fill(plan.places(dataset), made_up_matrix, dataset.point["characters"], 2)
        for name, settings in plan.study.methods.items():
            fill(plan.places(dataset, name), made_up_analysis, settings, DISTINCT)
    show("Scores to report", *process_cost(*run, "--allowed-rules", *RULES))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
