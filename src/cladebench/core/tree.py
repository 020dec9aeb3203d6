"""Trees as arrays of parents, and splits as integers.

A set of taxa is a Python integer with bit i set for taxon i. A split is the side of an edge
that lacks taxon 0.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cladebench.core.names import match_taxa, name_key


def taxon_set(indices: Iterable[int]) -> int:
    """The set with the given taxa in it."""
    return sum(1 << int(index) for index in set(indices))


def members(taxa: int) -> list[int]:
    """The taxa in a set.

    >>> members(0b1010)
    [1, 3]
    """
    return [index for index, bit in enumerate(reversed(bin(taxa))) if bit == "1"]


def side_without(side: int, n_taxa: int, taxon: int = 0) -> int:
    """Whichever of `side` and its complement lacks `taxon`."""
    return side ^ ((1 << n_taxa) - 1) if side >> taxon & 1 else side


def canonical_side(side: int, taxa: int) -> int:
    """Of the two parts into which a side divides some taxa, that without the first of them."""
    return taxa & (~side if side & taxa & -taxa else side)


def renumbered(side: int, taxa: int) -> int:
    """A set of taxa as they are numbered once all but `taxa` are pruned.

    >>> bin(renumbered(0b1010, 0b1110))
    '0b101'
    """
    return taxon_set(new for new, old in enumerate(members(taxa)) if side >> old & 1)


def restored(side: int, taxa: int) -> int:
    """The reverse of `renumbered`."""
    return taxon_set(old for new, old in enumerate(members(taxa)) if side >> new & 1)


def is_trivial(side: int, n_taxa: int) -> bool:
    """Whether every tree has this split."""
    return not 1 < side.bit_count() < n_taxa - 1


def compatible(a: int, b: int) -> bool:
    """Whether one tree can have both splits, given by sides that lack the same taxon."""
    return (a & b) in (0, a, b)


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree that may have polytomies.

    Tips are nodes 0 to n - 1, in the order of `taxa`. Every node comes before its parent, so
    the root is last; its parent is -1. `lengths[i]` belongs to the edge above node i.
    """

    taxa: tuple[str, ...]
    parent: np.ndarray
    lengths: np.ndarray | None = None

    @classmethod
    def from_splits(
        cls,
        taxa: Sequence[str],
        splits: Iterable[int],
        lengths: Mapping[int, float] | None = None,
        outgroup: int = 0,
    ) -> Tree:
        """The tree with these compatible splits, hanging from the node next to `outgroup`."""
        n = len(taxa)
        sides = {side_without(split, n, outgroup) for split in splits if not is_trivial(split, n)}
        clades = [1 << tip for tip in range(n)]
        clades += [*sorted(sides, key=lambda side: (side.bit_count(), side)), (1 << n) - 1]
        parent = [-1] * len(clades)
        highest = list(range(n))  # by a clade's first tip, the highest node built so far
        for node in range(n, len(clades)):
            rest = clade = clades[node]
            while rest:
                child = highest[(rest & -rest).bit_length() - 1]
                parent[child] = node
                rest &= ~clades[child]
            highest[(clade & -clade).bit_length() - 1] = node
        edges = None
        if lengths is not None:
            edges = np.array([lengths.get(side_without(clade, n), 0.0) for clade in clades])
        return cls(tuple(taxa), np.array(parent, np.int32), edges)

    @property
    def n_taxa(self) -> int:
        return len(self.taxa)

    def children(self) -> list[list[int]]:
        """Each node's children."""
        below: list[list[int]] = [[] for _ in self.parent]
        for node, parent in enumerate(self.parent[:-1].tolist()):
            below[parent].append(node)
        return below

    def clades(self) -> list[int]:
        """The taxa below each node."""
        clades = [1 << tip for tip in range(self.n_taxa)] + [0] * (len(self.parent) - self.n_taxa)
        for node, parent in enumerate(self.parent[:-1].tolist()):
            clades[parent] |= clades[node]
        return clades

    def node_splits(self) -> list[int]:
        """The split made by the edge above each node; 0 for the root."""
        n = self.n_taxa
        return [side_without(clade, n) for clade in self.clades()]

    def splits(self) -> set[int]:
        """The splits of the unrooted tree, without those that every tree has."""
        n = self.n_taxa
        return {split for split in self.node_splits()[n:] if not is_trivial(split, n)}

    def split_lengths(self) -> dict[int, float] | None:
        """The length of each edge of the unrooted tree, by its split."""
        if self.lengths is None:
            return None
        lengths: dict[int, float] = {}
        for split, length in zip(self.node_splits()[:-1], self.lengths.tolist(), strict=False):
            lengths[split] = lengths.get(split, 0.0) + length
        return lengths

    def rooted_at(self, outgroup: int) -> Tree:
        """The same unrooted tree, hanging from the node next to a taxon."""
        return Tree.from_splits(self.taxa, self.splits(), self.split_lengths(), outgroup)

    def with_taxa(self, taxa: Sequence[str], against: str = "the matrix") -> Tree:
        """The same tree with its tips numbered and spelt as in `taxa`."""
        if self.taxa == tuple(taxa):
            return self
        order = np.arange(len(self.parent))
        order[match_taxa(self.taxa, taxa, against)] = np.arange(self.n_taxa)
        lengths = None if self.lengths is None else self.lengths[order]
        return Tree(tuple(taxa), self.parent[order], lengths)

    def without(self, names: Iterable[str]) -> Tree:
        """The tree less any of these taxa that it has. Pruning drops the root and the lengths."""
        gone = set(map(name_key, names))
        kept = [tip for tip, name in enumerate(self.taxa) if name_key(name) not in gone]
        if len(kept) == self.n_taxa:
            return self
        sides = (
            taxon_set(new for new, old in enumerate(kept) if split >> old & 1)
            for split in self.splits()
        )
        return Tree.from_splits([self.taxa[old] for old in kept], sides)

    def resolved(self) -> Tree:
        """A binary tree that hangs from the node next to taxon 0; any new edge has length 0."""
        hangs_right = self.parent[0] == len(self.parent) - 1 == 2 * self.n_taxa - 3
        if hangs_right and np.count_nonzero(self.parent == self.parent[0]) == 3:
            return self
        tree = self.rooted_at(0)
        clades = tree.clades()
        splits = tree.splits()
        for children in tree.children()[self.n_taxa :]:
            joined = 0
            for child in children:
                joined |= clades[child] & ~1
                splits.add(joined)
        return Tree.from_splits(self.taxa, splits, tree.split_lengths())


