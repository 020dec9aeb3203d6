"""Comparing the methods on a matrix that has no true tree."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cladebench.compare import agreement
from cladebench.compare.nodes import Nodes
from cladebench.compare.wildcards import Wildcards, find_wildcards
from cladebench.core.analysis import Analysis
from cladebench.core.captions import tree_caption
from cladebench.core.errors import CladebenchWarning
from cladebench.core.files import Files, write_files
from cladebench.core.slugs import slug
from cladebench.core.summary import SampleSummary
from cladebench.core.support import Scale
from cladebench.core.tree import members, taxon_set
from cladebench.core.words import joined, spoken
from cladebench.diagnosis.apomorphies import Evidence, apomorphy_rows
from cladebench.engines.parsimony.plateau import Plateau
from cladebench.formats.results import analysis_row, versioned_json
from cladebench.formats.tables import taxon_list
from cladebench.tables.diagnoses import REDUCED_APOMORPHIES, REDUCED_GROUPS
from cladebench.tables.placement import ANALYSES, CONFLICTS, GROUPS, WILDCARDS
from cladebench.tables.table import Row, Table
from cladebench.workflow.requests import CompareRequest, Variant
from cladebench.workflow.runner import working_on
from cladebench.workflow.stages.loading import LoneMatrix
from cladebench.workflow.stages.stored_trees import DRAWINGS, REDUCED, WHOLE, StoredTree


def _wildcards(lone: LoneMatrix, method: str, analysis: Analysis, threads: int) -> Wildcards:
    task, question = lone.task(Variant(method), analysis, threads), lone.question
    kept = taxon_set(question.outgroups) & ~question.prune if question.settings.outgroup else 0
    found = find_wildcards(
        task.matrix,
        analysis,
        lone.engines[method].criterion,
        task.constraints,
        prune=question.prune,
        keep=kept,
        threads=threads,
    )
    return found.with_supports(lone.engines[method], task, analysis)


def _wildcard_rows(method: str, analysis: Analysis, found: Wildcards) -> list[Row]:
    row = {
        "method": method,
        "groups_before": len(analysis.reported.splits),
        "groups_after": len(found.consensus.splits),
        "converged": analysis.facts.row().get("converged"),
    }
    return [row | {"taxa": taxon_list(side, analysis.consensus.taxa)} for side in found.pruned]


def _forms(
    lone: LoneMatrix, request: CompareRequest, method: str, analysis: Analysis
) -> dict[str, StoredTree]:
    """A method's consensus in each form that has all the taxa."""
    support, caption = request.supports[method], tree_caption(analysis.facts)
    if method in request.combined:
        caption = f"The groups that {joined(analysis.facts.settings['of'], None)} share"
    forms = {WHOLE: StoredTree(analysis.reported, caption)}
    if support.scale == Scale.GC:
        collapsed = analysis.reported.collapse(support.name, request.collapse_gc)
        caption += f", collapsed where GC is below {request.collapse_gc:g}"
        forms[".collapsed"] = StoredTree(collapsed, caption)
    engine = lone.engines.get(method)
    if request.names.majority_rule and engine and engine.criterion:
        plateau = Plateau(lone.task(Variant(method), analysis), analysis, engine.criterion)
        caption = tree_caption(analysis.facts, "Majority-rule")
        forms[".majority"] = StoredTree(plateau.majority_rule(), caption)
    return forms


def _warn_of_strays(nodes: Nodes) -> None:
    if nodes.stray:
        kept, stray = (
            joined(spoken(nodes.taxa[t]) for t in each) for each in (nodes.outgroup, nodes.stray)
        )
        message = (
            f"not every method's tree parts the whole outgroup from the ingroup, so all are "
            f"rooted on {kept}, without {stray}"
        )
        warnings.warn(message, CladebenchWarning, stacklevel=1)


def _reduced_apomorphies(
    lone: LoneMatrix, method: str, analysis: Analysis, found: Wildcards
) -> Iterator[Row]:
    """The changes on the optimal trees once the wildcards are pruned from them."""
    if criterion := lone.engines[method].criterion:
        nodes, reduced = lone.nodes, found.consensus
        matrix = lone.question.matrix.part(members(nodes.taxa_of(reduced)))
        evidence = Evidence.of(found.optimal_trees(analysis), criterion)
        numbers = nodes.numbers_on(reduced)
        rows = apomorphy_rows(
            replace(matrix, taxa=reduced.taxa), evidence, nodes.root(reduced), numbers
        )
        yield from ({"method": method} | row for row in rows)


def compare_methods(
    request: CompareRequest, out: Path, *, matrices: Path, analyses: Sequence[Path], threads: int
) -> None:
    """Write each method's trees, and the tables of what they share and where they conflict."""
    lone = LoneMatrix(request, matrices, analyses)
    question, nodes, opinions = lone.question, lone.nodes, lone.opinions(request.supports)
    _warn_of_strays(nodes)
    trees: Files = {}
    facts, wildcards = [], []
    reduced: dict[Table, list[Row]] = {REDUCED_GROUPS: [], REDUCED_APOMORPHIES: []}
    drawings: dict[str, Any] = {"outgroup": question.outgroups, "methods": {}, "wildcards": {}}
    for method in request.supports:
        with working_on(f"{request.title}, method {method}"):
            analysis = lone.analysis(Variant(method))
            facts.append({"method": method} | analysis_row(analysis, lone.folders[Variant(method)]))
            forms = _forms(lone, request, method, analysis)
            if method in lone.engines and lone.engines[method].tests_hypotheses:
                found = _wildcards(lone, method, analysis, threads)
                kind = "majority-rule" if isinstance(analysis.facts, SampleSummary) else "strict"
                caption = tree_caption(analysis.facts, f"Reduced {kind}")
                forms[REDUCED] = StoredTree(found.consensus, caption)
                wildcards += _wildcard_rows(method, analysis, found)
                if found.pruned:
                    nodes.include(found.consensus)
                    reduced[REDUCED_GROUPS] += agreement.reduced_group_rows(
                        method, found.consensus, nodes
                    )
                    reduced[REDUCED_APOMORPHIES] += _reduced_apomorphies(
                        lone, method, analysis, found
                    )
                drawings["wildcards"][method] = [
                    {"taxa": members(taxa), "places": [f"{place:x}" for place in places]}
                    for taxa, places in zip(found.pruned, found.places, strict=True)
                ]
            for form, (consensus, _) in forms.items():
                text = lone.tree_file(consensus, analysis.facts.unconverged)
                trees[f"{slug(method)}{form}.nex"] = text
            drawings["methods"][method] = {form: each.values() for form, each in forms.items()}
    independent = {name: each for name, each in opinions.items() if name not in request.combined}
    conflicts = agreement.find_conflicts(independent, question.outgroup)
    has = [name for name, on in (("groups", question.groups), ("focal", request.has_focal)) if on]
    tables = {
        **{table.file: table.text(rows) for table, rows in reduced.items()},
        ANALYSES.file: ANALYSES.text(facts),
        GROUPS.file: GROUPS.text(agreement.group_rows(opinions, nodes)),
        CONFLICTS.file: CONFLICTS.text(list(agreement.conflict_rows(conflicts, opinions, nodes))),
        WILDCARDS.file: WILDCARDS.text(wildcards),
        "hypotheses.yaml": agreement.as_hypotheses(
            conflicts[0] if conflicts else None, nodes.taxa, has
        ),
    }
    write_files(out / lone.tables, tables)
    write_files(out / lone.trees, trees | {DRAWINGS: versioned_json(drawings, None)})
