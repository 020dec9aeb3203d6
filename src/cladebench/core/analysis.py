"""What every engine returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cladebench.core.consensus import Consensus
from cladebench.core.summary import SampleSummary, Summary
from cladebench.core.support import MAJORITY, POSTERIOR, Support
from cladebench.core.tree import Forest


class Replicates(NamedTuple):
    """The best trees that resampling found, and the replicate that each belongs to, from 0."""

    trees: Forest
    numbers: np.ndarray


@dataclass(frozen=True, eq=False)
class Analysis:
    """The result of one method on one matrix.

    Attributes
    ----------
    consensus
        The strict consensus of the optimal trees, or the all-compatible consensus of a sample.
    facts
        The score or diagnostics, with the settings, seed and versions.
    trees
        The optimal trees, or the samples after burn-in. None when only the consensus is known.
    trace
        For a Bayesian analysis, one array per name with a value for each tree: `run` (from 1),
        `step`, `log_likelihood`, `tree_length` and, with gamma rates, `shape`.
    compatible
        For resampled parsimony, the all-compatible consensus of each kind's replicates, by the
        name of its one support, such as `symmetric-compatible`.
    replicates
        For our own resampling, the trees of each kind's first replicates.
    more_trees
        For parsimony, once it has been checked: optimal binary trees that show whatever steps and
        changes the kept ones do not.
    """

    consensus: Consensus
    facts: Summary = field(default_factory=Summary)
    trees: Forest | None = None
    trace: Mapping[str, np.ndarray] | None = None
    compatible: Mapping[str, Consensus] = field(default_factory=dict)
    replicates: Mapping[str, Replicates] = field(default_factory=dict)
    more_trees: Forest | None = None

    @property
    def all_trees(self) -> Forest:
        """Its `trees`, and any `more_trees`."""
        assert self.trees is not None
        return self.trees + self.more_trees if self.more_trees else self.trees

    def consensus_for(self, support: Support) -> Consensus:
        """The consensus that a support collapses."""
        return self.compatible[support.name] if support.own_consensus else self.consensus

    @property
    def summary(self) -> dict[str, Any]:
        """The facts as plain values, as in `summary.json`."""
        return self.facts.values()

    @property
    def reported(self) -> Consensus:
        """The consensus to show: of a sample, the majority rule unless all was asked for."""
        sampled = isinstance(self.facts, SampleSummary)
        if sampled and self.facts.settings.get("consensus") != "all-compatible":
            return self.consensus.collapse(POSTERIOR.name, MAJORITY)
        return self.consensus
