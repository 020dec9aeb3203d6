"""HKY85 nucleotides, recoded as purine 0 and pyrimidine 1 (O'Reilly et al. 2016)."""

import numpy as np
import pyvolve

from cladebench.core.tree import Tree
from cladebench.simulate.markov import draw_states, gamma_options
from cladebench.simulate.settings import EvolutionSettings


def pyvolve_model(settings: EvolutionSettings) -> pyvolve.Model:
    frequencies = np.array([settings.frequencies[base] for base in ("A", "C", "G", "T")])
    parameters = {"kappa": settings.kappa, "state_freqs": frequencies / frequencies.sum()}
    return pyvolve.Model("nucleotide", parameters, **gamma_options(settings))


def evolve(
    tree: Tree, settings: EvolutionSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """See `evolution.evolve`. The characters are always binary."""
    bases = draw_states(tree, pyvolve_model(settings), settings.rate, count, seed)
    return bases % 2  # A and G are the even bases
