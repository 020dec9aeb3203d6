"""Rooting a tree on an outgroup of one or several taxa, and numbering its nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cladebench.core.tree import Tree, is_trivial, side_without, taxon_set


@dataclass(frozen=True, eq=False)
class RootedTree:
    """A tree whose root has two children: the outgroup and the ingroup.

    Attributes
    ----------
    tree
        Both edges at its root are halves of one edge of the unrooted tree.
    outgroup, ingroup
        Those two children. The ingroup's node carries the supports of their edge.
    stray
        The set of outgroup taxa that fall among the ingroup. Usually it is empty.
    """

    tree: Tree
    outgroup: int
    ingroup: int
    stray: int

    def children(self) -> list[list[int]]:
        """Each node's children as they are drawn: the outgroup, and then smaller clades, first."""
        clades = self.tree.clades()
        return [
            sorted(below, key=lambda c: (c != self.outgroup, clades[c].bit_count(), clades[c]))
            for below in self.tree.children()
        ]

    def preorder(self) -> list[int]:
        """The nodes from the root, each before its children, and so the tips from top to bottom."""
        children, order, stack = self.children(), [], [len(self.tree.parent) - 1]
        while stack:
            order.append(stack.pop())
            stack += reversed(children[order[-1]])
        return order

    def groups(self) -> dict[int, int]:
        """By node, in preorder, the split of each group that is not on every tree."""
        splits, n = self.tree.node_splits(), self.tree.n_taxa
        return {
            node: splits[node]
            for node in self.preorder()[1:]
            if node != self.outgroup and not is_trivial(splits[node], n)
        }


def root_on(tree: Tree, outgroup: Sequence[int]) -> RootedTree:
    """Root a tree on the edge between some taxa and the rest.

    If it has no such edge, the root is below the largest group of them that has the first.

    >>> from cladebench import parse_trees
    >>> [tree] = parse_trees("((a,b),c,(d,e));")
    >>> rooted = root_on(tree, [0, 1])
    >>> bin(rooted.tree.clades()[rooted.ingroup]), bin(root_on(tree, [0, 1, 3]).stray)
    ('0b11100', '0b1000')
    """
    n, first, wanted = tree.n_taxa, outgroup[0], taxon_set(outgroup)
    everything = (1 << n) - 1
    sides = [side_without(split, n, first) ^ everything for split in tree.splits()]
    outside = max((s for s in [1 << first, *sides] if not s & ~wanted), key=int.bit_count)
    inside = outside ^ everything
    # Of a split's two sides, the clade is the one that lies wholly on one side of the root.
    groups = set()
    for side in sides:
        other = side ^ everything
        groups.add(other if not other & inside or not other & outside else side)
    inner = {clade for clade in groups | {outside, inside} if clade.bit_count() > 1}
    clades = [1 << tip for tip in range(n)]
    clades += [*sorted(inner, key=lambda clade: (clade.bit_count(), clade)), everything]
    parent = np.full(len(clades), -1, np.int32)
    for node, clade in enumerate(clades[:-1]):
        above = range(max(node + 1, n), len(clades))
        parent[node] = next(other for other in above if not clade & ~clades[other])
    ends = clades.index(outside), clades.index(inside)
    lengths = None
    if (by_split := tree.split_lengths()) is not None:
        lengths = np.array([by_split.get(side_without(clade, n), 0.0) for clade in clades])
        lengths[list(ends)] /= 2
    return RootedTree(Tree(tree.taxa, parent, lengths), *ends, wanted & inside)


def as_written(tree: Tree) -> RootedTree:
    """A tree with its own root. If that is a polytomy, `outgroup` and `ingroup` are both -1."""
    clades, ends = tree.clades(), tree.children()[-1]
    if len(ends) > 2:
        return RootedTree(tree, -1, -1, 0)
    outgroup, ingroup = sorted(ends, key=lambda node: clades[node].bit_count())
    return RootedTree(tree, outgroup, ingroup, 0)


def number_groups(trees: Iterable[RootedTree]) -> dict[int, int]:
    """A number for every group of some trees, by its split, from 1 at the first tree's root.

    A group has the same number on every tree that has it.
    """
    splits = dict.fromkeys(split for tree in trees for split in tree.groups().values())
    return {split: number for number, split in enumerate(splits, 1)}
