"""The stage that simulates or reads a batch of matrices."""

from functools import cache
from pathlib import Path
from typing import Any

from cladebench.core.characters import step_bounds
from cladebench.core.errors import concerning
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.formats.folders import write_files
from cladebench.formats.matrices import read_matrix
from cladebench.formats.matrix_writers import nexus_matrix
from cladebench.formats.results import Files, versioned_json
from cladebench.formats.tree_writers import newick
from cladebench.formats.trees import read_tree
from cladebench.study.jobs import MatricesJob
from cladebench.study.plan import slug
from cladebench.study.running import working_on

_read_tree, _read_source = cache(read_tree), cache(read_matrix)


def _simulate(job: MatricesJob, replicate: str) -> tuple[Matrix, Files, dict[str, Any]]:
    from cladebench.simulate.matrices import simulate_matrix
    from cladebench.simulate.trees import make_tree, with_lengths

    dataset = job.dataset
    values, recipe = dataset.recipe(job.seed, replicate)
    seed = derive_seed(job.seed, dataset.name, replicate)
    if isinstance(recipe.tree, str):
        tree = with_lengths(_read_tree(dataset.files[recipe.tree]))
    else:
        tree = make_tree(recipe.tree, derive_seed(seed, "tree"))
    missing = recipe.simulate.missing
    source = _read_source(dataset.files[missing.matrix]) if missing and missing.matrix else None
    with concerning("simulate"):
        matrix = simulate_matrix(tree, recipe.simulate, derive_seed(seed, "matrix"), source)
    facts = {"drawn": values, "coding": recipe.simulate.keep}
    return matrix, {"true-tree.nwk": newick(tree) + "\n"}, facts


def run(job: MatricesJob, folder: Path, threads: int) -> None:
    """Give each replicate a folder: `matrix.nex`, `facts.json` and, if simulated, its tree."""
    dataset = job.dataset
    for index, replicate in enumerate(dataset.replicates):
        with working_on(f"dataset {dataset.name}, matrix {replicate}"):
            files: Files = {}
            if dataset.matrices:
                written = read_matrix(dataset.matrices[index], dataset.settings)
                matrix = written.for_analysis()
                facts: dict[str, Any] = {"coding": "variable", "rows": written.taxa}
            else:
                matrix, files, facts = _simulate(job, replicate)
            cells = matrix.cells[:, matrix.active]
            informative = step_bounds(cells, matrix.ordered[matrix.active]).informative
            facts |= {
                "taxa": matrix.n_taxa,
                "characters": cells.shape[1],
                "informative": int(informative.sum()) / max(cells.shape[1], 1),
                "missing": int((cells == 0).sum()) / max(cells.size, 1),
                "notes": matrix.notes,
            }
            files |= {"matrix.nex": nexus_matrix(matrix), "facts.json": versioned_json(facts)}
            write_files(folder / slug(replicate), files)
