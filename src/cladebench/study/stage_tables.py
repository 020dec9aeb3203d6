"""The stage that turns scores into the tables of a study with true trees."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cladebench.compare.measures import similarity
from cladebench.core.errors import CladebenchError
from cladebench.engines.parsimony.scoring import Fit
from cladebench.formats.folders import write_file
from cladebench.formats.matrices import read_matrix
from cladebench.formats.results import read_versioned_json
from cladebench.formats.tables import cell_text, tsv_lines, tsv_rows
from cladebench.study import summaries
from cladebench.study.catalogue import varying
from cladebench.study.jobs import PlanJob
from cladebench.study.plan import Dataset, Plan, setting_text, slug
from cladebench.study.running import log, working_on
from cladebench.study.stage_score import Scores, reference_for
from cladebench.study.summaries import Row, Series
from cladebench.study.workflow import BENCHMARK_TABLES

_SCORE_COLUMNS = [
    "dataset",
    "method",
    "support",
    "unit",
    "replicate",
    "threshold",
    "s",
    "d",
    "r",
    "similarity",
    "converged",
]


def load_scores(plan: Plan, dataset: Dataset) -> dict[str, Scores]:
    """Every method's scores, which must cover every replicate."""
    folder = Path(plan.root, "scores", slug(dataset.name))
    scores = {name: Scores.load(folder / f"{slug(name)}.npz") for name in plan.study.methods}
    for name, each in scores.items():
        if len(each.facts) != len(dataset.replicates):
            raise CladebenchError(
                f"the scores of {name} do not cover every matrix; delete {folder}"
            )
    return scores


def _replicates(plan: Plan, dataset: Dataset, scores: Mapping[str, Scores]) -> Iterator[Row]:
    tree = dataset.files[dataset.settings.tree] if dataset.matrices else None
    for index, (replicate, folder) in enumerate(plan.places(dataset).items()):
        facts, matrix = (
            read_versioned_json(folder / "facts.json"),
            read_matrix(folder / "matrix.nex"),
        )
        fit = Fit.of(matrix, reference_for(tree, folder, matrix.taxa).tree)
        row: Row = {"dataset": dataset.name, "replicate": replicate}
        row |= {name: facts[name] for name in ("taxa", "characters", "informative", "missing")}
        row |= {"ci": fit.consistency[0], "ri": fit.retention[0]}
        failed = [name for name, each in scores.items() if each.facts[index]["converged"] is False]
        row["unconverged"] = ", ".join(failed)
        values = dataset.point | facts.get("drawn", {})
        yield row | {f"setting.{name}": setting_text(value) for name, value in values.items()}


def _score_lines(series: Series, replicates: Sequence[str], scores: Scores) -> Iterator[str]:
    """There can be millions of these, so each replicate's are formatted in one go."""
    levels = [cell_text(level) for level in series.thresholds]
    numbers = np.concatenate([series.counts, similarity(series.counts)[..., None]], axis=2)
    for replicate, values, facts in zip(replicates, numbers, scores.facts, strict=True):
        start = tsv_lines([[*series.names.values(), replicate]])[:-1].replace("%", "%%")
        end = cell_text(facts["converged"])
        form = "".join([f"{start}\t{level}\t%d\t%d\t%d\t%.6f\t{end}\n" for level in levels])
        yield form % tuple(values.ravel().tolist())


def _summarise(
    plan: Plan, view: str, scores: Mapping[str, Scores], tables: dict[str, list[Row]]
) -> list[Series]:
    every = summaries.all_series(plan.study, view, scores)
    tables["tests"] += summaries.tests(every)
    for series in every:
        tables["means"] += summaries.means(series)
        tables["best"].append(summaries.best(series))
        if series.support == "posterior-compatible" or (
            series.main and series.support != "posterior"
        ):
            tables["matched"] += summaries.matched(series, plan.study.seed)
    for method, each in scores.items():
        tables["calibration"] += summaries.calibration(plan.study, view, method, each)
    return every


def _dataset_lines(plan: Plan, dataset: Dataset, tables: dict[str, list[Row]]) -> Iterator[str]:
    """Add a dataset's rows to the small tables, and yield its lines of the large one."""
    scores = load_scores(plan, dataset)
    replicates = list(_replicates(plan, dataset, scores))
    tables["replicates"] += replicates
    for method, each in scores.items():
        for replicate, facts in zip(dataset.replicates, each.facts, strict=True):
            tables["analyses"].append(
                {"dataset": dataset.name, "replicate": replicate, "method": method} | facts
            )
    for series in _summarise(plan, dataset.name, scores, tables):
        yield from _score_lines(series, dataset.replicates, scores[series.method])
        for setting in varying(dataset) if series.main and series.unit == "quartets" else ():
            values = [row[f"setting.{setting}"] for row in replicates]
            others = ", ".join(f"{k} {v}" for k, v in dataset.point.items() if k != setting)
            context = {"family": dataset.family, "other_settings": others}
            tables["trends"] += [row | context for row in summaries.trend(series, setting, values)]
    for view in dataset.views[1:]:
        chosen = np.array([row["ci"] >= dataset.settings.reanalyse_min_ci for row in replicates])
        if not chosen.any():
            highest = max(row["ci"] for row in replicates)
            raise CladebenchError(
                f"no matrix reaches reanalyse_min_ci; the highest CI is {highest:.3f}"
            )
        _summarise(plan, view, {name: each.select(chosen) for name, each in scores.items()}, tables)


def run(job: PlanJob, folder: Path, threads: int) -> None:
    tables: dict[str, list[Row]] = defaultdict(list)

    def lines() -> Iterator[str]:
        yield tsv_lines([_SCORE_COLUMNS])
        for dataset in job.plan.select(has_tree=True):
            with working_on(f"dataset {dataset.name}"):
                yield from _dataset_lines(job.plan, dataset, tables)

    write_file(folder / "scores.tsv", lines())
    for name in BENCHMARK_TABLES:
        if name != "scores":
            write_file(folder / f"{name}.tsv", tsv_rows(tables[name], ["dataset"]))
            log(f"{name}.tsv has {len(tables[name])} rows")
