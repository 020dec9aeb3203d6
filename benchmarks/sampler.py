"""Effective samples of splits per CPU second: the native sampler beside MrBayes.

Over splits with probability 0.1-0.9, the sum of p(1 - p) is divided by the sum of the variance
between independent runs, and by one run's CPU time. Every run discards its first quarter. Native
runs start from random trees. Each MrBayes run starts where a native one ended, so that it loses
nothing to burn-in, and is charged for its own process only.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT, cpu_time, process_cost, published, reference, show
from cladebench import BayesSettings, SimulationSettings, read_matrix, read_tree, simulate_matrix
from cladebench.core.splits import SplitTable
from cladebench.core.tree import Forest
from cladebench.engines.bayes.sampler import sample
from cladebench.engines.external import mrbayes
from cladebench.engines.external.programs import safe_names
from cladebench.formats.samples import read_mrbayes_run
from cladebench.formats.tree_writers import newick


def effective_samples(forest, count):
    runs = SplitTable.of(forest).counts_by_run(count) / (len(forest) // count)
    p = runs.mean(axis=0)
    middling = (p >= 0.1) & (p <= 0.9)
    return (p * (1 - p))[middling].sum() / runs.var(axis=0, ddof=1)[middling].sum()


def mrbayes_run(matrix, start, shape, proposals, chains, seed):
    """The parents of its samples, and its CPU time."""
    settings, names = BayesSettings(engine="mrbayes").completed(), safe_names(matrix.n_taxa)
    characters = mrbayes.checked_characters(matrix, settings)
    data, commands = mrbayes.model_script(characters, settings, (), seed)
    data += f"BEGIN TREES; TREE start = [&U] {newick(replace(start, taxa=names))} END;\n"
    every = "{all}" if characters.ordered.any() else ""
    commands += [
        f"mcmcp ngen={proposals // chains} nruns=1 nchains={chains} samplefreq=50 file=out",
        f"startvals Tau{every}=start V{every}=start Alpha{every}=({shape:f})",
        "mcmc",
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.nex").write_text(mrbayes.script(data, commands))
        seconds, _ = process_cost("mb", "job.nex", cwd=folder)
        forest, _ = read_mrbayes_run(Path(folder, "out.t"), names, proposals)
    return forest.parents[len(forest) // 4 :], seconds


def rates(matrix, count, sweeps, proposals):
    """Ours, then MrBayes's with 1 chain and with 4."""
    settings = BayesSettings(runs=count, sweeps=sweeps, correction="binary")
    ours, seconds = cpu_time(sample, matrix, settings, (), 1, 1)
    yield effective_samples(ours.trees, count) / (seconds / count)
    ends = np.flatnonzero(ours.trace["step"] == sweeps).tolist()
    for chains in (1, 4):
        runs = (
            mrbayes_run(matrix, ours.trees[end], ours.trace["shape"][end], proposals, chains, end)
            for end in ends
        )
        parents, times = zip(*runs, strict=True)
        forest = Forest(matrix.taxa, np.concatenate(parents))
        yield effective_samples(forest, count) / np.mean(times)


def main():
    tree = read_tree(ROOT / "data/trees/lissamphibia.nwk")
    recipe = SimulationSettings(model="hky", characters=350, rate=0.0047, gamma_shape=3)
    # No native run is so long that its samples are thinned.
    cases = [(f"CL {n:03d}", read_matrix(published(n)), 24, 4000, 80_000) for n in (11, 42, 73, 88)]
    cases += [
        ("simulated 75 x 350", simulate_matrix(tree, recipe, seed=7), 8, 2000, 80_000),
        ("psarolepids", read_matrix(reference("psarolepids/stand-in.nex")), 8, 3000, 80_000),
    ]
    sample(cases[0][1], BayesSettings(sweeps=20), (), 1, 1)
    show("Matrix", "Native", "MrBayes, 1 chain", "MrBayes, 4 chains", "Ratio to the better")
    for name, *case in cases:
        ours, *theirs = rates(*case)
        show(name, ours, *theirs, ours / max(theirs))


if __name__ == "__main__":
    main()
