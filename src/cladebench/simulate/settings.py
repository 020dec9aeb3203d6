"""The settings of one simulated matrix. `variation` turns lists and distributions into these."""

from collections.abc import Mapping, Sequence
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

    pattern: Literal["random", "fossils", "blocks", "fast", "slow", "copy"] = "random"
    """Any cells; cells of fossil taxa; whole blocks of a taxon's characters; mostly cells of the
    fast characters, or of the slow ones; or as in `matrix`."""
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

    @property
    def by_rate(self) -> bool:
        return self.pattern in ("fast", "slow")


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


Model = Literal["mk", "hky", "homoplasy", "heterotachy", "skewed", "correlated"]
_WITH_RATES = ("mk", "hky", "heterotachy", "skewed", "correlated")
_WITH_STATES = ("mk", "homoplasy", "heterotachy", "skewed", "correlated")
# The models to which each setting applies, if not to all.
_MODELS_OF = {
    **dict.fromkeys(("rate", "gamma_shape", "gamma_categories", "clock_sd"), _WITH_RATES),
    **dict.fromkeys(("states", "ordered", "like"), _WITH_STATES),
    "hierarchy": ("mk",),
    **dict.fromkeys(("kappa", "frequencies"), ("hky",)),
    **dict.fromkeys(("changes", "changes_shape"), ("homoplasy",)),
    **dict.fromkeys(("shifts", "shift_shape"), ("heterotachy",)),
    "evenness": ("skewed",),
    **dict.fromkeys(("group_size", "correlation"), ("correlated",)),
}
_OF_THE_MATRIX = ("states", "ordered", "like", "hierarchy")  # no model of a grid may lack these


def for_model(values: Mapping[str, Any], models: Sequence[Any]) -> dict[str, Any]:
    """Settings as written, without those that are there only for others of some models.

    >>> for_model({"model": "homoplasy", "rate": 1, "kappa": 3}, ["mk", "homoplasy"])
    {'model': 'homoplasy', 'kappa': 3}
    """

    def for_others(name: str) -> bool:
        own = () if name in _OF_THE_MATRIX else _MODELS_OF.get(name, ())
        return values["model"] not in own and any(model in own for model in models)

    return {name: value for name, value in values.items() if not for_others(name)}


class EvolutionSettings(Settings):
    """How a character evolves."""

    model: Model = "mk"
    """The [generator](methods.md#generators)."""
    rate: float | None = Field(default=None, gt=0, le=1e6)
    """Mean changes per character per unit of branch length; under HKY, nucleotide substitutions.
    For a matrix like a real one, unset fits it, and with it any unset `gamma_shape`."""
    gamma_shape: float | None = Field(default=None, ge=0.01, le=1000)
    """The shape of the gamma distribution of rates. Unset: one rate."""
    gamma_categories: int = Field(default=8, ge=2, le=64)
    """The number of equally likely rates that stand for that distribution."""
    kappa: float = Field(default=2, gt=0)
    """`hky`: the ratio of the rates of transitions and transversions."""
    frequencies: dict[Literal["A", "C", "G", "T"], Annotated[float, Field(gt=0)]] = Field(
        default={"A": 0.2, "C": 0.3, "G": 0.2, "T": 0.3}, min_length=4
    )
    """`hky`: the frequencies of the bases."""
    changes: float | None = Field(default=None, ge=1, le=1e6)
    """`homoplasy`: the mean number of changes in a character. Unset: 4.2, or fitted like `rate`."""
    changes_shape: float | None = Field(default=None, ge=0.01, le=1000)
    """`homoplasy`: smaller makes that number vary more. Unset: 1, or fitted with `changes`."""
    shifts: Share = 0.25
    """`heterotachy`: the chance that a character's speed is drawn afresh on a branch."""
    shift_shape: float = Field(default=0.5, ge=0.01, le=1000)
    """`heterotachy`: the shape of the gamma distribution of those speeds, whose mean is 1."""
    evenness: float = Field(default=1, ge=0.1, le=1000)
    """`skewed`: the Dirichlet parameter of each character's frequencies. Larger is more equal."""
    group_size: int = Field(default=3, ge=2, le=MAX_CHARACTERS)
    """`correlated`: the number of characters in a group."""
    correlation: Share = 0.6
    """`correlated`: the chance that, on a branch, a character follows its group."""

    @model_validator(mode="after")
    def _fits_model(self) -> Self:
        for name in filter(_MODELS_OF.__contains__, type(self).model_fields):
            models = _MODELS_OF[name]
            self.refuse_unless(self.model in models, f"model: {', '.join(models)}", name)
        if abs(sum(self.frequencies.values()) - 1) > 1e-6:
            raise ValueError("frequencies must sum to 1")
        return self

    @property
    def rate_and_shape(self) -> tuple[str, str]:
        """The names of the settings for how much characters change, and how unevenly."""
        return (
            ("rate", "gamma_shape") if self.model in _WITH_RATES else ("changes", "changes_shape")
        )

    def faster(self, factor: float) -> Self:
        """These settings, with so many times the changes."""
        name = self.rate_and_shape[0]
        value = getattr(self, name) * factor
        return self.model_copy(update={name: value if name == "rate" else max(value, 1)})


