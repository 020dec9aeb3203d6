"""The stages that compare hypotheses about one matrix: costs, probabilities and characters."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.matrix import Matrix
from cladebench.core.splits import meeting
from cladebench.engines.bayes.diagnostics import effective_size
from cladebench.engines.parsimony.scoring import character_steps
from cladebench.formats.folders import write_file, write_files
from cladebench.formats.results import read_analysis
from cladebench.formats.tables import tsv_rows
from cladebench.influence.fits import sampled_model_logs
from cladebench.study.influence_table import Row, Side, character_rows, side_totals
from cladebench.study.jobs import PlanJob
from cladebench.study.questions import Question
from cladebench.study.running import working_on
from cladebench.study.settings import FREE, ORIGINAL, PRIOR
from cladebench.study.stage_compare import open_question


def stored(
    job: PlanJob, experiment: str, hypothesis: str, method: str, with_trees: bool = True
) -> Analysis:
    """An analysis of the job's matrix. A sample under a hypothesis is thinned, to be fitted."""
    dataset = job.plan.subjects[job.subject][0]
    samples = None if hypothesis == FREE else dataset.settings.influence_trees
    folder = job.plan.variant_folder(dataset, experiment, hypothesis, method)
    return read_analysis(folder, with_trees, samples)


def _share(met: np.ndarray, runs: np.ndarray) -> Row:
    """A posterior probability, with Wilson's 95% interval at the effective sample size."""
    size = sum(effective_size(met[runs == run].astype(float)) for run in np.unique(runs))
    share, spare = met.mean(), 1.96**2 / size
    margin = np.sqrt(spare * (share * (1 - share) + spare / 4))
    low, high = (
        np.clip((share + spare / 2 + sign * margin) / (1 + spare), 0, 1) for sign in (-1, 1)
    )
    return {"posterior": 100 * share, "low": 100 * round(low, 12), "high": 100 * round(high, 12)}


def _parsimony_rows(
    job: PlanJob, question: Question, experiment: str, method: str
) -> tuple[list[Row], list[Row]]:
    matrix = question.changed(experiment)
    analyses = {
        name: stored(job, experiment, name, method) for name in question.settings.hypotheses
    }
    free = stored(job, experiment, FREE, method, with_trees=False).summary["score"]
    best = min(free, *(analysis.summary["score"] for analysis in analyses.values()))
    names = {"experiment": experiment, "method": method}
    rows = [names | {"hypothesis": FREE, "score": free, "cost": round(free - best, 8)}]
    steps = {}
    for name, analysis in analyses.items():
        assert analysis.trees is not None
        score = analysis.summary["score"]
        rows.append(names | {"hypothesis": name, "score": score, "cost": round(score - best, 8)})
        steps[name] = character_steps(matrix, analysis.trees)
    first, *others = steps
    differing = []
    for other in others:
        (low_a, high_a), (low_b, high_b) = (
            (steps[h].min(axis=0), steps[h].max(axis=0)) for h in (first, other)
        )
        for c in np.flatnonzero(matrix.active & ((low_a != low_b) | (high_a != high_b))).tolist():
            row: Row = names | {"hypothesis_a": first, "hypothesis_b": other}
            row |= {"character": c + 1, "name": matrix.labels.get(c)}
            row |= {"min_a": low_a[c], "max_a": high_a[c], "min_b": low_b[c], "max_b": high_b[c]}
            always = first if high_a[c] < low_b[c] else other if high_b[c] < low_a[c] else None
            differing.append(row | {"always_shorter_under": always})
    return rows, differing


