"""The settings of one dataset of a study."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from cladebench.core.names import name_key
from cladebench.core.overrides import MatrixSettings
from cladebench.core.settings import Characters, ConstraintSettings, Names, OneOrMore, Settings
from cladebench.tables.placement import FREE, ORIGINAL
from cladebench.trust.settings import TrustSettings

Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
EXTANT = "extant"
PRIOR = "prior-check"  # stands where an experiment's name would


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

    outgroup: str | tuple[str, ...] | None = None
    """The taxon, taxa or group on which trees are rooted. Unset: the first taxon."""
    groups: dict[Name, Names] = {}
    """Named lists of taxa, or of earlier groups, for use wherever taxa are listed. Trees show
    them."""
    hypotheses: dict[Name, ConstraintSettings] = {}
    """Placements to test. Each is compared with the first or, if there is only one, with the free
    analysis."""
    focal: Names = ()
    """The taxa of interest. They are highlighted, and every other place for each is costed."""
    influence_trees: int | None = Field(default=None, ge=8, le=20_000)
    """Sampled trees per hypothesis on which each character is fitted. Unset: as many as it takes
    to settle the order of the leading characters."""
    prune: Names = ()
    """The taxa or groups to leave out of the reduced consensus. Unset: wildcards are sought."""
    prior_check: PriorCheckSettings | None = None
    """Also find where the prior alone puts the focal taxa."""
    experiments: dict[Name, ExperimentSettings] = {}
    """Changes to the matrix, each rerun and reported beside the original."""
    map: Characters = ""
    """Characters of which to draw stochastic maps."""
    ancestral: Characters = ""
    """Characters whose ancestral states to list and draw. With `all`, they are only listed."""
    majority_rule: bool = False
    """Also give the majority-rule consensus of each method's most parsimonious trees."""

    @property
    def compared(self) -> list[str]:
        """The hypotheses, with the free analysis unless there are two or more."""
        return [*self.hypotheses, FREE] if len(self.hypotheses) < 2 else list(self.hypotheses)

    def expanded(self, names: str | Sequence[str] | None) -> list[str]:
        """Names as they are written, with each group replaced by its taxa."""
        known: dict[str, list[str]] = {}
        for group, listed in self.groups.items():
            known[group] = [taxon for name in listed for taxon in known.get(name, [name])]
        names = [names] if isinstance(names, str) else names or ()
        taxa = (taxon for name in names for taxon in known.get(name, [name]))
        return list({name_key(taxon): taxon for taxon in taxa}.values())


class DatasetSettings(QuestionSettings, MatrixSettings):
    """Matrices to simulate or to read. The settings of a matrix file apply to those read."""

    tree: Any = None
    """The true tree: a file, or a pattern that [pairs a file with each
    matrix](which-method.md#true-trees). For a simulation: one tree; files of trees to draw from;
    the settings of a tree to make; or a list. Without one, methods are compared with each other."""
    burnin: float | None = Field(default=None, ge=0, lt=1)
    """The share to pass over at the start of each file of trees to draw from. Unset: 0.25 of a
    chain from MrBayes, BEAST or RevBayes, and otherwise none."""
    simulate: dict[str, Any] | None = None
    """How to simulate the matrices."""
    replicates: int | None = Field(default=None, ge=1, le=100_000)
    """How many matrices to simulate."""
    paired: bool = False
    """Give the cells of a grid the same trees and characters, as far as their settings allow."""
    score_on: str | tuple[str, ...] = "all"
    """The taxa on which trees are compared with the true one: `all`; `extant`, the youngest tips
    of a dated tree; or some taxa or groups."""
    matrices: Names = ()
    """Files, folders or patterns such as `downloads/*.nex`."""
    reanalyse_min_ci: float | None = Field(default=None, gt=0, lt=1)
    """Also report the results for only the matrices with at least this CI on the true tree."""
    trust: TrustSettings | None = None
    """Simulate matrices like each of these, to learn [how far to trust](how-far.md) its trees.
    `{}` takes the usual settings."""

    @property
    def scored(self) -> str | list[str] | None:
        """EXTANT, or the names of the taxa to score on. None for all."""
        if self.score_on in ("all", EXTANT):
            return EXTANT if self.score_on == EXTANT else None
        return self.expanded(self.score_on)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        simulated = self.simulate is not None
        if simulated == bool(self.matrices):
            raise ValueError("give either simulate or matrices")
        if simulated and (self.tree is None or self.replicates is None):
            raise ValueError("a simulation needs a tree and replicates")
        if not simulated and not isinstance(self.tree, str | None):
            raise ValueError("the tree of matrices that are read must be one file or pattern")
        self.refuse_unless(simulated, "a simulation", "replicates", "paired", "burnin")
        self.refuse_unless(not simulated, "matrices that are read", *MatrixSettings.model_fields)
        scoring = "reanalyse_min_ci", "score_on"
        self.refuse_unless(self.tree is not None, "a dataset with a tree", *scoring)
        lone = "hypotheses", "prune", "focal", "map", "ancestral", "majority_rule", "trust"
        self.refuse_unless(self.tree is None, "a dataset without a tree", *lone)
        extras = "influence_trees", "prior_check", "experiments"
        self.refuse_unless(bool(self.hypotheses), "a dataset with hypotheses", *extras)
        if "all" in self.map:
            raise ValueError("map needs the numbers of the characters")
        if self.prior_check and not self.focal:
            raise ValueError("prior_check needs focal taxa")
        if FREE in self.hypotheses or ORIGINAL in self.experiments:
            raise ValueError(f"no hypothesis may be called {FREE}, and no experiment {ORIGINAL}")
        return self
