"""The engines' settings, declared once for the workflow, the commands and the API."""

import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from cladebench.core.errors import InputError


class Settings(BaseModel):
    """Frozen settings in which an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _no_yes_for_numbers(cls, values: Any) -> Any:
        for name, value in values.items() if isinstance(values, Mapping) else ():
            field = cls.model_fields.get(name)
            if isinstance(value, bool) and field and field.annotation not in (bool, bool | None):
                raise ValueError(f"{str(value).lower()} is not a value of {name}")
        return values

    def refuse_unless(self, applies: bool, where: str, *names: str) -> None:
        """Refuse changes to settings that would be ignored."""
        for name in names:
            if not applies and getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} applies only to {where}")


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build settings, or raise one message that names each bad key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        errors = error.errors()
        # Of a union's complaints, drop those that only say that the value is the other kind.
        telling = [e for e in errors if e["type"] not in ("string_type", "model_type")] or errors
        raise InputError("; ".join(_explain(each, values) for each in telling)) from None


def _explain(error: Any, values: Any) -> str:
    path = []
    for key in error["loc"]:  # follow the user's own keys, skipping the tags of unions
        if (isinstance(values, Mapping) and key in values) or (
            isinstance(values, list) and isinstance(key, int)
        ):
            values = values[key]
        elif error["type"] != "missing" or key != error["loc"][-1]:
            continue
        path.append(str(key + 1 if isinstance(key, int) else key))
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "unknown setting"
    elif error["type"] != "value_error" and not isinstance(error["input"], Mapping | list):
        message += f", not {error['input']!r}"
    return f"{'.'.join(path)}: {message}" if path else message


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _clades(value: Any) -> Any:
    value = _listed(value)
    return value if all(isinstance(item, list | tuple) for item in value) else [value]


def _ranges(value: Any) -> Any:
    text = re.sub(r"\s*-\s*", "-", " ".join(map(str, _listed(value))).replace(",", " "))
    for item in text.split():
        if not re.fullmatch(r"all|[0-9]{1,9}(-[0-9]{1,9})?", item):
            raise ValueError(f"{item!r} is not a character number, a range such as 3-7, or all")
    return " ".join(text.split())


OneOrMore = BeforeValidator(_listed)
Names = Annotated[tuple[str, ...], OneOrMore]
Characters = Annotated[str, BeforeValidator(_ranges)]
Resampling = Literal["symmetric", "jackknife", "bootstrap"]
Coding = Literal["all", "variable", "informative"]


class ConstraintSettings(Settings):
    """Clades that trees must or must not have. Each clade is a list of taxa or groups."""

    require: Annotated[tuple[tuple[str, ...], ...], BeforeValidator(_clades)] = ()
    """Clades that every tree must have."""
    forbid: Annotated[tuple[tuple[str, ...], ...], BeforeValidator(_clades)] = ()
    """Clades that no tree may have."""
    floating: Names = ()
    """Taxa that may fall inside or outside any clade that does not name them."""


class EngineSettings(Settings):
    """What parsimony and Bayesian methods share."""

    constraints: ConstraintSettings = ConstraintSettings()
    """Clades to require or forbid."""
    program: str | None = None
    """The outside engine's executable, when it is not `tnt` or `mb` on the PATH."""
    time_limit: float | None = Field(default=None, gt=0)
    """Seconds after which an outside engine is stopped and the job fails. Unset: a day for TNT,
    a week for MrBayes."""

    @model_validator(mode="after")
    def _native_has_no_program(self) -> Self:
        if getattr(self, "engine", None) == "native" and (self.program or self.time_limit):
            raise ValueError("program and time_limit apply only to an outside engine")
        return self


class ParsimonySettings(EngineSettings):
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