@dataclass(frozen=True, eq=False)
class Forest:
    """Binary unrooted trees on the same taxa, each hanging from the node next to taxon 0.

    `parents` is int32 (trees, 2n - 2) and `lengths` float (trees, 2n - 2), as in `Tree`.
    """

    taxa: tuple[str, ...]
    parents: np.ndarray
    lengths: np.ndarray | None = None

    @classmethod
    def of(cls, trees: Iterable[Tree], taxa: Sequence[str]) -> Forest:
        """Gather trees, resolving any polytomy with edges of length 0."""
        binary = [tree.with_taxa(taxa).resolved() for tree in trees]
        lengths = [tree.lengths for tree in binary if tree.lengths is not None]
        measured = np.array(lengths) if len(lengths) == len(binary) else None
        return cls(tuple(taxa), np.array([tree.parent for tree in binary], np.int32), measured)

    def __len__(self) -> int:
        return len(self.parents)

    def __getitem__(self, index: int) -> Tree:
        lengths = None if self.lengths is None else self.lengths[index].astype(float)
        return Tree(self.taxa, self.parents[index], lengths)

    def __iter__(self) -> Iterator[Tree]:
        return (self[index] for index in range(len(self)))

    def __add__(self, other: Forest) -> Forest:
        """The trees of both, without their lengths."""
        return Forest(self.taxa, np.concatenate([self.parents, other.parents]))

    def take(self, rows: np.ndarray | slice) -> Forest:
        """Some of the trees."""
        lengths = None if self.lengths is None else self.lengths[rows]
        return Forest(self.taxa, self.parents[rows], lengths)


def evenly_spaced(count: int, most: int | None) -> np.ndarray:
    """At most `most` of the numbers below `count`, evenly spread."""
    kept = count if most is None else min(count, most)
    return np.arange(kept) * count // kept
