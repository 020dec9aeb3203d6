"""What a parsimony search minimises."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cladebench.core.support import BREMER, BREMER_IMPLIED, Support

Gaps = Literal["missing", "inapplicable", "state"]


@dataclass(frozen=True)
class Extension:
    """The constants of extended implied weighting (Goloboff 2014). The defaults are TNT's.

    Attributes
    ----------
    proportion
        How much homoplasy an unscored cell is taken to hide, as a share of a scored cell's.
    limit
        The most by which a character's homoplasy is taken to be multiplied.
    """

    proportion: float = 0.5
    limit: float = 5.0


@dataclass(frozen=True)
class Criterion:
    """How steps are counted and weighted.

    Attributes
    ----------
    concavity
        The constant k of implied weighting (Goloboff 1993), or None for equal weights.
    gaps
        What a gap means: any state, that the character does not apply (Brazeau, Guillerme &
        Smith 2019), or a state of its own.
    extension
        Under extended implied weights, their constants.
    """

    concavity: float | None = None
    gaps: Gaps = "missing"
    extension: Extension | None = None

    @property
    def implied(self) -> bool:
        return self.concavity is not None

    @property
    def bremer(self) -> Support:
        """Bremer support is in the units of the score."""
        return BREMER_IMPLIED if self.implied else BREMER

    @property
    def first_step(self) -> float:
        """What the first extra step costs, which is the same in every character."""
        return 1.0 if self.concavity is None else 1 / (1 + self.concavity)

    def concavities(self, scored: np.ndarray) -> np.ndarray:
        """Each character's own k, from bool (taxa, characters). It is infinite under equal weights.

        >>> scored = np.array([[True, True], [True, False], [True, False]])
        >>> Criterion(10, extension=Extension()).concavities(scored).tolist()
        [10.0, 5.0]
        """
        concavities = np.full(scored.shape[1], self.concavity or np.inf, float)
        if self.extension is None:
            return concavities
        known = scored.sum(axis=0)
        hidden = self.extension.proportion * (len(scored) - known) / np.maximum(known, 1)
        return concavities / np.minimum(1 + hidden, self.extension.limit)

    def cost(self, extra: np.ndarray, concavities: np.ndarray) -> np.ndarray:
        """What characters with these extra steps and their own k add to a score, at weight 1.

        >>> Criterion(3).cost(np.array([0, 1, 3]), np.array(3.0)).tolist()
        [0.0, 0.25, 0.5]
        """
        if self.concavity is None:
            return extra.astype(float)
        return (1 + concavities) / (1 + self.concavity) * (extra / (extra + concavities))


PLAIN = Criterion()  # equal weights, with gaps as missing
