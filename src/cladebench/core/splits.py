"""Counting splits over many trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.support import POSTERIOR
from cladebench.core.tree import Forest, compatible, is_trivial, side_without
lazy from cladebench.core.split_kernels import find_divided, number_splits, spell_splits


@dataclass(frozen=True, eq=False)
class SplitTable:
    """The distinct splits of a forest, told apart by 64-bit hashes.

    `numbers` is int32 (trees, n - 3): the split above each inner node but the root.
    `origins` is int32 (splits, 2): a tree and node that show each split.
    """

    forest: Forest
    numbers: np.ndarray
    origins: np.ndarray

    @classmethod
    def of(cls, forest: Forest) -> SplitTable:
        parents = np.ascontiguousarray(forest.parents, np.int32)
        numbers = np.empty((len(forest), len(forest.taxa) - 3), np.int32)
        hashes = np.empty(parents.shape[1], np.uint64)
        capacity = 1 << (numbers.size // 16 + numbers.shape[1]).bit_length()
        while True:
            keys, known = np.zeros(2 * capacity, np.uint64), np.empty(2 * capacity, np.int32)
            origins = np.empty((capacity, 2), np.int32)
            count = number_splits(parents, hashes, keys, known, origins, numbers)
            if count >= 0:
                return cls(forest, numbers, origins[:count])
            capacity *= 4

    def counts(self, where: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How often each split occurs, in the trees or at the nodes that `where` selects."""
        return np.bincount(self.numbers[where].ravel(), minlength=len(self.origins))

    def counts_by_run(self, runs: int) -> np.ndarray:
        """(runs, splits): `counts` in each of some equal runs of the trees."""
        length = len(self.forest) // runs
        return np.array([self.counts(slice(r * length, (r + 1) * length)) for r in range(runs)])

    def spell(self, numbers: np.ndarray) -> list[int]:
        """The taxa of some splits."""
        parents = np.ascontiguousarray(self.forest.parents, np.int32)
        sides = np.zeros((len(numbers), (len(self.forest.taxa) + 7) // 8), np.uint8)
        spell_splits(parents, self.origins[numbers], np.empty(parents.shape[1], bool), sides)
        return [int.from_bytes(side.tobytes(), "little") for side in sides]

    def ranked(self, counts: np.ndarray) -> Iterator[tuple[int, int]]:
        """The number and taxa of each split with a count above zero, commonest first."""
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        for start in range(0, len(order), 512):
            numbers = order[start : start + 512]
            yield from zip(numbers.tolist(), self.spell(numbers), strict=True)

    def all_compatible(self, counts: np.ndarray) -> dict[int, int]:
        """By its taxa, the number of each split that fits with all the commoner ones chosen."""
        chosen: dict[int, int] = {}
        for number, split in self.ranked(counts):
            if all(compatible(split, other) for other in chosen):
                chosen[split] = number
                if len(chosen) == len(self.forest.taxa) - 3:
                    break
        return chosen


def stem_ends(forest: Forest, clades: Sequence[int]) -> np.ndarray:
    """int (2, trees, clades): the node at each clade's own end of its stem, and at the other end.

    A clade may be one taxon. Both are -1 where a tree lacks it.
    """
    n, table = len(forest.taxa), SplitTable.of(forest)
    numbers = {split: i for i, split in enumerate(table.spell(np.arange(len(table.origins))))}
    ends = np.full((2, len(forest), len(clades)), -1)
    for column, clade in enumerate(clades):
        below = side_without(clade, n)
        if is_trivial(clade, n):
            below = min(clade, clade ^ ((1 << n) - 1), key=int.bit_count)
            trees, nodes = np.arange(len(forest)), np.full(len(forest), below.bit_length() - 1)
        else:
            trees, nodes = np.nonzero(table.numbers == numbers.get(below, -1))
            nodes += n
        pair = np.array([nodes, forest.parents[trees, nodes]])
        ends[:, trees, column] = pair if below == clade else pair[::-1]
    return ends


def posterior_consensus(forest: Forest) -> Consensus:
    """The all-compatible consensus of a sample, with each edge's mean length where it occurs.

    Its splits at 50% and above are the majority-rule consensus.
    """
    n = len(forest.taxa)
    table = SplitTable.of(forest)
    counts = table.counts()
    chosen = table.all_compatible(counts)
    numbers = list(chosen.values())
    lengths = None
    if forest.lengths is not None:
        sums = np.bincount(table.numbers.ravel(), forest.lengths[:, n:-1].ravel())
        lengths = dict(zip(chosen, (sums / counts)[numbers].tolist(), strict=True))
        tips = forest.lengths[:, :n].mean(axis=0, dtype=float)
        lengths |= {side_without(1 << tip, n): float(tips[tip]) for tip in range(n)}
    supports = {POSTERIOR.name: 100 * counts[numbers] / len(forest)}
    return Consensus(forest.taxa, tuple(chosen), supports, lengths)


def meeting(forest: Forest, constraints: Sequence[Constraint]) -> np.ndarray:
    """bool (trees): which trees meet all the constraints."""
    parents = np.ascontiguousarray(forest.parents, np.int32)
    met = np.ones(len(forest), bool)
    divided = np.empty(len(forest), bool)
    for constraint in constraints:
        sides = constraint.sides(len(forest.taxa))
        find_divided(parents, sides, np.empty(parents.shape[1], np.uint8), divided)
        met &= divided == constraint.required
    return met
