"""The stage that maps chosen characters on each hypothesis's trees."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.characters import filled_range, observed_states
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import members, side_without
from cladebench.formats.folders import write_files
from cladebench.formats.results import consensus_values, versioned_json
from cladebench.formats.tables import taxon_list, tsv_rows
from cladebench.influence.fits import fit_rates, own_characters
from cladebench.influence.maps import sample_histories
from cladebench.study.jobs import PlanJob
from cladebench.study.settings import ORIGINAL
from cladebench.study.stage_compare import open_question
from cladebench.study.stage_hypotheses import stored

_DRAWS = 25  # histories on each tree
_EXAMPLES = 2


def _map(
    matrix: Matrix, analysis: Analysis, outgroup: int, seed: int
) -> tuple[dict[int, np.ndarray], list[Any]]:
    """Map a matrix's one active character.

    Returns, by split, its trees and its summed chances and numbers of changes; and some histories.
    """
    assert analysis.trees is not None
    forest = analysis.trees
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


def run(job: PlanJob, folder: Path, threads: int) -> None:
    question = open_question(job)
    matrix, n, outgroup = question.matrix, question.matrix.n_taxa, question.outgroup
    rows, drawings = [], []
    for method in job.plan.study.of_type("bayes"):
        for hypothesis in question.settings.hypotheses:
            analysis = stored(job, ORIGINAL, hypothesis, method)
            branches = analysis.consensus.tree(outgroup).node_splits()[:-1]
            for character in question.mapped():
                alone = replace(matrix, excluded=np.arange(matrix.n_characters) != character)
                seed = derive_seed(analysis.summary["seed"], "map", character)
                sums, examples = _map(alone, analysis, outgroup, seed)
                names = {"method": method, "hypothesis": hypothesis, "character": character + 1}
                names["converged"] = analysis.summary["converged"]
                chances = [100 * sums[s][1] / sums[s][0] if s in sums else None for s in branches]
                for split, chance in zip(branches, chances, strict=True):
                    trees, _, changes = sums.get(split, (0, 0, np.nan))
                    clade = taxon_list(side_without(split, n, outgroup), matrix.taxa)
                    row = {"branch_to": clade, "probability_of_change": chance}
                    rows.append(
                        names | row | {"mean_changes": changes / max(trees, 1), "trees": trees}
                    )
                seen = observed_states(matrix.cells[:, [character]])
                states = members(
                    int((filled_range(seen) if matrix.ordered[character] else seen)[0])
                )
                drawing = {
                    "name": matrix.labels.get(character, ""),
                    "states": [matrix.state_name(character, state) for state in states],
                    "cells": own_characters(alone).cells[:, 0].tolist(),
                    "consensus": consensus_values(analysis.consensus),
                }
                drawings.append(names | drawing | {"chances": chances, "examples": examples})
    stored_maps = versioned_json({"outgroup": outgroup, "maps": drawings}, None)
    write_files(folder, {"changes.tsv": tsv_rows(rows), "maps.json": stored_maps})
