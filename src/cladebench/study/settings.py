"""The settings of a study file."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cladebench.core.names import suggestion
from cladebench.core.overrides import MatrixSettings
from cladebench.core.settings import (
    BayesSettings,
    Characters,
    CommandSettings,
    ConstraintSettings,
    Names,
    OneOrMore,
    ParsimonySettings,
    Settings,
)

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Thresholds = Annotated[tuple[float, ...], OneOrMore, Field(min_length=1, max_length=1000)]
ORIGINAL, FREE = "original", "free"  # the matrix without an experiment, and no hypothesis
PRIOR = "prior-check"  # stands where an experiment's name would


class ConsensusSettings(Settings):
    """The splits that several methods share, each with its least support."""

    type: Literal["consensus"] = "consensus"
    of: Names = Field(min_length=2)
    """The parsimony methods to combine."""


Method = Annotated[
    ParsimonySettings | BayesSettings | ConsensusSettings | CommandSettings,
    Field(discriminator="type"),
]


class BlankSettings(Settings):
    """Cells to make unknown."""

    characters: Characters = Field(min_length=1)
    """The characters whose cells to blank."""
    taxa: Names = ()
    """The taxa or groups in which to blank them. Unset: all."""
    where_unknown: int | None = Field(default=None, ge=1)
    """Blank only the taxa that are unscored for this other character."""
    except_: Names = Field(default=(), alias="except")
    """Taxa or groups to leave as they are."""


class ExperimentSettings(Settings):
    """A change to the matrix, after which every analysis is run again."""

    exclude: Characters = ""
    """Characters to leave out."""
    blank: Annotated[tuple[BlankSettings, ...], OneOrMore] = ()
    """Cells to make unknown."""


class PriorCheckSettings(Settings):
    """Where the prior alone puts the `focal` taxa, once they are a wholly unknown clade."""

    positions: dict[Name, Names] = Field(min_length=2)
    """By name, the taxa or groups of each clade on whose stem they may sit."""
    floating: Names = ()
    """Taxa that may fall inside or outside those clades."""


class QuestionSettings(Settings):
    """Names for parts of a matrix, and what to ask about a disputed placement."""

    outgroup: str | None = None
    """The taxon on which trees are drawn and written. Unset: the first."""
    groups: dict[Name, Names] = {}
    """Named lists of taxa, or of earlier groups, for use wherever taxa are listed."""
    hypotheses: dict[Name, ConstraintSettings] = {}
    """Two or more placements to compare. Each is compared with the first."""
    focal: Names = ()
    """The disputed taxa, whose states the table of characters shows."""
    influence_trees: int = Field(default=400, ge=8, le=20_000)
    """Sampled trees per hypothesis on which each character is fitted."""
    prior_check: PriorCheckSettings | None = None
    """Also find where the prior alone puts the focal taxa."""
    experiments: dict[Name, ExperimentSettings] = {}
    """Changes to the matrix, each rerun and reported beside the original."""
    map: Characters = ""
    """Characters of which to draw stochastic maps."""


class DatasetSettings(QuestionSettings, MatrixSettings):
    """Matrices to simulate or to read. The settings of a matrix file apply to those read."""

    tree: Any = None
    """The true tree: a file or, for a simulation, the settings of a tree to make, or a list of
    either. Without one, the methods are compared with each other."""
    simulate: dict[str, Any] | None = None
    """How to simulate the matrices."""
    replicates: int | None = Field(default=None, ge=1, le=100_000)
    """How many matrices to simulate."""
    matrices: Names = ()
    """Files, folders or patterns such as `downloads/*.nex`."""
    reanalyse_min_ci: float | None = Field(default=None, gt=0, lt=1)
    """Also report the results for only the matrices with at least this CI on the true tree."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        simulated = self.simulate is not None
        if simulated == bool(self.matrices):
            raise ValueError("give either simulate or matrices")
        if simulated and (self.tree is None or self.replicates is None):
            raise ValueError("a simulation needs a tree and replicates")
        if not simulated and not isinstance(self.tree, str | None):
            raise ValueError("the tree of matrices that are read must be one file")
        self.refuse_unless(simulated, "a simulation", "replicates")
        self.refuse_unless(not simulated, "matrices that are read", *MatrixSettings.model_fields)
        self.refuse_unless(self.tree is not None, "a dataset with a tree", "reanalyse_min_ci")
        self.refuse_unless(self.tree is None, "a dataset without a tree", "hypotheses")
        extras = "focal", "influence_trees", "prior_check", "experiments", "map"
        self.refuse_unless(bool(self.hypotheses), "a dataset with hypotheses", *extras)
        if len(self.hypotheses) == 1:
            raise ValueError("give two or more hypotheses")
        if "all" in self.map:
            raise ValueError("map needs the numbers of the characters")
        if self.prior_check and not self.focal:
            raise ValueError("prior_check needs focal taxa")
        if FREE in self.hypotheses or ORIGINAL in self.experiments:
            raise ValueError(f"no hypothesis may be called {FREE}, and no experiment {ORIGINAL}")
        return self


