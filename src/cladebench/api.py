"""The Python interface. It calls the same functions as the workflow and the commands."""

import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

lazy from pandas import DataFrame

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import build_constraints
from cladebench.core.errors import CladebenchError as CladebenchError
from cladebench.core.errors import CladebenchWarning
from cladebench.core.matrix import Matrix
from cladebench.core.overrides import MatrixSettings as MatrixSettings
from cladebench.core.settings import ConstraintSettings as ConstraintSettings
from cladebench.core.tree import Tree
from cladebench.engines.bayes.settings import BayesSettings
from cladebench.engines.infer import infer
from cladebench.engines.parsimony.settings import ParsimonySettings
from cladebench.engines.protocol import MethodSettings, Task
from cladebench.engines.registry import engine_for, engine_from
from cladebench.figures.analysis_folder import TaxonChoices, folder_files, folder_patterns
from cladebench.figures.settings import DrawSettings
from cladebench.formats.folders import publish
from cladebench.formats.matrices import read_matrix
from cladebench.formats.results import read_analysis as read_analysis
from cladebench.formats.trees import parse_trees as parse_trees
from cladebench.formats.trees import read_tree as read_tree
from cladebench.formats.trees import read_trees as read_trees
from cladebench.simulate.settings import SimulationSettings
lazy from cladebench.compare.counts import Counts, Reference, on_shared_tips
lazy from cladebench.compare.information import Bits
lazy from cladebench.engines.parsimony.lengths import length_table
lazy from cladebench.figures.drawing import draw_to_file
lazy from cladebench.influence.samples import compare_samples
lazy from cladebench.simulate import matrices, trees


def _analyse(matrix: Matrix, settings: MethodSettings, seed: int, threads: int) -> Analysis:
    engine, matrix = engine_for(settings), matrix.for_analysis()
    constraints = build_constraints(engine.constraints, matrix.taxa)
    return infer(engine, Task(matrix, constraints, seed, threads))


def search(
    matrix: Matrix, settings: ParsimonySettings | None = None, *, seed: int = 1, threads: int = 1
) -> Analysis:
    """Find the most parsimonious trees, their strict consensus and its supports.

    Parameters
    ----------
    matrix
        As from `read_matrix`. Its deleted taxa and excluded characters are left out.
    settings
        Unset: equal weights, with symmetric resampling.
    seed
        Every random number derives from this.
    threads
        How many to use. They do not change the result.

    Returns
    -------
    The optimal `trees`, their strict `consensus`, and the score in `facts`.

    Examples
    --------
    >>> found = search(read_matrix("data/fishes.nex"), ParsimonySettings(support=[]))
    >>> found.facts.score
    63.0
    """
    return _analyse(matrix, settings or ParsimonySettings(), seed, threads)


def sample(
    matrix: Matrix, settings: BayesSettings | None = None, *, seed: int = 1, threads: int = 1
) -> Analysis:
    """Sample the posterior under the Mk model.

    Parameters
    ----------
    matrix, seed, threads
        As for `search`.
    settings
        Unset: gamma rates, and four runs that last until they agree.

    Returns
    -------
    The `trees` after burn-in with their `trace`, and their all-compatible `consensus`. Check
    `facts.converged` before relying on them.

    Examples
    --------
    >>> sample(read_matrix("data/fishes.nex"), BayesSettings(sweeps=20)).facts.converged
    False
    """
    return _analyse(matrix, settings or BayesSettings(), seed, threads)


def score(tree: Tree, reference: Tree, *, shared: bool = False) -> dict[str, Counts]:
    """The `quartets` and `splits` that are the same, different and unresolved in a tree.

    Parameters
    ----------
    tree, reference
        Trees with the same tips. They are compared unrooted.
    shared
        First prune both to the tips that they have in common.

    Returns
    -------
    The `Counts` of each unit.

    Examples
    --------
    >>> tree, reference = parse_trees("((a,b),c,d,e); ((a,b),c,(d,e));")
    >>> score(tree, reference)["quartets"]
    Counts(s=3, d=0, r=2, undecided=0)
    """
    if shared:
        tree, reference = on_shared_tips(tree, reference)
    return Reference(reference).counts(tree)


def clustering_information(tree: Tree, reference: Tree, *, shared: bool = False) -> Bits:
    """How many bits of clustering information (Smith 2020) a tree shares with a reference.

    Parameters
    ----------
    tree, reference, shared
        As for `score`.

    Returns
    -------
    The mutual information `s`, the rest of the tree's own `d`, and how much less it has than the
    reference, `r`. The clustering information distance is 2d + r.

    Examples
    --------
    >>> tree, star = parse_trees("((a,b),(c,d)); (a,b,c,d);")
    >>> clustering_information(star, tree)
    Bits(s=0.0, d=0.0, r=1.0)
    """
    if shared:
        tree, reference = on_shared_tips(tree, reference)
    return Reference(reference).information(tree)


