"""An `Analysis` as a folder of files, and back."""

import io
import json
from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from cladebench.core.analysis import Analysis, Replicates
from cladebench.core.consensus import Consensus
from cladebench.core.errors import InputError, concerning
from cladebench.core.files import Files
from cladebench.core.summary import summary_from
from cladebench.core.support import BREMER
from cladebench.core.tree import Forest, evenly_spaced, side_without
from cladebench.formats.samples import read_sample, read_trace
from cladebench.formats.tables import taxon_list, tsv
from cladebench.formats.text import read_bytes
from cladebench.formats.tree_writers import consensus_nexus, newick_lines
from cladebench.formats.trees import read_trees

FORMAT_VERSION = 1
_LARGE_IN_RELEASE_0_1 = 150  # taxa

_MORE_TREES = "more-trees.npz"
ANALYSIS_FILES = (
    "consensus.nex",
    "consensus.json",
    "splits.tsv",
    "trees.nwk",
    "summary.json",
    "compatible.json",
    _MORE_TREES,
)


class LaterFormatError(InputError):
    """A result that only a later release can open."""


def versioned_json(values: Mapping[str, Any], indent: int | None = 1) -> str:
    """JSON that says which version of our formats it follows."""
    stamped = {"format_version": FORMAT_VERSION, **values}
    return json.dumps(stamped, indent=indent, ensure_ascii=False, allow_nan=False) + "\n"


def read_versioned_json(path: Path) -> dict[str, Any]:
    """Read what `versioned_json` wrote, refusing a later format."""
    with concerning(path):
        try:
            values = json.loads(read_bytes(path))
            version = values.pop("format_version")
        except ValueError, KeyError, AttributeError, TypeError:
            raise InputError(
                "this is not a result that cladebench wrote, or it is damaged"
            ) from None
        if version != FORMAT_VERSION:
            raise LaterFormatError(f"format version {version} needs a later release of cladebench")
    return dict(values)


def consensus_values(consensus: Consensus) -> dict[str, Any]:
    """A consensus as JSON values. Splits are hexadecimal."""
    bounded = [f"{split:x}" for split in consensus.splits if split in consensus.upper_bounds]
    values: dict[str, Any] = {
        "taxa": consensus.taxa,
        "splits": [f"{split:x}" for split in consensus.splits],
        "supports": {
            name: [None if value == np.inf else value for value in values.tolist()]
            for name, values in consensus.supports.items()
        },
        "lengths": consensus.lengths
        and {f"{s:x}": length for s, length in consensus.lengths.items()},
    }
    return values | {"upper_bounds": bounded} if bounded else values


def consensus_from(stored: Mapping[str, Any]) -> Consensus:
    """The reverse of `consensus_values`."""
    return Consensus(
        tuple(stored["taxa"]),
        tuple(int(split, 16) for split in stored["splits"]),
        {  # a split that constraints require has infinite Bremer support
            name: np.array([np.inf if value is None else value for value in values], float)
            for name, values in stored["supports"].items()
        },
        stored["lengths"] and {int(s, 16): length for s, length in stored["lengths"].items()},
        frozenset(int(split, 16) for split in stored.get("upper_bounds", ())),
    )


