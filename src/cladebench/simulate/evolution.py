"""Evolving characters, with the generator that the setting `model` names."""

import warnings
from importlib import import_module

import numpy as np

from cladebench.core.tree import Tree
from cladebench.simulate.settings import EvolutionSettings


def evolve(
    tree: Tree, settings: EvolutionSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """Evolve some characters of one kind. Each file in `generators` has a function like this.

    Parameters
    ----------
    tree
        With a length on every branch.
    states, ordered
        The characters' number of states, and whether they step between neighbouring ones.
    count
        How many characters to make. The first must be like the last, since some go unused.
    seed
        The only source of randomness.

    Returns
    -------
    uint8 (nodes, count): the state of every node of the tree, tips first.
    """
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # pyvolve's docstrings
        generator = import_module(f"cladebench.simulate.generators.{settings.model}")
    return np.asarray(generator.evolve(tree, settings, states, ordered, count, seed))
