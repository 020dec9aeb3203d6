"""Mk, but each character has its own unequal state frequencies."""

import numpy as np

from cladebench.core.tree import Tree
from cladebench.simulate.own_models import branch_times, draw_states
from cladebench.simulate.settings import EvolutionSettings

_RAREST = 1e-9  # a state with no frequency at all would leave the rates undefined


def evolve(
    tree: Tree, settings: EvolutionSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """See `evolution.evolve`. The frequencies have a symmetric Dirichlet distribution."""
    rng = np.random.default_rng(seed)
    times = branch_times(tree, settings, count, rng)
    draws = rng.random(times.shape)
    frequencies = rng.dirichlet(np.full(states, settings.evenness), count) + _RAREST
    return draw_states(tree, frequencies / (1 + states * _RAREST), ordered, times, draws)
