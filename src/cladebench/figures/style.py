"""What every figure shares: its look, its legend and its files."""

import io
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

WIDTH = 7.2  # inches: two columns of a journal
GREY = "#8c8c8c"
# Okabe & Ito's (2008) colours without the yellow, then three of Tol's. Markers differ too.
COLOURS = (
    *("#000000", "#E69F00", "#56B4E9", "#009E73", "#0072B2"),
    *("#CC79A7", "#999933", "#D55E00", "#332288", "#882255"),
)
_MARKERS = "os^DvP<X>h*"
_MOST_PIXELS = 20_000
_SETTINGS: dict[Any, Any] = {
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",  # text stays text, which a drawing program can edit
    "svg.hashsalt": "cladebench",  # or its ids would be random
    "text.parse_math": False,  # a name with dollar signs is still a name
}


@contextmanager
def house_style() -> Iterator[None]:
    """Make and save figures inside this, so that a user's own settings do not alter them."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        yield


def look(index: int) -> dict[str, Any]:
    """The colour and marker of the series at some place in a list."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def short(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def marked(name: str, unconverged: int) -> str:
    """A series' name, with any runs behind it that did not converge."""
    return short(name) + (f" ({unconverged} NOT CONVERGED)" if unconverged else "")


def title(axes: Axes, index: int | None, text: str, width: int = 38) -> None:
    """A panel's title, after its letter."""
    letter = "" if index is None else f"({chr(ord('a') + index % 26)}) "
    axes.set_title(textwrap.fill(letter + text, width), loc="left")


def legend(figure: Figure, looks: Mapping[str, Mapping[str, Any]]) -> None:
    """A legend under the panels."""
    handles = [Line2D([], [], markersize=5, **each) for each in looks.values()]
    fitting = int(figure.get_figwidth() * 14 / (max(map(len, looks), default=0) + 8))
    rows = -(-len(looks) // max(fitting, 1))
    figure.legend(handles, looks, loc="outside lower center", ncols=-(-len(looks) // max(rows, 1)))


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure((width, height), layout="constrained")


def as_pdf(pages: Iterable[Figure]) -> bytes:
    """A PDF without a date, so that it is the same every time."""
    stored = io.BytesIO()
    with PdfPages(stored, metadata={"CreationDate": None}) as pdf:
        for page in pages:
            pdf.savefig(page)
            page.set_layout_engine("none")  # laying it out again for the PNG is slow
    return stored.getvalue()


def as_svg(figure: Figure) -> bytes:
    """An SVG with editable text and without a date, so that it is the same every time."""
    stored = io.BytesIO()
    figure.savefig(stored, format="svg", metadata={"Date": None})
    return stored.getvalue()


def as_png(figure: Figure, dpi: int) -> bytes:
    stored = io.BytesIO()
    figure.savefig(stored, format="png", dpi=min(dpi, _MOST_PIXELS / max(figure.get_size_inches())))
    return stored.getvalue()
