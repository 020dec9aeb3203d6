"""The changes that mark each group in every reconstruction on every optimal tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cladebench.core.matrix import Matrix
from cladebench.core.splits import SplitTable
from cladebench.core.tree import Forest, side_without
from cladebench.engines.parsimony.scoring import possible_states
from cladebench.models.criterion import PLAIN, Criterion


class Synapomorphy(NamedTuple):
    """A character that must change on a clade's stem, and the sets of states at its two ends."""

    clade: int
    character: int
    before: int
    after: int


def synapomorphies(
    matrix: Matrix,
    forest: Forest,
    splits: Sequence[int],
    outgroup: int = 0,
    criterion: Criterion = PLAIN,
) -> list[Synapomorphy]:
    """The changes that are unambiguous on every tree, rooted on `outgroup`, by split and character.

    A split that some tree lacks has none. With inapplicable cells, a character must apply at both
    ends of the stem. Where gaps are a state, `ParsimonyCharacters.gap_states` has its number.
    """
    n = matrix.n_taxa
    table = SplitTable.of(forest)
    in_all = np.flatnonzero(table.counts() == len(forest))
    numbers = dict(zip(table.spell(in_all), in_all, strict=True))
    splits = [split for split in splits if split in numbers]
    if not splits:
        return []
    nodes = np.array([n + np.argmax(table.numbers == numbers[s], axis=1) for s in splits]).T
    shape = (len(splits), matrix.n_characters)
    inner, outer = np.zeros(shape, np.uint32), np.zeros(shape, np.uint32)
    certain = np.broadcast_to(matrix.active, shape).copy()
    for trees, columns, sets in possible_states(matrix, forest, criterion):
        rows = np.arange(len(sets))[:, None]
        below = sets[rows, nodes[trees]]
        above = sets[rows, forest.parents[trees][rows, nodes[trees]]]
        certain[:, columns] &= (below & above == 0).all(axis=0)
        inner[:, columns] |= np.bitwise_or.reduce(below, axis=0)
        outer[:, columns] |= np.bitwise_or.reduce(above, axis=0)
    found = []
    for index, character in zip(*np.nonzero(certain), strict=True):
        clade = side_without(splits[index], n, outgroup)
        before, after = (outer, inner) if clade == splits[index] else (inner, outer)
        ends = int(before[index, character]), int(after[index, character])
        found.append(Synapomorphy(clade, int(character), *ends))
    return found
