"""A consensus whose splits carry named supports, and its collapse at a threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cladebench.core.support import Support
from cladebench.core.tree import Tree


@dataclass(frozen=True, eq=False)
class Consensus:
    """A summary of some trees.

    Attributes
    ----------
    splits
        Compatible splits.
    supports
        By the name of a support, one value for each split.
    lengths
        The length of each edge, by its split.
    upper_bounds
        The splits whose Bremer support may be lower than was found.
    """

    taxa: tuple[str, ...]
    splits: tuple[int, ...]
    supports: Mapping[str, np.ndarray] = field(default_factory=dict)
    lengths: Mapping[int, float] | None = None
    upper_bounds: frozenset[int] = frozenset()

    def tree(self, outgroup: int = 0) -> Tree:
        """The consensus as a tree that hangs from the node next to `outgroup`."""
        return Tree.from_splits(self.taxa, self.splits, self.lengths, outgroup)

    def values(self, support: str) -> dict[int, float]:
        """One support, by split."""
        return dict(zip(self.splits, self.supports[support].tolist(), strict=True))

    def collapse(self, support: str, threshold: float) -> Consensus:
        """Keep the splits whose support passes a threshold."""
        return self.keeping(Support.named(support).survives(self.supports[support], threshold))

    def keeping(self, chosen: Sequence[bool] | np.ndarray) -> Consensus:
        """Keep some of the splits, with their supports."""
        kept = np.flatnonzero(chosen)
        return replace(
            self,
            splits=tuple(self.splits[index] for index in kept),
            supports={name: values[kept] for name, values in self.supports.items()},
        )


def shared_consensus(parts: Sequence[Consensus]) -> Consensus:
    """The splits that every part has, each with its least value of every shared support."""
    common = set.intersection(*(set(part.splits) for part in parts))
    splits = tuple(split for split in parts[0].splits if split in common)
    supports = {}
    for name in parts[0].supports:
        if all(name in part.supports for part in parts):
            values = [part.values(name) for part in parts]
            supports[name] = np.array([min(each[split] for each in values) for split in splits])
    bounded = frozenset(split for part in parts for split in part.upper_bounds if split in common)
    return Consensus(parts[0].taxa, splits, supports, upper_bounds=bounded)