def _thinned_runs(runs: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of a sample's rows, at one interval within each run, which Tracer needs."""
    rows = [np.flatnonzero(runs == run) for run in np.unique(runs)[:most]]
    interval = ceil(len(rows[0]) / (most // len(rows)))
    return np.concatenate([run[::interval] for run in rows])


def _more_trees(analysis: Analysis) -> bytes:
    """The trees that only later tables use, as arrays of parents."""
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION}
    if analysis.more_trees:
        arrays["optimal"] = analysis.more_trees.parents
    for kind, (trees, numbers) in analysis.replicates.items():
        arrays |= {kind: trees.parents, f"{kind}-numbers": numbers}
    stored = io.BytesIO()
    np.savez_compressed(stored, **arrays)
    return stored.getvalue()


def _with_more_trees(analysis: Analysis, path: Path) -> Analysis:
    """The reverse of `_more_trees`."""
    if not path.exists():
        return analysis
    with np.load(path) as stored:
        taxa, arrays = analysis.consensus.taxa, dict(stored)
    replicates = {
        kind: Replicates(Forest(taxa, parents), arrays[f"{kind}-numbers"])
        for kind, parents in arrays.items()
        if f"{kind}-numbers" in arrays
    }
    more = Forest(taxa, arrays["optimal"]) if "optimal" in arrays else None
    return replace(analysis, replicates=replicates, more_trees=more)


def analysis_files(analysis: Analysis, outgroup: int = 0, keep_trees: int | None = None) -> Files:
    """The files that hold an analysis. `keep_trees` thins the trees and traces that are stored."""
    whole, shown = analysis.consensus, analysis.reported
    n = len(whole.taxa)
    sides = [taxon_list(side_without(split, n, outgroup), whole.taxa) for split in shown.splits]
    unconverged = analysis.facts.unconverged
    marks = {"converged": [False] * len(sides)} if unconverged else {}
    if shown.upper_bounds:
        marks["bremer_upper_bound"] = [split in shown.upper_bounds for split in shown.splits]
    files: Files = {
        "consensus.nex": consensus_nexus(shown, outgroup, "NOT CONVERGED" if unconverged else ""),
        "splits.tsv": tsv({"split": sides, **shown.supports, **marks}),
        "consensus.json": versioned_json(consensus_values(whole), indent=None),
    }
    if analysis.compatible:
        each = {name: consensus_values(tree) for name, tree in analysis.compatible.items()}
        files["compatible.json"] = versioned_json(each, indent=None)
    if not keep_trees and (analysis.more_trees or analysis.replicates):
        files[_MORE_TREES] = _more_trees(analysis)
    if analysis.trees is not None:
        kept = evenly_spaced(len(analysis.trees), keep_trees)
        if analysis.trace is not None and keep_trees:
            kept = _thinned_runs(analysis.trace["run"], keep_trees)
        files["trees.nwk"] = newick_lines(analysis.trees.take(kept), outgroup)
        if analysis.trace is not None:
            trace = {name: values[kept] for name, values in analysis.trace.items()}
            runs = trace.pop("run")
            for run in np.unique(runs).tolist():
                columns = {name: values[runs == run] for name, values in trace.items()}
                files[f"trace-{run}.log"] = tsv(columns)
    files["summary.json"] = versioned_json({**analysis.summary, "outgroup": whole.taxa[outgroup]})
    return files


def read_traces(folder: Path) -> dict[str, np.ndarray] | None:
    """The traces of all runs, one after another, in the order of `trees.nwk`."""
    paths = {int(path.stem[6:]): path for path in folder.glob("trace-[0-9]*.log")}
    runs = [read_trace(paths[run]) for run in sorted(paths)]
    if not runs:
        return None
    numbers = np.repeat(sorted(paths), [len(run["step"]) for run in runs])
    return {"run": numbers} | {
        name: np.concatenate([run[name] for run in runs]) for name in runs[0]
    }


def analysis_row(analysis: Analysis, folder: Path) -> dict[str, Any]:
    """A stored analysis's cells in `analyses.tsv`, with the medians of its stored samples."""
    trace = analysis.trace or read_traces(folder) or {}
    medians = {n: float(np.median(trace[n])) for n in ("tree_length", "shape") if n in trace}
    return {"groups": len(analysis.reported.splits)} | analysis.facts.row() | medians


def _spread_over_runs(runs: np.ndarray, count: int) -> np.ndarray:
    """About `count` of a sample's rows, evenly spaced and as many from each run."""
    rows = [np.flatnonzero(runs == run) for run in np.unique(runs)]
    return np.concatenate(
        [run[evenly_spaced(len(run), max(2, count // len(rows)))] for run in rows]
    )


def _with_bounds_marked(consensus: Consensus) -> Consensus:
    """Release 0.1 did not record that its Bremer searches on a large tree gave only bounds."""
    if BREMER.name not in consensus.supports or len(consensus.taxa) <= _LARGE_IN_RELEASE_0_1:
        return consensus
    bounded = (split for split, gap in consensus.values(BREMER.name).items() if gap < np.inf)
    return replace(consensus, upper_bounds=frozenset(bounded))


def read_analysis(
    folder: str | PathLike[str], with_trees: bool = True, samples: int | None = None
) -> Analysis:
    """Read a stored analysis. Without its trees this is quick, however many there are.

    `samples` thins a Bayesian analysis to about that many trees, with as many from each run.
    """
    folder = Path(folder)
    consensus = consensus_from(read_versioned_json(folder / "consensus.json"))
    summary = summary_from(read_versioned_json(folder / "summary.json"))
    if summary.versions.get("cladebench") == "0.1.0" and summary.program == "cladebench":
        consensus = _with_bounds_marked(consensus)
    compatible = {}
    if (folder / "compatible.json").exists():
        stored = read_versioned_json(folder / "compatible.json")
        compatible = {name: consensus_from(values) for name, values in stored.items()}
    analysis = Analysis(consensus, summary, compatible=compatible)
    path, taxa = folder / "trees.nwk", consensus.taxa
    if not with_trees or not path.exists():
        return analysis
    analysis, trace = _with_more_trees(analysis, folder / _MORE_TREES), read_traces(folder)
    if trace is None or samples is None:
        return replace(analysis, trees=Forest.of(read_trees(path), taxa), trace=trace)
    rows = _spread_over_runs(trace["run"], samples)
    thinned = {name: values[rows] for name, values in trace.items()}
    return replace(analysis, trees=read_sample(path, taxa, lambda _: rows).forest, trace=thinned)
