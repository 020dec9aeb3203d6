"""Simulating a matrix: kinds of character, the filters, and missing data."""

import numpy as np

from cladebench.core.characters import is_variable, step_bounds
from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.scoring import Fit
from cladebench.simulate.evolution import evolve
from cladebench.simulate.missing import missing_cells
from cladebench.simulate.settings import SimulationSettings

_SITES_AT_ONCE = 1_000_000  # nodes times characters; changing it changes what a seed gives
_LEAST_YIELD = 0.002
_MAX_TRIES = 1000


def _kept(
    tree: Tree, settings: SimulationSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """uint32 (taxa, count): characters of one kind that pass `keep`."""
    parts: list[np.ndarray] = []
    have = tried = 0
    while have < count:
        if tried > 5 / _LEAST_YIELD and have < _LEAST_YIELD * tried:
            raise InputError(
                f"only {have} of {tried:,} simulated characters were {settings.keep}; "
                "raise the rate, or change keep"
            )
        needed = count if not tried else int(1.1 * (count - have) * tried / (have + 1)) + 5
        size = min(needed, max(count, 2 * tried), _SITES_AT_ONCE // len(tree.parent))
        nodes = evolve(tree, settings, states, ordered, size, derive_seed(seed, tried))
        cells = np.uint32(1) << nodes[: tree.n_taxa].astype(np.uint32)
        if settings.keep == "variable":
            cells = cells[:, is_variable(cells)]
        elif settings.keep == "informative":
            cells = cells[:, step_bounds(cells, np.full(size, ordered)).informative]
        parts.append(cells)
        have, tried = have + cells.shape[1], tried + size
    return np.hstack(parts)[:, :count]


def _one_matrix(
    tree: Tree, settings: SimulationSettings, source: Matrix | None, seed: int
) -> Matrix:
    rng = np.random.default_rng(seed)
    sizes, shares = np.array(sorted(settings.states.items())).T
    states = rng.choice(sizes.astype(int), settings.characters, p=shares / shares.sum())
    ordered = (rng.random(settings.characters) < settings.ordered) & (states > 2)
    cells = np.zeros((tree.n_taxa, settings.characters), np.uint32)
    for kind in sorted(set(zip(states.tolist(), ordered.tolist(), strict=True))):
        alike = (states == kind[0]) & (ordered == kind[1])
        cells[:, alike] = _kept(tree, settings, *kind, int(alike.sum()), derive_seed(seed, *kind))
    if settings.missing:
        stream = derive_seed(seed, "missing")
        cells[missing_cells(settings.missing, tree, settings.characters, source, stream)] = 0
    return Matrix.from_cells(tree.taxa, cells, ordered=ordered)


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
