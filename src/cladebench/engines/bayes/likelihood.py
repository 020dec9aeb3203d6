"""Likelihoods on given trees."""

from typing import NamedTuple

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.tree import Tree
from cladebench.engines.bayes.gamma import CATEGORIES, gamma_rates
from cladebench.engines.bayes.likelihood_kernels import pattern_likelihoods
from cladebench.engines.bayes.model import lay_out
from cladebench.engines.bayes.workspace import new_work, slots_of
from cladebench.models.mk import MkCharacters


class Evaluation(NamedTuple):
    """Per set of rates: the log likelihood; each character's per category, uncorrected, as
    (sets, categories, characters); and each character's chance of being uncollectable."""

    totals: np.ndarray
    logs: np.ndarray
    unseen: np.ndarray


class Likelihood:
    """Evaluates some characters on binary trees that hang from the node next to taxon 0."""

    def __init__(
        self, characters: MkCharacters, coding: str = "all", correction: str = "per-class"
    ) -> None:
        self.characters = characters
        self.data = lay_out(characters, CATEGORIES, coding, correction)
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
        unseen = np.zeros((len(rates), len(model.ends) + 1))
        pattern_likelihoods(model, work, np.ascontiguousarray(rates, float), totals, logs, unseen)
        by_character = logs[:, :, self.data.patterns] - np.log(self.characters.states)
        return Evaluation(totals, by_character, unseen[:, self.data.classes])

    def total(self, tree: Tree, shape: float | None = None) -> float:
        """The log likelihood, with gamma rates of some shape, or equal rates."""
        return float(self.evaluate(tree, _rates(shape)).totals[0])

    def by_character(self, tree: Tree, shape: float | None = None) -> np.ndarray:
        """Each character's corrected log likelihood, times its weight. These sum to `total`."""
        _, logs, unseen = self.evaluate(tree, _rates(shape))
        mixed = np.logaddexp.reduce(logs[0], axis=0) - np.log(CATEGORIES)
        return np.asarray(self.characters.weights * (mixed - np.log1p(-unseen[0])))


def _rates(shape: float | None) -> np.ndarray:
    return np.ones((1, CATEGORIES)) if shape is None else gamma_rates(shape)[None]
