"""Each character's best likelihood on each tree, with one rate fitted to it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cladebench.core.characters import is_variable
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Forest, Tree
from cladebench.core.work import progress
from cladebench.engines.bayes.likelihood import Likelihood
from cladebench.models.mk import MkCharacters, MkModel

_UNCORRECTED = MkModel("observed", "all", "per-character")
_SPACING = 0.2  # between the logs of the rates tried
_FINE = np.linspace(-1, 1, 81)
# Evaluates, at _FINE, the quartic through five values at -2 to 2.
_QUARTIC = np.vander(_FINE, 5) @ np.linalg.inv(np.vander(np.arange(-2, 3), 5))


class Fits(NamedTuple):
    """float (trees, characters), NaN for characters that are not active.

    A rate is in changes per unit of branch length, and is NaN if nothing is scored.
    """

    log_likelihoods: np.ndarray
    rates: np.ndarray


def _each_once(matrix: Matrix) -> Matrix:
    return replace(matrix, weights=1.0 * matrix.active)


def own_characters(matrix: Matrix) -> MkCharacters:
    """The active characters, each once, with the states observed in it."""
    return _UNCORRECTED.characters(_each_once(matrix))


def _best(likelihood: Likelihood, tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Try rates from next to no change up to saturation of the shortest edge, then interpolate.

    All characters share each pass over the tree, and no local peak can mislead the search.
    """
    assert tree.lengths is not None
    length = max(float(tree.lengths.sum()), 1e-9)
    shortest = max(float(tree.lengths[tree.lengths > 0].min(initial=length)), 1e-8 * length)
    lowest = np.log(1e-3 / length)
    count = 4 * int((np.log(30 / shortest) - lowest) / _SPACING / 4 + 1)
    logs = lowest + _SPACING * np.arange(count)
    values = likelihood.evaluate(tree, np.exp(logs).reshape(-1, 4)).logs.reshape(count, -1)
    peak = np.clip(np.argmax(values >= values.max(axis=0) - 1e-4, axis=0), 2, count - 3)
    fine = _QUARTIC @ np.take_along_axis(values, peak + np.arange(-2, 3)[:, None], axis=0)
    best = np.maximum(fine.max(axis=0), values.max(axis=0))
    return best, np.exp(logs[peak] + _SPACING * _FINE[fine.argmax(axis=0)])


def fit_rates(matrix: Matrix, forest: Forest) -> Fits:
    """Fit each character on each tree's own lengths, with no ascertainment correction."""
    likelihood = Likelihood(_each_once(matrix), _UNCORRECTED)
    characters = likelihood.characters
    logs, rates = np.full((2, len(forest), matrix.n_characters), np.nan)
    with progress("Fitting rates", "trees", len(forest)) as bar:
        for index, tree in enumerate(forest):
            logs[index, characters.columns], rates[index, characters.columns] = _best(
                likelihood, tree
            )
            bar.update()
    # A character that one state can explain is best at rate 0, where the answer is exact.
    every = characters.all_states
    fitting = np.bitwise_and.reduce(np.where(characters.cells > 0, characters.cells, every), axis=0)
    still = ~is_variable(characters.cells)
    logs[:, characters.columns[still]] = np.log(
        np.bitwise_count(fitting[still]) / characters.states[still]
    )
    rates[:, characters.columns[still]] = 0
    rates[:, ~matrix.cells.any(axis=0)] = np.nan
    return Fits(logs, rates)


def sampled_model_logs(
    matrix: Matrix, forest: Forest, shapes: np.ndarray | None, model: MkModel
) -> np.ndarray:
    """float (trees, characters): log likelihoods under the chain's own model, summing to its own.

    A character that the chain did not see has 0. `shapes` is None under equal rates.
    """
    likelihood = Likelihood(matrix, model)
    logs = np.zeros((len(forest), matrix.n_characters))
    for index, tree in enumerate(forest):
        shape = None if shapes is None else float(shapes[index])
        logs[index, likelihood.characters.columns] = likelihood.by_character(tree, shape)
    return logs
