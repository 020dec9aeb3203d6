"""What the optimal trees of a lone matrix say about its characters."""

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.matrix import Matrix
from cladebench.core.tree import members
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.parsimony.synapomorphies import synapomorphies
from cladebench.engines.protocol import Task
from cladebench.formats.tables import taxon_list, tsv, tsv_lines
from cladebench.models.criterion import Criterion


def fit_tables(matrix: Matrix, analysis: Analysis, criterion: Criterion) -> tuple[str, str]:
    """Steps, CI and RI by character, and by tree."""
    assert analysis.trees is not None
    fit = Fit.of(matrix, analysis.trees, criterion)
    known = np.where(np.isin(np.arange(matrix.n_characters), list(matrix.unsupported)), np.nan, 1)
    measures = {
        "least_possible": fit.least,
        "most_possible": fit.most,
        "steps": fit.steps[0],
        "steps_min": fit.steps.min(axis=0),
        "steps_max": fit.steps.max(axis=0),
        "ci": fit.character_consistency[0],
        "ri": fit.character_retention[0],
    }
    columns = {
        "character": range(1, matrix.n_characters + 1),
        "name": [matrix.labels.get(character) for character in range(matrix.n_characters)],
        "ordered": matrix.ordered,
        "weight": matrix.weights,
        "excluded": matrix.excluded,
    }
    trees = {
        "tree": range(1, len(analysis.trees) + 1),
        "score": fit.score,
        "length": fit.length,
        "ci": fit.consistency,
        "ri": fit.retention,
    }
    return tsv(columns | {name: known * values for name, values in measures.items()}), tsv(trees)


def synapomorphy_table(task: Task, analysis: Analysis, criterion: Criterion, outgroup: int) -> str:
    """The changes that mark each group of the consensus."""
    assert analysis.trees is not None
    matrix = task.matrix
    rows: list[list[object]] = [["split", "character", "name", "from", "to"]]
    for each in synapomorphies(matrix, analysis.trees, analysis.consensus.splits, outgroup):
        ends = [
            " or ".join(matrix.state_name(each.character, state) for state in members(states))
            for states in (each.before, each.after)
        ]
        name = matrix.labels.get(each.character)
        rows.append([taxon_list(each.clade, matrix.taxa), each.character + 1, name, *ends])
    return tsv_lines(rows)
