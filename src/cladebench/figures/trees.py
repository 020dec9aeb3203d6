"""One tree to a figure, at the width of a journal's column."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from cladebench.core.captions import NodeSupports
from cladebench.core.rooting import RootedTree
from cladebench.figures.brackets import NOT_A_CLADE_KEY, find_brackets
from cladebench.figures.lettering import SMALLEST, Run, with_names
from cladebench.figures.marks import Marks
from cladebench.figures.page import MARGIN, PAGE_HEIGHT, KeyEntry, framed, widths_to_try
from cladebench.figures.sheet import Sheet
from cladebench.figures.tree_panel import TreeContent, TreePanel, TreeStyle, number_label

# The size of the names and the height of their rows, in points, from the roomiest.
_TYPE_SIZES = ((7.0, 10.0), (7.0, 8.6), (6.5, 9.2), (6.5, 7.7), (6.0, 8.4), (6.0, 7.0))
_SMALLEST_TYPE = (5.5, 6.2)  # only if nothing else fits; a page then holds 100 taxa
_CROWDED_SIZE = 6.5  # the largest that leaves a crowded tree's labels at their smallest
_LARGE_FIGURE_TYPE = (6.0, 7.4)  # for a tree that is far from fitting a page in any type
_NEARLY = 1.25  # pages


def number_entry(numbers: Mapping[int, int]) -> list[KeyEntry]:
    """The key to node numbers, if there are any."""
    label = number_label(min(numbers.values(), default=1), SMALLEST)
    return [KeyEntry(label.width, label.draw, (Run("Node number"),))] if numbers else []


def _framed(content: TreeContent, drawing: Sheet, title: str, key: str) -> Sheet:
    tree, style = content.rooted.tree, content.style
    sentences = [content.marks.key, content.supports.key()]
    brackets = find_brackets(style.groups, tree, range(tree.n_taxa), SMALLEST)
    if not all(bracket.is_clade for bracket in brackets):
        sentences.append(NOT_A_CLADE_KEY)
    key, taxa = " ".join(filter(None, [*sentences, key])), [*tree.taxa, *content.marks.taxa]
    above, below = (with_names(text, taxa, style.upright) for text in (title, key))
    return framed(drawing, above, [*content.marks.entries, *number_entry(content.numbers)], below)


def fitted_panel(content: TreeContent, width: float, height: float) -> TreePanel:
    """The tree in the largest type with which it fits, and is no more crowded than it must be."""
    fitting, rows = [], content.rooted.tree.n_taxa
    for size, row in (each for each in _TYPE_SIZES if each[1] * rows <= height):
        panel = TreePanel(content, width, size, row)
        if panel.height <= height and not panel.overflows:
            if not panel.crowded:
                return panel
            fitting.append(panel)
    if fitting:
        return next((panel for panel in fitting if panel.size <= _CROWDED_SIZE), fitting[-1])
    smallest = TreePanel(content, width, *_SMALLEST_TYPE)
    if smallest.height <= _NEARLY * height and not smallest.overflows:
        return smallest
    large = TreePanel(content, width, *_LARGE_FIGURE_TYPE)
    return smallest if large.overflows and not smallest.overflows else large


def tree_figure(
    rooted: RootedTree,
    *,
    supports: NodeSupports | None = None,
    numbers: Mapping[int, int] | None = None,
    marks: Marks | None = None,
    style: TreeStyle | None = None,
    title: str = "",
    key: str = "",
    with_lengths: bool = True,
) -> Figure:
    """Draw a tree so that no label touches a line, a name or another label.

    A tree that cannot fit a page in legible type makes a larger figure. If it has lengths and no
    marks, it is drawn to scale, with a scale bar.

    Parameters
    ----------
    rooted
        The tree, as from `root_on`.
    supports
        As from `NodeSupports.of`.
    numbers
        By split, the numbers of any nodes, as from `number_groups`.
    marks
        From `wildcard_marks`, `apomorphy_marks`, `placement_marks` or `state_marks`.
    style
        The focal taxa, the named groups and the width.
    title, key
        Text for above and below the tree. The key follows what the figure says of its own supports
        and marks. Any name of a taxon in them gets its italics.
    with_lengths
        False draws a cladogram, even of a tree that has lengths.

    Returns
    -------
    A figure for `as_pdf`, `as_svg` or `as_png`, inside `house_style`.
    """
    style = style or TreeStyle()
    shown = (
        {split: numbers[split] for split in rooted.groups().values() if split in numbers}
        if numbers
        else {}
    )
    content = TreeContent(
        rooted,
        rooted.children(),
        supports or NodeSupports(),
        shown,
        marks or Marks(),
        style,
        with_lengths,
    )
    for width in widths_to_try(style.width):
        width -= 2 * MARGIN
        height = PAGE_HEIGHT - _framed(content, Sheet(width), title, key).height
        panel = fitted_panel(content, width, height)
        if not panel.crowded:
            break
    return _framed(content, panel.draw(), title, key).figure()