def length(
    matrix: Matrix,
    trees: Tree | Iterable[Tree],
    settings: ParsimonySettings | None = None,
    *,
    characters: bool = False,
) -> DataFrame:
    """How well a matrix fits some given trees, as `cladebench length` prints it.

    Parameters
    ----------
    matrix
        As for `search`. Its deleted taxa are pruned from any tree that has them.
    trees
        They are scored unrooted. A polytomy is scored as hard, with a warning.
    settings
        Only `concavity`, `gaps` and those of extended weights matter. Unset: equal weights.
    characters
        Whether to give a row for each character on each tree.

    Returns
    -------
    Each `tree`, counted from 1, with its `score`, `steps`, `ci` and `ri`.

    Examples
    --------
    >>> matrix = read_matrix("data/fishes.nex")
    >>> best = search(matrix, ParsimonySettings(support=[])).trees[0]
    >>> length(matrix, best).steps.tolist()
    [63.0]
    """
    given = [trees] if isinstance(trees, Tree) else list(trees)
    columns, notes = length_table(matrix, given, settings or ParsimonySettings(), characters)
    for note in notes:
        warnings.warn(note, CladebenchWarning, stacklevel=2)
    return DataFrame(columns)


def simulate_matrix(tree: Tree, settings: SimulationSettings, *, seed: int = 1) -> Matrix:
    """Evolve a matrix on a tree.

    Parameters
    ----------
    tree
        Without lengths, every edge counts as 1.
    settings
        The model, the number of characters, and any cells to blank.
    seed
        The same seed gives the same matrix.

    Returns
    -------
    A matrix with a row for each tip that is not deleted.

    Examples
    --------
    >>> [tree] = parse_trees("((a,b),c,(d,e));")
    >>> simulate_matrix(tree, SimulationSettings(characters=20, rate=0.1)).cells.shape
    (5, 20)
    """
    source = read_matrix(settings.source) if settings.source else None
    return matrices.simulate_matrix(trees.with_lengths(tree), settings, seed, source)


def character_influence(
    matrix: Matrix,
    trees_a: str | PathLike[str],
    trees_b: str | PathLike[str],
    *,
    burnin: float | None = None,
    most: int | None = None,
) -> DataFrame:
    """King's table for two stored samples of trees, as `cladebench influence` writes it.

    Parameters
    ----------
    matrix
        The matrix from which the trees were sampled.
    trees_a, trees_b
        For each hypothesis, trees with branch lengths: a file, a folder from `write_analysis`, or
        a pattern that matches a file for each run.
    burnin
        The share of each file to discard. Unset: a quarter of a file from MrBayes, BEAST or
        RevBayes, and none of others.
    most
        About how many evenly spaced trees of each side to use. Unset: all.

    Returns
    -------
    A row for each character, the most influential first. The table's `attrs` hold the `totals` of
    each side, and `notes` on which trees were used.
    """
    (rows, totals), notes = compare_samples(matrix.for_analysis(), trees_a, trees_b, burnin, most)
    table = DataFrame(rows)
    table.attrs = {"totals": totals, "notes": notes}
    return table


def write_analysis(
    matrix: Matrix,
    analysis: Analysis,
    folder: str | PathLike[str],
    *,
    outgroup: str | Sequence[str] | None = None,
    prune: str | Sequence[str] | None = None,
) -> None:
    """Write the files of `cladebench search` or `sample`, which `read_analysis` reads back.

    Parameters
    ----------
    matrix
        The matrix that was analysed.
    analysis
        From `search` or `sample`.
    folder
        It is made if need be. No file of the user's in it is replaced.
    outgroup
        The taxon, or taxa, on which the tree is rooted. Unset: the first.
    prune
        The taxa to leave out of `reduced.nex`. Unset: any wildcards that are found.
    """
    matrix = matrix.for_analysis()
    named = ([names] if isinstance(names, str) else names or [] for names in (outgroup, prune))
    choices = TaxonChoices.named(matrix.taxa, *named)
    engine = engine_from(analysis.facts.settings)
    task = Task(matrix, build_constraints(engine.constraints, matrix.taxa), analysis.facts.seed)
    files, _ = folder_files(engine, task, analysis, choices)
    publish(Path(folder), files, folder_patterns(engine))


def draw(
    source: str | PathLike[str] | Analysis,
    out: str | PathLike[str],
    settings: DrawSettings | None = None,
    *,
    matrix: str | PathLike[str] | None = None,
) -> None:
    """Draw a tree at a journal's width, as `cladebench draw` does.

    Parameters
    ----------
    source
        Any tree file, an analysis, or the folder of one.
    out
        A file whose name ends in `.pdf`, `.svg` or `.png`. It is replaced, unless it is an input.
    settings
        The root, the supports, what to highlight and label, and which of several trees to draw.
    matrix
        The file whose rows name TNT's numbered tips.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     draw("data/trees/trilobites.nwk", f"{folder}/tree.svg", DrawSettings(title="Tree"))
    ...     "Tree" in Path(folder, "tree.svg").read_text("utf-8")
    True
    """
    source = source if isinstance(source, Analysis) else Path(source)
    rows = None if matrix is None else Path(matrix)
    for note in draw_to_file(source, Path(out), settings or DrawSettings(), rows):
        warnings.warn(note, CladebenchWarning, stacklevel=2)
