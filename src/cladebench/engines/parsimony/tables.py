"""What the optimal trees of a lone matrix say about its characters."""

from collections.abc import Iterable

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.files import Files
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Forest
from cladebench.engines.parsimony.challenges import checked
from cladebench.engines.parsimony.scoring import Fit
from cladebench.engines.parsimony.synapomorphies import Synapomorphy, synapomorphies
from cladebench.engines.protocol import Task
from cladebench.formats.tables import taxon_list, tsv, tsv_lines
from cladebench.models.criterion import Criterion
from cladebench.models.parsimony import ParsimonyCharacters


def _fit_tables(matrix: Matrix, kept: Forest, telling: Forest, criterion: Criterion) -> Files:
    """Steps, CI and RI by character, and by kept tree."""
    fit, steps = Fit.of(matrix, kept, criterion), Fit.of(matrix, telling, criterion).steps
    known = np.where(ParsimonyCharacters.of(matrix, criterion).undefined, np.nan, 1)
    known[list(matrix.unsupported)] = np.nan
    measures = {
        "least_possible": fit.least,
        "most_possible": fit.most,
        "steps": fit.steps[0],
        "steps_min": steps.min(axis=0),
        "steps_max": steps.max(axis=0),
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
        "tree": range(1, len(kept) + 1),
        "score": fit.score,
        "length": fit.length,
        "ci": fit.consistency,
        "ri": fit.retention,
    }
    columns |= {name: known * values for name, values in measures.items()}
    return {"characters.tsv": tsv(columns), "trees.tsv": tsv(trees)}


def _synapomorphy_table(
    matrix: Matrix, changes: Iterable[Synapomorphy], criterion: Criterion
) -> str:
    read = ParsimonyCharacters.of(matrix, criterion)
    rows: list[list[object]] = [["split", "character", "name", "from", "to"]]
    for each in changes:
        ends = [read.state_names(matrix, each.character, s) for s in (each.before, each.after)]
        name = matrix.labels.get(each.character)
        rows.append([taxon_list(each.clade, matrix.taxa), each.character + 1, name, *ends])
    return tsv_lines(rows)


def parsimony_tables(task: Task, analysis: Analysis, criterion: Criterion, outgroup: int) -> Files:
    """The fit of characters and trees, and the changes that mark each group of the consensus.

    Ranges of steps and the changes hold for all optimal trees, whether or not they were kept.
    """
    assert analysis.trees is not None
    matrix, splits = task.matrix, sorted(analysis.consensus.splits)
    telling = checked(task, analysis, criterion).all_trees
    found = synapomorphies(matrix, telling, splits, outgroup, criterion)
    changes = _synapomorphy_table(matrix, found, criterion)
    return _fit_tables(matrix, analysis.trees, telling, criterion) | {"synapomorphies.tsv": changes}
