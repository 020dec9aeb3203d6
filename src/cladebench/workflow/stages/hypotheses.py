"""Comparing hypotheses about one matrix: their costs, probabilities, characters and maps."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from cladebench.compare.hypotheses import (
    cost_rows,
    paired_sites_rows,
    posterior_rows,
    prior_rows,
    step_rows,
)
from cladebench.core.captions import tree_caption
from cladebench.core.files import Files, write_file, write_files
from cladebench.core.slugs import slug
from cladebench.engines.parsimony.scoring import Fit
from cladebench.formats.results import read_analysis, versioned_json
from cladebench.influence.branches import map_character
from cladebench.influence.table import FIRST_TREES
from cladebench.tables.placement import (
    CHANGES,
    FREE,
    HYPOTHESES,
    ORIGINAL,
    PAIRED_SITES,
    PRIOR_CHECK,
    STEPS,
)
from cladebench.tables.table import Row, Table
from cladebench.workflow.requests import LoneMatrixRequest, Variant
from cladebench.workflow.runner import log
from cladebench.workflow.stages.loading import LoneMatrix
from cladebench.workflow.stages.stored_trees import CONSTRAINED, StoredTree


def experiments_and_methods(lone: LoneMatrix) -> Iterator[tuple[str, str]]:
    methods = [name for name, engine in lone.engines.items() if engine.tests_hypotheses]
    for experiment, method in product((ORIGINAL, *lone.request.names.experiments), methods):
        log(f"experiment {experiment}, method {method}")
        yield experiment, method


def _constrained_trees(lone: LoneMatrix) -> Files:
    """Each method's consensus under each hypothesis, for FigTree and for the figures."""
    files: Files = {}
    drawings: dict[str, dict[str, Any]] = {}
    for (method, experiment, name), folder in lone.folders.items():
        if experiment == ORIGINAL and name != FREE:
            analysis = read_analysis(folder, with_trees=False)
            text = lone.tree_file(analysis.reported, analysis.facts.unconverged)
            files[f"constrained/{slug(method)}/{slug(name)}.nex"] = text
            drawn = StoredTree(analysis.reported, tree_caption(analysis.facts))
            drawings.setdefault(method, {})[name] = drawn.values()
    return files | {CONSTRAINED: versioned_json({"methods": drawings}, None)}


def cost_hypotheses(
    request: LoneMatrixRequest, out: Path, *, matrices: Path, analyses: Sequence[Path]
) -> None:
    """Each hypothesis's trees, cost and posterior probability, and the characters that differ."""
    lone = LoneMatrix(request, matrices, analyses)
    question, settings = lone.question, request.names
    rows: dict[Table, list[Row]] = {HYPOTHESES: [], STEPS: [], PAIRED_SITES: []}
    for experiment, method in experiments_and_methods(lone):
        found: dict[Table, Iterable[Row]] = {}
        if criterion := lone.engines[method].criterion:
            matrix, scores, fits = question.changed(experiment), {}, {}
            for name in (FREE, *settings.hypotheses):
                analysis = lone.analysis(Variant(method, experiment, name))
                scores[name] = analysis.summary["score"]
                fits[name] = Fit.of(matrix, analysis.all_trees, criterion)
            steps = {name: fits[name].steps for name in settings.compared}
            ranges = {name: (each.min(axis=0), each.max(axis=0)) for name, each in steps.items()}
            found[HYPOTHESES], found[STEPS] = cost_rows(scores), step_rows(matrix, ranges)
            found[PAIRED_SITES] = paired_sites_rows(
                {n: fit.character_scores for n, fit in fits.items()}
            )
        else:
            hypotheses = {name: question.hypothesis(name) for name in settings.hypotheses}
            found[HYPOTHESES] = posterior_rows(
                lone.analysis(Variant(method, experiment)), hypotheses
            )
        for table, each in found.items():
            rows[table] += ({"experiment": experiment, "method": method} | row for row in each)
    write_files(out / lone.tables, {table.file: table.text(each) for table, each in rows.items()})
    write_files(out / lone.trees, _constrained_trees(lone))


def check_prior(
    request: LoneMatrixRequest, out: Path, *, matrices: Path, analyses: Sequence[Path]
) -> None:
    """Where the prior alone puts the focal taxa."""
    lone = LoneMatrix(request, matrices, analyses)
    rows = [
        {"method": variant.method} | row
        for variant in request.analyses
        for row in prior_rows(lone.analysis(variant), lone.question.positions())
    ]
    write_file(out / lone.tables / PRIOR_CHECK.file, PRIOR_CHECK.text(rows))


def map_characters(
    request: LoneMatrixRequest, out: Path, *, matrices: Path, analyses: Sequence[Path]
) -> None:
    """Where the chosen characters change under each hypothesis, or in the free analysis."""
    lone = LoneMatrix(request, matrices, analyses)
    question, rows, drawings = lone.question, [], []
    samplers = [name for name, engine in lone.engines.items() if engine.model]
    for method, hypothesis in product(samplers, request.names.compared):
        variant = Variant(method, ORIGINAL, hypothesis)
        sample = lone.analysis(variant, request.names.influence_trees or FIRST_TREES)
        for character in question.mapped():
            mapped = map_character(question.matrix, sample, character, question.outgroup)
            names: Row = {"method": variant.method, "hypothesis": variant.hypothesis}
            names |= {"character": character + 1, "converged": not sample.facts.unconverged}
            splits = sample.consensus.tree(question.outgroup).node_splits()
            numbers = ({"node": lone.nodes.numbers.get(split)} for split in splits)
            rows += [names | row | node for row, node in zip(mapped.rows, numbers, strict=False)]
            drawings.append(names | mapped.drawing)
    maps = versioned_json({"outgroup": question.outgroup, "maps": drawings}, None)
    write_files(out / lone.tables, {CHANGES.file: CHANGES.text(rows), "maps.json": maps})
