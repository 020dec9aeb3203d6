"""The figures made of triangles. `means` has the columns of `means.tsv`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from cladebench.figures.style import GREY, legend, look, marked, new_figure, short, title
from cladebench.figures.triangle import Line, Triangle, zoom_for

_PAGE = (5, 4)


def _line(rows: DataFrame, index: int) -> Line:
    counts = rows[["s", "d", "r"]].to_numpy(float)
    return Line(counts / counts.sum(axis=1, keepdims=True), look(index))


def _method_lines(rows: DataFrame, unit: str, names: Sequence[str]) -> list[Line]:
    rows = rows[rows.unit == unit]
    return [_line(rows[rows.method == name], index) for index, name in enumerate(names)]


def main_series(means: DataFrame, best: DataFrame) -> DataFrame:
    """The rows of the series by which the methods are compared."""
    return means.merge(best[best.main][["dataset", "method", "support", "unit"]])


def method_looks(rows: DataFrame, methods: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Legend entries, from a table with `dataset`, `method` and `unconverged`."""
    failed = rows.groupby(["method", "dataset"]).unconverged.max().groupby("method").sum()
    return {
        marked(method, failed[method]): look(index)
        for index, method in enumerate(methods)
        if method in failed
    }


def _panel(
    figure: Figure, place: Any, lines: Sequence[Line], unit: str, zoomed: bool, shaded: bool = False
) -> Triangle:
    triangle = Triangle(figure, place, zoom_for(lines) if zoomed else 0)
    triangle.similarity_lines()
    triangle.name_corners()
    if unit == "quartets" and not zoomed:
        triangle.random_trees()
    if shaded:
        triangle.shade(zoom_for(lines))
    triangle.draw(lines, 6 if zoomed else 4.5)
    return triangle


def guide() -> Figure:
    """The contours of the two measures, and the directions of resolution and accuracy."""
    figure = new_figure(3.5)
    places = figure.add_gridspec(1, 2)
    old, new = Triangle(figure, places[0]), Triangle(figure, places[1])
    for level in np.linspace(0.2, 0.8, 4):  # from an edge without r to one without d
        s = (1 - level) / (1 + level)
        ends = [(1 - level, level, 0), (s, 0, 1 - s)]
        old.plot(ends, color="#cccccc", linewidth=0.5)
        old.write(ends[0], f"{level:.1f}", (-3, 0), ha="right")
    old.write((0.5, 0.5, 0), "SD/TIP", (-26, 0), rotation=90, fontsize=8)
    new.similarity_lines()
    start = (0.3, 0.2, 0.5)
    for name, end, offset, index in (
        ("more\nresolved", (0.51, 0.34, 0.15), (-2, -13), 4),
        ("more similar", (0.45, 0.05, 0.5), (-27, 3), 3),
        ("more accurate", (0.2, 0.03, 0.77), (14, 22), 7),
    ):
        origin = (0.09, 0.14, 0.77) if name == "more accurate" else start
        arrow = {"arrowstyle": "->", "color": look(index)["color"], "shrinkA": 0, "shrinkB": 0}
        new.axes.annotate("", new.place(end), new.place(origin), arrowprops=arrow)
        new.write(end, name, offset, color=look(index)["color"])
    for index, (triangle, name) in enumerate(((old, "SD/TIP"), (new, "Similarity, 1 - SD/MaxI"))):
        triangle.name_corners()
        triangle.random_trees()
        triangle.write((0.25, 0.5, 0.25), "random trees", (0, -8), color=GREY, rotation=11)
        title(triangle.axes, index, name)
    return figure


def methods(means: DataFrame, names: Sequence[str]) -> Figure:
    """One dataset: quartets, their zoom, and splits. `means` has only the main series."""
    figure = new_figure(4.7)
    places = figure.add_gridspec(2, 2, width_ratios=(1, 2))
    quartets, splits = (_method_lines(means, unit, names) for unit in ("quartets", "splits"))
    whole = _panel(figure, places[0, 0], quartets, "quartets", zoomed=False, shaded=True)
    zoom = _panel(figure, places[:, 1], quartets, "quartets", zoomed=True)
    last = _panel(figure, places[1, 0], splits, "splits", zoomed=False)
    for index, (panel, name) in enumerate(
        ((whole, "Quartets"), (zoom, "Quartets, enlarged"), (last, "Splits"))
    ):
        title(panel.axes, index, name)
    legend(figure, method_looks(means, names))
    return figure


def grid(means: DataFrame, datasets: Sequence[str], names: Sequence[str]) -> Figure:
    """Several datasets side by side, each whole and enlarged."""
    figure = new_figure(5.8, max(7.2, 2.7 * len(datasets)))
    places = figure.add_gridspec(2, len(datasets))
    for column, dataset in enumerate(datasets):
        lines = _method_lines(means[means.dataset == dataset], "quartets", names)
        for row in (0, 1):
            panel = _panel(figure, places[row, column], lines, "quartets", bool(row), not row)
            title(panel.axes, row * len(datasets) + column, "Enlarged" if row else dataset, 32)
    legend(figure, method_looks(means[means.dataset.isin(datasets)], names))
    return figure


def supports(means: DataFrame, chosen: Sequence[str]) -> Figure:
    """Each chosen method's support measures, in quartets and in splits."""
    means = means[means.method.isin(chosen)]
    names = list(means.support.unique())
    figure = new_figure(0.4 + 3.25 * len(chosen))
    places = figure.add_gridspec(len(chosen), 2)
    for row, method in enumerate(chosen):
        for column, unit in enumerate(("quartets", "splits")):
            rows = means[(means.method == method) & (means.unit == unit)]
            series = rows.groupby("support", sort=False)
            lines = [_line(each, names.index(name)) for name, each in series]
            panel = _panel(figure, places[row, column], lines, unit, zoomed=True)
            name = marked(method, rows.unconverged.max())
            title(panel.axes, 2 * row + column, f"{name}, {unit}")
    legend(figure, {name: look(index) for index, name in enumerate(names)})
    return figure


def per_matrix(
    counts: Mapping[str, np.ndarray], names: Sequence[str], unconverged: Sequence[str]
) -> Iterator[Figure]:
    """Pages of small triangles.

    counts: by method, (matrices, thresholds, 3). unconverged: per matrix, the methods that were.
    """
    size = _PAGE[0] * _PAGE[1]
    for start in range(0, len(names), size):
        figure = new_figure(10)
        places = figure.add_gridspec(*_PAGE)
        for index in range(start, min(start + size, len(names))):
            triangle = Triangle(figure, places[index - start])
            triangle.similarity_lines(labelled=False)
            triangle.random_trees()
            shares = (each[index] / each[index, 0].sum() for each in counts.values())
            triangle.draw([Line(each, look(number)) for number, each in enumerate(shares)], 3)
            mark = f" (NOT CONVERGED: {unconverged[index]})" if unconverged[index] else ""
            title(triangle.axes, None, short(names[index], 24) + mark, 24)
        legend(figure, {short(method): look(index) for index, method in enumerate(counts)})
        yield figure
