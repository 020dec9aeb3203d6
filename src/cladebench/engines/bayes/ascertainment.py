"""Laying out the chance that a character could have been collected, for the kernels.

Under `variable` coding the constant patterns could not have been. Under `informative` coding some
taxa may also differ from a background state without making the character informative: for an
unordered character, any number, each with a state of its own; for an ordered one, one taxon below
the background and one above. Only the taxa that are scored count.

Characters of one kind that are conditioned on the same taxa are a *class*, and share that chance.
The classes of one kind are a *block*.

There are far too many patterns to list, so each node carries sums over them, in *rows*, and a small
program says how. A *component* is a run of rows, one per state, that passes along an edge like a
character's partial likelihoods. *Terms* say how two nodes' rows multiply. Each row is repeated for
every class of its block, side by side.

A matrix with unscored cells has about as many classes as characters. Its commonest blocks then skip
the program, for one of the two shortcuts in `shortcut_kernels`.
"""

from math import comb

import numpy as np

from cladebench.engines.bayes.vectors import LANES, padded

PROGRAM, VARIABLE_UNORDERED, INFORMATIVE_BINARY = range(3)  # how a block is computed
BLOCK = np.dtype(
    [
        ("method", np.int64),
        ("kind", np.int64),
        ("classes", np.int64),
        ("first_class", np.int64),  # a multiple of LANES
        ("start", np.int64),  # its first row, or for VARIABLE_UNORDERED its place in `tip_vectors`
        ("first_term", np.int64),
        ("end_term", np.int64),
    ]
)
COMPONENT = np.dtype([(name, np.int64) for name in ("kind", "first", "rows", "classes")])
TERM = np.dtype(
    [(name, np.int64) for name in ("row", "left", "right", "classes")] + [("factor", float)]
)

_NONE, _BELOW, _ABOVE, _BOTH = range(4)  # the odd taxa of an ordered character, as two bits


