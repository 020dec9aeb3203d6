"""A rough likelihood that tells a regraft where to look, laid out for `guide_kernels`.

The exact likelihood then accepts or refuses the one place that the guide proposes, so the guide
affects how fast a chain mixes, and never its posterior. It is quick because it has no correction
for coding, and gives each pattern one rate of its own instead of four categories. An ordered
character is recoded as additive binary ones.

Patterns come in groups of 16, sorted by their number of states. All those in a group are given as
many states as its last. A node holds, for each state, its likelihood over the mean of all states'
less 1. That is 0 where nothing is known, shrinks towards 0 along an edge, and needs no rescaling.
The two values of a binary pattern are opposites, so only the first is kept.
"""

from typing import NamedTuple

import numpy as np

from cladebench.compiled.lanes import aligned_zeros
from cladebench.engines.bayes.model import Data
from cladebench.engines.bayes.vectors import LANES, padded
from cladebench.models.mk import MkCharacters


class Guide(NamedTuple):
    """One thread's guide, for n taxa.

    Attributes
    ----------
    binary_lanes
        The lanes of the binary groups, which come first.
    states
        int64 (other groups), the number of states of each.
    patterns, weights
        int64 and float32 (lanes): each one's lane in the `Model`, and its copies.
    unit_decays, decays
        float32 (lanes): how fast a lane's values shrink along an edge, at a rate of 1 and at the
        rate that it has in this sweep.
    partials
        float32 (3n - 2, width): the tree's nodes, then one for each step of a walk along it.
    facing
        int32 (2n - 2), as in `Work`.
    slots, depths
        int32 (2n), scratch: a stack of the edges that a walk has yet to try, each by its near slot
        and its number of steps from the start.
    """

    binary_lanes: int
    states: np.ndarray
    patterns: np.ndarray
    weights: np.ndarray
    unit_decays: np.ndarray
    decays: np.ndarray
    partials: np.ndarray
    facing: np.ndarray
    slots: np.ndarray
    depths: np.ndarray


def _binary_tips(cells: np.ndarray, highest_low: np.ndarray) -> np.ndarray:
    """float32, like `cells`: 1 if a cell has only states up to some state, -1 if only above it."""
    low = ((2 << highest_low) - 1).astype(np.uint32)
    return padded((cells & low > 0).astype(np.float32) - (cells & ~low > 0), 0)


def _multistate_tips(cells: np.ndarray, states: int) -> np.ndarray:
    """float32 (taxa, states * 16), from a group's uint32 (taxa, patterns)."""
    cells = padded(cells, 0)[:, None]
    allowed = (cells >> np.arange(states)[:, None] & 1 > 0) | (cells == 0)
    values = allowed / allowed.mean(axis=1, keepdims=True) - 1
    return np.asarray(values, np.float32).reshape(len(cells), -1)


def new_guide(characters: MkCharacters, data: Data) -> Guide:
    """The guide to the characters that `data` lays out."""
    n, states = len(characters.cells), characters.states
    distinct = np.unique(data.patterns, return_index=True)[1]  # in order of their states
    additive = characters.ordered[distinct] | (states[distinct] == 2)
    steps = [(each, state) for each in distinct[additive] for state in range(states[each] - 1)]
    binary, highest_low = np.array(steps, int).reshape(-1, 2).T
    others = distinct[~additive]
    groups = [others[first : first + LANES] for first in range(0, len(others), LANES)]
    group_states = [states[group].max() for group in groups]
    tips = [_binary_tips(characters.cells[:, binary], highest_low)]
    for group, k in zip(groups, group_states, strict=True):
        tips.append(_multistate_tips(characters.cells[:, group], k))
    partials = aligned_zeros((3 * n - 2, sum(each.shape[1] for each in tips)), np.float32)
    partials[:n] = np.hstack(tips)

    def by_lane(values: np.ndarray) -> np.ndarray:
        return np.concatenate([padded(values[binary], 0), padded(values[others], 0)])

    binary_lanes = tips[0].shape[1]
    lane_states = np.repeat([2, *group_states], [binary_lanes] + [LANES] * len(groups))
    return Guide(
        binary_lanes=binary_lanes,
        states=np.array(group_states, np.int64),
        patterns=by_lane(data.patterns),
        weights=by_lane(data.model.weights[data.patterns]),
        unit_decays=(lane_states * by_lane(1 / (states - 1))).astype(np.float32),
        decays=aligned_zeros(lane_states.shape, np.float32),
        partials=partials,
        facing=np.full(2 * n - 2, -1, np.int32),
        slots=np.zeros(2 * n, np.int32),
        depths=np.zeros(2 * n, np.int32),
    )
