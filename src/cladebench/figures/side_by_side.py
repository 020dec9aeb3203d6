"""Two trees face to face, with their tips linked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from matplotlib.figure import Figure

from cladebench.core.captions import NodeSupports
from cladebench.core.names import positions_among
from cladebench.core.rooting import RootedTree
from cladebench.core.tree import compatible, members, side_without, taxon_set
from cladebench.figures.lettering import Phrase, Run, with_names
from cladebench.figures.marks import Marks
from cladebench.figures.page import (
    KEY_SIZE,
    MARGIN,
    PAGE_HEIGHT,
    KeyEntry,
    add_paragraph,
    framed,
    widths_to_try,
)
from cladebench.figures.sheet import Pen, Sheet
from cladebench.figures.tree_layout import Children, preorder
from cladebench.figures.tree_panel import FOCAL, TreeContent, TreePanel, TreeStyle
from cladebench.figures.trees import fitted_panel, number_entry

_CONFLICT = Pen("#8E2F9E", 1.3)  # thick as well as coloured, for a grey print
_LINK, _FOCAL_LINK = Pen("#9a9a9a", 0.4), Pen(FOCAL, 0.8)
_GUTTER = 30.0  # points between the two trees' names
_LINK_GAP = 1.5
_SAMPLE = 10.0  # the length of a line in the key
_TEXT_HEIGHT = 60.0  # about what the title, headings and key take
_ROUNDS = 6  # of turning each tree's nodes to suit the other; more seldom help


class HeadedTree(NamedTuple):
    """One of the two trees, with the words that go above it."""

    heading: str
    rooted: RootedTree
    supports: NodeSupports = NodeSupports()


def _rows(children: Children) -> dict[int, int]:
    tips = (node for node in preorder(children) if not children[node])
    return {tip: row for row, tip in enumerate(tips)}


def _turned(children: Children, wanted: Mapping[int, int]) -> Children:
    """Each node's children in order of the mean of the rows that are wanted for their tips."""
    rows: list[list[int]] = []
    for node, below in enumerate(children):
        rows.append([wanted[node]] if node in wanted else [r for c in below for r in rows[c]])
    means = [sum(each) / len(each) if each else 0 for each in rows]
    return [sorted(below, key=means.__getitem__) for below in children]


def untangled(
    left: Children, right: Children, links: Mapping[int, int]
) -> tuple[Children, Children]:
    """Two trees with their nodes turned so that few links cross. `links` pair their tips."""

    def crossings(pair: tuple[Children, Children]) -> int:
        first, second = map(_rows, pair)
        ends = [second[links[tip]] for tip in first if tip in links]
        return sum(upper > lower for upper, lower in combinations(ends, 2))

    tried = [(left, right)]
    for _ in range(_ROUNDS):
        rows = _rows(left)
        right = _turned(right, {other: rows[tip] for tip, other in links.items()})
        tried.append((left, right))
        rows = _rows(right)
        left = _turned(left, {tip: rows[other] for tip, other in links.items()})
        tried.append((left, right))
    return min(tried, key=crossings)


def _among(rooted: RootedTree, tips: Sequence[int]) -> dict[int, int]:
    """Each split of a tree, and what it becomes among only some tips."""
    place = {tip: index for index, tip in enumerate(tips)}
    return {
        split: side_without(taxon_set(place[t] for t in members(split) if t in place), len(tips))
        for split in rooted.tree.splits()
    }


def _conflicts(own: Mapping[int, int], other: Mapping[int, int]) -> Marks:
    rivals = set(other.values())
    opposed = (split for split, side in own.items() if not all(compatible(side, r) for r in rivals))
    return Marks(pens=dict.fromkeys(opposed, _CONFLICT), of_groups=True)


def _sample_line(sheet: Sheet, x: float, y: float) -> None:
    sheet.line([(x - _SAMPLE / 2, y), (x + _SAMPLE / 2, y)], _CONFLICT)


