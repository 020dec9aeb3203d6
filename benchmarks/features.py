"""Gaps, diagnoses, figures, generators and trust, at a usual size and ten times it.

It is laid out as `benchmarks.interfaces` is. Give sizes, such as 25x100, to run only those.
"""

import os
import sys
import tempfile
from pathlib import Path

import cladebench as api
from benchmarks.common import CLADEBENCH, process_cost, show
from benchmarks.interfaces import options, row, study, tree_of
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.formats.tree_writers import newick

SIZES = "25x100", "250x100", "25x1000"
GENERATORS = "mk", "homoplasy", "heterotachy", "skewed", "correlated"
CRITERION = {"gaps": "inapplicable", "concavity": 10, "extended": True}
SEARCH = {"type": "parsimony", "hits": 3, "replicates": 10}


def rows(taxa, characters):
    size, (true, *trees) = f"{taxa} x {characters}", (tree_of(taxa, s) for s in range(20, 121))
    Path("true").write_text(newick(true))
    Path("trees").write_text("\n".join(map(newick, trees)))

    def simulate(**given):
        recipe = {"characters": characters, "missing": {"share": 0.2}}
        recipe |= {} if given.get("model") == "homoplasy" else {"rate": 0.5}
        return api.simulate_matrix(true, api.SimulationSettings(**recipe, **given))

    row("Each generator once", size, (list, (simulate(model=name) for name in GENERATORS)))
    matrix = simulate(hierarchy={"controlling": characters // 10, "dependent": 3})
    Path("m.nex").write_text(nexus_matrix(matrix))
    words = "length", "m.nex", "trees", "--gaps=inapplicable"
    call = api.length, matrix, trees, api.ParsimonySettings(gaps="inapplicable")
    row("Length of 100 trees", size, call, words)
    call = list, (api.clustering_information(tree, true) for tree in trees)
    words = "score", "trees", "--reference=true", "--unit=information"
    row("Information of 100 trees", size, call, words)
    row("Draw a tree", size, (api.draw, "true", "a.pdf"), ("draw", "true", "--out=b.pdf"))
    method, dataset = SEARCH | CRITERION, {"matrices": "m.nex", "focal": "t2", "ancestral": 1}
    call = api.search, matrix, api.ParsimonySettings(**method)
    words = "search", "m.nex", "--out=p", *options(method)
    row("Search with gaps, and what a paper needs", size, call, words, study(dataset, method))
    trust = {"replicates": 2, "generators": {"g": {"model": "mk", "trees": "parsimony"}}}
    seconds, peak = process_cost(CLADEBENCH, *study({"matrices": "m.nex", "trust": trust}, SEARCH))
    show("Trust, 2 simulations", size, "", "", seconds, peak)


def main():
    small = api.simulate_matrix(tree_of(6, 0), api.SimulationSettings(characters=9, rate=1))
    api.search(small, api.ParsimonySettings(**CRITERION))  # to load the kernels
    api.clustering_information(tree_of(6, 0), tree_of(6, 1))
    show("Job", "Size", "API", "Command", "Workflow", "MB")
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            rows(*map(int, size.split("x")))


if __name__ == "__main__":
    main()
