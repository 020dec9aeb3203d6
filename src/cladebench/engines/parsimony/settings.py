"""The settings of a parsimony method, for our own engine and for TNT."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cladebench.core.settings import OneOrMore
from cladebench.engines.protocol import EngineChoice
from cladebench.models.criterion import Criterion

Resampling = Literal["symmetric", "jackknife", "bootstrap"]
SYMMETRIC_CHANGE = 0.33  # the chance that a character is dropped, and that it is doubled
JACKKNIFE_DELETION = 0.36


class ParsimonySettings(EngineChoice):
    """A parsimony search, with its supports."""

    type: Literal["parsimony"] = "parsimony"
    engine: Literal["native", "tnt"] = "native"
    """The program that searches."""
    concavity: float | None = Field(default=None, gt=0, le=1000)
    """The constant k of implied weighting. Unset: equal weights."""
    support: Annotated[tuple[Literal[Resampling, "bremer"], ...], OneOrMore] = ("symmetric",)
    """The supports to compute. Each kind of resampling gives a frequency and a GC."""
    replicates: int = Field(default=1000, ge=1, le=1_000_000)
    """Replicates of each kind of resampling."""
    additions: int = Field(default=10, ge=1, le=1000)
    """Random additions, each with TBR, in a resampling replicate."""
    hits: int = Field(default=10, ge=1, le=1000)
    """Native engine: stop when this many independent attempts have reached the best score."""
    max_trees: int = Field(default=1000, ge=1, le=100_000)
    """The most optimal trees to keep. The consensus does not rely on the kept trees alone."""
    xmult: str = Field(
        default="hits 20 level 4 chklevel 5 rat10 drift10", pattern=r"^[A-Za-z0-9][A-Za-z0-9 ]*$"
    )
    """TNT: the options of its `xmult` command."""

    @model_validator(mode="after")
    def _engine_can_honour(self) -> Self:
        self.refuse_unless(self.engine == "native", "engine: native", "hits")
        self.refuse_unless(self.engine == "tnt", "engine: tnt", "xmult")
        return self

    @property
    def resampling(self) -> list[Resampling]:
        return [kind for kind in dict.fromkeys(self.support) if kind != "bremer"]

    @property
    def criterion(self) -> Criterion:
        return Criterion(self.concavity)
