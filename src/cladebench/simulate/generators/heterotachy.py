"""Mk, but each character speeds up and slows down in its own parts of the tree."""

import numpy as np

from cladebench.core.tree import Tree
from cladebench.simulate.own_models import branch_times, draw_states, equal_frequencies
from cladebench.simulate.settings import EvolutionSettings


def evolve(
    tree: Tree, settings: EvolutionSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """See `evolution.evolve`. A branch inherits a character's speed, unless that shifts."""
    rng = np.random.default_rng(seed)
    times = branch_times(tree, settings, count, rng)
    draws = rng.random(times.shape)
    speeds = rng.gamma(settings.shift_shape, 1 / settings.shift_shape, times.shape)
    inherited = rng.random(times.shape) >= settings.shifts
    for node in range(len(speeds) - 2, -1, -1):
        np.copyto(speeds[node], speeds[tree.parent[node]], where=inherited[node])
    return draw_states(tree, equal_frequencies(states, count), ordered, times * speeds, draws)
