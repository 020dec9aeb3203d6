"""The measures of support for a group, and what each one's numbers mean."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

_ROUNDING = 1e-9
MAJORITY = 50  # per cent
TREE_SHARE = "optimal-trees"  # what a majority-rule consensus of optimal trees has for a support


class Scale(StrEnum):
    """What a support's numbers are. A study has a series of thresholds for each scale."""

    FREQUENCY = "frequency"  # a percentage of replicates
    GC = "gc"  # that, less the percentage with the commonest rival group
    POSTERIOR = "posterior"  # a probability, as a percentage
    BREMER = "bremer"  # steps
    BREMER_IMPLIED = "bremer_implied"  # the score under implied weights
    NONE = "none"


@dataclass(frozen=True)
class Support:
    """A measure by which a consensus can be collapsed.

    Attributes
    ----------
    name
        What tables call it.
    scale
        What its numbers are.
    stored_as
        Its name in `Consensus.supports`, if that is another.
    lowest
        The threshold at which its series is cut, if it is.
    own_consensus
        Whether it belongs to a consensus of its own, in `Analysis.compatible`.
    """

    name: str
    scale: Scale
    stored_as: str | None = None
    lowest: float | None = None
    own_consensus: bool = False

    @classmethod
    def named(cls, name: str) -> Support:
        """The support that a table or a stored consensus means by a name.

        >>> Support.named("jackknife-gc").scale, Support.named("ufboot").scale
        (<Scale.GC: 'gc'>, <Scale.FREQUENCY: 'frequency'>)
        """
        for support in (BREMER, POSTERIOR, POSTERIOR_COMPATIBLE, NO_SUPPORT):
            if name == support.name:
                return support
        return cls(name, Scale.GC if name.endswith("-gc") else Scale.FREQUENCY)

    @classmethod
    def gc_of(cls, resampling: str) -> Support:
        return cls(f"{resampling}-gc", Scale.GC)

    @classmethod
    def frequency_of(cls, resampling: str) -> Support:
        return cls(f"{resampling}-frequency", Scale.FREQUENCY)

    @classmethod
    def compatible_of(cls, resampling: str) -> Support:
        """The frequency of each group in the all-compatible consensus of the replicates."""
        return cls(f"{resampling}-compatible", Scale.FREQUENCY, own_consensus=True)

    @property
    def source(self) -> str:
        """Its name in `Consensus.supports`."""
        return self.stored_as or self.name

    @property
    def is_bremer(self) -> bool:
        return self.scale in (Scale.BREMER, Scale.BREMER_IMPLIED)

    def survives(self, values: np.ndarray, thresholds: np.ndarray | float) -> np.ndarray:
        """Whether each value is kept: Bremer support must exceed a threshold, others reach it."""
        return values >= thresholds + (_ROUNDING if self.is_bremer else -_ROUNDING)


BREMER = Support("bremer", Scale.BREMER)
BREMER_IMPLIED = Support("bremer", Scale.BREMER_IMPLIED)
POSTERIOR = Support("posterior", Scale.POSTERIOR, lowest=MAJORITY)
POSTERIOR_COMPATIBLE = Support("posterior-compatible", Scale.POSTERIOR, stored_as="posterior")
NO_SUPPORT = Support("none", Scale.NONE)