def costs(job: PlanJob, folder: Path, threads: int) -> None:
    """Each hypothesis's parsimony cost and posterior probability, and the steps that differ."""
    question, study = open_question(job), job.plan.study
    rows: list[Row] = []
    steps: list[Row] = []
    for experiment in (ORIGINAL, *question.settings.experiments):
        for method in study.of_type("parsimony"):
            scored, differing = _parsimony_rows(job, question, experiment, method)
            rows, steps = rows + scored, steps + differing
        for method in study.of_type("bayes"):
            free = stored(job, experiment, FREE, method)
            assert free.trees is not None and free.trace is not None
            for name in question.settings.hypotheses:
                share = _share(meeting(free.trees, question.hypothesis(name)), free.trace["run"])
                names = {"experiment": experiment, "method": method, "hypothesis": name}
                rows.append(names | share | {"converged": free.summary["converged"]})
    columns = [
        "experiment",
        "method",
        "hypothesis",
        "score",
        "cost",
        "posterior",
        "low",
        "high",
        "converged",
    ]
    files = {"hypotheses.tsv": tsv_rows(rows, columns), "steps.tsv": tsv_rows(steps, columns[:2])}
    write_files(folder, dict(files))


def _side(matrix: Matrix, analysis: Analysis, optimal: Analysis | None) -> Side:
    assert analysis.trees is not None and analysis.trace is not None
    forest, settings, shapes = (
        analysis.trees,
        analysis.summary["settings"],
        analysis.trace.get("shape"),
    )
    model = (settings[name] for name in ("states", "coding", "correction"))
    logs = sampled_model_logs(matrix, forest, shapes, *model)
    return Side.of(matrix, forest, analysis.trace["run"], logs, optimal.trees if optimal else None)


def _comparisons(
    job: PlanJob, question: Question, experiment: str, method: str
) -> Iterator[tuple[Row, list[Row]]]:
    study, matrix = job.plan.study, question.changed(experiment)
    counting = sorted(
        study.of_type("parsimony"), key=lambda name: bool(study.parts(name)[0].concavity)
    )
    sides, converged = {}, {}
    for name in question.settings.hypotheses:
        analysis = stored(job, experiment, name, method)
        optimal = stored(job, experiment, name, counting[0]) if counting else None
        sides[name] = _side(matrix, analysis, optimal)
        converged[name] = analysis.summary["converged"]
    first, *others = sides
    for other in others:
        names: dict[str, Any] = {"experiment": experiment, "method": method}
        names |= {"hypothesis_a": first, "hypothesis_b": other}
        marks = {"converged": converged[first] and converged[other]}
        rows = character_rows(matrix, sides[first], sides[other], question.focal)
        totals = side_totals(rows, sides[first], sides[other])
        totals["steps_from"] = counting[0] if counting else method
        yield names | totals | marks, [names | row | marks for row in rows]


def characters(job: PlanJob, folder: Path, threads: int) -> None:
    """King's table, for each Bayesian method and experiment."""
    question = open_question(job)
    totals, rows = [], []
    for experiment in (ORIGINAL, *question.settings.experiments):
        for method in job.plan.study.of_type("bayes"):
            with working_on(f"experiment {experiment}, method {method}"):
                for total, table in _comparisons(job, question, experiment, method):
                    totals.append(total)
                    rows += table
    write_files(folder, {"characters.tsv": tsv_rows(rows), "sides.tsv": tsv_rows(totals)})


def prior(job: PlanJob, path: Path, threads: int) -> None:
    """The share of each position among the samples that have the focal taxa in one of them."""
    question = open_question(job)
    rows = []
    for method in job.plan.study.of_type("bayes"):
        analysis = stored(job, PRIOR, FREE, method)
        assert analysis.trees is not None and analysis.trace is not None
        met = {name: meeting(analysis.trees, rules) for name, rules in question.positions().items()}
        inside = np.any(list(met.values()), axis=0)
        for name, there in met.items():
            row: Row = {
                "method": method,
                "position": name,
                "share": None,
                "low": None,
                "high": None,
            }
            if inside.any():
                share = _share(there[inside], analysis.trace["run"][inside])
                row |= {"share": share.pop("posterior")} | share
            rows.append(
                row | {"samples": int(inside.sum()), "converged": analysis.summary["converged"]}
            )
    write_file(path, tsv_rows(rows))
