"""What each job of the workflow is told. Snakemake reruns a job when this changes.

A job holds only what affects its result, and a hash of the source that computes it.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from cladebench.core.settings import InferenceSettings
from cladebench.study.plan import Dataset, Plan
from cladebench.study.settings import FREE, ORIGINAL, ConsensusSettings, QuestionSettings


class Job(BaseModel):
    source: str


class CompileJob(Job):
    engine: Literal["parsimony", "bayes"]


class MatricesJob(Job):
    """`contents` are digests of the files that it reads, since an edited one may look older."""

    dataset: Dataset
    contents: list[str]
    seed: int


class InferJob(Job):
    """`matrices` and `scratch` hold a folder per replicate. Without `keep_trees`, all is stored."""

    dataset: str
    replicates: list[str]
    method: str
    settings: Annotated[InferenceSettings, Field(discriminator="type")]
    names: QuestionSettings
    seed: int
    matrices: str
    scratch: str
    keep_trees: int | None
    experiment: str = ORIGINAL
    hypothesis: str = FREE


class CombineJob(Job):
    replicates: list[str]
    settings: ConsensusSettings
    supports: list[str]
    parts: list[str]


class ScoreJob(Job):
    """`matrices` and `analyses` are by replicate. `tree` is None if each replicate has its own."""

    subject: str
    supports: dict[str, tuple[float, ...]]
    tree: str | None
    contents: list[str]
    matrices: dict[str, str]
    analyses: dict[str, str]


class PlanJob(Job):
    """A job that may read any result of the study, about some dataset or matrix."""

    plan: Plan
    subject: str = ""
    extra: dict[str, Any] = {}
