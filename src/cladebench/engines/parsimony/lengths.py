"""How well a matrix fits trees that come from elsewhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.parsimony.settings import ParsimonySettings

Columns = dict[str, Any]


def _by_tree(fit: Fit) -> Columns:
    return {
        "tree": np.arange(len(fit.steps)) + 1,
        "score": fit.score,
        "steps": fit.length,
        "ci": fit.consistency,
        "ri": fit.retention,
    }


def _by_character(fit: Fit, matrix: Matrix) -> Columns:
    """A row for each character that counts, on each tree. Only `score` is weighted."""
    trees, characters = np.nonzero(np.broadcast_to(matrix.active, fit.steps.shape))
    return {
        "tree": trees + 1,
        "character": characters + 1,
        "name": [matrix.labels.get(character) for character in characters.tolist()],
        "score": fit.character_scores[trees, characters],
        "steps": fit.steps[trees, characters],
        "least_possible": fit.least[characters],
        "most_possible": fit.most[characters],
        "ci": fit.character_consistency[trees, characters],
        "ri": fit.character_retention[trees, characters],
    }


def length_table(
    written: Matrix, trees: Sequence[Tree], settings: ParsimonySettings, by_character: bool
) -> tuple[Columns, list[str]]:
    """Each tree's score, steps, CI and RI, or each character's, and notes on the trees.

    written: the matrix with any deleted taxa, which are pruned from the trees that have them.
    """
    if not trees:
        raise InputError("there are no trees to score")
    matrix, matched = written.for_analysis(), []
    for number, tree in enumerate(trees, 1):
        with concerning(f"tree {number}"):
            matched.append(tree.without(written.deleted).with_taxa(matrix.taxa))
    fit = Fit.of(matrix, matched, settings.completed(matrix).criterion)
    notes = []
    if unresolved := [i for i, tree in enumerate(matched) if len(tree.splits()) < tree.n_taxa - 3]:
        notes.append(
            "polytomies are scored as hard, so a resolution may be shorter: tree "
            f"{as_ranges(unresolved)}"
        )
    return _by_character(fit, matrix) if by_character else _by_tree(fit), notes
