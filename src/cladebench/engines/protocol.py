"""What an engine is. Everything else knows a method only through this."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.files import Files
from cladebench.core.matrix import Matrix
from cladebench.core.settings import Coding, ConstraintSettings, Settings
from cladebench.core.support import Support
from cladebench.models.criterion import Criterion
from cladebench.models.mk import MkModel, refuse_step_matrices

NATIVE = "native"  # the name of an engine that is not chosen by a setting `engine`


class MethodSettings(Settings):
    """The settings of a method. A subclass gives `type` its one value."""

    type: str


class EngineChoice(MethodSettings):
    """The settings of a type of method that has both our own engine and an outside one."""

    engine: str = NATIVE
    constraints: ConstraintSettings = ConstraintSettings()
    """Clades to require or forbid."""
    program: str | None = None
    """The outside engine's executable, when it is not `tnt` or `mb` on the PATH."""
    time_limit: float | None = Field(default=None, gt=0)
    """Seconds after which an outside engine is stopped and the job fails. Unset: a day for TNT,
    a week for MrBayes."""

    @model_validator(mode="after")
    def _native_has_no_program(self) -> Self:
        if self.engine == NATIVE and (self.program or self.time_limit):
            raise ValueError("program and time_limit apply only to an outside engine")
        return self


@dataclass(frozen=True, eq=False)
class Task:
    """One analysis to make.

    Attributes
    ----------
    matrix
        A matrix that `Matrix.for_analysis` has passed.
    threads
        How many the engine may use. They must not change the result.
    folder
        An empty folder for an outside program, or where another engine may keep a checkpoint.
    """

    matrix: Matrix
    constraints: Sequence[Constraint] = ()
    seed: int = 1
    threads: int = 1
    folder: Path | None = None


class Cost(NamedTuple):
    """A generous guess at what one analysis needs, for a cluster's scheduler."""

    seconds: float
    megabytes: float


class Described[S: MethodSettings](NamedTuple):
    """A method of a finished study. `used` has its values in each column of `analyses.tsv`."""

    name: str
    settings: S
    used: Mapping[str, Sequence[Any]]


class Engine[S: MethodSettings](ABC):
    """A way to infer a tree, with one method's settings. Only `run` must be written.

    Attributes
    ----------
    settings_class
        Declares and checks its settings.
    name
        The value of `engine` that chooses it among those of its type.
    results_version
        Raise this when, and only when, its older results are wrong or mean something else.
    outside
        Whether it runs another program, which needs an empty folder.
    kernels
        The module, if any, that imports all of its compiled code.
    file_patterns
        The files that it writes besides those of every analysis.
    references
        The works that `describe` cites, by how it cites them.
    """

    settings_class: ClassVar[type[MethodSettings]]
    name: ClassVar[str] = NATIVE
    results_version: ClassVar[int] = 1
    outside: ClassVar[bool] = False
    kernels: ClassVar[str | None] = None
    file_patterns: ClassVar[tuple[str, ...]] = ()
    references: ClassVar[Mapping[str, str]] = {}

    def __init__(self, settings: S, folders: Sequence[Path] = ()) -> None:
        """`folders` are where to look for its files, besides the working folder."""
        self.settings = settings
        self.folders = folders

    @abstractmethod
    def run(self, task: Task) -> Analysis:
        """Analyse a matrix."""

    # What it needs

    def with_settings(self, **changes: Any) -> Self:
        return type(self)(self.settings.model_copy(update=changes), self.folders)

    def completed(self, matrix: Matrix, coding: Coding | None = None) -> Self:
        """This engine with its unset choices made. `coding` is how a simulation kept characters.

        An engine that can use step matrices must replace this, which refuses them.
        """
        refuse_step_matrices(matrix, f"a method of type {self.settings.type}")
        return self

    def programs(self) -> list[Path]:
        """The outside programs and scripts that it runs. A missing one is an error."""
        return []

    @property
    def environment(self) -> Path | None:
        """A conda environment that has its program, unless the user has chosen one."""
        return None

    def data_files(self) -> list[Path]:
        """Any other files that its results depend on."""
        return []

    def check(self, matrix: Matrix, constraints: Sequence[Constraint]) -> None:
        """Refuse a matrix or constraints that it cannot honour."""

    def compile(self) -> None:
        """Compile or load its kernels."""

    def cost(self, taxa: int, characters: int, threads: int) -> Cost:
        return Cost(seconds=1e-2 * taxa * characters, megabytes=4e-5 * taxa * characters)

    @property
    def most_threads(self) -> int:
        """How many threads one analysis can keep busy."""
        return 1

    # What it gives

    @property
    def criterion(self) -> Criterion | None:
        """If its trees are the most parsimonious ones: by what criterion."""
        return None

    @property
    def model(self) -> MkModel | None:
        """If its trees are a sample from a posterior: under what model."""
        return None

    @property
    def constraints(self) -> ConstraintSettings:
        """The method's own constraints."""
        return ConstraintSettings()

    @property
    def tests_hypotheses(self) -> bool:
        """Whether it is run again under each hypothesis."""
        return bool(self.criterion or self.model)

    def under_hypothesis(self) -> Self:
        """This engine, doing only the work that a comparison of hypotheses uses."""
        return self

    def lighter(self) -> Self:
        """This engine with the shorter runs that will do for each of many simulations."""
        return self

    def supports(self) -> list[Support]:
        """The supports that its consensus has. The first is its main one."""
        return []

    def checked(self, task: Task, analysis: Analysis) -> Analysis:
        """A lone matrix's analysis, with whatever more its tables need."""
        return analysis

    def reduced_supports(
        self, task: Task, analysis: Analysis, reduced: Consensus, remaining: int
    ) -> Consensus:
        """A consensus of only the set of taxa `remaining`, with any supports that it can add."""
        return reduced

    def tables(self, task: Task, analysis: Analysis, outgroup: int) -> Files:
        """More files about a lone matrix's analysis."""
        return {}

    @classmethod
    def describe(cls, methods: Sequence[Described[S]]) -> Iterator[str]:
        """The sentences of a methods paragraph on all the methods that use this engine."""
        for method in methods:
            yield f"Method {method.name} is of type {method.settings.type}."

    # When a stored analysis will do

    def identity(self, matrix: Matrix) -> dict[str, Any]:
        """The settings that decide its result on a matrix, once they are completed."""
        return self.settings.model_dump(mode="json", exclude={"program", "time_limit"})

    def still_right(self, version: int, matrix: Matrix) -> bool:
        """Whether an analysis of a matrix that was made at some `results_version` is right."""
        return version == self.results_version


def tiny_matrix() -> Matrix:
    """Something for an engine to run on in order to compile its kernels."""
    return Matrix.from_cells("abcde", np.array([[1, 1], [1, 1], [2, 1], [2, 2], [2, 2]]))
