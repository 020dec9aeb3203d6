"""Simulating a matrix: kinds of character, the filters, and missing data."""

from collections import defaultdict, deque
from itertools import chain

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.scoring import Fit
from cladebench.models.mk import FEWEST_SCORED, meets_coding
from cladebench.simulate.evolution import evolve
from cladebench.simulate.hierarchy import hierarchies
from cladebench.simulate.missing import missing_cells
from cladebench.simulate.settings import SimulationSettings

_SITES_AT_ONCE = 1_000_000  # nodes times characters; changing it changes what a seed gives
_LEAST_YIELD = 0.002  # the share of candidates that must pass `keep`
_MAX_TRIES = 1000  # at a matrix whose CI is in range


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


def _kept(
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
        nodes = evolve(tree, settings, states, ordered, size, derive_seed(seed, tried))
        dealt = np.resize(waiting, size)
        cells = np.uint32(1) << nodes[: tree.n_taxa].astype(np.uint32)
        cells[blank[:, dealt]] = 0
        for candidate in np.flatnonzero(meets_coding(cells, np.full(size, ordered), settings.keep)):
            if queue := queues[patterns[dealt[candidate]]]:
                kept[:, queue.popleft()] = cells[:, candidate]
        tried += size
    return kept


def _blank_cells(
    tree: Tree, settings: SimulationSettings, source: Matrix | None, seed: int
) -> np.ndarray:
    """bool (taxa, characters). A character left with too few taxa ever to pass `keep` could not
    have been collected, so it takes the blank cells of another, drawn at random."""
    if not settings.missing:
        return np.zeros((tree.n_taxa, settings.characters), bool)
    blank = missing_cells(settings.missing, tree, settings.characters, source, seed)
    fewest = FEWEST_SCORED[settings.keep]
    enough = np.count_nonzero(~blank, axis=0) >= fewest
    if not enough.any():
        raise InputError(
            f"missing leaves no character with the {fewest} scored taxa that it needs to be "
            f"{settings.keep}; blank fewer cells, or change keep"
        )
    rng = np.random.default_rng(derive_seed(seed, "replaced"))
    blank[:, ~enough] = blank[:, rng.choice(np.flatnonzero(enough), np.count_nonzero(~enough))]
    return blank


def _one_matrix(
    tree: Tree, settings: SimulationSettings, source: Matrix | None, seed: int
) -> Matrix:
    rng = np.random.default_rng(seed)
    sizes, shares = np.array(sorted(settings.states.items())).T
    states = rng.choice(sizes.astype(int), settings.characters, p=shares / shares.sum())
    ordered = (rng.random(settings.characters) < settings.ordered) & (states > 2)
    blank = _blank_cells(tree, settings, source, derive_seed(seed, "missing"))
    cells, gaps = np.zeros(blank.shape, np.uint32), np.zeros(blank.shape, bool)
    count = settings.hierarchy.characters if settings.hierarchy else 0
    if count:
        family = states[:count], blank[:, :count], derive_seed(seed, "hierarchy")
        cells[:, :count], gaps[:, :count] = hierarchies(tree, settings, *family)
        ordered[:count] = False
    free = np.arange(settings.characters) >= count
    for kind in sorted(set(zip(states[free].tolist(), ordered[free].tolist(), strict=True))):
        alike = free & (states == kind[0]) & (ordered == kind[1])
        cells[:, alike] = _kept(tree, settings, *kind, blank[:, alike], derive_seed(seed, *kind))
    return Matrix.from_cells(tree.taxa, cells, gaps=gaps, ordered=ordered)


def simulate_matrix(
    tree: Tree, settings: SimulationSettings, seed: int, source: Matrix | None = None
) -> Matrix:
    """A matrix evolved on a tree with lengths. `source` is the matrix named by `missing.matrix`."""
    check_size(tree.n_taxa, settings.characters)
    low, high = settings.min_ci, settings.max_ci
    seen: list[float] = []
    while True:
        matrix = _one_matrix(tree, settings, source, derive_seed(seed, len(seen)))
        if (low, high) == (0, 1):
            return matrix
        seen.append(float(np.nan_to_num(Fit.of(matrix, tree).consistency[0], nan=1)))
        if low <= seen[-1] <= high:
            return matrix
        gap = max(low - float(np.mean(seen)), float(np.mean(seen)) - high)
        if len(seen) == _MAX_TRIES or (len(seen) >= 12 and gap > 6 * np.std(seen)):
            raise InputError(
                f"none of {len(seen)} simulated matrices had a CI from {low:g} to {high:g}; they "
                f"ran from {min(seen):.3f} to {max(seen):.3f}. Change the rate, min_ci or max_ci"
            )
