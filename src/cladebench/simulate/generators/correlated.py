"""Mk for each character alone, but those of a group tend to change together."""

import numpy as np

from cladebench.core.tree import Tree
from cladebench.simulate.own_models import branch_times, draw_states, equal_frequencies
from cladebench.simulate.settings import EvolutionSettings


def evolve(
    tree: Tree, settings: EvolutionSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """See `evolution.evolve`. A group is a run of neighbouring characters, with one rate."""
    rng, group = np.random.default_rng(seed), np.arange(count) // settings.group_size
    times = branch_times(tree, settings, group[-1] + 1, rng)
    shared, own = rng.random(times.shape)[:, group], rng.random((len(times), count))
    draws = np.where(rng.random(own.shape) < settings.correlation, shared, own)
    return draw_states(tree, equal_frequencies(states, count), ordered, times[:, group], draws)
