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

A matrix with unscored cells has about as many classes as characters. Its unordered blocks then skip
the program, for the shortcuts in `shortcut_kernels`. Under `informative` coding they always do.
"""

from math import perm

import numpy as np

from cladebench.engines.bayes.vectors import LANES, padded

# How a block is computed
PROGRAM, VARIABLE_UNORDERED, INFORMATIVE_BINARY, INFORMATIVE_UNORDERED = range(4)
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

    def __init__(self, taxa: int, informative: bool, has_unscored: bool) -> None:
        self.informative, self.shortcuts = informative, informative or has_unscored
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
        elif not self.shortcuts:
            self._add_constant(kind, states, scored)
        elif not self.informative:
            method, start = VARIABLE_UNORDERED, sum(each.shape[1] for each in self.tip_vectors)
            self._add_variable_unordered(states, scored)
        elif states == 2:
            method = INFORMATIVE_BINARY
            self._add_informative_binary(scored)
        else:
            method = INFORMATIVE_UNORDERED
            self._add_informative_unordered(states, scored)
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

    def _add_constant(self, kind: int, states: int, scored: np.ndarray) -> None:
        """An unordered character with no odd taxon: a node has the background, or another state."""
        for row in self._add_component(kind, scored, [True, False], False, [1, states - 1], 1):
            self.terms.append((row, row, row, scored.shape[1], 1))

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

    def _add_rows(self, at_tips: np.ndarray, root_weights: np.ndarray) -> None:
        """Add a shortcut's rows, from (taxa, classes, ...) and (classes, ...) arrays."""
        self.tip_rows.append(at_tips.reshape(len(at_tips), -1))
        self.multiplicities += [0.0] * root_weights.size  # only the program reads these
        self.root_weights += root_weights.ravel().tolist()

    def _add_informative_binary(self, scored: np.ndarray) -> None:
        """For each class, the four rows that `shortcut_kernels` explains."""
        rows = np.where(scored[..., None], [True, False, False, True], [True, True, False, False])
        self._add_rows(rows, np.ones(rows.shape[1:]))

    def _add_informative_unordered(self, states: int, scored: np.ndarray) -> None:
        """For each class and number of odd taxa, the three rows of `shortcut_kernels`."""
        rows = np.zeros((*scored.shape, states, 3), bool)
        rows[:, :, 0, 0], rows[:, :, 0, 1], rows[:, :, 1, 2] = True, ~scored, scored
        taxa, odd = scored.sum(axis=0)[:, None], np.arange(states)
        # Some taxon has the background. When each has its own state, it could be any of them.
        ways = np.array([float(perm(states - 1, each)) for each in range(states)])
        patterns = (odd < taxa) * ways / np.where(odd == taxa - 1, taxa, 1)
        at_root = np.column_stack([np.ones(states), states - 1 - odd, np.ones(states)])
        self._add_rows(rows, patterns[..., None] * at_root)
