"""The settings of a study file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from cladebench.core.names import suggestion
from cladebench.core.settings import Names, Settings, validated
from cladebench.core.support import NO_SUPPORT, Support
from cladebench.engines.consensus import ConsensusSettings, shared_supports
from cladebench.engines.protocol import MethodSettings
from cladebench.engines.registry import engine_for, settings_classes
from cladebench.figures.settings import FigureSettings
from cladebench.study.dataset import DatasetSettings, Name
from cladebench.study.thresholds import ThresholdSettings


def method_types() -> dict[str, type[MethodSettings]]:
    """The settings of each type of method."""
    return settings_classes() | {ConsensusSettings.model_fields["type"].default: ConsensusSettings}


def _method(values: Any) -> Any:
    if isinstance(values, MethodSettings):
        return values
    types = method_types()
    given = values.get("type") if isinstance(values, Mapping) else None
    if not isinstance(given, str) or given not in types:
        raise ValueError(f"a method needs a type, which is one of: {', '.join(types)}")
    return types[given].model_validate(values)


Method = Annotated[SerializeAsAny[MethodSettings], BeforeValidator(_method)]


class Heading(Settings):
    """What can be known of a study before its types of method are."""

    name: str = Field(pattern=r"^\w([\w .-]*\w)?$", max_length=100)
    """Results go to `results/NAME/`."""
    plugins: Names = ()
    """Python files that register engines of your own."""

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        return validated(cls, {key: values[key] for key in cls.model_fields if key in values})

    @property
    def root(self) -> str:
        """The folder of its results."""
        return f"results/{self.name}"


class Study(Heading):
    """A study file."""

    seed: int = Field(default=1, ge=0)
    """Every random number derives from this."""
    datasets: dict[Name, DatasetSettings] = Field(min_length=1)
    """The matrices, by name."""
    methods: dict[Name, Method] = Field(min_length=1)
    """The methods, by name. Each is run on every matrix."""
    series: Literal["whole", "paper"] = "whole"
    """How methods are compared with a true tree: each by the best of its whole collapse series; or
    as in Smith (2019), by GC on the strict consensus and by posteriors from 50 up."""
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
        wanted = {f"methods.{name}.of": each.of for name, each in self.combinations.items()}
        facing = tuple(name for pair in self.figures.side_by_side or () for name in pair)
        drawn = {"figures.supports_of": self.figures.supports_of, "figures.side_by_side": facing}
        for where, names in (wanted | drawn).items():
            for name in names:
                if name not in self.methods:
                    raise ValueError(
                        f"{where}: no method is called {name!r}{suggestion(name, self.methods)}"
                    )
        for where, parts in wanted.items():
            for part in parts:
                if part in self.combinations or not engine_for(self.methods[part]).criterion:
                    raise ValueError(f"{where}: only parsimony methods can be combined")
        supports = {
            support.name
            for name in self.methods
            for support in self.supports(name)
            if not support.own_consensus
        }
        groups = {name for dataset in self.datasets.values() for name in dataset.groups}
        for where, names, known in (
            ("figures.supports: no method gives", self.figures.supports, supports),
            ("figures.label_groups: no group is called", self.figures.label_groups or (), groups),
        ):
            for name in set(names) - known:
                raise ValueError(f"{where} {name!r}{suggestion(name, known)}")
        return self

    @property
    def combinations(self) -> dict[str, ConsensusSettings]:
        """The methods that combine others. An engine runs each of the rest."""
        return {n: each for n, each in self.methods.items() if isinstance(each, ConsensusSettings)}

    def supports(self, method: str) -> list[Support]:
        """The supports by which a method's trees are collapsed. A tree shows the first."""
        parts = self.combinations[method].of if method in self.combinations else [method]
        supports = shared_supports([engine_for(self.methods[part]) for part in parts])
        if self.series == "paper":
            supports = [support for support in supports if not support.own_consensus]
        return supports or [NO_SUPPORT]

    def collapse_series(self, method: str) -> dict[Support, tuple[float, ...]]:
        """Those supports, with their thresholds."""
        return {support: self.thresholds.of(support) for support in self.supports(method)}
