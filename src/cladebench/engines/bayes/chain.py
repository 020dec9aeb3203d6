"""The state of a run of chains, and what it samples from, as the kernels see them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cladebench.compiled.lanes import aligned
from cladebench.core.constraints import Constraint, random_tree
from cladebench.engines.bayes.gamma import rate_table
from cladebench.engines.bayes.settings import BayesSettings
from cladebench.engines.bayes.workspace import SLOTS, slots_of

LENGTH, SCALE, SHAPE, LEAP, INTERCHANGE, REGRAFT = range(6)  # the moves; the first three are tuned
CHANCES = 0.3, 0.4, 0.5, 0.6, 0.1, 1.0  # of trying each move, at each opportunity
MIN_LENGTH, MAX_LENGTH = 1e-8, 100.0  # of an edge, as in MrBayes
_START_SHAPES, _START_LENGTHS = (0.5, 2), (0.02, 0.1)  # the ranges of a chain's random start
_WORD = 64  # constraints, one to a bit

CHAIN = np.dtype(
    [
        ("log_likelihood", float),
        ("total", float),  # the tree's length
        ("shape", float),
        ("nominal_total", float),  # a draw near `total`, fixed for a sweep, that scales the guide
    ]
)


class Target(NamedTuple):
    """The prior, and how often to try each move.

    The log prior of branch lengths that total T is -length_rate * T - length_power * log T.
    chances: float64 (6), by move: the chance of trying it at each opportunity.
    rate_table: see `gamma.rate_table`.
    sides: uint64 (words, 2n - 2, 2), for 64 constraints a word, whether a tip may be inside and
        outside each. The rows of inner nodes are scratch.
    forbidden: uint64 (words), the constraints whose split must be absent.
    trial: int32 (slots), scratch: the links of a proposed tree, to check against constraints.
    """

    length_rate: float
    length_power: float
    shape_rate: float
    chances: np.ndarray
    rate_table: np.ndarray
    sides: np.ndarray
    forbidden: np.ndarray
    trial: np.ndarray


class Run(NamedTuple):
    """Everything that a run needs in order to go on. Chains are listed from cold to hot.

    links, edges, lengths: (chains, ...), as in `Work`. chains: CHAIN records.
    powers: float64 (chains), to which each raises the likelihood.
    windows: float64 (chains, 3), the width of each tuned move. stream: uint64 (1).
    changes: float32 (chains, patterns), about how often each pattern changes on the tree. These
        set the rates of the guide, and like the windows are fixed once tuning ends.
    """

    links: np.ndarray
    edges: np.ndarray
    lengths: np.ndarray
    chains: np.ndarray
    powers: np.ndarray
    windows: np.ndarray
    stream: np.ndarray
    changes: np.ndarray


def new_target(n: int, settings: BayesSettings, constraints: Sequence[Constraint]) -> Target:
    words = -(-len(constraints) // _WORD)
    sides = np.full((words, 2 * n - 2, 2), ~np.uint64(0))
    forbidden = np.zeros(words, np.uint64)
    for index, constraint in enumerate(constraints):
        word, bit = index // _WORD, np.uint64(1 << index % _WORD)
        for side in (0, 1):
            sides[word, np.flatnonzero(constraint.sides(n) == 2 - side), side] ^= bit
        forbidden[word] |= bit * np.uint64(not constraint.required)
    if settings.priors == "exponential":
        length_rate, length_power, shape_rate = 10.0, 0.0, 2.0
    else:  # an exponential total, divided uniformly among the 2n - 3 edges
        length_rate, length_power, shape_rate = 0.1, 2.0 * n - 4, 1.0
    chances = np.array(CHANCES)
    chances[[SHAPE, LEAP]] *= settings.rates == "gamma"
    trial = np.zeros(SLOTS * (2 * n - 2), np.int32)
    return Target(
        length_rate, length_power, shape_rate, chances, rate_table(), sides, forbidden, trial
    )


def new_run(
    taxa: Sequence[str],
    patterns: int,
    settings: BayesSettings,
    constraints: Sequence[Constraint],
    seed: int,
) -> Run:
    """A run whose chains each start from a random tree, lengths and shape."""
    rng = np.random.default_rng(seed)
    count = settings.chains or 1
    seeds = rng.integers(2**62, size=count).tolist()
    links, edges = zip(*(slots_of(random_tree(taxa, constraints, s)) for s in seeds), strict=True)
    chains = np.zeros(count, CHAIN)
    chains["shape"] = rng.uniform(*_START_SHAPES, count)
    lengths = rng.uniform(*_START_LENGTHS, (count, 2 * len(taxa) - 3))
    powers = 1 / (1 + settings.heat * np.arange(count))
    stream = np.array([seed], np.uint64)
    windows, changes = np.ones((count, 3)), np.ones((count, patterns), np.float32)
    state = np.array(links), np.array(edges), lengths, chains, powers, windows, stream, changes
    return Run(*map(aligned, state))
