"""What a user waits for: whole jobs at default settings, with the kernels compiled.

Name the rows to run, or none for all. Times are CPU seconds on one core, but for `threads`, which
compares elapsed times and so needs two idle cores.
"""

import sys
import time
from statistics import geometric_mean, median

import cladebench as api
from benchmarks.common import cpu_time, published, reference, show
from benchmarks.parsimony import resampling_rate, seconds
from cladebench.simulate.settings import TreeSettings
from cladebench.simulate.trees import make_tree

REAL = (
    "wildcards/Benson11.nex",
    "files/BodenbenderEA01_stratoclad_mod.nex",
    "files/Final_data_matrix_araneidae_forMB.nex",
    "search/Zhu2013.tnt",
    "search/Dikow2009.tnt",
    "files/test.phy",
)
ZHU = "search/Zhu2013.tnt"
SEEDS = 1, 2, 3


def read(name):
    return api.read_matrix(reference(name))


def simulated(taxa, characters):
    """As in `benchmarks.interfaces`."""
    tree = make_tree(TreeSettings(shape="birth-death", tips=taxa, height=1), 5)
    recipe = api.SimulationSettings(
        characters=characters, rate=0.5, gamma_shape=1, states={2: 4, 3: 1}, missing={"share": 0.2}
    )
    return api.simulate_matrix(tree, recipe)


def whole_search(name, matrix, seeds=SEEDS, support=()):
    """Show each seed's score and groups, and return the median time."""
    settings = api.ParsimonySettings(support=support)
    runs = [cpu_time(api.search, matrix, settings, seed=seed) for seed in seeds]
    spent = median(each for _, each in runs)
    answers = (f"{run.facts.score:g} steps, {len(run.consensus.splits)} groups" for run, _ in runs)
    show(name, f"{matrix.n_taxa} x {matrix.n_characters}", spent, "; ".join(answers))
    return spent


def resampling_cl():
    matrices = [api.read_matrix(published(number)) for number in range(71, 80)]
    rates = (median(resampling_rate(m, k, 1000) for m in matrices) for k in (None, 3))
    show("Resampling CL, equal and implied (replicates/s)", *rates)


def resampling_zhu():
    rates = (resampling_rate(read(ZHU), k, 1000) for k in (None, 3))
    show("Resampling Zhu2013, equal and implied (replicates/s)", *rates)


def search_cl():
    matrices = [api.read_matrix(published(number)) for number in range(71, 101)]
    times = (
        median(1000 * seconds(m, concavity=k, support=[]) for m in matrices) for k in (None, 3)
    )
    show("Search CL, equal and implied (ms)", *times)


def search_real():
    times = [whole_search(f"Search {name}", read(name)) for name in REAL]
    show("Their geometric mean", geometric_mean(times))


def search_180():
    whole_search("Search mbank_X30754", read("search/mbank_X30754.tnt"))


def search_750():
    whole_search("Search simulated", simulated(750, 300), SEEDS[:1])


def bremer():
    whole_search("Bremer Zhu2013", read(ZHU), support=["bremer"])
    whole_search("Bremer simulated", simulated(75, 300), support=["bremer"])


def mk():
    api.sample(api.read_matrix(published(1)), api.BayesSettings(sweeps=20))
    for name in ("inapplicable/Sun2018.nex", "inapplicable/Wortley2006.nex"):
        runs = [cpu_time(api.sample, read(name), seed=seed) for seed in SEEDS]
        answers = (f"{spent:.0f} s for {run.facts.sweeps} sweeps" for run, spent in runs)
        show(f"Mk {name}", median(spent for _, spent in runs), "; ".join(answers))


def threads():
    """Cores in use is CPU time over elapsed time. The ratio is less if cores slow each other."""
    matrix = read("search/mbank_X30754.tnt")

    def run(analyse, settings, count):
        start = time.perf_counter()
        found, spent = cpu_time(analyse, matrix, settings, threads=count)
        elapsed = time.perf_counter() - start
        supports = [values.tobytes() for values in found.consensus.supports.values()]
        return elapsed, spent, (found.trees.parents.tobytes(), found.consensus.splits, supports)

    api.sample(api.read_matrix(published(1)), api.BayesSettings(sweeps=20))
    show("mbank_X30754", "One thread (s)", "Two threads (s)", "Ratio", "Cores in use", "Same bytes")
    for job, *how in (
        ("Search", api.search, api.ParsimonySettings(support=[])),
        ("With Bremer support", api.search, api.ParsimonySettings(support="bremer")),
        ("With resampling", api.search, api.ParsimonySettings()),
        ("Sampling, 400 sweeps", api.sample, api.BayesSettings(sweeps=400)),
    ):
        (one, _, first), (two, spent, second) = (run(*how, count) for count in (1, 2))
        show(job, one, two, one / two, spent / two, first == second)


ROWS = {
    row.__name__.replace("_", "-"): row
    for row in (
        resampling_cl,
        resampling_zhu,
        search_cl,
        search_real,
        search_180,
        search_750,
        bremer,
        mk,
        threads,
    )
}


def main():
    names = sys.argv[1:] or ROWS
    if not set(names) <= set(ROWS):
        sys.exit(f"The rows are: {' '.join(ROWS)}")
    seconds(api.read_matrix(published(1)), support=["symmetric", "bremer"], replicates=1)
    for name in names:
        ROWS[name]()


if __name__ == "__main__":
    main()
