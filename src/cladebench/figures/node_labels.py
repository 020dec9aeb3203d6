"""Finding each node's labels a place that touches no line, no name and no other label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from cladebench.figures.lettering import CAPITAL, Phrase
from cladebench.figures.sheet import Box, Pen, Sheet

GAP = 1.0  # points from a label to the middle of its branch, or to the next label
_INSET = 1.5  # from a label to the middle of its node's upright
_BESIDE = 1.1  # between a node's two labels: too little for a line to come between them
_PADDING = 1.0  # at each end of a label that has a fill
_TAIL = 0.2  # of an em: what a slash needs below the digits, or a fill round them


class Side(Enum):
    """Where a label would rather be."""

    ABOVE = auto()
    BELOW = auto()
    ON = auto()


@dataclass(frozen=True)
class Label:
    """A short text that belongs to a node and its branch."""

    phrase: Phrase
    side: Side = Side.ABOVE
    fill: str | None = None
    outline: Pen | None = None

    @property
    def width(self) -> float:
        return self.phrase.width + (2 * _PADDING if self.fill else 0)

    @property
    def height(self) -> float:
        has_tails = any(letter.isalpha() for run in self.phrase.runs for letter in run.text)
        return self.phrase.size * (
            CAPITAL + _TAIL * (2.5 if has_tails else 1.5 if self.fill else 1)
        )

    def draw(self, sheet: Sheet, x: float, y: float) -> None:
        """Draw it round a point."""
        if self.fill:
            sheet.box(Box.around(x, y, self.width, self.height), self.fill, self.outline, 1.5)
        sheet.write(self.phrase, x, y, align=0.5)


def length_for(labels: Sequence[Label]) -> float:
    """The length of a branch along which all its labels have the side that they prefer."""
    if not labels:
        return 0
    on = sum(label.width + 2 * _INSET for label in labels if label.side == Side.ON)
    beside = max((label.width + _INSET for label in labels if label.side != Side.ON), default=0)
    return on + beside + _INSET


def fork_height(labels: Sequence[Label]) -> float:
    """The height of a strip that holds some labels side by side."""
    return max(label.height for label in labels) + GAP


def width_in_fork(labels: Sequence[Label]) -> float:
    return sum(label.width + _INSET for label in labels)


class Anchor(NamedTuple):
    """A node at (x, y), whose branch starts at `start`. It has a symbol of some `radius`.

    `to_group` is how far above or below it the nearest branch to one of its own groups is.
    """

    start: float
    x: float
    y: float
    radius: float
    to_group: float


class _Taken:
    """The boxes that are in use."""

    def __init__(self, boxes: Sequence[Box], more: int) -> None:
        self.count = len(boxes)
        self.edges = np.empty((4, self.count + more))
        self.edges[:, : self.count] = np.transpose(boxes)

    def add(self, box: Box) -> None:
        margin = GAP / 2
        self.edges[:, self.count] = np.add(box, (-GAP, -margin, GAP, margin))
        self.count += 1

    def touching(self, box: Box) -> int:
        left, top, right, bottom = self.edges[:, : self.count]
        meets = (left < box.right) & (right > box.left) & (top < box.bottom) & (bottom > box.top)
        return int(np.count_nonzero(meets))


def _in_fork(label: Label, anchor: Anchor, earlier: Sequence[Box]) -> Box:
    left = max([anchor.x + anchor.radius, *(box.right for box in earlier)]) + _INSET
    return Box.around(left + label.width / 2, anchor.y, label.width, label.height)


def _places(label: Label, anchor: Anchor, earlier: Sequence[Box]) -> Iterator[tuple[Box, int]]:
    """Where a label could go, the best first, and how many lines it may cover there."""
    width, height = label.width, label.height
    end, rise = anchor.x - anchor.radius - _INSET, GAP + height / 2
    if label.side == Side.ON and end - width >= anchor.start + GAP:
        yield Box.around(end - width / 2, anchor.y, width, height), 1
    levels = [anchor.y - rise, anchor.y + rise]
    for level in reversed(levels) if label.side == Side.BELOW else levels:
        yield Box.around(end - width / 2, level, width, height), 0
    for box in earlier:
        if box.left < anchor.x and not box.top < anchor.y < box.bottom:
            level = max(levels) if box.middle[1] > anchor.y else min(levels)
            yield Box.around(box.left - _BESIDE - width / 2, level, width, height), 0
    if anchor.to_group > rise + 2 * GAP:  # or it would seem to belong to that group
        yield _in_fork(label, anchor, earlier), 0


def place_labels(
    labels: Mapping[int, Sequence[Label]],
    anchors: Mapping[int, Anchor],
    obstacles: Sequence[Box],
    forks: Mapping[int, float],
) -> dict[int, list[Box]]:
    """By node, the boxes of its labels. A node for which there is no room is left out.

    The nodes in `forks` have a strip of their own between their children, which always holds them.
    The others choose in the order of `labels`.
    """
    taken = _Taken(obstacles, sum(map(len, labels.values())))
    placed = {}
    for node in sorted(labels, key=lambda node: node not in forks):
        boxes: list[Box] = []
        for label in labels[node]:
            places = _places(label, anchors[node], boxes)
            free = (box for box, covered in places if taken.touching(box) <= covered)
            box = _in_fork(label, anchors[node], boxes) if node in forks else next(free, None)
            if box is None:
                break
            boxes.append(box)
            taken.add(box)
        else:
            placed[node] = boxes
    return placed
