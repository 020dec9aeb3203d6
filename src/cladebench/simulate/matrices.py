"""Simulating a matrix: kinds of character, the filters, and missing data."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.scoring import Fit
from cladebench.models.mk import FEWEST_SCORED
from cladebench.simulate.characters import (
    at_each_rate,
    draw_categories,
    kept_characters,
    kept_in_blocks,
)
from cladebench.simulate.deletion import remaining, with_rows
from cladebench.simulate.hierarchy import hierarchies
from cladebench.simulate.like import Template, rows_for
from cladebench.simulate.missing import missing_by_rate, missing_cells
from cladebench.simulate.settings import SimulationSettings
from cladebench.simulate.trees import relaxed
lazy from cladebench.simulate.fitting import fitted

_MAX_TRIES = 1000  # at a matrix whose CI is in range

Kind = tuple[int, bool]  # a number of states, and whether they are ordered


def _keepable(blank: np.ndarray, settings: SimulationSettings, seed: int) -> np.ndarray:
    """A character left with too few taxa ever to pass `keep` could not have been collected, so it
    takes the blank cells of another, drawn at random."""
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


def _kinds(
    states: np.ndarray, ordered: np.ndarray, among: np.ndarray
) -> Iterator[tuple[Kind, np.ndarray]]:
    """Each kind among some characters, with which of them are of it."""
    for kind in sorted(set(zip(states[among].tolist(), ordered[among].tolist(), strict=True))):
        yield kind, among & (states == kind[0]) & (ordered == kind[1])


def _one_matrix(
    dated: Tree,
    tree: Tree,
    settings: SimulationSettings,
    source: Matrix | None,
    seed: int,
    paired: bool,
) -> Matrix:
    """`tree` has the lengths along which characters evolve, and `dated` says which are fossils."""
    rng, missing, count = np.random.default_rng(seed), settings.missing, settings.characters or 0
    sizes, shares = np.array(sorted(settings.states.items())).T
    states = rng.choice(sizes.astype(int), count, p=shares / shares.sum())
    if paired:
        rng = np.random.default_rng(derive_seed(seed, "ordered"))
    ordered = (rng.random(count) < settings.ordered) & (states > 2)
    dependent = settings.hierarchy.characters if settings.hierarchy else 0
    free, category, rates = np.arange(count) >= dependent, np.zeros(count, int), [settings]
    blank, blanking = np.zeros((tree.n_taxa, count), bool), derive_seed(seed, "missing")
    if missing and missing.by_rate:
        rates = at_each_rate(settings)
        for kind, alike in _kinds(states, ordered, free):
            drawing = alike.sum(), derive_seed(seed, "rates", *kind)
            category[alike] = draw_categories(tree, settings, *kind, *drawing)
        blank = missing_by_rate(missing, tree.n_taxa, category, len(rates), blanking)
    elif missing:
        blank = missing_cells(missing, dated, count, source, blanking)
    if missing:
        blank = _keepable(blank, settings, blanking)
    cells, gaps = np.zeros(blank.shape, np.uint32), np.zeros(blank.shape, bool)
    if dependent:
        family = states[~free], blank[:, ~free], derive_seed(seed, "hierarchy")
        cells[:, ~free], gaps[:, ~free] = hierarchies(tree, settings, *family)
        ordered[~free] = False
    kept = kept_in_blocks if paired else kept_characters
    for number, own in enumerate(rates):
        for kind, alike in _kinds(states, ordered, free & (category == number)):
            own_seed = derive_seed(seed, *kind, *([number] if number else []))
            cells[:, alike] = kept(tree, own, *kind, blank[:, alike], own_seed)
    return Matrix.from_cells(tree.taxa, cells, gaps=gaps, ordered=ordered)


@lru_cache(maxsize=16)
def _fit(tree: Tree, source: Matrix, settings: str) -> SimulationSettings:
    with concerning("like"):
        template = Template(rows_for(tree, source.for_analysis(), 0))
        return fitted(template, [tree], SimulationSettings.model_validate_json(settings), 0)


def completed(
    tree: Tree, settings: SimulationSettings, source: Matrix | None
) -> SimulationSettings:
    """Some settings, with whatever `like` leaves to be fitted. That does not depend on a seed."""
    unset = settings.like and getattr(settings, settings.rate_and_shape[0]) is None
    return _fit(tree, source, settings.model_dump_json()) if unset else settings


def _matrices(
    dated: Tree, settings: SimulationSettings, seed: int, source: Matrix | None, paired: bool
) -> Iterator[Matrix]:
    """One try after another."""
    tree = relaxed(dated, settings.clock_sd, derive_seed(seed, "clock"))
    seeds = (derive_seed(seed, number) for number in range(_MAX_TRIES))
    if not settings.like:
        check_size(tree.n_taxa, settings.characters or 0)
        return (_one_matrix(dated, tree, settings, source, each, paired) for each in seeds)
    assert source
    with concerning("like"):
        template = Template(rows_for(tree, source.for_analysis(), derive_seed(seed, "rows")))
    return (template.simulate(tree, settings, each) for each in seeds)


def _in_range(matrices: Iterator[Matrix], tree: Tree, low: float, high: float) -> Matrix:
    """The first matrix whose CI on the true tree is in range."""
    seen: list[float] = []
    for matrix in matrices:
        if (low, high) == (0, 1):
            return matrix
        seen.append(float(np.nan_to_num(Fit.of(matrix, tree).consistency[0], nan=1)))
        if low <= seen[-1] <= high:
            return matrix
        gap = max(low - float(np.mean(seen)), float(np.mean(seen)) - high)
        if len(seen) >= 12 and gap > 6 * np.std(seen):
            break
    raise InputError(
        f"none of {len(seen)} simulated matrices had a CI from {low:g} to {high:g}; they "
        f"ran from {min(seen):.3f} to {max(seen):.3f}. Change the rate, min_ci or max_ci"
    )


def simulate_matrix(
    tree: Tree,
    settings: SimulationSettings,
    seed: int,
    source: Matrix | None = None,
    paired: bool = False,
) -> Matrix:
    """A matrix evolved on a tree with lengths.

    Parameters
    ----------
    source
        The matrix in the file `settings.source`.
    paired
        Whether a matrix with more characters, from the same seed, must start with the same ones.
    """
    settings, kept = (
        completed(tree, settings, source),
        remaining(tree, settings, derive_seed(seed, "delete")),
    )
    matrices = _matrices(tree, settings, seed, source, paired)
    return with_rows(_in_range(matrices, tree, settings.min_ci, settings.max_ci), kept)
