"""Kernels over many trees at once. `parents` is int32 (trees, 2n - 2), as in `Forest`."""

import numpy as np

from cladebench.compiled.jit import inline, kernel
from cladebench.compiled.random_kernels import index_hash


@kernel
def number_splits(
    parents: np.ndarray,
    hashes: np.ndarray,
    keys: np.ndarray,
    known: np.ndarray,
    origins: np.ndarray,
    numbers: np.ndarray,
) -> int:
    """Number the distinct splits. Returns how many there are, or -1 if `origins` is too short.

    hashes: uint64 (2n - 2), scratch.
    keys, known: uint64 and int32 (a power of two, above len(origins)), a zeroed hash table.
    origins: int32 (capacity, 2), receives the tree and node at which each split was first seen.
    numbers: int32 (trees, n - 3), receives the number of the split above each inner node.
    """
    nodes = parents.shape[1]
    n = nodes // 2 + 1
    count = 0
    for tree in range(len(parents)):
        for node in range(nodes):
            hashes[node] = index_hash(node) if node < n else np.uint64(0)
        for node in range(nodes - 1):
            hashes[parents[tree, node]] += hashes[node]
        for node in range(n, nodes - 1):
            slot = np.int64(hashes[node] >> np.uint64(1)) & (len(keys) - 1)
            while keys[slot] != hashes[node] and keys[slot] != 0:
                slot = (slot + 1) & (len(keys) - 1)
            if keys[slot] == 0:
                if count == len(origins):
                    return -1
                keys[slot] = hashes[node]
                known[slot] = count
                origins[count, 0] = tree
                origins[count, 1] = node
                count += 1
            numbers[tree, node - n] = known[slot]
    return count


@kernel
def spell_splits(
    parents: np.ndarray, origins: np.ndarray, inside: np.ndarray, sides: np.ndarray
) -> None:
    """Write the taxa below each (tree, node) of `origins` into `sides`.

    inside: bool (2n - 2), scratch. sides: zeroed uint8 (splits, ceil(n / 8)), little-endian bits.
    """
    nodes = parents.shape[1]
    for split in range(len(origins)):
        tree, top = origins[split, 0], origins[split, 1]
        inside[top] = True
        for node in range(top - 1, -1, -1):
            parent = parents[tree, node]
            inside[node] = parent <= top and inside[parent]
        for tip in range(nodes // 2 + 1):
            sides[split, tip >> 3] |= inside[tip] << (tip & 7)


@inline
def merge_sides(a: int, b: int) -> int:
    """Fitch's step for a constraint's sides (1 inside, 2 outside, 3 floating)."""
    return a & b if a & b else a | b


@kernel
def find_divided(
    parents: np.ndarray, sides: np.ndarray, sets: np.ndarray, divided: np.ndarray
) -> None:
    """Mark the trees in which one edge parts the taxa inside a constraint from those outside.

    That is so exactly when the sides, read as a character, need one step.
    sides: uint8 (n). sets: uint8 (2n - 2), scratch. divided: bool (trees), the result.
    """
    nodes = parents.shape[1]
    for tree in range(len(parents)):
        for node in range(nodes):
            sets[node] = sides[node] if node < len(sides) else 3
        steps = 0
        for step in range(1, nodes):
            child = step % (nodes - 1)  # taxon 0 joins last, as the root's third child
            parent = parents[tree, child]
            steps += sets[parent] & sets[child] == 0
            sets[parent] = merge_sides(sets[parent], sets[child])
        divided[tree] = steps <= 1
