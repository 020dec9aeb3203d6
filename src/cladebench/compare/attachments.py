"""Pruning many trees, and where each pruned taxon joined the rest."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from cladebench.core.rooting import RootedTree
from cladebench.core.tree import (
    Forest,
    Tree,
    canonical_side,
    compatible,
    evenly_spaced,
    members,
    side_without,
)

_TREES_AT_ONCE = 2000


def on_consensus(places: Iterable[int], rooted: RootedTree) -> tuple[set[int], set[int]]:
    """Edges of binary trees as the splits of a consensus: the branches that they are, and the
    stems of the polytomies in which the rest lie."""
    n, clades = rooted.tree.n_taxa, rooted.tree.clades()
    edges, branches, polytomies = set(rooted.tree.node_splits()), set(), set()
    for place in places:
        if place in edges:
            branches.add(place)
        elif all(compatible(place, edge) for edge in edges):
            sides = place, place ^ clades[-1]
            around = (clade for clade in clades if any(not side & ~clade for side in sides))
            polytomies.add(side_without(min(around, key=int.bit_count), n))
    return branches, polytomies


def _clades(parents: np.ndarray, others: int, n_taxa: int) -> np.ndarray:
    """uint8 (trees, nodes, bytes): which of `others` are below each node, as bits."""
    clades = np.zeros((*parents.shape, -(-n_taxa // 8)), np.uint8)
    for taxon in members(others):
        clades[:, taxon, taxon // 8] = 1 << taxon % 8
    trees = np.arange(len(parents))
    for node in range(parents.shape[1] - 1):
        clades[trees, parents[:, node]] |= clades[:, node]
    return clades


def attachments(forest: Forest, taxa: list[int], others: int) -> list[Counter[int]]:
    """For each of some taxa, how many trees have it on each edge of the tree of `others`.

    Taxa that are not among `others` are passed over. An edge is named by its `canonical_side`.

    >>> from cladebench import parse_trees
    >>> forest = Forest.of(parse_trees("(a,b,(c,(d,e))); (a,b,((c,d),e));"), "abcde")
    >>> [bin(side) for side in attachments(forest, [4], 0b1111)[0]]
    ['0b1000', '0b1100']
    """
    found: list[Counter[int]] = [Counter() for _ in taxa]
    for start in range(0, len(forest), _TREES_AT_ONCE):
        parents = forest.parents[start : start + _TREES_AT_ONCE]
        clades, trees = _clades(parents, others, len(forest.taxa)), np.arange(len(parents))
        sizes = np.bitwise_count(clades).sum(axis=2, dtype=np.int32)
        # A taxon that joins above all the others is on the edge between their two main parts.
        largest_part = np.where(sizes < others.bit_count(), sizes, 0).argmax(axis=1)
        for taxon, counts in zip(taxa, found, strict=True):
            nodes = np.full(len(parents), taxon)
            while (empty := sizes[trees, nodes] == 0).any():
                nodes[empty] = parents[trees, nodes][empty]
            nodes = np.where(sizes[trees, nodes] < others.bit_count(), nodes, largest_part)
            sides = (int.from_bytes(side.tobytes(), "little") for side in clades[trees, nodes])
            counts.update(canonical_side(side, others) for side in sides)
    return found


def pruned_trees(forest: Forest, others: int, most: int) -> Forest:
    """The distinct trees of only the set of taxa `others`, evenly thinned to at most `most`."""
    kept, n = members(others), len(forest.taxa)
    taxa, trees = [forest.taxa[taxon] for taxon in kept], np.arange(len(forest))
    hashes = np.zeros(forest.parents.shape, np.uint64)  # a side's is the sum of its taxa's
    hashes[:, kept] = np.random.default_rng(0).integers(2**64, size=len(kept), dtype=np.uint64)
    for node in range(2 * n - 3):
        hashes[trees, forest.parents[:, node]] += hashes[:, node]
    splits = np.sort(np.minimum(hashes, hashes[:, -1:] - hashes), axis=1)
    splits[:, 1:][splits[:, 1:] == splits[:, :-1]] = 0  # edges that merge count once
    firsts = np.unique((splits * splits).sum(axis=1), return_index=True)[1]
    chosen = forest.take(firsts[evenly_spaced(len(firsts), most)])
    pruned = []
    for parents in chosen.parents.tolist():
        clades = [0] * len(parents)
        for new, old in enumerate(kept):
            clades[old] = 1 << new
        for node, parent in enumerate(parents[:-1]):
            clades[parent] |= clades[node]
        pruned.append(Tree.from_splits(taxa, clades[n:]))
    return Forest.of(pruned, taxa)
