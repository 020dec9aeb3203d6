"""Whether simulated matrices resemble a real one, and what their supports were worth."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from cladebench.core.captions import support_name
from cladebench.core.support import Scale, Support
from cladebench.figures.curves import new_panels
from cladebench.figures.style import GREY, legend, look, new_figure, short, title

_COLUMNS = 4
_HOLLOW: dict[str, Any] = {"markerfacecolor": "white"}


def adequacy(rows: DataFrame) -> Figure:
    """From `adequacy.tsv`: a panel for each statistic."""
    groups, names = rows.groupby("label", sort=False), list(rows.generator.unique())
    lines = -(-groups.ngroups // _COLUMNS)
    figure = new_figure(0.4 + lines * (0.85 + 0.16 * len(names)))
    for index, (label, table) in enumerate(groups):
        axes = figure.add_subplot(lines, _COLUMNS, index + 1)
        for place, row in enumerate(table.itertuples()):
            style = look(place + 1) | (_HOLLOW if row.unlike else {})
            axes.plot([row.low, row.high], [place] * 2, color=style["color"])
            axes.plot(row.median, place, markersize=4, **style)
            axes.plot([row.real] * 2, [place - 0.5, place + 0.5], color="black", linewidth=0.8)
        labels = [short(name, 14) if index % _COLUMNS == 0 else "" for name in names]
        axes.set_yticks(range(len(names)), labels)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.locator_params("x", nbins=3)
        title(axes, index, label, 24)
    marker = {"marker": "o", "linestyle": "", "color": GREY}
    looks = {"The real matrix": {"color": "black"}, "Simulated: median and 95%": marker}
    legend(figure, looks | {"Unlike the real one": marker | _HOLLOW})
    return figure


def by_support(trust: DataFrame, generators: DataFrame, methods: Sequence[str]) -> Figure | None:
    """From `trust.tsv` and `generators.tsv`: a panel for each method that has supports."""
    rows = trust.dropna(subset=["trust", "value"])
    rows = rows[np.isfinite(rows.value.astype(float))]
    if not (shown := [method for method in methods if (rows.method == method).any()]):
        return None
    looks: dict[str, dict[str, Any]] = {
        row.generator: look(place + 1) | ({} if row.resembles else _HOLLOW) | {"linestyle": ""}
        for place, row in enumerate(generators.itertuples())
    }
    guess: dict[str, Any] = look(0) | {"linestyle": ""}
    figure, panels = new_panels(len(shown))
    for index, (axes, method) in enumerate(zip(panels, shown, strict=True)):
        own = rows[rows.method == method]
        support = Support.named(own.support.iloc[0])
        values = own.value / (100 if support.scale == Scale.POSTERIOR else 1)
        axes.vlines(values, own.low, own.high, color=GREY, linewidth=0.4)
        for name, style in looks.items():
            axes.plot(
                values, own[f"generator.{name}"], markersize=2.2, markeredgewidth=0.4, **style
            )
        axes.plot(values, own.trust, markersize=3, **guess)
        axes.set(xlabel=support_name(support.name), ylabel="True (%)", ylim=(-3, 103))
        title(axes, index, method)
    legend(figure, {"Trust": guess} | looks)
    return figure
