"""Comparing the methods on a matrix that has no true tree."""

from collections.abc import Sequence
from pathlib import Path

from cladebench.compare import agreement
from cladebench.compare.agreement import Opinion
from cladebench.compare.wildcards import Wildcards, find_wildcards
from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.files import Files, write_files
from cladebench.core.slugs import slug
from cladebench.core.support import Scale
from cladebench.formats.results import analysis_row, consensus_values, versioned_json
from cladebench.formats.tables import taxon_list
from cladebench.formats.tree_writers import consensus_nexus
from cladebench.tables.placement import ANALYSES, CONFLICTS, GROUPS, WILDCARDS
from cladebench.tables.table import Row
from cladebench.workflow.requests import CompareRequest, Variant
from cladebench.workflow.runner import working_on
from cladebench.workflow.stages.loading import LoneMatrix


def _wildcards(lone: LoneMatrix, method: str, analysis: Analysis, threads: int) -> Wildcards:
    task, question = lone.task(Variant(method), analysis), lone.question
    return find_wildcards(
        task.matrix,
        analysis,
        lone.engines[method].criterion,
        task.constraints,
        prune=question.prune,
        keep=1 << question.outgroup if question.settings.outgroup else 0,
        threads=threads,
    )


def _wildcard_rows(method: str, analysis: Analysis, found: Wildcards) -> list[Row]:
    row = {
        "method": method,
        "groups_before": len(analysis.reported.splits),
        "groups_after": len(found.consensus.splits),
        "converged": analysis.facts.row().get("converged"),
    }
    return [row | {"taxa": taxon_list(side, analysis.consensus.taxa)} for side in found.pruned]


def _tree_file(consensus: Consensus, outgroup: str, unconverged: bool) -> str:
    root = consensus.taxa.index(outgroup) if outgroup in consensus.taxa else 0
    return consensus_nexus(consensus, root, "NOT CONVERGED" if unconverged else "")


def compare_methods(
    request: CompareRequest, out: Path, *, matrices: Path, analyses: Sequence[Path], threads: int
) -> None:
    """Write each method's trees, and the tables of what they share and where they conflict."""
    lone = LoneMatrix(request, matrices, analyses)
    taxa, outgroup = lone.question.matrix.taxa, lone.question.outgroup
    trees: Files = {}
    opinions, facts, wildcards, drawings = {}, [], [], {}
    for method, support in request.supports.items():
        with working_on(f"{request.title}, method {method}"):
            analysis = lone.analysis(Variant(method))
            unconverged = analysis.facts.unconverged
            opinions[method] = Opinion(analysis.reported, support, unconverged)
            facts.append({"method": method} | analysis_row(analysis, lone.folders[Variant(method)]))
            forms = {"": analysis.reported}  # by the ending of each one's file name
            if support.scale == Scale.GC:
                forms[".collapsed"] = analysis.reported.collapse(support.name, request.collapse_gc)
            if method in lone.engines and lone.engines[method].tests_hypotheses:
                found = _wildcards(lone, method, analysis, threads)
                forms[".reduced"] = found.consensus
                wildcards += _wildcard_rows(method, analysis, found)
            for form, each in forms.items():
                trees[f"{slug(method)}{form}.nex"] = _tree_file(each, taxa[outgroup], unconverged)
            drawings[method] = {form: consensus_values(each) for form, each in forms.items()}
    independent = {name: each for name, each in opinions.items() if name not in request.combined}
    conflicts = agreement.find_conflicts(independent, outgroup)
    tables = {
        ANALYSES.file: ANALYSES.text(facts),
        GROUPS.file: GROUPS.text(agreement.group_rows(opinions, outgroup)),
        CONFLICTS.file: CONFLICTS.text(list(agreement.conflict_rows(conflicts, opinions))),
        WILDCARDS.file: WILDCARDS.text(wildcards),
        "hypotheses.yaml": agreement.as_hypotheses(conflicts[0] if conflicts else None, taxa),
    }
    trees["drawings.json"] = versioned_json({"outgroup": taxa[outgroup], "methods": drawings}, None)
    write_files(out / lone.tables, tables)
    write_files(out / "trees" / slug(request.title), trees)
