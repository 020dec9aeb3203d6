"""What a figure really shows, read back from its SVG with the outlines of the font's letters."""

import re
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

from cladebench.figures.style import as_svg, house_style

SVG = "{http://www.w3.org/2000/svg}"
MM = 72 / 25.4


class Word(NamedTuple):
    text: str
    box: tuple  # left, top, right, bottom of its ink, with y downwards
    size: float
    style: dict

    @property
    def x(self):
        return (self.box[0] + self.box[2]) / 2

    @property
    def y(self):
        return (self.box[1] + self.box[3]) / 2


class Shape(NamedTuple):
    points: np.ndarray
    style: dict

    @property
    def box(self):
        return (*self.points.min(0), *self.points.max(0))


def _style(element):
    pairs = (pair.split(":") for pair in element.get("style", "").split(";") if pair)
    return {key.strip(): value.strip() for key, value in pairs}


@cache
def _ink(text, slant, weight):
    """At a size of 1."""
    font = FontProperties("DejaVu Sans", slant, weight=weight)
    path = TextPath((0, 0), text.replace("$", r"\$"), 100, font)
    points = path.vertices[path.codes != path.CLOSEPOLY] / 100
    return (*points.min(0), *points.max(0))


def _word(element):
    style, moved = _style(element), element.get("transform")
    size = float(style["font-size"].removesuffix("px"))
    x, y = map(float, re.search(r"translate\((\S+) (\S+)\)", moved).groups())
    weight = "bold" if style.get("font-weight") in ("700", "bold") else "normal"
    ink = _ink(element.text, style.get("font-style", "normal"), weight)
    left, low, right, high = (size * each for each in ink)
    box = (x + left, y - high, x + right, y - low)
    if "rotate(-90)" in moved:
        box = (x - high, y - right, x - low, y - left)
    return Word(element.text, box, size, style)


def _meeting(first, second):
    """The pairs of boxes, one from each list, that overlap."""
    a, b = np.reshape(first, (-1, 1, 4)), np.reshape(second, (1, -1, 4))
    return np.argwhere(((a[..., :2] < b[..., 2:]) & (b[..., :2] < a[..., 2:])).all(-1))


def holds(outer, inner):
    return all(outer[i] <= inner[i] and inner[i + 2] <= outer[i + 2] for i in (0, 1))


class Drawn:
    def __init__(self, source):
        if not isinstance(source, bytes):
            with house_style():
                source = as_svg(source)
        root = ElementTree.fromstring(source)
        self.width, self.height = map(float, root.get("viewBox").split()[2:])
        self.words = [_word(element) for element in root.iter(f"{SVG}text")]
        self.texts = [word.text for word in self.words]
        self.lines, self.shapes = [], []
        for element in list(root.iter(f"{SVG}path"))[1:]:  # the first is the paper
            outline = element.get("d")
            points = np.array(re.findall(r"-?[\d.]+(?:e-?\d+)?", outline), float).reshape(-1, 2)
            (self.shapes if "z" in outline else self.lines).append(Shape(points, _style(element)))

    def word(self, text):
        [found] = [word for word in self.words if word.text == text]
        return found

    def strokes(self):
        """A box round each straight piece of each line."""
        for line in self.lines:
            half = float(line.style.get("stroke-width", 1)) / 2
            for ends in zip(line.points, line.points[1:], strict=False):
                yield (*(np.min(ends, 0) - half), *(np.max(ends, 0) + half))

    def branch_to(self, name):
        """The level line that ends nearest before a name."""
        word = self.word(name)
        level = [line for line in self.lines if np.ptp(line.points[:, 1]) == 0]
        level = [line for line in level if word.box[1] < line.box[1] < word.box[3]]
        return max((line for line in level if line.box[2] < word.box[0]), key=lambda s: s.box[2])

    def faults(self):
        """Words that are off the page, or touch a word, a line or the edge of a shape.

        A word may sit on its own branch if a filled shape hides the branch there.
        """
        boxes, strokes = [word.box for word in self.words], list(self.strokes())
        page = (0, 0, self.width, self.height)
        found = [f"{word.text} is cut off" for word in self.words if not holds(page, word.box)]
        found += [f"{self.texts[a]} on {self.texts[b]}" for a, b in _meeting(boxes, boxes) if a < b]
        covers = {}
        for word, shape in _meeting(boxes, [shape.box for shape in self.shapes]):
            if holds(self.shapes[shape].box, boxes[word]):
                covers[word] = self.shapes[shape].box
            else:
                found.append(f"{self.texts[word]} on a shape")
        for word, stroke in _meeting(boxes, strokes):
            _, top, _, bottom = strokes[stroke]
            middle = (covers[word][1] + covers[word][3]) if word in covers else np.inf
            if abs(top + bottom - middle) > 0.01 or bottom - top > 2:
                found.append(f"{self.texts[word]} on a line")
        return found
