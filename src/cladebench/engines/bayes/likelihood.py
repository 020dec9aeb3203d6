"""Likelihoods on given trees."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Tree
from cladebench.engines.bayes.gamma import CATEGORIES, gamma_rates
from cladebench.engines.bayes.likelihood_kernels import pattern_likelihoods
from cladebench.engines.bayes.model import lay_out
from cladebench.engines.bayes.workspace import new_work, slots_of
from cladebench.models.mk import MkModel


class Evaluation(NamedTuple):
    """Per set of rates: the log likelihood; each character's per category, uncorrected, as
    (sets, categories, characters); and each character's chance of being collectable."""

    totals: np.ndarray
    logs: np.ndarray
    collectable: np.ndarray


class Likelihood:
    """Evaluates a matrix under a model, on binary trees that hang from the node next to taxon 0."""

    def __init__(self, matrix: Matrix, model: MkModel) -> None:
        self.characters = model.characters(matrix)
        # The caller gives the rates, so there are always four categories.
        self.data = lay_out(self.characters, replace(model, rates="gamma"))
        self.work = new_work(self.data)

    def evaluate(self, tree: Tree, rates: np.ndarray) -> Evaluation:
        """Evaluate a tree under each row of `rates`, (sets, 4)."""
        if tree.lengths is None or not (tree.lengths[:-1] >= 0).all():
            raise InputError("a likelihood needs a length of 0 or more on every branch of the tree")
        model, work = self.data.model, self.work
        work.link[:], work.edge[:] = slots_of(tree)
        work.length[:] = tree.lengths[:-1]
        totals = np.empty(len(rates))
        logs = np.empty((len(rates), CATEGORIES, len(model.weights)), np.float32)
        collectable = np.ones((len(rates), max(len(work.collectable), 1)))
        pattern_likelihoods(
            model, work, np.ascontiguousarray(rates, float), totals, logs, collectable
        )
        by_character = logs[:, :, self.data.patterns] - np.log(self.characters.states)
        return Evaluation(totals, by_character, collectable[:, self.data.classes])

    def total(self, tree: Tree, shape: float | None = None) -> float:
        """The log likelihood, with gamma rates of some shape, or equal rates."""
        return float(self.evaluate(tree, _rates(shape)).totals[0])

    def by_character(self, tree: Tree, shape: float | None = None) -> np.ndarray:
        """Each character's corrected log likelihood, times its weight. These sum to `total`."""
        _, logs, collectable = self.evaluate(tree, _rates(shape))
        mixed = np.logaddexp.reduce(logs[0], axis=0) - np.log(CATEGORIES)
        return np.asarray(self.characters.weights * (mixed - np.log(collectable[0])))


def _rates(shape: float | None) -> np.ndarray:
    return np.ones((1, CATEGORIES)) if shape is None else gamma_rates(shape)[None]