def _linked(left: TreePanel, right: TreePanel, links: Mapping[int, int]) -> Sheet:
    sheet = Sheet(left.width + _GUTTER + right.width, max(left.height, right.height))
    for panel in (left, right):
        panel.stretch_to(sheet.height)
    for tip, other in links.items():
        start, end = left.name_end(tip) + _LINK_GAP, sheet.width - right.name_end(other) - _LINK_GAP
        points = [(start, left.y[tip]), (left.width + _LINK_GAP, left.y[tip])]
        points += [(left.width + _GUTTER - _LINK_GAP, right.y[other]), (end, right.y[other])]
        sheet.line(points, _FOCAL_LINK if left.names[tip].bold else _LINK)
    sheet.paste(left.draw(), 0, 0)
    sheet.paste(right.draw(), left.width + _GUTTER, 0, mirrored=True)
    return sheet


def _headed(drawing: Sheet, trees: Sequence[HeadedTree], style: TreeStyle) -> Sheet:
    sheet, half = Sheet(drawing.width), (drawing.width - _GUTTER) / 2
    for left, tree in zip((0, half + _GUTTER), trees, strict=True):
        block = Sheet(half)
        heading = with_names(tree.heading, tree.rooted.tree.taxa, style.upright)
        add_paragraph(block, Phrase(heading, KEY_SIZE, bold=True), 0)
        add_paragraph(block, Phrase((Run(tree.supports.key()),), KEY_SIZE), 0)
        sheet.paste(block, left, 0)
        sheet.height = max(sheet.height, block.height + MARGIN)
    sheet.paste(drawing, 0, sheet.height)
    sheet.height += drawing.height
    return sheet


def side_by_side(
    left: HeadedTree,
    right: HeadedTree,
    *,
    numbers: Mapping[int, int] | None = None,
    style: TreeStyle | None = None,
    title: str = "",
    key: str = "",
) -> Figure:
    """Draw two cladograms face to face, marking each group that the other tree contradicts.

    Parameters
    ----------
    left, right
        Their tips are matched by name. Conflicts are judged among those that both have.
    numbers
        By split, the numbers of any nodes. The right tree has them if its taxa are the left's.
    style
        As for `tree_figure`, but the figure is never narrower than two columns, and named groups
        are not drawn.
    title, key
        Text for above and below.
    """
    style = replace(style or TreeStyle(), groups={})
    taxa = left.rooted.tree.taxa
    found = positions_among(taxa, right.rooted.tree.taxa)
    links = {tip: other for tip, other in enumerate(found) if other is not None}
    orders = untangled(left.rooted.children(), right.rooted.children(), links)
    sides = _among(left.rooted, list(links)), _among(right.rooted, list(links.values()))
    width = max(*widths_to_try("auto"), *widths_to_try(style.width))
    contents = []
    for tree, children, own, other in zip((left, right), orders, sides, sides[::-1], strict=True):
        shown = numbers if numbers and tree.rooted.tree.taxa == taxa else {}
        marks = _conflicts(own, other)
        contents.append(
            TreeContent(tree.rooted, children, tree.supports, shown, marks, style, False)
        )
    half, height = (width - 2 * MARGIN - _GUTTER) / 2, PAGE_HEIGHT - _TEXT_HEIGHT
    size, row = min((p.size, p.row) for p in (fitted_panel(c, half, height) for c in contents))
    first, second = (TreePanel(content, half, size, row) for content in contents)
    entries = number_entry(numbers or {})
    if any(content.marks.pens for content in contents):
        entries.append(KeyEntry(_SAMPLE, _sample_line, (Run("Contradicted by the other tree"),)))
    drawing = _headed(_linked(first, second, links), (left, right), style)
    above, below = (with_names(text, taxa, style.upright) for text in (title, key))
    return framed(drawing, above, entries, below).figure()
