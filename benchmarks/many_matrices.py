"""Planning the full OR study; its scoring, tables, figures and report; and checking it once done.

Inference is not timed here. The results of the first two rules are made up, and put in the store.
"""

import os
import random
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import CLADEBENCH, ROOT, process_cost, show
from cladebench import Analysis, read_tree
from cladebench.core.consensus import Consensus
from cladebench.core.files import write_files
from cladebench.core.summary import Summary
from cladebench.core.tree import Tree
from cladebench.formats.results import analysis_files, versioned_json
from cladebench.formats.tree_writers import newick
from cladebench.study.study_file import read_study_file
from cladebench.workflow.schedule import Schedule
from cladebench.workflow.store import RECEIPT, Receipt, made_from

TRUE = read_tree(ROOT / "data/trees/lissamphibia.nwk")
DISTINCT = 50


@cache
def made_up_analysis(seed):
    rng, taxa = np.random.default_rng(seed), list(TRUE.taxa)
    for tip in random.Random(seed).sample(range(72), 8):
        taxa[tip], taxa[tip + 3] = taxa[tip + 3], taxa[tip]
    splits = tuple(Tree(tuple(taxa), TRUE.parent).with_taxa(TRUE.taxa).splits())
    supports = {name: rng.uniform(0, 100, 72) for name in ("posterior", "symmetric-frequency")}
    supports["symmetric-gc"] = rng.uniform(-50, 100, 72)
    facts = Summary(settings={"consensus": "all-compatible"}, outgroup=TRUE.taxa[0])
    return analysis_files(Analysis(Consensus(TRUE.taxa, splits, supports), facts))


@cache
def made_up_matrix(seed):
    facts = {"taxa": 75, "characters": 100, "informative": 1, "missing": 0, "ci": 0.2, "ri": 0.5}
    facts |= {"notes": [], "drawn": {"rate": seed, "gamma_shape": seed}}
    return {"true-tree.nwk": newick(TRUE), "facts.json": versioned_json(facts)}


def fill_store():
    schedule, rng = (
        Schedule(read_study_file(ROOT / "config/studies/oreilly.yaml")),
        random.Random(0),
    )
    makers, receipts = {"prepare_matrices": made_up_matrix, "infer_trees": made_up_analysis}, {}
    makers["combine_methods"] = made_up_analysis
    for job in (job for job in schedule.jobs.values() if job.rule in makers):
        folder = Path(schedule.folder(job))
        for replicate in job.request.replicates:
            write_files(folder / replicate, makers[job.rule](rng.randrange(DISTINCT)))
        inputs = made_from([receipts[each] for each in job.upstream()])
        names = {"place": job.place, "name": folder.name, "shown_in": job.shown_in}
        receipts[job] = Receipt.of(folder, [], made_from=inputs, asked={}, **names)
        receipts[job].write(folder / RECEIPT)


def main():
    run = CLADEBENCH, "run", "oreilly", "--cores=2"
    show("Job", "CPU seconds", "Peak MB")
    show("Planning", *process_cost(*run, "--dry-run"))
    fill_store()
    show("Copying the analyses, and scores to report", *process_cost(*run))
    show("Finding nothing to do", *process_cost(*run))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
