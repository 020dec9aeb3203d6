"""What every engine returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cladebench.core.consensus import POSTERIOR, Consensus
from cladebench.core.tree import Forest


@dataclass(frozen=True, eq=False)
class Analysis:
    """The result of one method on one matrix.

    Attributes
    ----------
    consensus
        The strict consensus of the optimal trees, or the all-compatible consensus of a sample.
    summary
        The score or diagnostics, with the settings, seed and versions. Plain JSON values.
    trees
        The optimal trees, or the samples after burn-in. None when only the consensus is known.
    trace
        For a Bayesian analysis, one array per name with a value for each tree: `run` (from 1),
        `step`, `log_likelihood`, `tree_length` and, with gamma rates, `shape`.
    """

    consensus: Consensus
    summary: Mapping[str, Any]
    trees: Forest | None = None
    trace: Mapping[str, np.ndarray] | None = None

    @property
    def reported(self) -> Consensus:
        """The consensus to show: of a sample, the majority rule unless all was asked for."""
        wanted = self.summary.get("settings", {}).get("consensus")
        if POSTERIOR in self.consensus.supports and wanted != "all-compatible":
            return self.consensus.collapse(POSTERIOR, 50)
        return self.consensus
