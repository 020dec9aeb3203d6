"""King's table from samples of trees that already exist: ours, MrBayes's or any other."""

import glob
from os import PathLike
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.settings import Coding
from cladebench.core.tree import Forest, evenly_spaced
from cladebench.engines.bayes.settings import BayesSettings
from cladebench.formats.results import read_traces, read_versioned_json
from cladebench.formats.samples import USUAL_BURNIN, parse_sample, read_trace, starts_with_burnin
from cladebench.formats.text import read_text
from cladebench.influence.fits import sampled_model_logs
from cladebench.influence.table import Influence, Side, influence, until_settled
from cladebench.models.mk import MkModel


class _File(NamedTuple):
    """The chosen trees of one file, their runs, and their model's log likelihoods if known."""

    forest: Forest
    runs: np.ndarray
    model_logs: np.ndarray | None
    note: str


def _chain(path: Path) -> tuple[dict[str, np.ndarray], list[MkModel]]:
    """The trace that lies beside a file of trees, and the models that may have made it."""
    if path.suffix == ".t" and path.with_suffix(".p").is_file():
        models = [MkModel("highest-symbol", coding, "binary") for coding in get_args(Coding)]
        return read_trace(path.with_suffix(".p")), models
    if path.name == "trees.nwk" and (trace := read_traces(path.parent)):
        settings = read_versioned_json(path.parent / "summary.json")["settings"]
        return trace, [BayesSettings(**settings).model]
    return {}, []


def _read(matrix: Matrix, path: Path, burnin: float | None, most: int | None) -> _File:
    def choose(count: int) -> np.ndarray:
        skipped = int(share * count)
        return skipped + evenly_spaced(count - skipped, most)

    with concerning(path):
        text = read_text(path)
        usual = USUAL_BURNIN if starts_with_burnin(text) else 0
        share = usual if burnin is None else burnin
        forest, rows, count = parse_sample(text, matrix.taxa, choose)
    note = f"{path}: {len(rows):,} of {count:,} trees, after a burn-in of {rows[0]:,}"
    trace, models = _chain(path)
    if len(trace.get("log_likelihood", ())) != count:
        return _File(forest, np.ones(len(rows), int), None, note)
    runs = trace.get("run", np.ones(count, int))[rows]
    shapes = trace["shape"][rows] if "shape" in trace else None
    for model in models if not (matrix.weights[matrix.active] % 1).any() else ():
        logs = sampled_model_logs(matrix, forest, shapes, model)
        if np.allclose(logs.sum(axis=1), trace["log_likelihood"][rows], rtol=2e-5, atol=1e-3):
            return _File(forest, runs, logs, note)
    note += "; its chain's likelihoods are not those of this matrix, so it has no model columns"
    return _File(forest, runs, None, note)


def _side(
    matrix: Matrix, source: Path, burnin: float | None, most: int | None
) -> tuple[Side, list[str]]:
    """From a file, a folder that `sample` wrote, or a pattern that matches one file per run."""
    matches = [] if source.exists() else sorted(map(Path, glob.glob(str(source))))
    paths = matches or [source / "trees.nwk" if source.is_dir() else source]
    files = [_read(matrix, path, burnin, most and -(-most // len(paths))) for path in paths]
    parents = np.concatenate([file.forest.parents for file in files])
    lengths = np.concatenate([np.asarray(file.forest.lengths) for file in files])
    runs = np.concatenate([1000 * index + file.runs for index, file in enumerate(files)])
    logs = [file.model_logs for file in files if file.model_logs is not None]
    model_logs = np.concatenate(logs) if len(logs) == len(files) else None
    side = Side.of(matrix, Forest(matrix.taxa, parents, lengths), runs, model_logs)
    return side, [file.note for file in files]


def compare_samples(
    matrix: Matrix,
    trees_a: str | PathLike[str],
    trees_b: str | PathLike[str],
    burnin: float | None,
    most: int | None,
    focal: int = 0,
    settle: bool = False,
) -> tuple[Influence, list[str]]:
    """The table, and notes on which trees were used.

    burnin: the share of each file to discard. Unset: USUAL_BURNIN of a whole chain, none of others.
    most: about how many trees of each side to use, evenly spaced. Unset: all.
    settle: use only as many as the ranking needs, in place of `most`.
    """
    if burnin is not None and not 0 <= burnin < 1:
        raise InputError(f"the burn-in must be a share below 1, such as 0.25, not {burnin:g}")
    notes: list[str] = []
    as_unordered = []
    if matrix.stepped:
        as_unordered = [
            f"likelihoods take characters {as_ranges(matrix.stepped)} as unordered; their steps "
            "are by their step matrices"
        ]

    def table_from(count: int | None) -> Influence:
        a, first = _side(matrix, Path(trees_a), burnin, count)
        b, second = _side(matrix, Path(trees_b), burnin, count)
        notes[:] = first + second + as_unordered
        return influence(matrix, a, b, focal)

    return until_settled(table_from) if settle else table_from(most), notes
