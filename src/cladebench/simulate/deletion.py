"""Deleting taxa from a simulated matrix."""

from dataclasses import replace

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Tree
from cladebench.formats.tables import taxa_named
from cladebench.simulate.settings import SimulationSettings
from cladebench.simulate.trees import fossil_tips


def remaining(tree: Tree, settings: SimulationSettings, seed: int) -> np.ndarray:
    """The tips that are not deleted. A larger share of fossils takes in those of a smaller."""
    with concerning("delete"):
        named = taxa_named([settings.delete], tree.taxa) if settings.delete else []
    fossils = np.random.default_rng(seed).permutation(np.flatnonzero(fossil_tips(tree)))
    gone = [*named, *fossils[: round(settings.delete_fossils * len(fossils))]]
    kept = np.setdiff1d(np.arange(tree.n_taxa), gone)
    if gone and len(kept) < 4:
        raise InputError(f"deleting taxa leaves {len(kept)}, and an analysis needs at least 4")
    return kept


def with_rows(matrix: Matrix, rows: np.ndarray) -> Matrix:
    return replace(matrix.part(rows), taxa=tuple(matrix.taxa[row] for row in rows))
