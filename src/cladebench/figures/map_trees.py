"""Small trees in panels, on which a character is mapped."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from cladebench.core.tree import Tree
from cladebench.figures.style import new_figure, short

_ROW = 0.135  # inches for a tip
_TALLEST = 150
PANEL_WIDTH = 3.6


class Drawing:
    """A tree laid out with its root at x = 0 and its farthest tip at 1, smaller clades first.

    Without `scaled`, the tips line up. `outgroup` is drawn at the top.
    """

    def __init__(self, axes: Axes, tree: Tree, outgroup: int, scaled: bool = False) -> None:
        self.axes, self.tree = axes, tree
        n, children = tree.n_taxa, tree.children()
        sizes = [clade.bit_count() for clade in tree.clades()]
        self.x, self.y = x, y = np.zeros((2, len(tree.parent)))
        stack, row = [len(x) - 1], 0
        while stack:
            node = stack.pop()
            y[node], row = row, row + (node < n)
            stack += sorted(children[node], key=lambda c: (c != outgroup, sizes[c], c))[::-1]
        for node in range(n, len(x)):
            y[node] = (y[children[node]].min() + y[children[node]].max()) / 2
            x[node] = x[children[node]].min() - 1
        if scaled and tree.lengths is not None:
            for node in range(len(x) - 2, -1, -1):
                x[node] = x[tree.parent[node]] + tree.lengths[node]
        x[:] = (x - x[-1]) / max(x.max() - x[-1], 1e-12)
        self.size = 7 * min(1, _TALLEST / (_ROW * n))
        names = max(len(short(name)) for name in tree.taxa) * self.size / 120 + 0.15
        axes.set(xlim=(-0.02, PANEL_WIDTH / max(PANEL_WIDTH - names, 1)), ylim=(n, -1))
        axes.set_axis_off()

    def edges(self, colours: Sequence[Any], **style: Any) -> None:
        """Draw the edge above each node, with the upright that leads to it."""
        x, y = self.x, self.y
        corners = [
            [(x[parent], y[parent]), (x[parent], y[node]), (x[node], y[node])]
            for node, parent in enumerate(self.tree.parent[:-1])
        ]
        self.axes.add_collection(LineCollection(corners, colors=list(colours), **style))

    def write(self, node: int, text: str, offset: tuple[float, float], **style: Any) -> None:
        place = self.x[node], self.y[node]
        label = self.axes.annotate(text, place, offset, textcoords="offset points", **style)
        label.set_in_layout(False)

    def name_tips(self) -> None:
        for tip, name in enumerate(self.tree.taxa):
            text = short(name.replace("_", " "))
            self.write(tip, text, (4, 0), va="center", fontsize=self.size, fontstyle="italic")


def panels_figure(taxa: int, columns: int, rows: int = 1) -> Figure:
    """A figure with room for panels of trees."""
    height = min(_ROW * taxa, _TALLEST / rows) + 0.6
    return new_figure(rows * height + 0.4, max(PANEL_WIDTH * columns, 4.8))
