"""Simulating characters of one kind until enough of them pass `keep`."""

from collections import defaultdict, deque
from itertools import chain

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Tree
from cladebench.models.mk import meets_coding
from cladebench.simulate.evolution import evolve
from cladebench.simulate.own_models import category_rates
from cladebench.simulate.settings import SimulationSettings

_SITES_AT_ONCE = 1_000_000  # nodes times characters; changing it changes what a seed gives
_LEAST_YIELD = 0.002  # the share of candidates that must pass `keep`
_BLOCK = 60  # about so many characters share a seed in a paired grid
_PILOT = 300  # characters of each rate, to see how many are kept
_NEGLIGIBLE = 0.02  # of the share kept at the rate that keeps most


def _batch_size(count: int, have: int, tried: int, uneven: bool) -> int:
    """How many candidates to evolve next. Changing this changes what a seed gives.

    With `uneven` chances of being kept, the last characters need many more than the first did.
    """
    if not tried:
        return count
    needed = int(1.1 * (count - have) * tried / (have + 1)) + 5
    if uneven:
        needed = max(needed, tried // 2)
    return min(needed, max(count, 2 * tried))


def _candidates(
    tree: Tree,
    settings: SimulationSettings,
    states: int,
    ordered: bool,
    blank: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    """uint32 (taxa, characters) without the `blank` cells, and whether each passes `keep`."""
    count = blank.shape[1]
    nodes = evolve(tree, settings, states, ordered, count, seed)
    cells = np.uint32(1) << nodes[: tree.n_taxa].astype(np.uint32)
    cells[blank] = 0
    return cells, meets_coding(cells, np.full(count, ordered), settings.keep)


def kept_characters(
    tree: Tree,
    settings: SimulationSettings,
    states: int,
    ordered: bool,
    blank: np.ndarray,
    seed: int,
) -> np.ndarray:
    """uint32 (taxa, characters): some of one kind, that pass `keep` without their `blank` cells.

    Candidates are dealt out to the characters that are still waiting. One that passes goes to the
    first of those that has the same blank cells.
    """
    count = blank.shape[1]
    patterns = [column.tobytes() for column in blank.T]
    queues: dict[bytes, deque[int]] = defaultdict(deque)
    for character, pattern in enumerate(patterns):
        queues[pattern].append(character)
    uneven = settings.keep != "all" and bool(blank.any())
    kept = np.zeros(blank.shape, np.uint32)
    tried = 0
    while waiting := sorted(chain(*queues.values())):
        have = count - len(waiting)
        if tried > 5 / _LEAST_YIELD and have < _LEAST_YIELD * tried:
            advice = "raise the rate, blank fewer cells," if uneven else "raise the rate,"
            raise InputError(
                f"only {have} of {tried:,} simulated characters were {settings.keep}; "
                f"{advice} or change keep"
            )
        size = min(_batch_size(count, have, tried, uneven), _SITES_AT_ONCE // len(tree.parent))
        dealt = np.resize(waiting, size)
        own = blank[:, dealt], derive_seed(seed, tried)
        cells, passed = _candidates(tree, settings, states, ordered, *own)
        for candidate in np.flatnonzero(passed):
            if queue := queues[patterns[dealt[candidate]]]:
                kept[:, queue.popleft()] = cells[:, candidate]
        tried += size
    return kept


def kept_in_blocks(
    tree: Tree,
    settings: SimulationSettings,
    states: int,
    ordered: bool,
    blank: np.ndarray,
    seed: int,
) -> np.ndarray:
    """As `kept_characters`, but so that the first ones do not depend on how many follow."""
    count, size = blank.shape[1], -(-_BLOCK // settings.group_size) * settings.group_size
    padded = np.pad(blank, ((0, 0), (0, -count % size)))
    blocks = [
        kept_characters(tree, settings, states, ordered, block, derive_seed(seed, "block", number))
        for number, block in enumerate(np.hsplit(padded, padded.shape[1] // size))
    ]
    return np.hstack(blocks)[:, :count]


def at_each_rate(settings: SimulationSettings) -> list[SimulationSettings]:
    """The settings of each gamma category alone, from the slowest."""
    rates = category_rates(settings).tolist()
    return [settings.model_copy(update={"rate": rate, "gamma_shape": None}) for rate in rates]


def draw_categories(
    tree: Tree, settings: SimulationSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """Rate categories for some characters, as common as they are among those that pass `keep`
    when cells are blanked at random."""
    assert settings.missing
    rng = np.random.default_rng(seed)
    blank = rng.random((tree.n_taxa, _PILOT)) < settings.missing.share
    passed = np.array(
        [
            _candidates(tree, each, states, ordered, blank, derive_seed(seed, number))[1].mean()
            for number, each in enumerate(at_each_rate(settings))
        ]
    )
    if not passed.any():
        raise InputError(f"no simulated character was {settings.keep}; raise the rate")
    passed[passed < _NEGLIGIBLE * passed.max()] = 0
    return rng.choice(len(passed), count, p=passed / passed.sum())
