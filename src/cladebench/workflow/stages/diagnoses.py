"""Apomorphies, ancestral states and the places of the focal taxa, for one matrix."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cladebench.core.consensus import Consensus
from cladebench.core.files import Files, write_files
from cladebench.core.slugs import slug
from cladebench.core.tree import members
from cladebench.diagnosis import ancestors
from cladebench.diagnosis.apomorphies import apomorphy_rows, evidence_of
from cladebench.diagnosis.focal import focal_rows
from cladebench.diagnosis.placements import placements
from cladebench.formats.results import consensus_values, versioned_json
from cladebench.models.criterion import PLAIN, Criterion
from cladebench.tables.diagnoses import ANCESTORS, APOMORPHIES, FOCAL, PLACES
from cladebench.tables.table import Row
from cladebench.workflow.requests import LoneMatrixRequest, MethodsRequest, Variant
from cladebench.workflow.runner import working_on
from cladebench.workflow.stages.loading import LoneMatrix
from cladebench.workflow.stages.stored_trees import ANCESTRAL_STATES, FOCAL_PLACES
lazy from cladebench.engines.parsimony.places import place_costs


def _ancestral_states(lone: LoneMatrix, out: Path) -> None:
    matrix, characters = lone.question.matrix, lone.question.traced()
    rows: list[Row] = []
    drawn: dict[str, Any] = {}
    for method, engine in lone.engines.items():
        if not engine.tests_hypotheses:
            continue
        analysis = lone.analysis(Variant(method), ancestors.SAMPLES)
        task, rooted = lone.task(Variant(method), analysis), lone.nodes.rooted[method]
        found = ancestors.ancestral_states(engine, task, analysis, rooted, characters)
        names = {"method": method, "converged": analysis.facts.row().get("converged")}
        rows += (names | ancestors.state_row(matrix, lone.nodes, each) for each in found)
        drawn[method] = [(f"{clade:x}", *rest) for clade, *rest in found]
    scored = {character: ancestors.scored_states(matrix, character) for character in characters}
    write_files(out / lone.tables, {ANCESTORS.file: ANCESTORS.text(rows)})
    stored = versioned_json({"characters": scored, "methods": drawn}, None)
    write_files(out / lone.trees, {ANCESTRAL_STATES: stored})


def diagnose_trees(
    request: LoneMatrixRequest, out: Path, *, matrices: Path, analyses: Sequence[Path]
) -> None:
    """Each method's apomorphies, the tree that ACCTRAN and DELTRAN used, and ancestral states."""
    lone = LoneMatrix(request, matrices, analyses)
    criteria = [engine.criterion for engine in lone.engines.values() if engine.criterion]
    borrowed = Criterion(gaps=criteria[0].gaps) if criteria else PLAIN
    rows: list[Row] = []
    trees: Files = {}
    for method, engine in lone.engines.items():
        with working_on(f"{request.title}, method {method}"):
            analysis = lone.analysis(Variant(method)) if engine.criterion else lone.plain[method]
            if evidence := evidence_of(engine, analysis, borrowed):
                rooted, example = lone.nodes.rooted[method], evidence.example
                found = apomorphy_rows(lone.question.matrix, evidence, rooted, lone.nodes.numbers)
                rows += ({"method": method} | row for row in found)
                tree = Consensus(example.taxa, tuple(sorted(example.splits())))
                trees[f"{slug(method)}.optimised.nex"] = lone.tree_file(tree)
    write_files(out / lone.tables, {APOMORPHIES.file: APOMORPHIES.text(rows)})
    write_files(out / lone.trees, trees)
    if request.names.ancestral:
        with working_on(f"{request.title}, ancestral states"):
            _ancestral_states(lone, out)


def _places(lone: LoneMatrix, threads: int) -> tuple[list[Row], dict[str, Any]]:
    """Costs come from the first parsimony method, and probabilities from the first Bayesian one."""
    search = next((name for name, engine in lone.engines.items() if engine.criterion), None)
    sampler = next((name for name, engine in lone.engines.items() if engine.model), None)
    found = {name: lone.analysis(Variant(name)) for name in (search, sampler) if name}
    drawn: dict[str, Any] = {"cost_from": search, "posterior_from": sampler, "taxa": {}}
    if not (host := search or sampler):
        return [], drawn
    evidence, rows = evidence_of(lone.engines[host], found[host], PLAIN), []
    assert evidence is not None
    task = lone.task(Variant(host), found[host], threads)
    sample = found[sampler].trees if sampler else None
    names: Row = {"cost_from": search, "posterior_from": sampler}
    names["converged"] = not found[sampler].facts.unconverged if sampler else None
    for taxon in members(lone.question.focal):
        costs = partial(place_costs, task, found[host], evidence.criterion, taxon)
        each = placements(taxon, evidence.example, lone.nodes, costs if search else None, sample)
        rows += [row | names for row in each.rows]
        drawn["taxa"][lone.nodes.taxa[taxon]] = {
            "host": consensus_values(each.host),
            "present": f"{each.present:x}",
            "costs": {f"{place:x}": cost for place, cost in each.costs.items()},
            "posteriors": {f"{place:x}": share for place, share in each.posteriors.items()},
        }
    return rows, drawn


def place_focal_taxa(
    request: MethodsRequest, out: Path, *, matrices: Path, analyses: Sequence[Path], threads: int
) -> None:
    """Where each method puts the focal taxa, and what every other place costs."""
    lone = LoneMatrix(request, matrices, analyses)
    focal = focal_rows(lone.opinions(request.supports), lone.nodes, lone.question.focal)
    rows, drawn = _places(lone, threads)
    tables = {FOCAL.file: FOCAL.text(list(focal)), PLACES.file: PLACES.text(rows)}
    write_files(out / lone.tables, tables)
    write_files(out / lone.trees, {FOCAL_PLACES: versioned_json(drawn, None)})
