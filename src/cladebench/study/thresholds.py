"""The thresholds at which weak groups are collapsed."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from cladebench.core.settings import OneOrMore, Settings
from cladebench.core.support import MAJORITY, Scale, Support

Thresholds = Annotated[tuple[float, ...], OneOrMore, Field(min_length=1, max_length=1000)]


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
        if max(self.posterior) < MAJORITY:
            raise ValueError(f"posterior needs a threshold of {MAJORITY} or more")
        return self

    def of(self, support: Support) -> tuple[float, ...]:
        """A support's thresholds, from the lowest."""
        levels = {
            Scale.FREQUENCY: self.frequency,
            Scale.GC: self.gc,
            Scale.POSTERIOR: self.posterior,
            Scale.BREMER: self.bremer,
            Scale.BREMER_IMPLIED: self.bremer_implied,
            Scale.NONE: (0,),
        }[support.scale]
        lowest = min(levels) if support.lowest is None else support.lowest
        return tuple(sorted({level for level in levels if level >= lowest}))
