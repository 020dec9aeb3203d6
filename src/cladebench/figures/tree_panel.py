"""One tree with its names, labels, marks and brackets, laid out at a given width and type size."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cladebench.core.captions import NodeSupports
from cladebench.core.names import positions_among
from cladebench.core.rooting import RootedTree
from cladebench.figures import tree_layout
from cladebench.figures.brackets import draw_brackets, find_brackets, room_for_brackets
from cladebench.figures.lettering import INK, SMALLEST, Phrase, name_runs, plain
from cladebench.figures.marks import Marks
from cladebench.figures.node_labels import (
    Anchor,
    Label,
    Side,
    fork_height,
    length_for,
    place_labels,
    width_in_fork,
)
from cladebench.figures.settings import Width
from cladebench.figures.sheet import ROUNDING, Box, Pen, Sheet
from cladebench.figures.tree_layout import Children

FOCAL = "#B8420A"  # dark enough for small type, and for a grey print
OPPOSED = Pen("#6b6b6b", dashes=(1.6, 1.0))
_NUMBER_INK, _NUMBER_FILL = "#004a80", "#d9eaf7"
# These are in points.
_NAME_GAP = 2.0  # from a tip to its name
_STEM = 3.0  # the root's branch
_USUAL_BRANCH, _SHORT_BRANCH, _SHORTEST_BRANCH = 6.0, 3.0, 1.2
_LEAST_PHYLOGRAM = 60.0  # from the root to the farthest tip
_GOOD_PHYLOGRAM = 120.0
_SCALE_BAR_HEIGHT = 14.0
_ACCENTED = 1.4  # ems: the row of a name with an accent over a capital
_CLEARANCE = 0.3  # round a line
_EASY_ROWS, _MOST_ROWS = 3, 6  # of beads on a branch: a tall block is hard to read
_CROWDED = 0.1  # the share of labels that may force tips apart before a wider figure is better


@dataclass(frozen=True)
class TreeStyle:
    """What a paper's trees have in common. Taxa that are not on a tree are passed over.

    Attributes
    ----------
    focal
        The taxa to highlight.
    groups
        The taxa of each named group.
    upright
        Names that look like genera, but are not to be in italics.
    width
        As in `FigureSettings`.
    """

    focal: Sequence[str] = ()
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    upright: Sequence[str] = ()
    width: Width = "auto"


def number_label(number: int, size: float) -> Label:
    """A node's number, which cannot be taken for a support."""
    return Label(plain(str(number), size, _NUMBER_INK), Side.BELOW, _NUMBER_FILL)


def _round_length(most: float) -> float:
    """The greatest of 1, 2 and 5 times a power of ten that is no more than some length."""
    power = 10.0 ** math.floor(math.log10(most))
    return max((step * power for step in (2, 5) if step * power <= most), default=power)


@dataclass(frozen=True, eq=False)
class TreeContent:
    """What is to be shown. `children` are each node's, from top to bottom."""

    rooted: RootedTree
    children: Children
    supports: NodeSupports
    numbers: Mapping[int, int]
    marks: Marks
    style: TreeStyle
    with_lengths: bool = True