class SimulationSettings(EvolutionSettings):
    """How to make a matrix. Any value may be a list, for a grid, or a distribution."""

    characters: int | None = Field(default=None, ge=1, le=MAX_CHARACTERS)
    """The number of characters to keep."""
    like: str | None = None
    """In place of that: a matrix file. Each of its characters gives one with the same states,
    ordering, weight and unscored cells, which is informative if it is."""
    keep: Coding = "all"
    """Which characters to keep; others are replaced."""
    states: Annotated[
        dict[Annotated[int, Field(ge=2, le=MAX_STATES)], Annotated[float, Field(gt=0)]],
        BeforeValidator(_mixture),
        Field(min_length=1),
    ] = {2: 1.0}
    """The number of states, or a mixture in some proportions, such as `{2: 7, 3: 3}`."""
    ordered: Share = 0
    """The share of multistate characters that evolve, and are analysed, as ordered."""
    clock_sd: float = Field(default=0, ge=0, le=5)
    """A relaxed clock for a dated tree: each branch's rate is multiplied, for all characters, by a
    log-normal number with mean 1 and this standard deviation in the log."""
    min_ci: Share = 0
    """Simulate again until the consistency index on the true tree is at least this."""
    max_ci: Share = 1
    """Simulate again until it is at most this."""
    missing: MissingSettings | None = None
    """Cells to blank."""
    hierarchy: HierarchySettings | None = None
    """`mk`: make some of the characters depend on others, which gives inapplicable cells."""
    delete: str = ""
    """Taxa to delete once the matrix is made, with commas between them."""
    delete_fossils: Share = 0
    """The share of the fossils to delete then, at random."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        copied = "characters", "keep", "states", "ordered", "missing", "hierarchy"
        self.refuse_unless(not self.like, "a simulation without like", *copied)
        if not self.like and not self.characters:
            raise ValueError("say how many characters to simulate, or name a matrix with like")
        if not self.like and not self.rate and self.model in _WITH_RATES:
            raise ValueError(f"model: {self.model} needs a rate")
        if self.hierarchy and self.hierarchy.characters > (self.characters or 0):
            raise ValueError(
                f"the hierarchy needs {self.hierarchy.characters} characters, and there are only "
                f"{self.characters}"
            )
        if self.missing and self.missing.by_rate and (self.hierarchy or not self.gamma_shape):
            raise ValueError(f"pattern: {self.missing.pattern} needs gamma_shape, and no hierarchy")
        if self.min_ci >= self.max_ci:
            raise ValueError("min_ci must be below max_ci")
        return self

    @property
    def source(self) -> str | None:
        """The matrix file, if any, from which it copies."""
        return self.like or (self.missing.matrix if self.missing else None)


class Recipe(Settings):
    """Everything that decides one simulated matrix but its seed."""

    tree: str | TreeSettings
    simulate: SimulationSettings
