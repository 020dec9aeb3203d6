"""One method's trees, collapsed at each threshold and compared with the true ones."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cladebench.compare.counts import Reference
from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.support import MAJORITY, NO_SUPPORT, POSTERIOR, Scale, Support
from cladebench.core.tree import is_trivial, renumbered, side_without, taxon_set
from cladebench.formats.results import FORMAT_VERSION
from cladebench.tables.table import Row

Thresholds = Mapping[Support, Sequence[float]]


def published_trees(supports: Sequence[Support]) -> dict[str, tuple[Support, float]]:
    """The trees that people publish from a method with these supports, each with its threshold."""
    if POSTERIOR in supports:
        return {"majority rule": (POSTERIOR, MAJORITY)}
    trees: dict[str, tuple[Support, float]] = {"strict consensus": (NO_SUPPORT, 0)}
    if gc := [support for support in supports if support.scale == Scale.GC]:
        trees["GC of 0 or more"] = gc[0], 0
    return trees


class Splits(NamedTuple):
    """Per split of every consensus: its support, whether it is true, and its replicate."""

    values: np.ndarray
    true: np.ndarray
    owner: np.ndarray


def _on_fewer_taxa(
    consensus: Consensus, values: np.ndarray, taxa: tuple[str, ...]
) -> tuple[Consensus, np.ndarray]:
    """A consensus and a support, pruned. Splits that become one last as long as the strongest."""
    kept, strongest = taxon_set(map(consensus.taxa.index, taxa)), dict[int, float]()
    for split, value in zip(consensus.splits, values.tolist(), strict=True):
        side = side_without(renumbered(split, kept), len(taxa))
        if not is_trivial(side, len(taxa)):
            strongest[side] = max(value, strongest.get(side, value))
    return Consensus(taxa, tuple(strongest)), np.array(list(strongest.values()), values.dtype)


def _collapsed(
    analysis: Analysis, reference: Reference, support: Support, thresholds: Sequence[float]
) -> tuple[np.ndarray, Splits]:
    """(thresholds, units, 3): s, d and r. Then the splits, as those of replicate 0."""
    consensus = analysis.consensus_for(support)
    values = np.zeros(len(consensus.splits), int)
    if support != NO_SUPPORT:
        values = consensus.supports[support.source]
    if consensus.taxa != reference.taxa:
        consensus, values = _on_fewer_taxa(consensus, values, reference.taxa)
    kept = support.survives(values, np.array(thresholds)[:, None])
    splits = Splits(values, reference.is_true(consensus.splits), np.zeros(len(values), int))
    return reference.series(consensus, kept), splits


@dataclass(frozen=True, eq=False)
class Scores:
    """One method on some replicates.

    Attributes
    ----------
    counts
        By the name of a support, (replicates, thresholds, units, 3), holding s, d and r.
    published
        The same by the name of a tree as it is published, with one threshold.
    splits
        By the name of a support, the splits that it collapses.
    facts
        Per replicate, its cells in `analyses.tsv`.
    """

    counts: Mapping[str, np.ndarray]
    published: Mapping[str, np.ndarray]
    splits: Mapping[str, Splits]
    facts: list[Row]

    @classmethod
    def of(
        cls, analysis: Analysis, reference: Reference, thresholds: Thresholds, facts: Row
    ) -> Scores:
        """The scores of one replicate. The reference has some or all of its taxa, in order."""
        counts, splits, published = {}, {}, {}
        for support, levels in thresholds.items():
            series, splits[support.name] = _collapsed(analysis, reference, support, levels)
            counts[support.name] = series[None]
        for name, (support, level) in published_trees(list(thresholds)).items():
            published[name] = _collapsed(analysis, reference, support, [level])[0][None]
        return cls(counts, published, splits, [facts])

    @classmethod
    def joined(cls, replicates: Sequence[Scores]) -> Scores:
        """From the scores of one replicate each."""
        first, splits = replicates[0], {}
        for name in first.splits:
            values, true, _ = zip(*(each.splits[name] for each in replicates), strict=True)
            owner = np.repeat(np.arange(len(replicates)), list(map(len, true)))
            splits[name] = Splits(np.concatenate(values), np.concatenate(true), owner)
        return cls(
            {name: np.concatenate([r.counts[name] for r in replicates]) for name in first.counts},
            {n: np.concatenate([r.published[n] for r in replicates]) for n in first.published},
            splits,
            [each.facts[0] for each in replicates],
        )

    def select(self, chosen: np.ndarray) -> Scores:
        """The scores of the replicates marked in bool (replicates)."""
        splits = {}
        for name, (values, true, owner) in self.splits.items():
            kept = chosen[owner]
            splits[name] = Splits(values[kept], true[kept], (np.cumsum(chosen) - 1)[owner[kept]])
        return Scores(
            {name: counts[chosen] for name, counts in self.counts.items()},
            {name: counts[chosen] for name, counts in self.published.items()},
            splits,
            [facts for facts, kept in zip(self.facts, chosen, strict=True) if kept],
        )

    @property
    def unconverged(self) -> int:
        return sum(facts.get("converged") is False for facts in self.facts)

    def as_bytes(self) -> bytes:
        """An NPZ file."""
        arrays = {f"counts {name}": counts for name, counts in self.counts.items()}
        arrays |= {f"published {name}": counts for name, counts in self.published.items()}
        for name, splits in self.splits.items():
            arrays |= {f"{field} {name}": values for field, values in splits._asdict().items()}
        arrays["facts"] = np.array(json.dumps(self.facts))
        stored = io.BytesIO()
        np.savez_compressed(stored, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)
        return stored.getvalue()

    @classmethod
    def load(cls, path: Path) -> Scores:
        with np.load(path) as stored:
            counts, published = (
                {key.removeprefix(kind): stored[key] for key in stored if key.startswith(kind)}
                for kind in ("counts ", "published ")
            )
            splits = {
                name: Splits(*(stored[f"{field} {name}"] for field in Splits._fields))
                for name in counts
            }
            return cls(counts, published, splits, json.loads(stored["facts"].item()))
