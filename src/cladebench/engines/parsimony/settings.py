"""The settings of a parsimony method, for our own engine and for TNT."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix
from cladebench.core.settings import OneOrMore
from cladebench.engines.protocol import EngineChoice
from cladebench.models.criterion import Criterion, Extension, Gaps

Resampling = Literal["symmetric", "jackknife", "bootstrap"]
SYMMETRIC_CHANGE = 0.33  # the chance that a character is dropped, and that it is doubled
JACKKNIFE_DELETION = 0.36
_EXTENSION = ("extended_proportion", "extended_limit")
CRITERION_SETTINGS = ("concavity", "gaps", "extended", *_EXTENSION)


class ParsimonySettings(EngineChoice):
    """A parsimony search, with its supports."""

    type: Literal["parsimony"] = "parsimony"
    engine: Literal["native", "tnt"] = "native"
    """The program that searches."""
    concavity: float | None = Field(default=None, gt=0, le=1000)
    """The constant k of implied weighting. Unset: equal weights. In a study, a list makes a method
    for each value, such as `NAME-k3`."""
    extended: bool = False
    """Extended implied weights: the more unscored cells a character has, the lower its own k."""
    extended_proportion: float = Field(default=Extension.proportion, ge=0, le=1)
    """How much homoplasy an unscored cell is taken to hide, as a share of a scored cell's."""
    extended_limit: float = Field(default=Extension.limit, ge=1, le=1000)
    """The most by which extended weights divide a character's k."""
    gaps: Gaps | None = None
    """What a gap means: any state, that the character does not apply, or a state of its own.
    Unset: `missing`, unless the matrix's file asks otherwise."""
    support: Annotated[tuple[Literal[Resampling, "bremer"], ...], OneOrMore] = ("symmetric",)
    """The supports to compute. Each kind of resampling gives a frequency and a GC."""
    replicates: int = Field(default=1000, ge=1, le=1_000_000)
    """Replicates of each kind of resampling."""
    additions: int = Field(default=10, ge=1, le=1000)
    """Random additions in a resampling replicate. Each is improved by short moves, and the best by
    TBR."""
    hits: int = Field(default=10, ge=1, le=1000)
    """Native engine: stop when this many independent attempts have reached the best score. More
    also lengthen the search for other islands of optimal trees."""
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
        self.refuse_unless(self.concavity is not None, "a method with a concavity", "extended")
        self.refuse_unless(self.extended, "extended: true", *_EXTENSION)
        if self.engine == "tnt" and self.gaps == "inapplicable":
            raise ValueError("TNT cannot treat gaps as inapplicable; use engine: native")
        return self

    @property
    def resampling(self) -> list[Resampling]:
        return [kind for kind in dict.fromkeys(self.support) if kind != "bremer"]

    @property
    def criterion(self) -> Criterion:
        extension = Extension(self.extended_proportion, self.extended_limit)
        return Criterion(
            self.concavity, self.gaps or "missing", extension if self.extended else None
        )

    def completed(self, matrix: Matrix) -> Self:
        """These settings with `gaps` set, as a matrix's file asks if they leave it unset."""
        if self.gaps:
            return self
        has_gaps = matrix.has_gaps[matrix.active].any()
        for doubt in matrix.doubts if has_gaps else ():
            raise InputError(
                f"{doubt.cause}. Correct the file, or say what gaps mean with --gaps (in a study "
                "file, gaps in each parsimony method)"
            )
        as_state = has_gaps and matrix.gaps_as_state
        return self.model_copy(update={"gaps": "state" if as_state else "missing"})

    def unused(self) -> set[str]:
        """The settings for extended weights and for gaps, where they ask for nothing."""
        names = set() if self.extended else {"extended", *_EXTENSION}
        return names | {"gaps"} if self.criterion.gaps == "missing" else names
