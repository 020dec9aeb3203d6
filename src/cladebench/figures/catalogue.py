"""The kinds of figure, with their titles, captions and files."""

from typing import Any, NamedTuple

from cladebench.core.slugs import slug
from cladebench.core.source import WORKFLOW

_TITLES = {
    "guide": "The triangle",
    "methods": "The methods",
    "grid": "The grid",
    "supports": "Support measures",
    "accuracy": "Accuracy",
    "calibration": "Calibration",
    "trend": "Trend",
    "per-matrix": "Each matrix",
    "trust": "Trust in each clade",
    "trust-by-support": "Trust and support",
    "adequacy": "The real matrix and its imitations",
    "tree": "Consensus",
    "reduced": "Reduced consensus",
    "collapsed": "Collapsed consensus",
    "majority": "Majority-rule consensus",
    "versus": "Two methods",
    "clades": "Clades by method",
    "places": "Other places",
    "apomorphies": "Apomorphies",
    "ancestors": "Ancestral states",
    "constrained": "Under a hypothesis",
    "influence": "Influential characters",
    "missing": "Influence and missing data",
    "map": "Map",
}
TREE_KINDS = (
    *("tree", "reduced", "collapsed", "majority", "versus", "clades"),
    *("places", "apomorphies", "ancestors", "constrained", "trust"),
)


class Entry(NamedTuple):
    """One figure.

    Attributes
    ----------
    subject
        The dataset or matrix, and then any details.
    about
        The arguments with which it is drawn.
    """

    kind: str
    subject: tuple[str, ...]
    about: dict[str, Any]

    @property
    def name(self) -> str:
        return "--".join([self.kind, *map(slug, self.subject)])

    @property
    def section(self) -> str:
        return self.subject[0] if self.subject else "How to read the triangles"

    @property
    def title(self) -> str:
        return ", ".join([_TITLES[self.kind], *self.subject[1:]])

    @property
    def caption(self) -> str:
        return (WORKFLOW / "rules" / "captions" / f"{self.kind}.rst").read_text("utf-8")

    @property
    def files(self) -> list[str]:
        """A PDF; a PNG, unless it has many pages; and an SVG, if it is a tree for a paper."""
        formats = ["pdf"] if self.kind == "per-matrix" else ["pdf", "png"]
        if self.kind in TREE_KINDS:
            formats.append("svg")
        return [f"{self.name}.{each}" for each in formats]
