"""Which characters prefer which hypothesis. Each takes, by title, rows of `characters.tsv`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from cladebench.figures.style import COLOURS, GREY, new_figure, short, title

SHOWN = 20
_PALE = 0.35
_SIDES = COLOURS[4], COLOURS[1]


class Comparison(NamedTuple):
    """The ranked characters of one comparison, and the names of its two hypotheses."""

    rows: DataFrame
    a: str
    b: str

    @property
    def ranked(self) -> DataFrame:
        return self.rows.dropna(subset="difference")

    @property
    def axis(self) -> str:
        return f"← {short(self.b, 24)}     {short(self.a, 24)} →\nDifference in log likelihood"


def _colours(rows: DataFrame) -> list[tuple[str, float]]:
    """By side; and pale, unless the character stands clear."""
    sides = np.where(rows.difference > 0, *_SIDES).tolist()
    return [(side, 1 if leads else _PALE) for side, leads in zip(sides, rows.leader, strict=True)]


def _label(row: Mapping[str, Any]) -> str:
    alike = f"[{row['alike']}]" if row["alike"] else ""
    unscored = "†" if row.get("unscored_in_focal") else ""
    return " ".join(filter(None, [short(row["name"], 50), alike, unscored, str(row["character"])]))


def ranked_bars(comparisons: Mapping[str, Comparison]) -> Figure:
    figure = new_figure(3.8 * len(comparisons))
    panels = figure.subplots(len(comparisons), sharex=True, squeeze=False)[:, 0]
    for index, (axes, (name, each)) in enumerate(zip(panels, comparisons.items(), strict=True)):
        rows = each.ranked.head(SHOWN)
        places = np.arange(len(rows))
        axes.barh(places, rows.difference, color=_colours(rows))
        axes.hlines(places, rows.low, rows.high, color="black", linewidth=0.8)
        labels = [_label(row) for row in rows.to_dict("records")]
        axes.set_yticks(places, labels, fontsize=7)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.set(xlabel=each.axis, ylabel="Character", ylim=(max(len(rows), 1) - 0.4, -0.6))
        axes.tick_params(labelbottom=True)
        title(axes, index if len(panels) > 1 else None, name, 60)
    return figure


def against_missing(comparisons: Mapping[str, Comparison]) -> Figure:
    figure = new_figure(3.4 * len(comparisons), 5.4)
    panels = figure.subplots(len(comparisons), sharey=True, squeeze=False)[:, 0]
    for index, (axes, (name, each)) in enumerate(zip(panels, comparisons.items(), strict=True)):
        rows = each.ranked
        axes.axhline(0, color=GREY, linewidth=0.6)
        colours = np.where(rows.difference > 0, *_SIDES)
        axes.scatter(rows.missing, rows.difference, 10, colours, linewidths=0, alpha=0.8)
        leading = rows[rows.difference.abs() > rows.difference.abs().max() / 4].head(8)
        for place, row in enumerate(leading.itertuples()):
            side = {"xytext": (-3, 0), "ha": "right"} if place % 2 else {"xytext": (3, 0)}
            style = {"textcoords": "offset points", "va": "center", "fontsize": 7} | side
            axes.annotate(str(row.character), (row.missing, row.difference), **style)
        axes.set(xlabel="Unscored cells (%)", ylabel=each.axis, xlim=(-6, 103))
        title(axes, index if len(panels) > 1 else None, name, 60)
    return figure
