"""The changes that mark each group in every reconstruction on every optimal tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cladebench.core.matrix import Matrix
from cladebench.core.splits import stem_ends
from cladebench.core.tree import Forest, side_without
from cladebench.engines.parsimony.scoring import possible_states
from cladebench.models.criterion import PLAIN, Criterion


class Synapomorphy(NamedTuple):
    """A character that must change on a clade's stem, and the sets of states at its two ends."""

    clade: int
    character: int
    before: int
    after: int


class StemStates(NamedTuple):
    """What every reconstruction on some trees allows. Each array is (clades, characters).

    Where gaps are a state, `ParsimonyCharacters.gap_states` has its number.

    Attributes
    ----------
    inner, outer
        uint32, the sets of states at a clade's own end of its stem, and at the other.
    changes
        bool: whether the character always applies at both ends, and always differs between them.
    inapplicable
        bool: whether, on some tree, the character does not apply at the clade's own end.
    """

    inner: np.ndarray
    outer: np.ndarray
    changes: np.ndarray
    inapplicable: np.ndarray


def stem_states(
    matrix: Matrix, forest: Forest, clades: Sequence[int], criterion: Criterion
) -> StemStates:
    """A clade may be one taxon. One that some tree lacks has no changes."""
    ends, shape = stem_ends(forest, clades), (len(clades), matrix.n_characters)
    inner, outer = np.zeros((2, *shape), np.uint32)
    changes, inapplicable = (
        np.outer((ends[0] >= 0).all(axis=0), matrix.active),
        np.zeros(shape, bool),
    )
    for trees, columns, sets in possible_states(matrix, forest, criterion):
        present = (ends[0, trees] >= 0)[..., None]
        below, above = sets[np.arange(len(sets))[:, None], ends[:, trees]] * present
        changes[:, columns] &= ((below & above == 0) & (below > 0) & (above > 0)).all(axis=0)
        inapplicable[:, columns] |= ((below == 0) & present).any(axis=0)
        inner[:, columns] |= np.bitwise_or.reduce(below, axis=0)
        outer[:, columns] |= np.bitwise_or.reduce(above, axis=0)
    return StemStates(inner, outer, changes, inapplicable)


def changes_on_stems(
    matrix: Matrix, forest: Forest, clades: Sequence[int], criterion: Criterion
) -> list[Synapomorphy]:
    """The changes that are unambiguous on every tree, by clade and character."""
    inner, outer, changes, _ = stem_states(matrix, forest, clades, criterion)
    return [
        Synapomorphy(clades[row], character, int(outer[row, character]), int(inner[row, character]))
        for row, character in np.argwhere(changes).tolist()
    ]


def synapomorphies(
    matrix: Matrix,
    forest: Forest,
    splits: Sequence[int],
    outgroup: int = 0,
    criterion: Criterion = PLAIN,
) -> list[Synapomorphy]:
    """The same for some splits, with the trees rooted on one taxon."""
    clades = [side_without(split, matrix.n_taxa, outgroup) for split in splits]
    return changes_on_stems(matrix, forest, clades, criterion)