class TreePanel:
    """A tree laid out in at least `width`, with names of `size` in rows of at least `row`.

    Attributes
    ----------
    width, height
        Its size.
    overflows
        Whether it had to be wider than was asked.
    crowded
        Whether it would read better if it were wider.
    x, y
        Each node's place.
    """

    def __init__(self, content: TreeContent, width: float, size: float, row: float) -> None:
        self.content, self.children, self.size, self.row = content, content.children, size, row
        tree, marks = content.rooted.tree, content.marks
        self.tips = [node for node in tree_layout.preorder(self.children) if node < tree.n_taxa]
        # The root divides one branch. What belongs to that goes on the ingroup's half.
        nodes = {
            s: node for node, s in enumerate(tree.node_splits()) if node != content.rooted.outgroup
        }
        self.beads = {nodes[s]: beads for s, beads in marks.beads.items() if s in nodes}
        self.pens = {nodes[s]: OPPOSED for s in content.supports.opposed if s in nodes}
        for node, pen in ((nodes[s], pen) for s, pen in marks.pens.items() if s in nodes):
            self.pens[node] = pen._replace(dashes=self.pens.get(node, pen).dashes)
        # A short branch would not show its dashes, or that its group is marked, by itself.
        self.uprights = {
            node: pen if marks.of_groups else OPPOSED
            for node, pen in self.pens.items()
            if marks.of_groups or pen.dashes
        }
        self.labels = self._labels(nodes, max(SMALLEST, size - 1.5))
        self.names = self._names(size)
        self.brackets = find_brackets(content.style.groups, tree, self.tips, size)
        self.bracket_room = np.zeros(tree.n_taxa)  # by tip
        self.bracket_room[self.tips] = room_for_brackets(self.brackets, tree.n_taxa, row)
        self.name_gap = marks.radius + _NAME_GAP
        self.name_widths = np.array([self.name_gap + name.width for name in self.names])
        self.scale = 0.0  # points for a unit of length
        lengths = self._lengths()
        self.width = self._cladogram(width) if lengths is None else self._phylogram(lengths, width)
        self.starts = np.append(self.x[tree.parent[:-1]], 0)
        self._stack()
        self.overflows = bool(self.width > width + ROUNDING)
        self.crowded |= self.overflows

    def _labels(self, nodes: Mapping[int, int], size: float) -> dict[int, list[Label]]:
        content, labels = self.content, dict[int, list[Label]]()
        for split, label in content.marks.labels.items():
            if split in nodes:
                labels[nodes[split]] = [label]
        texts = {nodes[s]: values for s, values in content.supports.values.items() if s in nodes}
        if content.supports.outgroup:
            texts[content.rooted.outgroup] = content.supports.outgroup
        for node, values in texts.items():
            if self.children[node]:
                labels.setdefault(node, []).append(Label(plain("/".join(values), size)))
        for split, number in content.numbers.items():
            if split in nodes and self.children[nodes[split]]:
                labels.setdefault(nodes[split], []).append(number_label(number, size))
        # Tips choose first, since they have only their branches. Then come the deepest nodes.
        order = sorted(labels, key=lambda node: (bool(self.children[node]), -node))
        return {node: labels[node] for node in order}

    def _names(self, size: float) -> list[Phrase]:
        style, taxa = self.content.style, self.content.rooted.tree.taxa
        focal = set(positions_among(style.focal, taxa))
        return [
            Phrase(
                name_runs(name, style.upright), size, FOCAL if tip in focal else INK, tip in focal
            )
            for tip, name in enumerate(taxa)
        ]

    def _lengths(self) -> np.ndarray | None:
        """The branch lengths, if they are to be drawn. One that is missing or negative is 0."""
        lengths = self.content.rooted.tree.lengths
        if lengths is None or self.content.marks.need_room or not self.content.with_lengths:
            return None
        lengths = np.append(np.nan_to_num(lengths[:-1]).clip(0), 0)
        return lengths if lengths.any() else None

    def _label_length(self, node: int) -> float:
        return length_for(self.labels.get(node, ())) + 2 * self.content.marks.radius

    def _branch_choices(self) -> np.ndarray:
        """(4, nodes): each branch's length at best, with beads wrapped, when short, and at least.

        A last child's branch can be short at little cost, since its labels can overhang below.
        """
        last = {below[-1] for below in self.children if below}
        clades = self.content.rooted.tree.clades()
        choices = np.zeros((4, len(clades)))
        for node, clade in enumerate(clades):
            labelled = self._label_length(node)
            best = max(labelled, _USUAL_BRANCH if node < len(clades) - 1 else _STEM)
            if beads := self.beads.get(node):
                most = min(clade.bit_count() + 1, _MOST_ROWS)
                easy = min(most, _EASY_ROWS, math.ceil(len(beads.symbols) / _EASY_ROWS))
                choices[:, node] = [labelled + beads.length(rows) for rows in (1, easy, most, most)]
            elif not self.children[node] or node == len(clades) - 1:
                choices[:, node] = best
            else:
                least = _SHORTEST_BRANCH + self.content.marks.radius
                short = max(_SHORT_BRANCH, least) if node in last else best
                choices[:, node] = best, best, short, least
        return choices

    def _to_the_right(self) -> np.ndarray:
        """The width that may be needed after each node: for a name, or labels between children."""
        radius = self.content.marks.radius
        inner = range(len(self.tips), len(self.children))
        forks = [radius + width_in_fork(self.labels.get(node, ())) for node in inner]
        return np.append(self.name_widths, forks)

    def _beyond(self) -> np.ndarray:
        """That width, with the brackets of the node's tips."""
        brackets = self.bracket_room.tolist()
        for below in self.children[len(self.tips) :]:
            brackets.append(max(brackets[child] for child in below))
        return self._to_the_right() + brackets

    def _cladogram(self, width: float) -> float:
        """Set each node's x with the tips in line, and return the width that is used."""
        choices, beyond = self._branch_choices(), self._beyond()
        needs = [tree_layout.reach(self.children, lengths)[-1] for lengths in choices]
        span = width - beyond.max()
        if needs[-1] > span:  # beads that overflow the page anyway may as well be easy to read
            span = needs[1] if self.beads else needs[-1]
        self.x = tree_layout.aligned(self.children, list(choices), span)
        self.crowded = bool(needs[0] > span)
        return max(width, (self.x + beyond).max())

    def _phylogram(self, lengths: np.ndarray, width: float) -> float:
        """Set each node's x by the lengths, and return the width that is used."""
        depths, beyond = tree_layout.depths(self.children, lengths), self._beyond()
        stem = max(_STEM, self._label_length(len(depths) - 1))
        fitting = (width - stem - beyond)[depths > 0] / depths[depths > 0]
        self.scale = max(fitting.min(), _LEAST_PHYLOGRAM / depths.max())
        self.x = stem + self.scale * depths
        self.crowded = bool(self.scale * depths.max() < _GOOD_PHYLOGRAM)
        return max(width, (self.x + beyond).max())

    def _bead_span(self, node: int) -> tuple[float, float]:
        return self.starts[node], self.x[node] - self._label_length(node)

    def _stack(self) -> None:
        """Set each node's y and place the labels, parting a node's children if nothing else works.

        That always works, so this ends.
        """
        radius = self.content.marks.radius
        heights = np.zeros(len(self.x))
        for tip, name in enumerate(self.content.rooted.tree.taxa):
            accented = any(letter.isupper() and not letter.isascii() for letter in name)
            heights[tip] = max(self.row, 2 * radius + _CLEARANCE, _ACCENTED * self.size * accented)
        for node, beads in self.beads.items():
            start, end = self._bead_span(node)
            heights[node] = max(heights[node], beads.band(end - start))
        forks: dict[int, float] = {}
        while True:
            self.y, self.height = tree_layout.stacked(self.children, heights, forks)
            anchors = {node: self._anchor(node) for node in self.labels}
            self.boxes = place_labels(self.labels, anchors, self._obstacles(), forks)
            homeless = [node for node in self.labels if node not in self.boxes]
            if not homeless:
                break
            forks |= {node: fork_height(self.labels[node]) for node in homeless}
        self.crowded |= len(forks) > _CROWDED * len(self.names)
        self.height += _SCALE_BAR_HEIGHT if self.scale else 0

    def _anchor(self, node: int) -> Anchor:
        groups = (child for child in self.children[node] if self.children[child])
        nearest = min((abs(self.y[child] - self.y[node]) for child in groups), default=math.inf)
        radius = self.content.marks.radius
        return Anchor(self.starts[node], self.x[node], self.y[node], radius, nearest)

    def stretch_to(self, height: float) -> None:
        """Spread the rows over a greater height. Each label moves with its node."""
        moves = self.y * (height / self.height - 1)
        for node, boxes in self.boxes.items():
            move = moves[node]
            boxes[:] = [box._replace(top=box.top + move, bottom=box.bottom + move) for box in boxes]
        self.y, self.height = self.y + moves, height

    def _obstacles(self) -> list[Box]:
        """Everything that a label must avoid, including what is off the panel."""
        x, y, far, radius = self.x, self.y, math.inf, self.content.marks.radius
        boxes = [Box(-far, -far, 0, far), Box(self.width, -far, far, far)]
        boxes += [Box(-far, -far, far, 0), Box(-far, self.height, far, far)]
        for node, below in enumerate(self.children):
            half = min(self.pens.get(node, Pen()).width / 2 + _CLEARANCE, 0.95)
            boxes.append(Box(self.starts[node] - half, y[node] - half, x[node], y[node] + half))
            if below:
                half = self.uprights.get(node, Pen()).width / 2 + _CLEARANCE
                boxes.append(Box(x[node] - half, y[below[0]], x[node] + half, y[below[-1]]))
            else:  # a label just after a name would seem to be part of it
                half = self.names[node].size * 0.6
                boxes.append(Box(x[node], y[node] - half, far, y[node] + half))
            if radius:
                boxes.append(Box.around(x[node], y[node], 2 * radius, 2 * radius))
        return boxes + [b.box(*self._bead_span(node), y[node]) for node, b in self.beads.items()]

    def name_end(self, tip: int) -> float:
        return float(self.x[tip] + self.name_widths[tip])

    def _draw_branches(self, sheet: Sheet) -> None:
        x, y = self.x, self.y
        for node in range(len(x)):
            pen = self.pens.get(node, Pen())
            sheet.line([(self.starts[node], y[node]), (x[node], y[node])], pen)
        for node, below in enumerate(self.children):
            if below:
                ends = [(x[node], y[below[0]]), (x[node], y[below[-1]])]
                sheet.line(ends, self.uprights.get(node, Pen()))

    def _draw_scale_bar(self, sheet: Sheet) -> None:
        start, y = self.x[-1], self.height - _SCALE_BAR_HEIGHT / 3
        length = _round_length((self.x.max() - start) / self.scale / 4)
        end = start + length * self.scale
        sheet.line([(start, y), (end, y)], Pen(width=0.8))
        sheet.write(plain(f"{length:g}", self.size), end + 2 * _NAME_GAP, y)

    def _row_ends(self) -> np.ndarray:
        """From the top, how far each tip's name, or a label of a group that holds it, may reach."""
        ends = self.x + self._to_the_right()
        for node in range(len(ends) - 2, -1, -1):
            ends[node] = max(ends[node], ends[self.content.rooted.tree.parent[node]])
        return ends[self.tips]

    def draw(self) -> Sheet:
        sheet, x, y = Sheet(self.width, self.height), self.x, self.y
        self._draw_branches(sheet)
        for node, beads in self.beads.items():
            beads.draw(sheet, *self._bead_span(node), y[node])
        for node, clade in enumerate(self.content.rooted.tree.clades()):
            if symbol := self.content.marks.symbols.get(clade):
                symbol(sheet, x[node], y[node])
        for tip in self.tips:
            sheet.write(self.names[tip], x[tip] + self.name_gap, y[tip])
        for node, boxes in self.boxes.items():
            for label, box in zip(self.labels[node], boxes, strict=True):
                label.draw(sheet, *box.middle)
        draw_brackets(sheet, self.brackets, self._row_ends(), y[self.tips], self.row)
        if self.scale:
            self._draw_scale_bar(sheet)
        return sheet
