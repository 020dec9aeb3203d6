"""Turning scores into the tables of a study with true trees."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cladebench.compare import summaries
from cladebench.compare.benchmark import benchmark_rows
from cladebench.compare.counts import INFORMATION
from cladebench.compare.grids import Grid
from cladebench.compare.measures import similarity
from cladebench.compare.scores import Scores
from cladebench.compare.series import Series, all_series
from cladebench.core.errors import InputError
from cladebench.core.files import write_file
from cladebench.formats.tables import cell_text, tsv_lines
from cladebench.study.plan import Dataset, setting_text
from cladebench.study.settings import Study
from cladebench.tables.benchmark import (
    ANALYSES,
    CONTRASTS,
    OVERALL,
    REPLICATES,
    SCORES,
    SMALL_TABLES,
    TRENDS,
)
from cladebench.tables.table import Row, Table
from cladebench.workflow.requests import StudyRequest
from cladebench.workflow.runner import working_on
from cladebench.workflow.stages.loading import StoredFiles, matrix_facts
from cladebench.workflow.stages.score import scores_file

Facts = Sequence[Mapping[str, Any]]


def _replicate_rows(dataset: Dataset, facts: Facts, scores: Mapping[str, Scores]) -> Iterator[Row]:
    for index, (replicate, known) in enumerate(zip(dataset.replicates, facts, strict=True)):
        row = {c.name: known[c.name] for c in REPLICATES.columns if c.name in known}
        failed = [n for n, each in scores.items() if each.facts[index].get("converged") is False]
        row |= {"dataset": dataset.name, "replicate": replicate, "unconverged": ", ".join(failed)}
        values = dataset.point | known.get("drawn", {}) | known.get("fitted", {})
        yield row | {f"setting.{name}": setting_text(value) for name, value in values.items()}


def _score_lines(series: Series, replicates: Sequence[str], scores: Scores) -> Iterator[str]:
    """There can be millions of these, so each replicate's are formatted in one go."""
    levels = [cell_text(level) for level in series.thresholds]
    number = "%.6f" if series.unit == INFORMATION else "%d"
    numbers = np.concatenate([series.counts, similarity(series.counts)[..., None]], axis=2)
    for replicate, values, facts in zip(replicates, numbers, scores.facts, strict=True):
        start = tsv_lines([[*series.names.values(), replicate]])[:-1].replace("%", "%%")
        end = cell_text(facts.get("converged"))
        form = "".join(
            [f"{start}\t{level}\t{number}\t{number}\t{number}\t%.6f\t{end}\n" for level in levels]
        )
        yield form % tuple(values.ravel().tolist())


def _trend_rows(dataset: Dataset, series: Series, replicates: Sequence[Row]) -> Iterator[Row]:
    for setting in dataset.varying:
        values = [row[f"setting.{setting}"] for row in replicates]
        others = ", ".join(
            f"{key} {value}" for key, value in dataset.point.items() if key != setting
        )
        for row in summaries.trend(series, setting, values):
            yield row | {"family": dataset.family, "other_settings": others}


def _of_high_ci(dataset: Dataset, facts: Facts) -> np.ndarray:
    """bool (replicates)."""
    indices = np.array([known["ci"] or 0 for known in facts])
    if indices.max() < dataset.settings.reanalyse_min_ci:
        raise InputError(
            f"no matrix reaches reanalyse_min_ci; the highest CI is {indices.max():.3f}"
        )
    return np.asarray(indices >= dataset.settings.reanalyse_min_ci)


class _Tabulator:
    """Gathers the rows of the small tables, while it gives out the lines of the large one."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.rows: dict[Table, list[Row]] = defaultdict(list)
        self.grids: dict[str, Grid] = {}

    def _summarise(self, name: str, scores: Mapping[str, Scores]) -> list[Series]:
        study = self.study
        thresholds = {method: study.collapse_series(method) for method in scores}
        every = all_series(name, scores, thresholds, whole=study.series == "whole")
        for table, rows in benchmark_rows(every, scores, study.seed).items():
            self.rows[table] += rows
        return every

    def lines(self, dataset: Dataset, facts: Facts, scores: Mapping[str, Scores]) -> Iterator[str]:
        replicates = list(_replicate_rows(dataset, facts, scores))
        self.rows[REPLICATES] += replicates
        for method, each in scores.items():
            for replicate, row in zip(dataset.replicates, each.facts, strict=True):
                names = {"dataset": dataset.name, "replicate": replicate, "method": method}
                self.rows[ANALYSES].append(names | row)
        every = self._summarise(dataset.name, scores)
        if dataset.point:
            grid = Grid(dataset.family, whole=self.study.series == "whole")
            self.grids.setdefault(dataset.family, grid).add(dataset.point, every)
        for series in every:
            yield from _score_lines(series, dataset.replicates, scores[series.method])
            if series.main and series.unit == "quartets":
                self.rows[TRENDS] += _trend_rows(dataset, series, replicates)
        for name in dataset.selections[1:]:
            chosen = _of_high_ci(dataset, facts)
            self._summarise(name, {method: each.select(chosen) for method, each in scores.items()})


def tabulate_scores(
    request: StudyRequest, out: Path, *, matrices: Sequence[Path], scores: Sequence[Path]
) -> None:
    """`matrices` has every batch of every dataset that has a true tree, in order."""
    plan, stored, tabulator = request.plan, StoredFiles(scores), _Tabulator(request.plan.study)

    def lines() -> Iterator[str]:
        yield SCORES.text([])
        for dataset, facts in matrix_facts(plan, plan.select(has_tree=True), matrices):
            with working_on(f"dataset {dataset.name}"):
                files = {m: stored[scores_file(dataset.name, m)] for m in plan.study.methods}
                loaded = {method: Scores.load(path) for method, path in files.items()}
                yield from tabulator.lines(dataset, facts, loaded)

    write_file(out / "tables" / SCORES.file, lines())
    for grid in tabulator.grids.values():
        tabulator.rows[OVERALL] += grid.overall()
        tabulator.rows[CONTRASTS] += grid.contrasts()
    for table in SMALL_TABLES:
        write_file(out / "tables" / table.file, table.text(tabulator.rows[table]))
