"""Stochastic maps of a character."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from cladebench.core.tree import Tree, members
from cladebench.figures.map_trees import Drawing, panels_figure
from cladebench.figures.style import COLOURS, legend, short, title

_STATES = (COLOURS[4], COLOURS[1], COLOURS[3], COLOURS[5], *COLOURS[6:], COLOURS[2], COLOURS[0])
_MARKERS = "osD^"


def _state_look(state: int) -> dict[str, Any]:
    marker = _MARKERS[state % len(_MARKERS)]
    return {"color": _STATES[state % len(_STATES)], "marker": marker, "linestyle": ""}


def _tips(drawing: Drawing, cells: Sequence[int]) -> None:
    """Dots for the tips that are scored with one state."""
    drawing.name_tips()
    for cell in {cell for cell in cells if cell.bit_count() == 1}:
        tips = np.flatnonzero(np.array(cells) == cell)
        style = _state_look(members(cell)[0])
        drawing.axes.plot(drawing.x[tips], drawing.y[tips], markersize=3.2, **style)


def _history(drawing: Drawing, example: Mapping[str, Any]) -> None:
    x, y, parent = drawing.x, drawing.y, drawing.tree.parent
    drawing.edges([_state_look(example["states"][above])["color"] for above in parent[:-1]])
    for node, place, state in sorted(example["changes"]):
        node, colour = int(node), _state_look(int(state))["color"]
        start = x[parent[node]] + place * (x[node] - x[parent[node]])
        drawing.axes.plot([start, x[node]], [y[node]] * 2, color=colour, linewidth=1.5)
        drawing.axes.plot(start, y[node], "|", color="black", markersize=4, markeredgewidth=0.7)


def character_map(
    maps: Sequence[Mapping[str, Any]], trees: Sequence[Tree], outgroup: int
) -> Figure:
    """A row for each hypothesis, from its entry in `maps.json` and its consensus."""
    first = maps[0]
    columns = 1 + len(first["examples"])
    figure = panels_figure(trees[0].n_taxa, columns, len(maps))
    panels = figure.subplots(len(maps), columns, squeeze=False)
    shades = ListedColormap(colormaps["magma_r"](np.linspace(0.12, 1, 64)))
    scale = ScalarMappable(Normalize(0, 100), shades)
    for row, (each, tree) in enumerate(zip(maps, trees, strict=True)):
        name = short(each["hypothesis"]) + ("" if each["converged"] else " (NOT CONVERGED)")
        chances = np.array([chance or 0 for chance in each["chances"]])
        drawing = Drawing(panels[row, 0], tree, outgroup)
        drawing.edges(list(scale.to_rgba(chances)), linewidths=0.8 + chances / 50)
        _tips(drawing, each["cells"])
        title(drawing.axes, row * columns, f"{name}: consensus", 52)
        for column, example in enumerate(each["examples"], 1):
            sampled = Tree(tree.taxa, np.array(example["parent"]), np.array(example["lengths"]))
            drawing = Drawing(panels[row, column], sampled, outgroup, scaled=True)
            _history(drawing, example)
            _tips(drawing, each["cells"])
            title(drawing.axes, row * columns + column, f"{name}: a sampled history", 52)
    bar: dict[str, Any] = {"location": "bottom", "pad": 0, "aspect": 25}
    bar["fraction"] = 0.3 / figure.get_figheight()
    figure.colorbar(scale, ax=panels[-1, 0], label="Probability of a change (%)", **bar)
    named = f"Character {first['character']} {short(first['name'], 80)}".strip()
    figure.suptitle(f"{named}. Rooted on {short(trees[0].taxa[outgroup])}", fontsize=9)
    legend(figure, {short(name): _state_look(state) for state, name in enumerate(first["states"])})
    return figure
