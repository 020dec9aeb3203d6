"""The settings, tree and source matrix of each replicate of a simulated dataset."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.settings import validated
from cladebench.core.tree import Tree
from cladebench.formats.matrices import read_matrix
from cladebench.simulate.settings import Recipe, for_model
from cladebench.simulate.trees import make_tree, with_lengths
from cladebench.simulate.variation import drawn
from cladebench.study.true_trees import TreeSample, check_dated

_FEWEST_EXTANT = 4


class Replicate(NamedTuple):
    """`drawn` has the value of each setting that is a distribution."""

    name: str
    seed: int
    recipe: Recipe
    drawn: dict[str, Any]


class Simulation:
    """A simulated dataset.

    Parameters
    ----------
    written
        Its `tree` and `simulate`, with any distributions.
    seed, name
        Every random number derives from these. The cells of a paired grid have one name.
    files
        What each name of a file stands for.
    on_extant
        Whether it is scored on the extant taxa.
    """

    def __init__(
        self,
        written: Mapping[str, Any],
        seed: int,
        name: str,
        files: Mapping[str, Sequence[str | Path]],
        burnin: float | None,
        on_extant: bool,
    ) -> None:
        self.written, self.seed, self.name, self.on_extant = written, seed, name, on_extant
        self._sample = cache(lambda written: TreeSample(files[written], burnin))
        self._matrix = cache(lambda written: read_matrix(files[written][0]))
        self._with_lengths = cache(with_lengths)

    def replicate(self, name: str) -> Replicate:
        seed = derive_seed(self.seed, self.name, name)
        values, recipe = drawn(self.written, seed)
        if "model" in values:
            models = self.written["simulate"]["model"].get("choice", ())
            recipe["simulate"] = for_model(recipe["simulate"], models)
        return Replicate(name, seed, validated(Recipe, recipe), values)

    def tree(self, replicate: Replicate) -> tuple[Tree, str | None]:
        """A replicate's tree, with lengths; and where it is, if it was drawn from several."""
        given, settings = replicate.recipe.tree, replicate.recipe.simulate
        needing = {"score_on: extant": self.on_extant, "delete_fossils": settings.delete_fossils}
        if not isinstance(given, str):
            extant = _FEWEST_EXTANT if any(needing.values()) else 0
            return make_tree(given, derive_seed(replicate.seed, "tree"), extant), None
        sample = self._sample(given)
        tree, place = sample.draw(int(replicate.name) - 1, derive_seed(self.seed, self.name))
        for setting in filter(needing.get, needing):
            check_dated(tree, setting)
        return self._with_lengths(tree), place if len(sample) > 1 else None

    def source(self, replicate: Replicate) -> Matrix | None:
        """The matrix that a replicate copies from, if any."""
        written = replicate.recipe.simulate.source
        return self._matrix(written) if written else None
