"""A generator that has been fitted to a real matrix."""

from collections.abc import Sequence
from typing import NamedTuple

from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Forest, Tree
from cladebench.simulate.fitting import fitted
from cladebench.simulate.like import Template
from cladebench.simulate.settings import EvolutionSettings
from cladebench.trust.trees import generating_trees


class Generator(NamedTuple):
    """`settings` have their rate, and `trees` a total length of 1."""

    template: Template
    trees: Sequence[Tree]
    settings: EvolutionSettings

    @classmethod
    def fitted(
        cls, matrix: Matrix, forests: Sequence[Forest], settings: EvolutionSettings, seed: int
    ) -> "Generator":
        """`forests` are the trees of some analyses of the matrix."""
        template = Template(matrix)
        trees = generating_trees(matrix, forests, derive_seed(seed, "trees"))
        return cls(template, trees, fitted(template, trees, settings, derive_seed(seed, "fit")))

    def simulate(self, number: int, seed: int) -> tuple[Matrix, Tree]:
        """One of a series of matrices, counted from 0, and its true tree."""
        tree = self.trees[number % len(self.trees)]
        return self.template.simulate(tree, self.settings, derive_seed(seed, number)), tree
