"""A sheet on which lines, shapes and words are put at exact places, and its Matplotlib figure.

Places are in points, from the top left corner, with y downwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from cladebench.figures.lettering import CAPITAL, INK, Phrase, font

POINTS_PER_INCH = 72
MM = POINTS_PER_INCH / 25.4
ROUNDING = 1e-6  # points
WHITE = "#ffffff"
Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> Box:
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def middle(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


class Pen(NamedTuple):
    """How a line is drawn. `dashes` are the lengths of a dash and a gap."""

    colour: str = INK
    width: float = 0.6
    dashes: tuple[float, float] | None = None


class _Shape(NamedTuple):
    path: Path
    pen: Pen | None
    fill: str | None


class _Words(NamedTuple):
    """A phrase that starts at x, with its capitals centred on y. If `turned`, it reads upwards."""

    phrase: Phrase
    x: float
    y: float
    turned: bool


@dataclass
class Sheet:
    """Later shapes cover earlier ones, and words cover them all."""

    width: float = 0
    height: float = 0
    shapes: list[_Shape] = field(default_factory=list)
    words: list[_Words] = field(default_factory=list)

    def line(self, points: Sequence[Point], pen: Pen) -> None:
        self.shapes.append(_Shape(Path(points), pen, None))

    def box(self, box: Box, fill: str | None, pen: Pen | None = None, rounding: float = 0) -> None:
        left, top, right, bottom = box
        if not rounding:
            corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
            self.shapes.append(_Shape(Path(corners, closed=True), pen, fill))
            return
        r = rounding
        points = [(left + r, top), (right - r, top), (right, top), (right, top + r)]
        points += [(right, bottom - r), (right, bottom), (right - r, bottom)]
        points += [(left + r, bottom), (left, bottom), (left, bottom - r)]
        points += [(left, top + r), (left, top), (left + r, top), (left + r, top)]
        codes = [Path.MOVETO, *[Path.LINETO, Path.CURVE3, Path.CURVE3] * 4, Path.CLOSEPOLY]
        self.shapes.append(_Shape(Path(points, codes), pen, fill))

    def pie(self, centre: Point, radius: float, slices: Sequence[tuple[float, str]]) -> None:
        """A disc divided clockwise from the top, given each slice's share and colour."""
        place, start = Affine2D().scale(radius).translate(*centre), -90.0
        for share, colour in slices if len(slices) > 1 else ():
            wedge = Path.wedge(start, start + 360 * share)
            self.shapes.append(_Shape(wedge.transformed(place), None, colour))
            start += 360 * share
        whole = slices[0][1] if len(slices) == 1 else None
        self.shapes.append(_Shape(Path.unit_circle().transformed(place), Pen(width=0.3), whole))

    def write(self, phrase: Phrase, x: float, y: float, align: float = 0) -> None:
        """Write on a level with y. `align` is 0 to start at x, 0.5 to centre, and 1 to end."""
        self.words.append(_Words(phrase, x - align * phrase.width, y, False))

    def write_upwards(self, phrase: Phrase, x: float, y: float, align: float = 0) -> None:
        self.words.append(_Words(phrase, x, y + align * phrase.width, True))

    def paste(self, other: Sheet, x: float, y: float, mirrored: bool = False) -> None:
        """Copy another sheet here. Mirroring swaps left and right, but leaves words readable."""
        move = Affine2D().scale(-1, 1).translate(other.width, 0) if mirrored else Affine2D()
        move.translate(x, y)
        self.shapes += [each._replace(path=each.path.transformed(move)) for each in other.shapes]
        for each in other.words:
            across = 0 if each.turned else each.phrase.width
            start = other.width - each.x - across if mirrored else each.x
            self.words.append(each._replace(x=x + start, y=y + each.y))

    def figure(self) -> Figure:
        figure = Figure((self.width / POINTS_PER_INCH, self.height / POINTS_PER_INCH))
        figure.add_artist(_SheetArtist(self))
        return figure


class _SheetArtist(Artist):
    """Draws a whole sheet. An artist for each word would take several times as long."""

    def __init__(self, sheet: Sheet) -> None:
        super().__init__()
        self.sheet = sheet

    def draw(self, renderer: RendererBase) -> None:
        scale = float(renderer.points_to_pixels(1.0))  # type: ignore[arg-type]
        to_page = Affine2D().translate(0, -self.sheet.height).scale(scale, -scale)
        for path, pen, fill in self.sheet.shapes:
            context = renderer.new_gc()
            context.set_snap(False)
            context.set_linewidth(pen.width if pen else 0)
            context.set_joinstyle("miter")
            if pen:
                context.set_foreground(pen.colour)
                context.set_capstyle("butt" if pen.dashes else "projecting")
                context.set_dashes(0, pen.dashes)
            renderer.draw_path(context, path, to_page, to_rgba(fill) if fill else None)
            context.restore()
        with matplotlib.rc_context({"text.hinting": "no_hinting"}):  # hinting alters widths
            for words in self.sheet.words:
                self._write(renderer, words, scale)

    def _write(self, renderer: RendererBase, words: _Words, scale: float) -> None:
        phrase = words.phrase
        context = renderer.new_gc()
        context.set_foreground(phrase.colour)
        drop = CAPITAL * phrase.size / 2  # to the baseline
        page_height = renderer.get_canvas_width_height()[1]
        for start, run in phrase.placed_runs():
            x, y = words.x + start, words.y + drop
            if words.turned:
                x, y = words.x + drop, words.y - start
            up = (self.sheet.height - y) * scale
            face = font(phrase.size, run.italic, phrase.bold)
            level = page_height - up if renderer.flipy() else up
            renderer.draw_text(context, x * scale, level, run.text, face, 90 * words.turned)
        context.restore()
