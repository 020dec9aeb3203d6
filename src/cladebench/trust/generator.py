"""A generator that has been fitted to a real matrix."""

from collections.abc import Sequence
from typing import NamedTuple

from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Forest, Tree
from cladebench.simulate.fitting import fitted
from cladebench.simulate.like import Template
from cladebench.trust.contrast import fitted_contrast, with_contrast
from cladebench.trust.settings import GeneratorSettings
from cladebench.trust.trees import generating_trees

_ROUGH_TURNS = 9  # of the fit of the rate at which the contrast is fitted


class Generator(NamedTuple):
    """`settings` have their rate, and `trees` a total length of 1."""

    template: Template
    trees: Sequence[Tree]
    settings: GeneratorSettings

    @classmethod
    def fitted(
        cls, matrix: Matrix, forests: Sequence[Forest], settings: GeneratorSettings, seed: int
    ) -> Generator:
        """`forests` are the trees of some analyses of the matrix."""
        template = Template(matrix)
        trees = generating_trees(matrix, forests, derive_seed(seed, "trees"))
        if settings.contrast is None and settings.model != "homoplasy":
            rough = fitted(template, trees, settings, derive_seed(seed, "rough"), _ROUGH_TURNS)
            contrast = fitted_contrast(template, trees, rough, derive_seed(seed, "contrast"))
            settings = settings.model_copy(update={"contrast": contrast})
        if settings.contrast is not None:
            trees = [with_contrast(tree, settings.contrast) for tree in trees]
        return cls(template, trees, fitted(template, trees, settings, derive_seed(seed, "fit")))

    def simulate(self, number: int, seed: int) -> tuple[Matrix, Tree]:
        """One of a series of matrices, counted from 0, and its true tree."""
        tree = self.trees[number % len(self.trees)]
        return self.template.simulate(tree, self.settings, derive_seed(seed, number)), tree
