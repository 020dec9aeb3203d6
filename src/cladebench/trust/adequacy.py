"""Whether a generator's matrices resemble the real one (after Mulvey et al. 2025)."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from cladebench.core.characters import state_counts
from cladebench.core.consensus import Consensus
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import evenly_spaced
from cladebench.simulate.fitting import Homoplasy
from cladebench.tables.table import Row
from cladebench.trust.contrast import unsupported_share
from cladebench.trust.generator import Generator
from cladebench.trust.trees import branch_changes

SIMULATIONS = 99  # with the real matrix, that makes each p a whole percentage
UNLIKE = 0.05  # a generator is rejected at this p or below
STATISTICS = {
    "ci": "Consistency index",
    "ri": "Retention index",
    "informative": "Share of characters that are informative",
    "no_homoplasy": "Share of those without homoplasy",
    "steps_sd": "Standard deviation of extra steps",
    "steps_95": "95th percentile of extra steps",
    "commonest_state": "Share of taxa with the commonest state",
    "likeness": "Correlation with the most similar character",
    "terminal": "Share of changes on terminal branches",
    "branch_spread": "Unevenness of changes among branches",
    "unsupported": "Share of inner branches without support",
}
_MOST_COMPARED = 1000  # characters, of which every pair is correlated
_CONSTANT = 1e-9  # a smaller standard deviation is rounding
# The informative share is copied, so it hardly varies. A character or two that are informative only
# through ambiguous cells must not condemn a generator, so its spread is taken to be at least this.
_COPIED = 0.02


def _likeness(has_commonest: np.ndarray, scored: np.ndarray) -> float:
    """The mean of each character's greatest correlation with another, from (taxa, characters)."""
    some = evenly_spaced(scored.shape[1], _MOST_COMPARED)
    has_commonest, scored = has_commonest[:, some], scored[:, some]
    centred = (has_commonest - has_commonest.sum(axis=0) / scored.sum(axis=0)) * scored
    centred /= np.maximum(np.linalg.norm(centred, axis=0), _CONSTANT)
    correlations = np.abs(np.einsum("ta,tb->ab", centred, centred))
    np.fill_diagonal(correlations, 0)
    return float(correlations.max(axis=1).mean())


def statistics(found: Homoplasy) -> np.ndarray:
    """A matrix's value of each of STATISTICS."""
    matrix, extra, informative = found.matrix, found.extra_steps, found.informative
    cells = matrix.cells[:, informative if informative.any() else matrix.cells.any(axis=0)]
    has_commonest = cells >> state_counts(cells).argmax(axis=0).astype(np.uint32) & 1 > 0
    changes = branch_changes(matrix, found.tree)[0][0]
    total = max(changes.sum(), 1)
    values = {
        "ci": found.fit.consistency[0],
        "ri": found.fit.retention[0],
        "informative": informative.sum() / matrix.active.sum(),
        "no_homoplasy": np.mean(extra == 0),
        "steps_sd": extra.std(),
        "steps_95": np.percentile(extra, 95),
        "commonest_state": has_commonest.sum() / np.count_nonzero(cells),
        "likeness": _likeness(has_commonest, cells > 0),
        "terminal": changes[: matrix.n_taxa].sum() / total,
        "branch_spread": changes.std() * len(changes) / total,
        "unsupported": unsupported_share(matrix, found.tree[0]),
    }
    return np.nan_to_num([values[name] for name in STATISTICS], nan=1)


class Adequacy(NamedTuple):
    """`real` is (statistics), and `simulated` is (simulations, statistics)."""

    real: np.ndarray
    simulated: np.ndarray

    @classmethod
    def of(cls, generator: Generator, seed: int) -> Adequacy:
        """The real matrix gets the same tree whatever the seed, so that generators compare."""
        simulated = [
            statistics(Homoplasy.of(generator.simulate(n, seed)[0], derive_seed(seed, "search", n)))
            for n in range(SIMULATIONS)
        ]
        return cls(statistics(Homoplasy.of(generator.template.matrix, 0)), np.array(simulated))

    def _distances(self) -> np.ndarray:
        """(matrices, statistics): standard deviations from the mean, the real matrix's first."""
        values = np.vstack([self.real, self.simulated])
        least = [_COPIED if name == "informative" else _CONSTANT for name in STATISTICS]
        return np.asarray((values - values.mean(axis=0)) / np.maximum(values.std(axis=0), least))

    def p_values(self) -> np.ndarray:
        """For each statistic, the share of all the matrices that are, in some statistic, as far
        from the mean as the real one is in this. So the least is a test of them all at once."""
        distances = np.abs(self._distances())
        return np.asarray((distances.max(axis=1)[:, None] >= distances[0]).mean(axis=0))

    @property
    def p(self) -> float:
        return float(self.p_values().min())

    def rows(self) -> Iterator[Row]:
        """A row for each statistic."""
        low, median, high = np.percentile(self.simulated, [2.5, 50, 97.5], axis=0)
        columns = {"real": self.real, "median": median, "low": low, "high": high}
        columns["p"] = self.p_values()
        for index, (name, label) in enumerate(STATISTICS.items()):
            row: Row = {key: float(values[index]) for key, values in columns.items()}
            yield row | {"statistic": name, "label": label, "unlike": row["p"] <= UNLIKE}


def agreement(trees: Mapping[str, Consensus]) -> float:
    """The percentage of the clades of any method's tree that all of them have."""
    splits = [set(tree.splits) for tree in trees.values()]
    found = set.union(*splits)
    return 100 * len(set.intersection(*splits)) / len(found) if found else 100
