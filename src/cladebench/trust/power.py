"""Whether a matrix like this one could tell some hypotheses apart."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint
from cladebench.core.splits import meeting
from cladebench.core.support import MAJORITY
from cladebench.tables.placement import FREE
from cladebench.tables.table import Row

Hypotheses = Mapping[str, Sequence[Constraint]]
_DIGITS = 8  # scores that agree to so many places are tied


class Outcome(NamedTuple):
    """What one method makes of one matrix. By hypothesis: its score, of which less is better, and
    whether the free analysis shows it."""

    scores: dict[str, float]
    recovered: dict[str, bool]

    @classmethod
    def of_searches(cls, search: Callable[[str], Analysis], hypotheses: Hypotheses) -> Outcome:
        """`search` gives the analysis under a name. A hypothesis is recovered if the strict
        consensus shows each clade that it requires, and no optimal tree has one that it forbids."""
        free = search(FREE)
        scores = {name: search(name).summary["score"] for name in hypotheses}
        scores[FREE] = min(free.summary["score"], *scores.values())
        strict = free.consensus.tree()
        recovered = {
            name: bool(meeting(free.all_trees, constraints).all())
            and all(constraint.allows(strict) for constraint in constraints)
            for name, constraints in hypotheses.items()
        }
        return cls(scores, recovered)

    @classmethod
    def of_sample(cls, free: Analysis, hypotheses: Hypotheses) -> Outcome:
        """A score is the percentage of the sampled trees that break a hypothesis. Beside only one,
        the free analysis stands for all the other trees."""
        shares = {name: 100 * meeting(free.all_trees, c).mean() for name, c in hypotheses.items()}
        scores = {name: 100 - share for name, share in shares.items()}
        scores[FREE] = max(shares.values())
        return cls(scores, {name: bool(share > MAJORITY) for name, share in shares.items()})

    def lead(self, rival: str, truth: str) -> float:
        """By how much the rival does better than the truth."""
        return round(float(self.scores[truth] - self.scores[rival]), _DIGITS)


def power_rows(
    truth: str, rivals: Sequence[str], real: Outcome, simulated: Sequence[Outcome]
) -> Iterator[Row]:
    """A row for each rival, from matrices that were simulated on the trees of one hypothesis."""
    for rival in rivals:
        leads = np.array([outcome.lead(rival, truth) for outcome in simulated])
        row: Row = {"truth": truth, "rival": rival, "replicates": len(leads)}
        if truth != FREE:
            row["recovered"] = 100 * np.mean([outcome.recovered[truth] for outcome in simulated])
        row |= {"prefers_truth": 100 * np.mean(leads < 0), "tied": 100 * np.mean(leads == 0)}
        row |= {"prefers_rival": 100 * np.mean(leads > 0), "real_lead": real.lead(rival, truth)}
        row |= {"lead_min": leads.min(), "lead_max": leads.max()}
        yield row | {"p": (1 + np.sum(leads >= row["real_lead"])) / (1 + len(leads))}
