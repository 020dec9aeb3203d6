"""Simulating or reading a batch of matrices."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cladebench.core.errors import concerning
from cladebench.core.files import Files, write_files
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.slugs import slug
from cladebench.core.tree import Tree
from cladebench.engines.parsimony.scoring import Fit
from cladebench.formats.matrices import read_matrix
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.formats.results import versioned_json
from cladebench.formats.stored_matrix import matrix_bytes
from cladebench.formats.tree_writers import newick
from cladebench.formats.trees import read_tree
from cladebench.models.criterion import PLAIN
from cladebench.models.parsimony import ParsimonyCharacters
from cladebench.study.plan import draw_recipe
from cladebench.workflow.requests import MatricesRequest
from cladebench.workflow.runner import working_on
from cladebench.workflow.stages.loading import FACTS, MATRIX, TRUE_TREE

_read_tree, _read_source = cache(read_tree), cache(read_matrix)


def _simulate(
    request: MatricesRequest, replicate: str, named: Mapping[str, Path]
) -> tuple[Matrix, Tree, dict[str, Any]]:
    from cladebench.simulate.matrices import simulate_matrix
    from cladebench.simulate.trees import make_tree, with_lengths

    assert request.recipe is not None
    values, recipe = draw_recipe(request.recipe, request.seed, request.dataset, replicate)
    seed = derive_seed(request.seed, request.dataset, replicate)
    if isinstance(recipe.tree, str):
        tree = with_lengths(_read_tree(named[recipe.tree]))
    else:
        tree = make_tree(recipe.tree, derive_seed(seed, "tree"))
    missing = recipe.simulate.missing
    source = _read_source(named[missing.matrix]) if missing and missing.matrix else None
    with concerning("simulate"):
        matrix = simulate_matrix(tree, recipe.simulate, derive_seed(seed, "matrix"), source)
    return matrix, tree, {"drawn": values, "coding": recipe.simulate.keep}


def _read(
    request: MatricesRequest, path: Path, tree: Path | None
) -> tuple[Matrix, Tree | None, dict[str, Any]]:
    written = read_matrix(path, request.changes)
    true = _read_tree(tree, written.taxa).without(written.deleted) if tree else None
    return written.for_analysis(), true, {"deleted": written.deleted}


def _files(matrix: Matrix, true: Tree | None, facts: dict[str, Any]) -> Files:
    cells = matrix.cells[:, matrix.active]
    informative = ParsimonyCharacters.of(matrix, PLAIN).bounds().informative[matrix.active]
    facts |= {
        "taxa": matrix.n_taxa,
        "characters": cells.shape[1],
        "informative": int(informative.sum()) / max(cells.shape[1], 1),
        "missing": int((cells == 0).sum()) / max(cells.size, 1),
        "notes": matrix.notes,
    }
    files: Files = {MATRIX: matrix_bytes(matrix), "matrix.nex": nexus_matrix(matrix)}
    if true:
        fit = Fit.of(matrix, true)
        indices = {"ci": fit.consistency[0], "ri": fit.retention[0]}
        facts |= {name: None if np.isnan(value) else value for name, value in indices.items()}
        files[TRUE_TREE] = newick(true) + "\n"
    return files | {FACTS: versioned_json(facts)}


def prepare_matrices(
    request: MatricesRequest, out: Path, *, matrices: Sequence[Path], named: Sequence[Path]
) -> None:
    """Give each replicate a folder with its matrix, some facts about it, and any true tree."""
    for index, replicate in enumerate(request.replicates):
        with working_on(f"dataset {request.dataset}, matrix {replicate}"):
            if request.recipe:
                by_name = dict(zip(request.named, named, strict=True))
                files = _files(*_simulate(request, replicate, by_name))
            else:
                files = _files(*_read(request, matrices[index], named[0] if named else None))
            write_files(out / slug(replicate), files)
