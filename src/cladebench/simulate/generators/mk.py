"""The Mk model (Lewis 2001): every allowed change of state has the same rate."""

import contextlib
import io
import os

import numpy as np
import pyvolve

from cladebench.core.matrix import SYMBOLS
from cladebench.core.tree import Tree
from cladebench.models.mk import rate_matrix
from cladebench.simulate.markov import draw_states, gamma_options
from cladebench.simulate.settings import EvolutionSettings


def pyvolve_model(settings: EvolutionSettings, states: int, ordered: bool) -> pyvolve.Model:
    custom = {"matrix": rate_matrix(states, ordered), "code": list(SYMBOLS[:states])}
    with contextlib.redirect_stdout(io.StringIO()):
        return pyvolve.Model(
            "custom", custom, save_custom_frequencies=os.devnull, **gamma_options(settings)
        )


def evolve(
    tree: Tree, settings: EvolutionSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """See `evolution.evolve`."""
    return draw_states(tree, pyvolve_model(settings, states, ordered), settings.rate, count, seed)
