"""The settings of one simulated matrix. `variation` turns lists and distributions into these."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cladebench.core.matrix import MAX_CHARACTERS, MAX_STATES, MAX_TAXA
from cladebench.core.settings import Coding, Settings

Share = Annotated[float, Field(ge=0, le=1)]


class TreeSettings(Settings):
    """A generative tree made afresh for each replicate."""

    shape: Literal["birth-death", "balanced", "pectinate"]
    """Balanced and pectinate trees have edges of length 1. Extinct lineages are fossil tips."""
    tips: int = Field(ge=4, le=MAX_TAXA)
    """The number of tips, fossils included."""
    birth: float = Field(default=1.0, gt=0)
    """Birth-death: the rate of speciation."""
    death: float = Field(default=0.5, ge=0)
    """Birth-death: the rate of extinction, at most `birth`."""
    height: float | None = Field(default=None, gt=0)
    """Scale the tree to this distance from the root to the farthest tip."""

    @model_validator(mode="after")
    def _fits_shape(self) -> Self:
        self.refuse_unless(self.shape == "birth-death", "shape: birth-death", "birth", "death")
        if self.death > self.birth:
            raise ValueError("death must not exceed birth")
        return self


class MissingSettings(Settings):
    """Cells to blank. A character must pass `keep` on the cells that are left."""

    pattern: Literal["random", "fossils", "blocks", "copy"] = "random"
    """Any cells; cells of fossil taxa; whole blocks of a taxon's characters; or as in `matrix`."""
    share: float = Field(default=0, ge=0, lt=1)
    """The share of all cells to blank."""
    fossils: Share | None = None
    """Pattern `fossils`: the share of taxa to pick at random as fossils. Unset: the tips that end
    before the youngest."""
    blocks: int = Field(default=5, ge=2)
    """Pattern `blocks`: the number of equal runs of characters."""
    matrix: str | None = None
    """Pattern `copy`: the file whose unscored cells to copy. Rows go by name if every tip has one,
    and columns by number if there are as many; otherwise they are drawn at random."""

    @model_validator(mode="after")
    def _fits_pattern(self) -> Self:
        self.refuse_unless(self.pattern == "copy", "pattern: copy", "matrix")
        self.refuse_unless(self.pattern != "copy", "the other patterns", "share")
        if self.pattern == "copy" and not self.matrix:
            raise ValueError("pattern: copy needs a matrix")
        if self.pattern != "copy" and "share" not in self.model_fields_set:
            raise ValueError("say what share of cells to blank")
        return self


class HierarchySettings(Settings):
    """Characters that apply only where a controlling character has state 1, and are gaps elsewhere.

    They come first in the matrix, each controlling character before its dependent ones.
    """

    controlling: int = Field(ge=0)
    """The number of controlling characters, which are binary."""
    dependent: int = Field(default=3, ge=1)
    """The number of unordered characters that each controls. They start afresh at each gain."""

    @property
    def characters(self) -> int:
        return self.controlling * (1 + self.dependent)


def _mixture(value: Any) -> Any:
    return value if isinstance(value, dict) else {value: 1}


class SimulationSettings(Settings):
    """How characters evolve. Any value may be a list, for a grid, or a distribution."""

    model: Literal["mk", "hky"] = "mk"
    """Mk, or HKY85 with purines recoded as 0 and pyrimidines as 1."""
    characters: int = Field(ge=1, le=MAX_CHARACTERS)
    """The number of characters to keep."""
    rate: float = Field(gt=0, le=1e6)
    """Mean changes per character per unit of branch length; under HKY, nucleotide substitutions."""
    gamma_shape: float | None = Field(default=None, ge=0.01, le=1000)
    """The shape of the gamma distribution of rates. Unset: one rate."""
    gamma_categories: int = Field(default=8, ge=2, le=64)
    """The number of equally likely rates that stand for that distribution."""
    keep: Coding = "all"
    """Which characters to keep; others are replaced."""
    states: Annotated[
        dict[Annotated[int, Field(ge=2, le=MAX_STATES)], Annotated[float, Field(gt=0)]],
        BeforeValidator(_mixture),
        Field(min_length=1),
    ] = {2: 1.0}
    """Mk: the number of states, or a mixture in some proportions, such as `{2: 7, 3: 3}`."""
    ordered: Share = 0
    """Mk: the share of multistate characters that evolve, and are analysed, as ordered."""
    kappa: float = Field(default=2, gt=0)
    """HKY: the ratio of the rates of transitions and transversions."""
    frequencies: dict[Literal["A", "C", "G", "T"], Annotated[float, Field(gt=0)]] = Field(
        default={"A": 0.2, "C": 0.3, "G": 0.2, "T": 0.3}, min_length=4
    )
    """HKY: the frequencies of the bases."""
    min_ci: Share = 0
    """Simulate again until the consistency index on the true tree is at least this."""
    max_ci: Share = 1
    """Simulate again until it is at most this."""
    missing: MissingSettings | None = None
    """Cells to blank."""
    hierarchy: HierarchySettings | None = None
    """Mk: make some of the characters depend on others, which gives inapplicable cells."""

    @model_validator(mode="after")
    def _fits_model(self) -> Self:
        self.refuse_unless(self.model == "mk", "model: mk", "states", "ordered")
        self.refuse_unless(self.model == "mk", "model: mk", "hierarchy")
        if self.hierarchy and self.hierarchy.characters > self.characters:
            raise ValueError(
                f"the hierarchy needs {self.hierarchy.characters} characters, and there are only "
                f"{self.characters}"
            )
        self.refuse_unless(self.model == "hky", "model: hky", "kappa", "frequencies")
        if abs(sum(self.frequencies.values()) - 1) > 1e-6:
            raise ValueError("frequencies must sum to 1")
        if self.min_ci >= self.max_ci:
            raise ValueError("min_ci must be below max_ci")
        return self


class Recipe(Settings):
    """Everything that decides one simulated matrix but its seed."""

    tree: str | TreeSettings
    simulate: SimulationSettings