class BayesSettings(EngineSettings):
    """A Bayesian analysis under the Mk model."""

    type: Literal["bayes"] = "bayes"
    engine: Literal["native", "mrbayes"] = "native"
    """The program that samples."""
    states: Literal["observed", "highest-symbol"] = "observed"
    """A character's number of states: those seen in it (lowest to highest, if ordered), or its
    highest symbol plus one, as in MrBayes."""
    coding: Coding | None = None
    """Which characters could have been collected. Unset: a simulation's `keep`, or `variable`."""
    correction: Literal["per-class", "binary"] | None = None
    """Condition each character on its own states and ordering, or use MrBayes's one binary
    correction. Unset: `per-class`, but `binary` for MrBayes, which has no other."""
    rates: Literal["gamma", "equal"] = "gamma"
    """Rates among characters: four gamma categories, or one rate."""
    priors: Literal["gamma-dirichlet", "exponential"] = "gamma-dirichlet"
    """MrBayes 3.2.7's priors, or the exponential ones of 3.2.2."""
    runs: int = Field(default=4, ge=2, le=64)
    """Independent runs, each from its own random tree."""
    chains: int | None = Field(default=None, ge=1, le=32)
    """Chains in a run; all but one are heated. Unset: 1, but 4 for MrBayes."""
    heat: float = Field(default=0.1, gt=0, le=10)
    """Chain i, from 0, is heated to the power 1 / (1 + i * heat)."""
    burnin: float = Field(default=0.25, ge=0, le=0.5)
    """The share of each run to discard."""
    asdsf: float = Field(default=0.01, ge=0.002, le=1)
    """Converged needs this average standard deviation of split frequencies, or less."""
    ess: float = Field(default=400, ge=1, le=100_000)
    """Converged needs this effective sample size, summed over runs, for each parameter."""
    psrf: float = Field(default=1.01, gt=1)
    """Converged needs this potential scale reduction factor, or less, for each parameter."""
    sweeps: int | None = Field(default=None, ge=20)
    """Native engine: run exactly this many sweeps, converged or not."""
    max_sweeps: int = Field(default=1_000_000, ge=20)
    """Native engine: give up, marked as unconverged, after this many sweeps."""
    generations: int | None = Field(default=None, ge=1000, le=2_000_000_000)
    """MrBayes: run exactly this many generations, converged or not."""
    max_generations: int = Field(default=20_000_000, ge=1000, le=2_000_000_000)
    """MrBayes: give up, marked as unconverged, after this many generations."""
    sample_every: int | None = Field(default=None, ge=1)
    """MrBayes: generations between samples. Unset: 100, or more in a long fixed run."""
    consensus: Literal["majority", "all-compatible"] = "majority"
    """The consensus written to `consensus.nex` and `splits.tsv`, and drawn."""

    @model_validator(mode="after")
    def _engine_can_honour(self) -> Self:
        self.refuse_unless(self.engine == "native", "engine: native", "sweeps", "max_sweeps")
        self.refuse_unless(
            self.engine == "mrbayes",
            "engine: mrbayes",
            "generations",
            "max_generations",
            "sample_every",
        )
        if self.engine == "mrbayes" and self.correction == "per-class":
            raise ValueError("MrBayes has only correction: binary")
        if (
            self.sample_every
            and (self.generations or self.max_generations) < 10 * self.sample_every
        ):
            raise ValueError("sample_every leaves fewer than 10 samples in a run")
        return self

    def completed(self, coding: Coding = "variable") -> "BayesSettings":
        """These settings with the unset choices made."""
        native = self.engine == "native"
        return self.model_copy(
            update={
                "coding": self.coding or coding,
                "correction": self.correction or ("per-class" if native else "binary"),
                "chains": self.chains or (1 if native else 4),
            }
        )


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


class CommandSettings(Settings):
    """A user's own program. It runs in an empty folder, without a shell."""

    type: Literal["command"] = "command"
    command: Annotated[tuple[str, ...], BeforeValidator(_words), Field(min_length=1)]
    """The program and its arguments.
    `{matrix}`, `{tree}`, `{seed}` and `{threads}` are filled in."""
    format: Literal["nexus", "phylip", "tnt"] = "nexus"
    """The format in which the program wants the matrix."""
    characters: Coding = "all"
    """The characters to give it. States are numbered from 0, and weights become copies."""
    tree: str = "tree.nwk"
    """The file in which the program leaves its tree. Several trees give their strict consensus."""
    support: str | None = Field(default=None, pattern=r"^[A-Za-z][A-Za-z0-9-]*$")
    """A name for the supports that the tree has as node labels. Unset: it has none."""
    support_scale: float = Field(default=1, gt=0)
    """What to multiply the labels by to get percentages."""
    time_limit: float = Field(default=86_400, gt=0)
    """Seconds after which the program is stopped and the job fails."""

    @model_validator(mode="after")
    def _support_is_its_own(self) -> Self:
        taken = self.support in ("bremer", "none", "split") or str(self.support).endswith("-gc")
        if taken or str(self.support).startswith("posterior"):
            raise ValueError(f"support: {self.support} is a reserved name; choose another")
        return self


InferenceSettings = ParsimonySettings | BayesSettings | CommandSettings