class ThresholdSettings(Settings):
    """Where to collapse weak groups. Changing these reruns no inference."""

    frequency: Thresholds = tuple(range(0, 101, 2))
    """For resampling frequencies and a command's supports: 0, 2, ... 100."""
    gc: Thresholds = tuple(range(-100, 101, 5))
    """For GC: -100, -95, ... 100."""
    posterior: Thresholds = tuple(2.5 * step for step in range(41))
    """For posterior probabilities: 0, 2.5, ... 100. `posterior` uses those from 50 up."""
    bremer: Thresholds = tuple(range(21))
    """For Bremer support under equal weights: 0, 1, ... 20."""
    bremer_implied: Thresholds = (0, *(0.73**power for power in range(19, -1, -1)))
    """For Bremer support under implied weights: 0, then 0.73^19 up to 0.73^0."""
    collapse_gc: float = Field(default=0, ge=-100, le=100)
    """For a matrix without a true tree: the GC at which parsimony trees are also collapsed."""

    @model_validator(mode="after")
    def _reaches_majority(self) -> Self:
        if max(self.posterior) < 50:
            raise ValueError("posterior needs a threshold of 50 or more")
        return self


class FigureSettings(Settings):
    """What to draw. Changing these reruns only the figures and the report."""

    dpi: int = Field(default=200, ge=50, le=1200)
    """The resolution of the PNG files."""
    supports_of: Names = ()
    """The methods whose support measures are compared. Unset: equal weights and the k nearest 3."""
    per_matrix: bool = False
    """Also draw every matrix's own triangle, in one PDF for each dataset."""


class Study(Settings):
    """A study file."""

    name: str = Field(pattern=r"^\w([\w .-]*\w)?$", max_length=100)
    """Results go to `results/NAME/`."""
    seed: int = Field(default=1, ge=0)
    """Every random number derives from this."""
    datasets: dict[Name, DatasetSettings] = Field(min_length=1)
    """The matrices, by name."""
    methods: dict[Name, Method] = Field(min_length=1)
    """The methods, by name. Each is run on every matrix."""
    thresholds: ThresholdSettings = ThresholdSettings()
    """Where to collapse weak groups."""
    figures: FigureSettings = FigureSettings()
    """What to draw."""
    batch_size: int = Field(default=10, ge=1)
    """Matrices in a job. It has no effect on the results."""
    keep_trees: int = Field(default=1000, ge=1)
    """The most trees to store of an analysis in a dataset with a true tree. Supports use all."""

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        combined = {n: m.of for n, m in self.methods.items() if isinstance(m, ConsensusSettings)}
        wanted = {f"methods.{name}.of": parts for name, parts in combined.items()}
        for where, names in (wanted | {"figures.supports_of": self.figures.supports_of}).items():
            for name in names:
                if name not in self.methods:
                    raise ValueError(
                        f"{where}: no method is called {name!r}{suggestion(name, self.methods)}"
                    )
        for name, parts in combined.items():
            if any(self.methods[part].type != "parsimony" for part in parts):
                raise ValueError(f"methods.{name}.of: only parsimony methods can be combined")
        return self

    def parts(self, method: str) -> list[ParsimonySettings]:
        """The parsimony methods that a method is, or combines."""
        settings = self.methods[method]
        members = (
            [self.methods[n] for n in settings.of] if settings.type == "consensus" else [settings]
        )
        return [member for member in members if isinstance(member, ParsimonySettings)]

    def supports(self, method: str) -> dict[str, tuple[float, ...]]:
        """A method's collapse series and their thresholds. The first is its main one."""
        settings, levels = self.methods[method], self.thresholds
        series: dict[str, tuple[float, ...]] = {}
        if settings.type == "bayes":
            series["posterior"] = tuple(level for level in levels.posterior if level >= 50)
            series["posterior-compatible"] = levels.posterior
        elif settings.type == "command" and settings.support:
            series[settings.support] = levels.frequency
        elif parts := self.parts(method):
            for kind in ("symmetric", "jackknife", "bootstrap"):
                if all(kind in part.support for part in parts):
                    series |= {f"{kind}-gc": levels.gc, f"{kind}-frequency": levels.frequency}
            implied = {part.concavity is not None for part in parts}
            if len(implied) == 1 and all("bremer" in part.support for part in parts):
                series["bremer"] = levels.bremer_implied if True in implied else levels.bremer
        return {name: tuple(sorted(set(levels))) for name, levels in series.items()} or {
            "none": (0,)
        }

    def of_type(self, *types: str) -> list[str]:
        """The names of the methods of some types."""
        return [name for name, method in self.methods.items() if method.type in types]
