"""What a parsimony search minimises."""

from dataclasses import dataclass

from cladebench.core.support import BREMER, BREMER_IMPLIED, Support


@dataclass(frozen=True)
class Criterion:
    """How steps are counted and weighted.

    Attributes
    ----------
    concavity
        The constant k of implied weighting (Goloboff 1993), or None for equal weights.
    """

    concavity: float | None = None

    @property
    def implied(self) -> bool:
        return self.concavity is not None

    @property
    def bremer(self) -> Support:
        """Bremer support is in the units of the score."""
        return BREMER_IMPLIED if self.implied else BREMER
