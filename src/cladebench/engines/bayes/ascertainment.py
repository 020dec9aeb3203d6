"""The probability of the patterns that could not have been collected, as a small program.

Under `variable` coding those are the constant patterns. Under `informative` coding some taxa may
also differ from a background state without making the character informative: for an unordered
character, any number, each with a state of its own; for an ordered one, one taxon below the
background and one above. There are far too many such patterns to list, so each node carries
sums over them, in `rows`. A `component` is a run of rows, one per state, that passes along an
edge like a character's partial likelihoods. `terms` say how two nodes' rows multiply.
"""

from dataclasses import dataclass, field
from math import comb

import numpy as np

COMPONENT = np.dtype([("kind", np.int64), ("first", np.int64), ("rows", np.int64)])
TERM = np.dtype([("row", np.int64), ("left", np.int64), ("right", np.int64), ("factor", float)])


@dataclass
class Program:
    """Built up one class of characters at a time.

    Per row: its value at a tip, how many states it stands for, and its weight at the root.
    `ends` has the end of each class's rows.
    """

    components: list[tuple[int, int, int]] = field(default_factory=list)
    terms: list[tuple[int, int, int, float]] = field(default_factory=list)
    tips: list[float] = field(default_factory=list)
    multiplicities: list[float] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)

    def _component(self, kind: int, tips: list[int], counts: list[int], weight: float) -> int:
        first = len(self.tips)
        self.components.append((kind, first, len(tips)))
        self.tips += tips
        self.multiplicities += counts
        self.weights += [weight * count for count in counts]
        return first

    def add_unordered(self, kind: int, states: int, taxa: int, informative: bool) -> None:
        """By symmetry, only the number of taxa that differ matters, and a node's state is the
        background (row 0), one that no taxon below has (row 1), or one that one has (row 2)."""
        starts = []
        for odd in range(min(states, taxa) if informative else 1):
            patterns = comb(states - 1, odd) / (taxa if odd == taxa - 1 else 1)
            tips = [int(odd == 0), 0, int(odd == 1)][: 2 + (odd > 0)]
            first = self._component(kind, tips, [1, states - 1 - odd, odd][: len(tips)], patterns)
            starts.append(first)
            for row in (0, 1):
                for left in range(odd + 1):
                    pair = starts[left] + row, starts[odd - left] + row
                    self.terms.append((first + row, *pair, comb(odd, left)))
            for side in range(1, odd + 1):
                pair = starts[side] + 2, starts[odd - side] + 1
                for left, right in (pair, pair[::-1]):
                    self.terms.append((first + 2, left, right, comb(odd - 1, side - 1)))
        self.ends.append(len(self.tips))

    def add_ordered(self, kind: int, states: int, informative: bool) -> None:
        """For each background, components for no odd taxon, one below, one above, and both."""
        for background in range((states + 1) // 2):
            weight = (1 if 2 * background == states - 1 else 2) / states
            allowed = [[background], range(background), range(background + 1, states), []]
            starts = []
            for odd in range(4 if informative else 1):
                tips = [int(state in allowed[odd]) for state in range(states)]
                starts.append(self._component(kind, tips, [1] * states, weight))
                for state in range(states):
                    for left in (left for left in range(4) if left & odd == left):
                        pair = starts[left] + state, starts[odd ^ left] + state
                        self.terms.append((starts[odd] + state, *pair, 1))
        self.ends.append(len(self.tips))
