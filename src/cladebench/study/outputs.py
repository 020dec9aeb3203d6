"""The files of a single matrix's analysis, with what parsimony says about its characters."""

from collections.abc import Iterator, Mapping
from textwrap import shorten
from typing import Any

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.matrix import Matrix
from cladebench.core.names import listing
from cladebench.core.tree import members
from cladebench.formats.results import Files, analysis_files
from cladebench.formats.tables import taxon_list, tsv, tsv_lines

_ALWAYS = ("consensus.nex", "consensus.json", "splits.tsv", "trees.nwk", "summary.json", "engine-*")
FILE_PATTERNS = {
    "parsimony": (*_ALWAYS, "characters.tsv", "trees.tsv", "synapomorphies.tsv"),
    "bayes": (*_ALWAYS, "trace-*.log"),
}


def _fit_tables(matrix: Matrix, analysis: Analysis) -> tuple[str, str]:
    from cladebench.engines.parsimony.scoring import Fit

    assert analysis.trees is not None
    fit = Fit.of(matrix, analysis.trees)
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
        "score": fit.score(analysis.summary["settings"]["concavity"]),
        "length": fit.length,
        "ci": fit.consistency,
        "ri": fit.retention,
    }
    return tsv(columns | {name: known * values for name, values in measures.items()}), tsv(trees)


def _synapomorphy_table(matrix: Matrix, analysis: Analysis, outgroup: int) -> str:
    from cladebench.engines.parsimony.synapomorphies import synapomorphies

    assert analysis.trees is not None
    rows: list[list[object]] = [["split", "character", "name", "from", "to"]]
    for each in synapomorphies(matrix, analysis.trees, analysis.consensus.splits, outgroup):
        ends = [
            " or ".join(matrix.state_name(each.character, state) for state in members(states))
            for states in (each.before, each.after)
        ]
        name = matrix.labels.get(each.character)
        rows.append([taxon_list(each.clade, matrix.taxa), each.character + 1, name, *ends])
    return tsv_lines(rows)


def full_files(matrix: Matrix, analysis: Analysis, outgroup: int) -> Files:
    """Every file of an analysis. Parsimony adds its characters, trees and synapomorphies."""
    files: Files = {}
    if analysis.summary["settings"]["type"] == "parsimony":
        files["characters.tsv"], files["trees.tsv"] = _fit_tables(matrix, analysis)
        files["synapomorphies.tsv"] = _synapomorphy_table(matrix, analysis, outgroup)
    return files | analysis_files(analysis, outgroup)


def cautions_about(summary: Mapping[str, Any]) -> Iterator[str]:
    """Reasons not to rely on an analysis."""
    if summary.get("converged") is False:
        yield (
            f"NOT CONVERGED: ASDSF {summary['asdsf']:.4f}, least ESS "
            f"{min(summary['ess'].values()):.0f}, greatest PSRF {max(summary['psrf'].values()):.3f}"
        )
    if "hits" in summary and summary["hits"] < summary["settings"]["hits"]:
        yield (
            f"only {summary['hits']} of {summary['attempts']} attempts reached the best score "
            "unaided, so a better tree may exist; raise hits for a longer search"
        )
    if summary.get("retention_index", 0) is None:
        yield "no character is informative, so every tree is as good as any other"
    if summary.get("characters_used") == 0:
        yield "no character could be used, so this is a sample of the prior"


def notes_about(summary: Mapping[str, Any]) -> Iterator[str]:
    """What else a user should know of an analysis."""
    if summary.get("all_trees_kept") is False:
        yield (
            f"there are more optimal trees than the {summary['trees']} kept; each group of the "
            "consensus was checked by a search for an optimal tree without it"
        )
    if summary.get("unscored_taxa"):
        yield f"wholly unscored, and so free to go anywhere: {listing(summary['unscored_taxa'])}"
    if summary.get("dropped_by_coding"):
        coding = summary["settings"]["coding"]
        dropped = shorten(summary["dropped_by_coding"], 200, placeholder=" ... (see summary.json)")
        yield f"left out as not {coding}: characters {dropped}"
    if summary.get("unlabelled_groups"):
        yield f"{summary['unlabelled_groups']} groups had no label, and count as unsupported"


def warnings_about(analysis: Analysis) -> list[str]:
    """The cautions, and then the notes."""
    return [*cautions_about(analysis.summary), *notes_about(analysis.summary)]


def analysis_facts(analysis: Analysis) -> dict[str, Any]:
    """An analysis as a row of a table. Every kind has the same columns."""
    summary = analysis.summary
    facts: dict[str, Any] = {"groups": len(analysis.reported.splits)}
    facts |= {name: summary.get(name) for name in ("score", "trees", "all_trees_kept", "hits")}
    facts |= {name: summary.get(name) for name in ("converged", "asdsf")}
    return facts | {
        "least_ess": min(summary.get("ess", {}).values(), default=None),
        "greatest_psrf": max(summary.get("psrf", {}).values(), default=None),
        "length": summary.get("sweeps") or summary.get("generations"),
        **{name: summary["settings"].get(name) for name in ("coding", "correction")},
        "program": summary.get("program", "cladebench"),
    }
