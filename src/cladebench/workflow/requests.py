"""What each stage is asked. A request is part of its result's key, so it holds no paths."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from cladebench.core.overrides import MatrixSettings
from cladebench.core.settings import ConstraintSettings
from cladebench.core.slugs import slug
from cladebench.core.support import Support
from cladebench.engines.consensus import ConsensusSettings
from cladebench.study.dataset import QuestionSettings
from cladebench.study.plan import Plan
from cladebench.study.settings import Method
from cladebench.tables.placement import FREE, ORIGINAL
from cladebench.trust.settings import GeneratorSettings

# Such a field is no part of the key of a job that does not use it.
_UNLESS_NONE = Field(exclude_if=lambda value: value is None)


class Variant(NamedTuple):
    """One of the analyses of a matrix."""

    method: str
    experiment: str = ORIGINAL
    hypothesis: str = FREE

    @property
    def is_plain(self) -> bool:
        return (self.experiment, self.hypothesis) == (ORIGINAL, FREE)

    def folder(self, result: Path, replicate: str) -> Path:
        """Where it is in its job's result. Only a plain one shares that with other matrices."""
        return result / slug(replicate) if self.is_plain else result


class BatchRequest(BaseModel):
    """A batch of matrices."""

    dataset: str
    replicates: list[str]


class MatricesRequest(BatchRequest):
    """A batch of matrices: simulated by a `recipe`, or else read with some `changes`.

    `named` are the trees and other files as the study writes them, in the order of that input.
    `paired_as` is the name under which a paired grid draws its random numbers.
    """

    named: list[str]
    changes: MatrixSettings | None = None
    recipe: dict[str, Any] | None = None
    seed: int = 0
    paired_as: Annotated[str | None, _UNLESS_NONE] = None
    burnin: Annotated[float | None, _UNLESS_NONE] = None
    score_on: Annotated[str | list[str] | None, _UNLESS_NONE] = None


class ImitationRequest(BatchRequest):
    """A batch of matrices like the replicate `real` of another dataset."""

    real: str
    seed: int


class InferRequest(BaseModel):
    """One method on a batch of matrices.

    Attributes
    ----------
    keep_trees
        The most trees to store. None for a lone matrix, of which everything is stored.
    compatible
        The all-compatible consensus trees that the study scores.
    """

    dataset: str
    replicates: list[str]
    variant: Variant
    settings: Method
    names: QuestionSettings
    seed: int
    keep_trees: int | None
    compatible: list[str]


class CombineRequest(BaseModel):
    replicates: list[str]
    settings: ConsensusSettings
    supports: list[Support]


class ScoreRequest(BaseModel):
    """One method on one dataset. `batches` has the replicates in each input folder."""

    dataset: str
    method: str
    batches: list[list[str]]
    thresholds: list[tuple[Support, tuple[float, ...]]]


class LoneMatrixRequest(BaseModel):
    """A matrix without a true tree. `analyses` says what each input folder of them holds."""

    title: str
    replicate: str
    names: QuestionSettings
    analyses: list[Variant]


class MethodsRequest(LoneMatrixRequest):
    """`supports` has each method's first."""

    supports: dict[str, Support]


class CompareRequest(MethodsRequest):
    """`combined` are the methods that only combine others. `has_focal`: whether any are named."""

    has_focal: bool
    combined: list[str]
    collapse_gc: float


class GeneratorRequest(LoneMatrixRequest):
    """One generator, to be fitted on the trees of the `analyses`."""

    settings: GeneratorSettings
    seed: int


class PowerRequest(LoneMatrixRequest):
    """One method on matrices that are simulated under the hypothesis `truth`.

    `sources` has, for each input generator, the methods on whose trees it simulates.
    """

    method: str
    settings: Method
    truth: str
    sources: list[list[str]]
    replicates: int
    seed: int


class TrustRequest(MethodsRequest):
    """`supports` are those to calibrate, and `constraints` the methods' own. Each of the
    `generators` has the same `batches` of replicates."""

    generators: list[str]
    batches: list[list[str]]
    constraints: list[ConstraintSettings]


class StudyRequest(BaseModel):
    """For a stage that may use any setting. `release` is given if its look is the release's own."""

    plan: Plan
    release: str = ""


class ReportRequest(StudyRequest):
    """`analyses` has the slug of a lone matrix, and the variant, for each input folder of them."""

    analyses: list[tuple[str, Variant]]
