"""One answer for all the cells of a grid, and what each setting does to each method."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from cladebench.compare import summaries
from cladebench.compare.series import Series, with_main
from cladebench.compare.statistics import holm
from cladebench.compare.verdict import paired, verdict
from cladebench.tables.table import Row

_OF_BEST = ("threshold_low", "threshold_high", "low", "high", "replicates", "unconverged")


class _Cell(NamedTuple):
    """By method and unit: each matrix's similarity at the cell's best threshold, and whether the
    method could be best. By method, support and unit: the thresholds that are as good as any."""

    name: str
    point: Mapping[str, Any]
    similarity: dict[tuple[str, str], np.ndarray]
    could_be_best: dict[tuple[str, str], bool]
    thresholds: dict[tuple[str, str, str], tuple[float, float]]

    def shortfall(self, method: str, unit: str) -> float:
        """How far a method is behind the best."""
        means = {m: each.mean() for (m, u), each in self.similarity.items() if u == unit}
        return float(max(means.values()) - means[method])


class Grid:
    """The datasets of one family, which all have as many replicates.

    Each replicate's counts are averaged over the cells, as shares, so that every cell weighs the
    same and the replicates stay independent even if the cells share their trees.
    """

    def __init__(self, family: str, whole: bool) -> None:
        self.family, self.whole = family, whole
        self.cells: list[_Cell] = []
        self._sums: list[Series] = []

    def add(self, point: Mapping[str, Any], every: Sequence[Series]) -> None:
        """Take in one cell, with all its series."""
        similarity = {(each.method, each.unit): each.at_best() for each in every if each.main}
        could = {(row["method"], row["unit"]): row["could_be_best"] for row in verdict(every)}
        thresholds = {(s.method, s.support.name, s.unit): s.best_range() for s in every}
        self.cells.append(_Cell(every[0].dataset, point, similarity, could, thresholds))
        shares = [replace(s, counts=s.counts / s.counts.sum(axis=2, keepdims=True)) for s in every]
        for index, before in enumerate(self._sums):
            new = shares[index]
            unconverged = before.unconverged + new.unconverged
            shares[index] = replace(new, counts=before.counts + new.counts, unconverged=unconverged)
        self._sums = shares

    def _across_cells(self, series: Series) -> Row:
        method, unit = series.method, series.unit
        worst = max(self.cells, key=lambda cell: cell.shortfall(method, unit))
        row: Row = {"cells": len(self.cells), "shortfall": worst.shortfall(method, unit)}
        row["worst_cell"] = worst.name if row["shortfall"] else None
        row["could_be_best_in"] = sum(cell.could_be_best[method, unit] for cell in self.cells)
        ranges = np.array([c.thresholds[method, series.support.name, unit] for c in self.cells])
        low, high = ranges[:, 0].max(), ranges[:, 1].min()
        return row | ({"everywhere_low": low, "everywhere_high": high} if low <= high else {})

    def overall(self) -> Iterator[Row]:
        """Each method at the one support and threshold that are best over the grid, best first."""
        methods = groupby(self._sums, lambda series: series.method)
        pooled = [series for _, own in methods for series in with_main(list(own), self.whole)]
        main = {(series.method, series.unit): series for series in pooled if series.main}
        for row in verdict(pooled):
            series = main[row["method"], row["unit"]]
            best = summaries.best(series)
            row |= {"dataset": self.family} | {name: best[name] for name in _OF_BEST}
            yield row | self._across_cells(series)

    def _pairs(self) -> Iterator[tuple[str, _Cell, _Cell]]:
        """Each setting, with each two cells that differ only in that one has its first value."""
        for setting, first in self.cells[0].point.items():
            for cell in (cell for cell in self.cells if cell.point[setting] != first):
                wanted = {**cell.point, setting: first}
                yield setting, cell, next(each for each in self.cells if each.point == wanted)

    def contrasts(self) -> Iterator[Row]:
        """Each cell against another, replicate by replicate. Holm's correction is over the grid."""
        for method, unit in self.cells[0].similarity:
            rows: list[Row] = []
            for setting, cell, base in self._pairs():
                found = paired(cell.similarity[method, unit], base.similarity[method, unit])
                row = {"family": self.family, "unit": unit, "method": method, "setting": setting}
                row |= {"value": cell.point[setting], "against": base.point[setting]}
                others = (f"{key} {value}" for key, value in cell.point.items() if key != setting)
                row["other_settings"] = ", ".join(others)
                rows.append(row | dict(zip(("difference", "low", "high", "p"), found, strict=True)))
            corrected = holm(np.array([row["p"] for row in rows]))
            yield from (row | {"p_holm": p} for row, p in zip(rows, corrected, strict=True))