class Ascertainment:
    """Built up one block at a time.

    Attributes
    ----------
    blocks, components, terms
        Values for BLOCK, COMPONENT and TERM records.
    class_weights
        Per class, the number of characters. It is 0 for those that only pad a block.
    multiplicities, root_weights
        Per row, how many states it stands for, and its weight at the root.
    tip_rows, tip_vectors
        Pieces of two (taxa, ...) arrays: the tips' rows, and their vectors for VARIABLE_UNORDERED.
    """

    def __init__(self, taxa: int, informative: bool, shortcuts: bool) -> None:
        self.informative, self.shortcuts = informative, shortcuts
        self.blocks: list[tuple[int, ...]] = []
        self.components: list[tuple[int, int, int, int]] = []
        self.terms: list[tuple[int, int, int, int, float]] = []
        self.class_weights: list[float] = []
        self.multiplicities: list[float] = []
        self.root_weights: list[float] = []
        self.tip_rows = [np.zeros((taxa, 0), bool)]
        self.tip_vectors = [np.zeros((taxa, 0), np.float32)]

    def add_block(
        self, kind: int, states: int, ordered: bool, scored: np.ndarray, weights: np.ndarray
    ) -> int:
        """Add classes with some weights and scored taxa, bool (taxa, classes). Gives the first."""
        method, start = PROGRAM, len(self.multiplicities)
        first_class, first_term = len(self.class_weights), len(self.terms)
        if ordered:
            self._add_ordered(kind, states, scored)
        elif self.shortcuts and not self.informative:
            method, start = VARIABLE_UNORDERED, sum(each.shape[1] for each in self.tip_vectors)
            self._add_variable_unordered(states, scored)
        elif self.shortcuts and states == 2:
            method = INFORMATIVE_BINARY
            self._add_informative_binary(scored)
        else:
            self._add_unordered(kind, states, scored)
        self.class_weights += padded(weights, 0).tolist()
        self.blocks.append(
            (method, kind, len(weights), first_class, start, first_term, len(self.terms))
        )
        return first_class

    def _add_component(
        self,
        kind: int,
        scored: np.ndarray,
        at_scored_tip: list[bool],
        has_odd_taxa: bool,
        multiplicities: list[int],
        weight: float | np.ndarray,
    ) -> list[int]:
        """Add a component, and give its rows. An unscored tip has any state, and is never odd."""
        first, classes = len(self.multiplicities), scored.shape[1]
        self.components.append((kind, first, len(multiplicities), classes))
        for value, multiplicity in zip(at_scored_tip, multiplicities, strict=True):
            self.tip_rows.append(np.where(scored, value, not has_odd_taxa))
            self.multiplicities += [multiplicity] * classes
            self.root_weights += np.full(classes, weight * multiplicity).tolist()
        return list(range(first, len(self.multiplicities), classes))

    def _add_unordered(self, kind: int, states: int, scored: np.ndarray) -> None:
        """By symmetry, only the number of taxa that differ matters, and a node's state is the
        background (row 0), one that no taxon below has (row 1), or one that one has (row 2)."""
        taxa, classes = scored.sum(axis=0), scored.shape[1]
        rows = []  # by the number of odd taxa
        for odd in range(min(states, taxa.max()) if self.informative else 1):
            # Some taxon has the background. When each has its own state, it could be any of them.
            patterns = (odd < taxa) * comb(states - 1, odd) / np.where(odd == taxa - 1, taxa, 1)
            count = 3 if odd else 2
            tip, multiplicities = [odd == 0, False, odd == 1], [1, states - 1 - odd, odd]
            own = self._add_component(
                kind, scored, tip[:count], odd > 0, multiplicities[:count], patterns
            )
            rows.append(own)
            for row in (0, 1):
                for left in range(odd + 1):
                    pair = rows[left][row], rows[odd - left][row]
                    self.terms.append((own[row], *pair, classes, comb(odd, left)))
            for side in range(1, odd + 1):
                pair = rows[side][2], rows[odd - side][1]
                for left, right in (pair, pair[::-1]):
                    self.terms.append((own[2], left, right, classes, comb(odd - 1, side - 1)))

    def _add_ordered(self, kind: int, states: int, scored: np.ndarray) -> None:
        """For each background in the lower half, a component for each set of odd taxa."""
        for background in range((states + 1) // 2):
            weight = (1 if 2 * background == states - 1 else 2) / states  # for its mirror image
            allowed = {_NONE: range(background, background + 1)}  # the states of a lone tip
            if self.informative:
                allowed[_ABOVE] = range(background + 1, states)
                if background:
                    allowed |= {_BELOW: range(background), _BOTH: range(0)}
            rows = {}
            for odd in sorted(allowed):
                tip = [state in allowed[odd] for state in range(states)]
                rows[odd] = self._add_component(
                    kind, scored, tip, odd != _NONE, [1] * states, weight
                )
                for state in range(states):
                    for left in (left for left in rows if left & odd == left):
                        pair = rows[left][state], rows[odd ^ left][state]
                        self.terms.append((rows[odd][state], *pair, scored.shape[1], 1))

    def _add_variable_unordered(self, states: int, scored: np.ndarray) -> None:
        """For each LANES classes, the two vectors that `shortcut_kernels` explains."""
        unscored = ~padded(scored, True).reshape(len(scored), -1, 1, LANES)
        vectors = unscored * np.array([[1], [1 - states]], np.float32)
        self.tip_vectors.append(vectors.reshape(len(scored), -1))

    def _add_informative_binary(self, scored: np.ndarray) -> None:
        """For each class, the four rows that `shortcut_kernels` explains."""
        rows = np.where(scored[..., None], [True, False, False, True], [True, True, False, False])
        self.tip_rows.append(rows.reshape(len(scored), -1))
        unused = [0.0] * self.tip_rows[-1].shape[1]
        self.multiplicities += unused
        self.root_weights += unused
