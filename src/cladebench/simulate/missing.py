"""Choosing the cells of a simulated matrix to blank."""

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix
from cladebench.core.names import positions_among
from cladebench.core.tree import Tree
from cladebench.simulate.settings import MissingSettings
from cladebench.simulate.trees import fossil_tips


def _some(shape: tuple[int, int], count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(shape[0] * shape[1]).reshape(shape) < count


def _fossils(tree: Tree, share: float | None, rng: np.random.Generator) -> np.ndarray:
    if share is not None:
        return rng.permutation(tree.n_taxa) < round(share * tree.n_taxa)
    return fossil_tips(tree)


def _copied(source: Matrix, tree: Tree, characters: int, rng: np.random.Generator) -> np.ndarray:
    def spread(have: int, want: int) -> np.ndarray:
        return np.resize(rng.permutation(have), want)

    named = positions_among(tree.taxa, source.taxa)
    rows = spread(source.n_taxa, tree.n_taxa) if None in named else np.array(named)
    columns = np.setdiff1d(np.arange(source.n_characters), list(source.unsupported))
    if not len(columns):
        raise InputError("missing.matrix has no discrete characters to copy from")
    if len(columns) != characters:
        columns = np.sort(columns[spread(len(columns), characters)])
    return np.asarray(source.cells[np.ix_(rows, columns)] == 0)


def missing_by_rate(
    settings: MissingSettings, taxa: int, ranks: np.ndarray, categories: int, seed: int
) -> np.ndarray:
    """bool (taxa, characters), given each character's rate category, from 0 for the slowest.

    Cells are drawn one after another, with weights of 1, 2, 3 and so on across the categories.
    """
    weights = 1 + ranks if settings.pattern == "fast" else categories - ranks
    waits = np.random.default_rng(seed).exponential(size=(taxa, len(ranks))) / weights
    order = waits.argsort(axis=None).argsort().reshape(waits.shape)
    return np.asarray(order < round(settings.share * waits.size))


def missing_cells(
    settings: MissingSettings, tree: Tree, characters: int, source: Matrix | None, seed: int
) -> np.ndarray:
    """bool (taxa, characters). `source` is the matrix that `settings.matrix` names."""
    rng = np.random.default_rng(seed)
    n = tree.n_taxa
    if source is not None:
        return _copied(source, tree, characters, rng)
    if settings.pattern == "blocks":
        lost = _some((n, settings.blocks), round(settings.share * n * settings.blocks), rng)
        return lost[:, np.arange(characters) * settings.blocks // characters]
    rows = (
        _fossils(tree, settings.fossils, rng) if settings.pattern == "fossils" else np.ones(n, bool)
    )
    count = round(settings.share * n * characters)
    if count > rows.sum() * characters:
        raise InputError(
            f"missing.share is {settings.share:g}, but only {rows.sum()} of {n} taxa are fossils; "
            "lower it, or set missing.fossils to a larger share of taxa"
        )
    blank = np.zeros((n, characters), bool)
    blank[rows] = _some((int(rows.sum()), characters), count, rng)
    return blank
