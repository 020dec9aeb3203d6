"""The search for the set of taxa whose removal best resolves a consensus.

Wildcards hide each other: a group may appear only once several have all gone. So a move prunes a
whole set, namely the taxa that keep one split out of the consensus (as with the dropsets of
Pattengale et al. 2011), or puts one taxon back.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from cladebench.core.splits import SplitTable
from cladebench.core.tree import Forest, is_trivial, members

TAXON_COST = 0.4  # in groups: what pruning a taxon must gain, beyond the group that goes with it
FEWEST_TAXA = 4  # that can have a group

# In a sample, a group's worth rises from 0 to 1 between these shares of the trees. Lifting a group
# from 49% to 51% is thus worth next to nothing.
_WORTHLESS, _WHOLE = 0.5, 0.75
_MODEL_TREES = 3  # whose splits are the targets, besides the commonest splits
_MOST_TARGETS = 300  # splits for which to find a set, in one step
_LARGEST_SET = 15  # taxa in one move
_DETOURS = 6  # once no move gains: losing moves to follow with a second move
_SHORT_DETOURS = 30  # and those to follow only by putting taxa back


def _as_words(sets: Iterable[int], n_taxa: int) -> np.ndarray:
    """uint64 (sets, words), with a bit for each taxon."""
    words = -(-n_taxa // 64)
    packed = b"".join(each.to_bytes(8 * words, "little") for each in sets)
    return np.frombuffer(packed, "<u8").reshape(-1, words)


def _as_set(words: np.ndarray) -> int:
    return int.from_bytes(words.tobytes(), "little")


def _sizes(words: np.ndarray) -> np.ndarray:
    """How many bits are set along the last axis."""
    return np.bitwise_count(words).sum(axis=-1, dtype=np.int64)


class Prunings:
    """The consensus of some trees without any set of taxa. It is strict, or else by majority."""

    def __init__(self, forest: Forest, strict: bool) -> None:
        self.strict, self.n_taxa, self._n_trees = strict, len(forest.taxa), len(forest)
        self._everyone = (1 << self.n_taxa) - 1
        table = SplitTable.of(forest)
        self._numbers, self._counts = table.numbers, table.counts()
        self._splits = table.spell(np.arange(len(self._counts)))
        self._words = _as_words(self._splits, self.n_taxa)
        bits = np.unpackbits(self._words.view(np.uint8), axis=1, bitorder="little")
        self._holds = np.ascontiguousarray(bits[:, : self.n_taxa].T)  # by taxon and split
        self._sizes = _sizes(self._words)

        # A side's hash is the sum of its taxa's, so pruning one is a subtraction.
        self._taxon_hashes = np.random.default_rng(0).integers(2**64, size=self.n_taxa, dtype="u8")
        self._hashes = np.zeros(len(self._splits), np.uint64)
        for holds, value in zip(self._holds, self._taxon_hashes, strict=True):
            self._hashes += holds * value

        self._trees = np.zeros((len(self._splits), -(-len(forest) // 64)), np.uint64)  # by split
        for tree, numbers in enumerate(table.numbers):
            self._trees[numbers, tree // 64] |= np.uint64(1 << tree % 64)
        self._values: dict[int, float] = {}

    def _merged(self, pruned: int, share: float) -> tuple[np.ndarray, np.ndarray]:
        """For each group in at least a share of the pruned trees: one of its splits, its share."""
        gone, left = members(pruned), members(self._everyone & ~pruned)
        hashes, sizes = self._hashes.copy(), self._sizes.copy()
        for taxon in gone:
            hashes -= self._holds[taxon] * self._taxon_hashes[taxon]
            sizes -= self._holds[taxon]
        hashes = np.minimum(hashes, self._taxon_hashes[left].sum() - hashes)  # of either side
        order = np.flatnonzero((sizes > 1) & (sizes < len(left) - 1))
        order = order[np.argsort(hashes[order])]
        if not len(order):
            return order, np.zeros(0)
        firsts = np.flatnonzero(np.append(True, np.diff(hashes[order]) != 0))
        lengths = np.diff(firsts, append=len(order))

        # A tree can have two splits that merge, so the sum of their counts is only an upper bound.
        likely = np.add.reduceat(self._counts[order], firsts) >= share * self._n_trees
        order, lengths = order[np.repeat(likely, lengths)], lengths[likely]
        firsts = np.cumsum(lengths) - lengths
        shares = _sizes(np.bitwise_or.reduceat(self._trees[order], firsts)) / self._n_trees
        return np.minimum.reduceat(order, firsts)[shares >= share], shares[shares >= share]

    def groups(self, pruned: int, share: float = 1) -> list[int]:
        """The groups in at least a share of the pruned trees, as sides without the first taxon."""
        left = self._everyone & ~pruned
        first = left & -left
        splits = (self._splits[number] for number in self._merged(pruned, share)[0])
        return sorted(left & (~split if split & first else split) for split in splits)

    def worth(self, pruned: int) -> float:
        """The groups in the consensus, where those that are barely in a majority count for less."""
        if self.strict:
            return len(self._merged(pruned, 1)[1])
        shares = np.sort(self._merged(pruned, _WORTHLESS)[1])
        return float(np.minimum((shares - _WORTHLESS) / (_WHOLE - _WORTHLESS), 1).sum())

    def value(self, pruned: int) -> float:
        """What the search maximises: the worth, less a cost for each taxon pruned."""
        if pruned not in self._values:
            self._values[pruned] = round(self.worth(pruned) - TAXON_COST * pruned.bit_count(), 9)
        return self._values[pruned]

    def _targets(self, pruned: int) -> list[int]:
        """Splits that might join the consensus: the commonest, and those of a few trees."""
        left = self._everyone & ~pruned
        commonest = np.argsort(-self._counts, kind="stable")[: 2 * self.n_taxa]
        models = self._numbers[:: -(-self._n_trees // _MODEL_TREES)].ravel()
        have = set(self.groups(pruned, 1 if self.strict else _WHOLE))
        targets = []
        for number in [*models.tolist(), *commonest.tolist()]:
            side = self._splits[number] & left
            if not is_trivial(side, left.bit_count()) and not {side, left ^ side} & have:
                targets.append(side)
                have.add(side)
        return targets[:_MOST_TARGETS]

    def _obstacles(self, target: int, pruned: int) -> Iterator[int]:
        """Sets of taxa without which enough of the trees have a split.

        In each tree they are the taxa that must change sides to turn its nearest split into this.
        """
        left = self._everyone & ~pruned
        side, everyone = _as_words([target, left], self.n_taxa)
        moved = (self._words ^ side) & everyone
        distances = _sizes(moved)
        flipped = 2 * distances > left.bit_count()
        distances[flipped] = left.bit_count() - distances[flipped]
        nearest = self._numbers[np.arange(self._n_trees), distances[self._numbers].argmin(axis=1)]
        needed = np.where(flipped[nearest, None], moved[nearest] ^ everyone, moved[nearest])
        if self.strict:
            yield _as_set(np.bitwise_or.reduce(needed))
            return
        # Take in the trees' sets one by one, each time that which wins most trees for each taxon.
        taken = np.zeros_like(side)
        while needed.any() and _sizes(taken) < _LARGEST_SET:
            waiting = needed[needed.any(axis=1)]
            keys = (waiting * self._taxon_hashes[: len(side)]).sum(axis=1)
            _, firsts, trees = np.unique(keys, return_index=True, return_counts=True)
            taken |= waiting[firsts[np.argmax(trees / _sizes(waiting[firsts]))]]
            needed &= ~taken
            share = 1 - needed.any(axis=1).mean()
            if share > _WORTHLESS:
                yield _as_set(taken)
            if share >= _WHOLE:
                return

    def _larger(self, pruned: int, keep: int) -> list[int]:
        """The sets that one more pruning can lead to, the best first."""
        sets = {1 << taxon for taxon in members(self._everyone & ~pruned)}
        for target in self._targets(pruned):
            sets.update(self._obstacles(target, pruned))
        larger = {pruned | each & ~keep for each in sets if each.bit_count() <= _LARGEST_SET}
        allowed = (each for each in larger if each.bit_count() <= self.n_taxa - FEWEST_TAXA)
        return sorted(set(allowed) - {pruned}, key=lambda each: (-self.value(each), each))

    def _trimmed(self, pruned: int) -> int:
        """A set, after putting back one by one the taxa whose removal does not pay."""
        while pruned:
            smaller = max((pruned ^ 1 << taxon for taxon in members(pruned)), key=self.value)
            if self.value(smaller) < self.value(pruned):
                break
            pruned = smaller
        return pruned

    def best(self, keep: int = 0, start: int = 0) -> int:
        """The set of taxa with the greatest value that a search from `start` finds.

        keep: taxa that may not be in it.
        """
        pruned = max(0, self._trimmed(start), key=self.value)
        while True:
            larger = self._larger(pruned, keep)
            better = max([pruned, *map(self._trimmed, larger[:1])], key=self.value)
            if better == pruned:
                better = max([pruned, *self._detours(pruned, larger, keep)], key=self.value)
            if better == pruned:
                return pruned
            pruned = better

    def _detours(self, pruned: int, larger: list[int], keep: int) -> Iterator[int]:
        """Where some moves that lose at first can lead."""
        yield from map(self._trimmed, larger[:_SHORT_DETOURS])
        merged, most = pruned, min(pruned.bit_count() + _LARGEST_SET, self.n_taxa - FEWEST_TAXA)
        several = [each for each in larger if (each ^ pruned).bit_count() > 1]
        for each in several[:_SHORT_DETOURS]:  # sets that pay only together
            if (merged | each).bit_count() <= most:
                merged |= each
                yield self._trimmed(merged)
        for each in several[:_DETOURS]:
            yield from map(self._trimmed, self._larger(each, keep)[:1])
