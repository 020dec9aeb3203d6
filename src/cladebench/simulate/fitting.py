"""Fitting a generator's rate, and its spread among characters, to a real matrix.

The fit is by simulation. The simulated matrices should need as many extra steps on their own best
trees as the real one does on its own, and those should be as uneven among the characters.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Forest, Tree
from cladebench.engines.parsimony.quick import quick_tree
from cladebench.engines.parsimony.scoring import Fit
from cladebench.simulate.like import Template
from cladebench.simulate.settings import EvolutionSettings

_TURNS = 48  # simulated matrices, of which the first third do not count towards the answer
_SETTLING = 16  # after so many, a move is half as long
# How far the logs of the rate and the shape move, for each unit of error in the logs of the mean
# and the spread of the steps. The spread answers to the shape only weakly.
_GAINS = np.array([0.7, -2.0])
_LONGEST_MOVE = 0.7
_REAL_TREES = 8  # best trees of the real matrix, which differ in how they share out the steps
# Beyond these the spread hardly changes, so the fit would wander.
_SHAPES = {"gamma_shape": (0.4, 50), "changes_shape": (0.2, 50)}
_FEWEST_CHANGES, _MOST_PER_EDGE = 0.05, 1.0  # in a character, on average
_SMALL = 0.05  # steps, added so that a matrix without homoplasy has logs


class Homoplasy(NamedTuple):
    """A matrix's informative characters on one of its best trees, under equal weights."""

    matrix: Matrix
    tree: Forest
    fit: Fit

    @classmethod
    def of(cls, matrix: Matrix, seed: int) -> Homoplasy:
        tree = quick_tree(matrix, seed)
        return cls(matrix, tree, Fit.of(matrix, tree))

    @property
    def informative(self) -> np.ndarray:
        """bool (characters)."""
        return np.asarray((self.fit.most > self.fit.least) & self.matrix.active)

    @property
    def extra_steps(self) -> np.ndarray:
        """Of each informative character, or a single 0 if there is none."""
        extra = (self.fit.steps[0] - self.fit.least)[self.informative]
        return extra if len(extra) else np.zeros(1)

    def moments(self) -> np.ndarray:
        """The logs of the mean of the extra steps, and of their spread relative to the steps."""
        mean, spread = self.extra_steps.mean(), self.extra_steps.std()
        return np.log([mean + _SMALL, (spread + _SMALL) / (mean + 1)])


def check_fittable(matrix: Matrix) -> None:
    """Refuse a matrix that says nothing of how fast its characters evolve."""
    fit = Fit.of(matrix, Tree.from_splits(matrix.taxa, ()))
    if not ((fit.most > fit.least) & matrix.active).any():
        raise InputError("no character is informative, so no generator can be fitted to the matrix")


def fitted[Given: EvolutionSettings](
    template: Template, trees: Sequence[Tree], settings: Given, seed: int, turns: int = _TURNS
) -> Given:
    """Some settings with an unset rate fitted, and then an unset shape too (Robbins & Monro 1951).

    `trees` are those on which the matrices will be simulated.
    """
    rate_name, shape_name = settings.rate_and_shape
    if getattr(settings, rate_name) is not None:
        return settings
    check_fittable(template.matrix)
    length = np.mean([tree.lengths.sum() for tree in trees if tree.lengths is not None])

    def with_logs(logs: np.ndarray) -> Given:
        changes, shape = (float(value) for value in np.exp(logs))
        rate = changes / length if rate_name == "rate" else 1 + changes
        shape = getattr(settings, shape_name) or shape
        values = {rate_name: float(f"{rate:.4g}"), shape_name: float(f"{shape:.4g}")}
        return settings.model_copy(update=values)

    real = [Homoplasy.of(template.matrix, derive_seed(seed, "real", n)) for n in range(_REAL_TREES)]
    wanted = np.mean([each.moments() for each in real], axis=0)
    lowest = np.log([_FEWEST_CHANGES, _SHAPES[shape_name][0]])
    highest = np.log([_MOST_PER_EDGE * len(trees[0].parent), _SHAPES[shape_name][1]])
    path = [np.log([real[0].extra_steps.mean() + 1, 1])]
    for turn in range(turns):
        tree, own_seed = trees[turn % len(trees)], derive_seed(seed, turn)
        matrix = template.simulate(tree, with_logs(path[-1]), own_seed)
        error = wanted - Homoplasy.of(matrix, own_seed).moments()
        move = np.clip(_GAINS * error, -_LONGEST_MOVE, _LONGEST_MOVE)
        path.append(np.clip(path[-1] + move / (1 + turn / _SETTLING), lowest, highest))
    return with_logs(np.mean(path[turns // 3 :], axis=0))
