"""A posterior from MrBayes alone, for matrices whose gamma shape has modes that it cannot cross.

MrBayes samples overlapping windows of the shape, each under a uniform prior. Within a window it
mixes well. The overlaps give each window's share of the posterior (Vardi 1985), and the samples
are then weighted back to the default exponential prior, of which 6e-6 lies beyond the last window.
"""

import numpy as np

from cladebench.core.tree import Forest
from cladebench.engines.external import mrbayes
from cladebench.engines.external.programs import safe_names
from cladebench.formats.samples import read_mrbayes_run

WINDOWS = {  # and the generations of each of its two runs
    (1e-5, 0.2): 1_200_000,
    (0.1, 0.3): 400_000,
    (0.15, 0.4): 400_000,
    (0.2, 0.7): 400_000,
    (0.3, 1): 400_000,
    (0.5, 1.5): 400_000,
    (0.9, 4): 1_500_000,
    (2, 12): 1_000_000,
}
EVERY = 200
# The overlaps need many samples of the shape, which goes with the tree's length.
MOVES = "propset Multiplier(Alpha)$prob=4 TLMultiplier(V)$prob=4"


def run_window(matrix, settings, window, folder):
    """The parents and shapes of both runs, after a tenth of each."""
    if not (folder / "done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        characters = mrbayes.checked_characters(matrix, settings)
        data, commands = mrbayes.model_script(characters, settings, (), round(100 * sum(window)))
        prior = f"prset shapepr=uniform({window[0]:f},{window[1]:f})"
        chain = f"mcmc ngen={WINDOWS[window]} nchains=1 samplefreq={EVERY} mcmcdiagn=no file=out"
        text = mrbayes.script(data, [*commands, prior, MOVES, chain])
        [program] = mrbayes.MrBayes(settings).programs()
        mrbayes.run_script(program, text, folder, time_limit=86_400)
        (folder / "done").touch()
    for run in (1, 2):
        path = folder / f"out.run{run}.t"
        forest, trace = read_mrbayes_run(path, safe_names(matrix.n_taxa), WINDOWS[window] // EVERY)
        kept = slice(len(forest) // 10, None)
        yield forest.parents[kept], trace["shape"][kept]


def weights(shapes_by_window):
    """Each sample's share of the posterior."""
    shapes = np.concatenate(shapes_by_window)
    counts = np.array([len(each) for each in shapes_by_window])
    inside = np.array([(low <= shapes) & (shapes <= high) for low, high in WINDOWS], float)
    masses = np.ones(len(WINDOWS))
    while True:
        flat = 1 / (counts / masses @ inside)
        masses, before = inside @ flat, masses
        if np.allclose(masses, before, rtol=1e-8, atol=0):
            return flat * np.exp(-shapes) / (flat @ np.exp(-shapes))


def posteriors(matrix, settings, folder):
    """For each of two independent sets of runs: its trees, their shapes and their weights."""
    runs = (run_window(matrix, settings, w, folder / f"{w[0]}-{w[1]}") for w in WINDOWS)
    for windows in zip(*runs, strict=True):
        parents, shapes = zip(*windows, strict=True)
        yield Forest(matrix.taxa, np.concatenate(parents)), np.concatenate(shapes), weights(shapes)
