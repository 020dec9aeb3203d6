"""The Python interface. It calls the same functions as the workflow and the commands."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import build_constraints
from cladebench.core.errors import CladebenchError as CladebenchError
from cladebench.core.matrix import Matrix
from cladebench.core.names import find_taxa
from cladebench.core.overrides import MatrixSettings as MatrixSettings
from cladebench.core.settings import BayesSettings, ParsimonySettings
from cladebench.core.settings import ConstraintSettings as ConstraintSettings
from cladebench.core.tree import Tree
from cladebench.formats.folders import publish
from cladebench.formats.matrices import read_matrix
from cladebench.formats.results import read_analysis as read_analysis
from cladebench.formats.trees import parse_trees as parse_trees
from cladebench.formats.trees import read_tree as read_tree
from cladebench.formats.trees import read_trees as read_trees
from cladebench.simulate.settings import SimulationSettings
from cladebench.study.infer import infer
from cladebench.study.outputs import FILE_PATTERNS, full_files

if TYPE_CHECKING:
    from pandas import DataFrame

    from cladebench.compare.counts import Counts


def _analyse(
    matrix: Matrix, settings: ParsimonySettings | BayesSettings, seed: int, threads: int
) -> Analysis:
    matrix = matrix.for_analysis()
    constraints = build_constraints(settings.constraints, matrix.taxa)
    return infer(matrix, settings, constraints, seed=seed, threads=threads)


def search(
    matrix: Matrix, settings: ParsimonySettings | None = None, *, seed: int = 1, threads: int = 1
) -> Analysis:
    """Find the most parsimonious trees, their strict consensus and its supports."""
    return _analyse(matrix, settings or ParsimonySettings(), seed, threads)


def sample(
    matrix: Matrix, settings: BayesSettings | None = None, *, seed: int = 1, threads: int = 1
) -> Analysis:
    """Sample the posterior under the Mk model. Check `summary["converged"]` in the result."""
    return _analyse(matrix, settings or BayesSettings(), seed, threads)


def score(tree: Tree, reference: Tree) -> "dict[str, Counts]":
    """The `quartets` and `splits` that are the same, different and unresolved in a tree.

    >>> tree, reference = parse_trees("((a,b),c,d,e); ((a,b),c,(d,e));")
    >>> score(tree, reference)["quartets"]
    Counts(s=3, d=0, r=2, undecided=0)
    """
    from cladebench.compare.counts import Reference

    return Reference(reference).counts(tree)


def simulate_matrix(tree: Tree, settings: SimulationSettings, *, seed: int = 1) -> Matrix:
    """Evolve a matrix on a tree. Without lengths, every edge counts as 1."""
    from cladebench.simulate import matrices, trees

    copied = settings.missing and settings.missing.matrix
    source = read_matrix(copied) if copied else None
    return matrices.simulate_matrix(trees.with_lengths(tree), settings, seed, source)


def character_influence(
    matrix: Matrix,
    trees_a: str | PathLike[str],
    trees_b: str | PathLike[str],
    *,
    burnin: float | None = None,
    most: int | None = None,
) -> "DataFrame":
    """King's table for two stored samples of trees, as `cladebench influence` writes it.

    Its `attrs` hold the `totals` of each side, and `notes` on which trees were used.
    """
    from pandas import DataFrame

    from cladebench.study.tree_samples import compare_samples

    rows, totals, notes = compare_samples(matrix.for_analysis(), trees_a, trees_b, burnin, most)
    table = DataFrame(rows)
    table.attrs = {"totals": totals, "notes": notes}
    return table


def write_analysis(
    matrix: Matrix, analysis: Analysis, folder: str | PathLike[str], *, outgroup: str | None = None
) -> None:
    """Write the files of `cladebench search` or `sample`. No file of the user's is replaced."""
    matrix = matrix.for_analysis()
    root = find_taxa([outgroup or matrix.taxa[0]], matrix.taxa)[0]
    patterns = FILE_PATTERNS[analysis.summary["settings"]["type"]]
    publish(Path(folder), full_files(matrix, analysis, root), patterns)
