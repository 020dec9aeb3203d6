"""Comparing hypotheses about one matrix: their costs, probabilities, characters and maps."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path

from cladebench.compare.hypotheses import cost_rows, posterior_rows, prior_rows, step_rows
from cladebench.core.files import write_file, write_files
from cladebench.engines.parsimony.challenges import step_ranges
from cladebench.formats.results import read_analysis, versioned_json
from cladebench.influence.branches import map_character
from cladebench.influence.fits import sampled_model_logs
from cladebench.influence.table import FIRST_TREES, Influence, Side, influence, until_settled
from cladebench.models.criterion import PLAIN
from cladebench.tables.placement import (
    CHANGES,
    CHARACTERS,
    FREE,
    HYPOTHESES,
    ORIGINAL,
    PRIOR_CHECK,
    SIDES,
    STEPS,
)
from cladebench.tables.table import Row
from cladebench.workflow.requests import LoneMatrixRequest, Variant
from cladebench.workflow.runner import log
from cladebench.workflow.stages.loading import LoneMatrix


def _experiments_and_methods(lone: LoneMatrix) -> Iterator[tuple[str, str]]:
    for experiment, method in product((ORIGINAL, *lone.request.names.experiments), lone.engines):
        log(f"experiment {experiment}, method {method}")
        yield experiment, method


def cost_hypotheses(
    request: LoneMatrixRequest, out: Path, *, matrices: Path, analyses: Sequence[Path], threads: int
) -> None:
    """Each hypothesis's parsimony cost and posterior probability, and the steps that differ."""
    lone = LoneMatrix(request, matrices, analyses)
    question = lone.question
    rows: list[Row] = []
    steps: list[Row] = []
    for experiment, method in _experiments_and_methods(lone):
        names, free = {"experiment": experiment, "method": method}, Variant(method, experiment)
        if criterion := lone.engines[method].criterion:
            scores = {FREE: read_analysis(lone.folders[free], with_trees=False).summary["score"]}
            ranges = {}
            for name in request.names.hypotheses:
                variant = Variant(method, experiment, name)
                analysis = lone.analysis(variant)
                scores[name] = analysis.summary["score"]
                ranges[name] = step_ranges(
                    lone.task(variant, analysis, threads), analysis, criterion
                )
            rows += (names | row for row in cost_rows(scores))
            steps += (names | row for row in step_rows(question.changed(experiment), ranges))
        else:
            hypotheses = {name: question.hypothesis(name) for name in request.names.hypotheses}
            rows += (names | row for row in posterior_rows(lone.analysis(free), hypotheses))
    files = {HYPOTHESES.file: HYPOTHESES.text(rows), STEPS.file: STEPS.text(steps)}
    write_files(out / lone.tables, files)


def _side(lone: LoneMatrix, counting: str | None, variant: Variant, count: int) -> Side:
    """About `count` of a hypothesis's sampled trees, with the steps on a search's optimal ones."""
    matrix, model = lone.question.changed(variant.experiment), lone.engines[variant.method].model
    sample = lone.analysis(variant, count)
    assert model and sample.trees is not None and sample.trace is not None
    logs = sampled_model_logs(matrix, sample.trees, sample.trace.get("shape"), model)
    optimal = lone.analysis(variant._replace(method=counting)).trees if counting else None
    criterion = lone.engines[counting].criterion if counting else None
    return Side.of(matrix, sample.trees, sample.trace["run"], logs, optimal, criterion or PLAIN)


def weigh_characters(
    request: LoneMatrixRequest, out: Path, *, matrices: Path, analyses: Sequence[Path]
) -> None:
    """King's table, for each Bayesian method and experiment."""
    lone = LoneMatrix(request, matrices, analyses)
    counting = next((name for name, engine in lone.engines.items() if engine.criterion), None)
    first, *others = request.names.hypotheses
    side = cache(partial(_side, lone, counting))

    def table_from(a: Variant, b: Variant, count: int) -> Influence:
        matrix = lone.question.changed(a.experiment)
        return influence(matrix, side(a, count), side(b, count), lone.question.focal)

    totals, rows = [], []
    for experiment, method in _experiments_and_methods(lone):
        side.cache_clear()
        for other in others if method != counting else ():
            pair = Variant(method, experiment, first), Variant(method, experiment, other)
            fit, count = partial(table_from, *pair), request.names.influence_trees
            table = fit(count) if count else until_settled(fit)
            facts = (read_analysis(lone.folders[each], with_trees=False).facts for each in pair)
            names: Row = {"experiment": experiment, "method": method}
            names |= {"hypothesis_a": first, "hypothesis_b": other}
            names["converged"] = not any(each.unconverged for each in facts)
            totals.append(names | table.totals | {"steps_from": counting or method})
            rows += [names | row for row in table.rows]
    files = {CHARACTERS.file: CHARACTERS.text(rows), SIDES.file: SIDES.text(totals)}
    write_files(out / lone.tables, files)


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
    """Where the chosen characters change under each hypothesis."""
    lone = LoneMatrix(request, matrices, analyses)
    question, rows, drawings = lone.question, [], []
    for variant in request.analyses:
        sample = lone.analysis(variant, request.names.influence_trees or FIRST_TREES)
        for character in question.mapped():
            mapped = map_character(question.matrix, sample, character, question.outgroup)
            names: Row = {"method": variant.method, "hypothesis": variant.hypothesis}
            names |= {"character": character + 1, "converged": not sample.facts.unconverged}
            rows += [names | row for row in mapped.rows]
            drawings.append(names | mapped.drawing)
    maps = versioned_json({"outgroup": question.outgroup, "maps": drawings}, None)
    write_files(out / lone.tables, {CHANGES.file: CHANGES.text(rows), "maps.json": maps})
