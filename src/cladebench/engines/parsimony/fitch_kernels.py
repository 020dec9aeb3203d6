"""Fitch's rule on one block of columns. See `rows` for blocks and planes.

Arguments named `a`, `b`, `out` and `old` are positions of rows in the flattened `Work.sets`.
"""

import numpy as np

from cladebench.compiled.jit import inline
from cladebench.compiled.lanes import Vector, load, opaque, store
from cladebench.engines.parsimony.rows import BINARY_BLOCK, PLANE

ALL = np.uint64(2**64 - 1)
ONE = np.uint64(1)


@inline
def clash(sets: np.ndarray, a: int, b: int, first: int, last: int) -> Vector:
    """The columns of one block, with planes from `first` to `last`, whose two sets are disjoint."""
    shared = load(sets, a + first) & load(sets, b + first)
    shared |= load(sets, a + first + PLANE) & load(sets, b + first + PLANE)
    word = first + BINARY_BLOCK
    while word < last:
        shared |= load(sets, a + word) & load(sets, b + word)
        word = opaque(word + PLANE)
    return shared ^ ALL


@inline
def _merge(
    sets: np.ndarray, out: int, a: int, b: int, old: int, disjoint: Vector, kept: Vector
) -> Vector:
    x, y = load(sets, a), load(sets, b)
    merged = ((x & y) | (disjoint & (x | y))) & kept
    difference = merged ^ load(sets, old)
    store(sets, out, merged)
    return difference


@inline
def fitch_block(
    sets: np.ndarray, out: int, a: int, b: int, old: int, first: int, last: int, kept: Vector
) -> tuple[Vector, Vector]:
    """Combine two rows into a third, leaving the columns that are not `kept` with no state.

    Returns the columns in which that differs from the row `old`, and those that were disjoint.
    """
    disjoint = clash(sets, a, b, first, last)
    word = first + PLANE
    difference = _merge(sets, out + first, a + first, b + first, old + first, disjoint, kept)
    difference |= _merge(sets, out + word, a + word, b + word, old + word, disjoint, kept)
    word += PLANE
    while word < last:
        difference |= _merge(sets, out + word, a + word, b + word, old + word, disjoint, kept)
        word = opaque(word + PLANE)
    return difference, disjoint
