"""Where a character changes: its sampled histories on a sample of trees, summed by branch."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Forest, side_without
from cladebench.formats.results import consensus_values
from cladebench.formats.tables import taxon_list
from cladebench.influence.fits import fit_rates, own_characters
from cladebench.influence.maps import sample_histories
from cladebench.models.mk import matrix_states
from cladebench.tables.table import Row

_DRAWS = 25  # histories on each tree
_EXAMPLES = 2


class CharacterMap(NamedTuple):
    """A row for each branch of the consensus, and what the figure needs."""

    rows: list[Row]
    drawing: dict[str, Any]


def _map(
    matrix: Matrix, forest: Forest, outgroup: int, seed: int
) -> tuple[dict[int, np.ndarray], list[Any]]:
    """Map a matrix's one active character.

    Returns, by split, its trees and its summed chances and numbers of changes; and some histories.
    """
    own = own_characters(matrix)
    rates = fit_rates(matrix, forest).rates[:, own.columns[0]]
    sums: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(3))
    examples = []
    for index, unrooted in enumerate(forest):
        tree = unrooted.rooted_at(outgroup)
        model = own.cells[:, 0], int(own.states[0]), bool(own.ordered[0]), rates[index]
        histories = sample_histories(tree, *model, _DRAWS, derive_seed(seed, index))
        changes = histories.changes()
        each = np.column_stack(
            [np.ones(changes.shape[1]), (changes > 0).mean(axis=0), changes.mean(axis=0)]
        )
        for split, values in zip(tree.node_splits()[:-1], each, strict=False):
            sums[split] += values
        if index in np.linspace(0, len(forest) - 1, _EXAMPLES).astype(int):
            first = histories.draw == 0
            events = np.column_stack([histories.node, histories.place, histories.state])[first]
            shape = {"parent": tree.parent.tolist(), "lengths": np.asarray(tree.lengths).tolist()}
            examples.append(
                shape | {"states": histories.states[0].tolist(), "changes": events.tolist()}
            )
    return sums, examples


def map_character(matrix: Matrix, sample: Analysis, character: int, outgroup: int) -> CharacterMap:
    """Map one character on every tree of a sample."""
    assert sample.trees is not None
    alone = replace(matrix, excluded=np.arange(matrix.n_characters) != character)
    seed = derive_seed(sample.facts.seed, "map", character)
    sums, examples = _map(alone, sample.trees, outgroup, seed)
    rows = []
    for split in sample.consensus.tree(outgroup).node_splits()[:-1]:
        trees, chances, changes = sums.get(split, (0, 0, 0))
        rows.append(
            {
                "branch_to": taxon_list(side_without(split, matrix.n_taxa, outgroup), matrix.taxa),
                "probability_of_change": 100 * chances / trees if trees else None,
                "mean_changes": changes / trees if trees else None,
                "trees": trees,
            }
        )
    states = matrix_states(matrix, character, "observed")
    drawing = {
        "name": matrix.labels.get(character, ""),
        "states": [matrix.state_name(character, state) for state in states],
        "cells": own_characters(alone).cells[:, 0].tolist(),
        "consensus": consensus_values(sample.consensus),
        "chances": [row["probability_of_change"] for row in rows],
        "examples": examples,
    }
    return CharacterMap(rows, drawing)
