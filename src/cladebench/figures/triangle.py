"""Smith's (2019) triangle: all same at the top, all different at the bottom, none resolved at the
right. Points are given as s, d and r."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import mpltern  # noqa: F401  (registers the projection)
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from cladebench.figures.style import GREY

# Of r, s and d, in the panel's own units. Rotating the default triangle would overflow the panel.
_CORNERS = ((0.5, 0.5), (-0.3, 0.962), (-0.3, 0.038))


class Line(NamedTuple):
    """A collapse series: (thresholds, 3) shares of s, d and r, and its colour and marker."""

    shares: np.ndarray
    look: dict[str, Any]

    @property
    def best(self) -> np.ndarray:
        return np.asarray(self.shares[np.argmax(self.shares @ (1, 0, 0.5))])


def zoom_for(lines: Sequence[Line]) -> float:
    """The least share of s to show, so that every line's start and best point are in view."""
    least = min(min(line.best[0], line.shares[:, 0].max()) for line in lines)
    return float(np.clip(np.floor(100 * (1 - 1.25 * (1 - least))) / 100, 0, 0.96))


class Triangle:
    """One panel. With `least`, it is only the top corner, where s is at least that."""

    def __init__(self, figure: Figure, place: Any, least: float = 0) -> None:
        self.axes = cast(Any, figure.add_subplot(place, projection="ternary", corners=_CORNERS))
        self.least = least
        self.axes.set_ternary_min(0, least, 0)
        for axis in (self.axes.taxis, self.axes.laxis, self.axes.raxis):
            axis.set_major_locator(NullLocator())

    def plot(self, points: ArrayLike, **style: Any) -> None:
        s, d, r = np.atleast_2d(points).T
        self.axes.plot(r, s, d, **style)

    def write(self, point: ArrayLike, text: str, offset: tuple[float, float], **style: Any) -> None:
        """Text at some points' distance from a place."""
        style = {"ha": "center", "va": "center", "fontsize": 7} | style
        self.axes.annotate(
            text,
            self.place(point),
            offset,
            textcoords="offset points",
            annotation_clip=False,
            **style,
        )

    def place(self, point: ArrayLike) -> tuple[float, float]:
        s, d, r = np.asarray(point, float)
        x, y = self.axes.transProjection.transform([[r, s, d]])[0]
        return x, y

    def similarity_lines(self, labelled: bool = True) -> None:
        """Horizontal lines of equal similarity, with their values down the left edge."""
        levels = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(self.least, 1))
        for level in levels[(levels >= self.least - 1e-9) & (levels <= 1 + 1e-9)]:
            r = 2 * min(level, 1 - level)
            ends = [(level, 1 - level, 0), (level - r / 2, 1 - level - r / 2, r)]
            self.plot(ends, color="#dddddd", linewidth=0.5, zorder=0.5)
            if labelled:
                self.write(ends[0], f"{level:.3g}", (-3, 0), ha="right")
        if labelled:
            middle = ((1 + self.least) / 2, (1 - self.least) / 2, 0)
            self.write(middle, "Similarity", (-26, 0), rotation=90, fontsize=8)

    def name_corners(self) -> None:
        if not self.least:
            self.write((1, 0, 0), "All same", (6, 3), ha="left")
            self.write((0, 1, 0), "All different", (6, -4), ha="left")
            self.write((0, 0, 1), "All\nunresolved", (2, -24), ha="right")
            return
        for r in np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, 1 - self.least)):
            if 0 < r < 1 - self.least + 1e-9:
                self.write((1 - r, 0, r), "", (0, 4), arrowprops=_TICK)
                self.write((1 - r, 0, r), f"{r:.3g}", (0, 5), va="bottom")
        middle = ((1 + self.least) / 2, 0, (1 - self.least) / 2)
        self.write(middle, "Share unresolved", (10, 22), rotation=-30, fontsize=8)

    def random_trees(self) -> None:
        """A random tree gets a third of the quartets that it resolves right."""
        self.plot([(1 / 3, 2 / 3, 0), (0, 0, 1)], color=GREY, linestyle="--", linewidth=0.8)

    def shade(self, least: float) -> None:
        """Show the part that another panel enlarges."""
        s, d, r = np.array([(1, 0, 0), (least, 1 - least, 0), (least, 0, 1 - least)]).T
        self.axes.fill(r, s, d, color="#f0f0f0", linewidth=0, zorder=0.1)

    def draw(self, lines: Sequence[Line], size: float = 5) -> None:
        for line in lines:
            self.plot(line.shares, markersize=0.3 * size, linewidth=0.18 * size, **line.look)
        for line in lines:
            edge = {"markeredgecolor": "white", "markeredgewidth": 0.4}
            self.plot(line.best, markersize=size, zorder=3, clip_on=False, **edge, **line.look)


_TICK = {"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
