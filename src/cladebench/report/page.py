"""The report: one HTML file that needs nothing else."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from pandas import DataFrame

MOST_ROWS = 200


@dataclass(frozen=True)
class Picture:
    """A figure. Without `png`, the page only names its file."""

    title: str
    caption: str
    file: str
    png: bytes | None

    @property
    def source(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png or b"").decode()


@dataclass(frozen=True)
class Table:
    """Part of the table in `file`. `columns` maps each name to show to its heading and format."""

    title: str
    file: str
    frame: DataFrame
    columns: Mapping[str, tuple[str, str]]
    folded: bool = False
    most: int = MOST_ROWS

    @property
    def shown(self) -> dict[str, tuple[str, str]]:
        """The columns that have anything in them."""
        filled = self.frame.notna() & self.frame.ne("")
        return {n: form for n, form in self.columns.items() if n in filled and filled[n].any()}

    @property
    def rows(self) -> list[list[tuple[str, bool]]]:
        """Each cell's text, and whether it is a number."""
        shown = self.shown
        return [
            [(cell(row[name], form), bool(form)) for name, (_, form) in shown.items()]
            for row in self.frame.head(self.most).to_dict("records")
        ]


def cell(value: Any, form: str) -> str:
    """A value as text.

    >>> cell(0.8281, ".3f"), cell(True, ""), cell(float("nan"), ".3f")
    ('0.828', 'yes', '')
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "NO"
    return format(value, form) if form else str(value)


@dataclass
class Section:
    """Everything about one dataset or matrix."""

    title: str
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    paste: str = ""


@dataclass
class Page:
    """`answers` are sentences by subject. `cautions` say what the reader must not overlook."""

    name: str
    answers: dict[str, list[str]] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    methods: Sequence[str] = ()
    references: Sequence[str] = ()

    def html(self) -> str:
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        return templates.get_template("page.html").render(page=self)
