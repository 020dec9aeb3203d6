"""Simulating or reading a batch of matrices."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePath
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
from cladebench.study.dataset import EXTANT
from cladebench.study.simulation import Simulation
from cladebench.study.true_trees import scored_taxa
from cladebench.workflow.requests import MatricesRequest
from cladebench.workflow.runner import working_on
from cladebench.workflow.stages.loading import FACTS, MATRIX, TRUE_TREE
lazy from cladebench.simulate.matrices import completed, simulate_matrix

_read_tree = cache(read_tree)
Facts = dict[str, Any]


def _simulate(simulation: Simulation, name: str, paired: bool) -> tuple[Matrix, Tree, Facts]:
    replicate = simulation.replicate(name)
    (tree, place), source = simulation.tree(replicate), simulation.source(replicate)
    given, seed = replicate.recipe.simulate, derive_seed(replicate.seed, "matrix")
    with concerning("simulate"):
        settings = completed(tree, given, source)
        matrix = simulate_matrix(tree, settings, seed, source, paired)
    facts: Facts = {"drawn": replicate.drawn}
    if settings != given:
        facts["fitted"] = {name: getattr(settings, name) for name in settings.rate_and_shape}
    if matrix.n_taxa == tree.n_taxa and not settings.like:  # otherwise `keep` does not describe it
        facts["coding"] = settings.keep
    return matrix, tree, facts | ({"true_tree": place} if place else {})


def _read(
    request: MatricesRequest, path: Path, trees: Sequence[Path], index: int
) -> tuple[Matrix, Tree | None, Facts]:
    """`trees` has none, one for all the matrices, or one for each."""
    written = read_matrix(path, request.changes)
    facts: Facts = {"deleted": written.deleted}
    if not trees:
        return written.for_analysis(), None, facts
    tree, pattern = trees[index % len(trees)], PurePath(request.named[0]).parts
    found = zip(reversed(tree.parts), reversed(pattern), strict=False)
    if varying := [depth for depth, (own, given) in enumerate(found, 1) if own != given]:
        facts["true_tree"] = "/".join(tree.parts[-varying[0] :])
    return written.for_analysis(), _read_tree(tree, written.taxa), facts


def matrix_files(matrix: Matrix, true: Tree | None, facts: Facts) -> Files:
    """The files of one replicate's folder."""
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
    if request.recipe:
        files: dict[str, list[Path]] = {}
        for written, path in zip(request.named, named, strict=True):
            files.setdefault(written, []).append(path)
        name, on_extant = request.paired_as or request.dataset, request.score_on == EXTANT
        simulation = Simulation(
            request.recipe, request.seed, name, files, request.burnin, on_extant
        )
    for index, replicate in enumerate(request.replicates):
        with working_on(f"dataset {request.dataset}, matrix {replicate}"):
            true: Tree | None
            if request.recipe:
                matrix, true, facts = _simulate(simulation, replicate, bool(request.paired_as))
            else:
                matrix, true, facts = _read(request, matrices[index], named, index)
            if true and request.score_on:
                facts["scored"] = scored_taxa(request.score_on, true, matrix.taxa)
            if true:
                gone = set(true.taxa) - set(matrix.taxa) if request.recipe else facts["deleted"]
                true = true.without(gone)
            write_files(out / slug(replicate), matrix_files(matrix, true, facts))
