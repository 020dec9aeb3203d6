"""Accuracy at matched resolution, calibration of supports, and trends with a setting."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pandas import DataFrame, to_numeric

from cladebench.core.support import BREMER, BREMER_IMPLIED, Scale, Support
from cladebench.figures.style import GREY, legend, look, new_figure, short, title
from cladebench.figures.ternary import method_looks

FEW_SPLITS = 20
_IMPLIED = "bremer, implied weights"


def new_panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(max(count, 1), 3)
    rows = -(-max(count, 1) // columns)
    figure = new_figure(0.6 + rows * (2.4 if columns == 3 else 3), 4.8 if count < 2 else 7.2)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(max(count, 1))]


def _finish(figure: Figure, rows: DataFrame, methods: Sequence[str], empty: str) -> Figure:
    if len(rows):
        legend(figure, method_looks(rows, methods))
    else:
        figure.text(0.5, 0.5, empty, ha="center", backgroundcolor="white")
    return figure


def accuracy(matched: DataFrame, methods: Sequence[str]) -> Figure:
    """From one dataset's rows of `matched.tsv`."""
    figure, panels = new_panels(2)
    for index, (axes, unit) in enumerate(zip(panels, ("quartets", "splits"), strict=True)):
        for method, rows in matched[matched.unit == unit].groupby("method"):
            style = look(methods.index(method))
            axes.plot(rows.resolution, rows.accuracy, markersize=3, **style)
        axes.set(xlabel="Resolution", ylabel="Accuracy", xlim=(0, 1.02))
        title(axes, index, unit.capitalize())
    return _finish(figure, matched, methods, "No method has a series of resolutions.")


def calibration(bands: DataFrame, methods: Sequence[str]) -> Figure:
    """From one dataset's rows of `calibration.tsv`: a panel for each support."""
    fractional = bands[(bands.support == BREMER.name) & (bands.to % 1 > 0)].method
    implied = (bands.support == BREMER.name) & bands.method.isin(fractional)
    groups = bands.groupby(bands.support.mask(implied, _IMPLIED), sort=False)
    figure, panels = new_panels(groups.ngroups)
    for index, (axes, (support, table)) in enumerate(zip(panels, groups, strict=False)):
        measure = BREMER_IMPLIED if support == _IMPLIED else Support.named(support)
        if not measure.is_bremer:
            axes.set_xlim(-102 if measure.scale == Scale.GC else -2, 102)
        elif measure == BREMER_IMPLIED:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        if measure.scale == Scale.POSTERIOR:  # no other support claims to be a probability
            axes.plot([0, 100], [0, 100], ":", color=GREY, linewidth=0.8)
        for method, rows in table.groupby("method"):
            style, few = look(methods.index(method)), rows.splits < FEW_SPLITS
            axes.plot(rows.mean_support, rows["true"], color=style["color"], linewidth=0.8)
            bars = {"color": style["color"], "linewidth": 0.5, "alpha": 0.6}
            axes.vlines(rows.mean_support, rows.low, rows.high, **bars)
            for chosen, face in ((few, "white"), (~few, style["color"])):
                points = rows.mean_support[chosen], rows["true"][chosen]
                axes.plot(*points, linestyle="", markersize=3.5, markerfacecolor=face, **style)
        axes.set(xlabel="Support", ylabel="Splits that are true (%)", ylim=(-3, 103))
        title(axes, index, support)
    return _finish(figure, bands, methods, "No method found any split.")


def trend(rows: DataFrame, setting: str, methods: Sequence[str]) -> Figure:
    """From the rows of `trends.tsv` for one setting: a panel for each value of the others."""
    groups = rows.groupby("other_settings", sort=False)
    figure, panels = new_panels(groups.ngroups)
    for index, (axes, (others, table)) in enumerate(zip(panels, groups, strict=True)):
        values = to_numeric(table.value, errors="coerce")
        if values.isna().any():
            values = table.value.map(list(names := table.value.unique()).index)
            axes.set_xticks(range(len(names)), [short(name, 24) for name in names], rotation=20)
        elif values.min() > 0 and values.max() > 8 * values.min():
            axes.set_xscale("log")
            axes.minorticks_off()
            ticks = np.unique(values)
            ticks = np.geomspace(ticks[0], ticks[-1], 3) if len(ticks) > 4 else ticks
            axes.set_xticks(
                ticks, [f"{tick:.4g}" if tick >= 1 else f"{tick:.2g}" for tick in ticks]
            )
        for method, each in table.assign(x=values).sort_values("x").groupby("method"):
            spans = np.nan_to_num([each.similarity - each.low, each.high - each.similarity]).clip(0)
            style = look(methods.index(method))
            axes.errorbar(each.x, each.similarity, spans, markersize=4, elinewidth=0.5, **style)
        axes.set(xlabel=setting, ylabel="Similarity")
        if index:
            axes.sharey(panels[0])
        if others:
            title(axes, index, others)
    low, high = np.nanmin(rows[["low", "similarity"]]), np.nanmax(rows[["high", "similarity"]])
    panels[0].set_ylim(max(low, 0) - 0.01, min(high, 1) + 0.01)
    return _finish(figure, rows, methods, "")
