"""Lines of text, measured from the font's own widths so that nothing is laid out twice."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from matplotlib.font_manager import FontProperties, findfont, get_font

from cladebench.core.italics import italic_runs

# The first comes with Matplotlib. A reader of the SVG who lacks it gets one that is narrower.
_FAMILY = "DejaVu Sans"
_MEASURED_AT = 100  # points
_UNKNOWN_WIDTH = 1.15  # of the box that stands for a letter that the font lacks, in ems
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
CAPITAL = 0.73  # the height of a capital or a digit, in ems
SMALLEST = 5.0  # points: the least that journals accept
INK = "#000000"


@cache
def font(size: float, italic: bool, bold: bool) -> FontProperties:
    return FontProperties(
        family=[_FAMILY, "sans-serif"],
        style="italic" if italic else "normal",
        weight="bold" if bold else "normal",
        size=size,
    )


def lacking(text: str) -> list[str]:
    """The letters of a text that the font does not have."""
    face = get_font(findfont(font(_MEASURED_AT, False, False)))
    return [each for each in dict.fromkeys(_printable(text)) if not face.get_char_index(ord(each))]


@cache
def _advance(letter: str, italic: bool, bold: bool) -> float:
    """A letter's width in ems."""
    face = get_font(findfont(font(_MEASURED_AT, italic, bold)))
    if not face.get_char_index(ord(letter)):
        return _UNKNOWN_WIDTH
    face.set_size(_MEASURED_AT, 72)
    # Matplotlib may stretch a font to hint it, so compare with the em dash, which is one em wide.
    width, em = (face.load_char(ord(each)).linearHoriAdvance for each in (letter, "\N{EM DASH}"))
    return width / em


class Run(NamedTuple):
    """Some text in one face."""

    text: str
    italic: bool = False


@dataclass(frozen=True)
class Phrase:
    """One line of text. Its size is in points."""

    runs: tuple[Run, ...]
    size: float
    colour: str = INK
    bold: bool = False

    def _width_of(self, text: str, italic: bool) -> float:
        return self.size * sum(_advance(letter, italic, self.bold) for letter in text)

    @property
    def width(self) -> float:
        return sum(self._width_of(*run) for run in self.runs)

    def placed_runs(self) -> Iterator[tuple[float, Run]]:
        """Each run without the spaces round it, which SVG would drop, and where it starts."""
        start = 0.0
        for text, italic in self.runs:
            indent = self._width_of(text[: len(text) - len(text.lstrip())], italic)
            if text.strip():
                yield start + indent, Run(text.strip(), italic)
            start += self._width_of(text, italic)

    def wrapped(self, width: float) -> list[Phrase]:
        """The same words in lines of some width. Only a word that is wider still is broken."""
        lines: list[list[Run]] = [[]]
        used = 0.0
        for text, italic in self.runs:
            for word in re.findall(r"\S+ *| +", text):
                for piece in [word] if self._width_of(word.rstrip(), italic) <= width else word:
                    if used and used + self._width_of(piece.rstrip(), italic) > width:
                        lines.append([])
                        used = 0.0
                    joins = lines[-1] and lines[-1][-1].italic == italic
                    lines[-1].append(Run((lines[-1].pop().text if joins else "") + piece, italic))
                    used += self._width_of(piece, italic)
        return [Phrase(tuple(line), self.size, self.colour, self.bold) for line in lines if line]


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def plain(text: str, size: float, colour: str = INK, bold: bool = False) -> Phrase:
    """Upright text."""
    return Phrase((Run(_printable(text)),), size, colour, bold)


def name_runs(name: str, upright: Collection[str] = ()) -> tuple[Run, ...]:
    """A taxon's name, with its genus and species in italics."""
    return tuple(Run(*run) for run in italic_runs(_printable(name), upright))


def with_names(text: str, taxa: Collection[str], upright: Collection[str] = ()) -> tuple[Run, ...]:
    """A sentence in which any of some taxa is written as it is on a tree."""
    text = _printable(text)
    forms: dict[str, tuple[Run, ...]] = {}
    for taxon in taxa:
        runs = name_runs(taxon, upright)
        forms |= {taxon: runs, "".join(run.text for run in runs): runs}
    named = sorted((form for form in forms if form and form in text), key=len, reverse=True)
    if not named:
        return (Run(text),)
    parts = re.split(rf"(?<!\w)({'|'.join(map(re.escape, named))})(?!\w)", text)
    return tuple(run for part in parts if part for run in forms.get(part, (Run(part),)))
