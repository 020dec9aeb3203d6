"""The report: one HTML file that needs nothing else."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from pandas import DataFrame

from cladebench.core.words import joined, spoken
from cladebench.formats.tables import listed_taxa
from cladebench.report.explorer import Explorer
from cladebench.tables.table import Column, Holds

MOST_ROWS = 200
_MOST_TAXA = 8  # in a cell
_ALARMING = ("converged", "settled")  # when false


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
class Excerpt:
    """Part of the table in `file`."""

    title: str
    file: str
    frame: DataFrame
    columns: Sequence[Column]
    folded: bool = False
    most: int = MOST_ROWS

    @property
    def shown(self) -> list[Column]:
        """The columns that have a heading, and anything to say."""
        filled = self.frame.notna() & self.frame.ne("")
        if "unconverged" in filled:
            filled["unconverged"] &= self.frame.unconverged.ne(0)
        shown = (c for c in self.columns if c.heading and c.name in filled and filled[c.name].any())
        return sorted(shown, key=lambda column: not column.leads)

    @property
    def rows(self) -> list[list[tuple[str, bool]]]:
        """Each cell's text, and whether it is a number."""
        shown = self.shown
        return [
            [(cell(row[column.name], column), bool(column.form)) for column in shown]
            for row in self.frame.head(self.most).to_dict("records")
        ]


def cell(value: Any, column: Column) -> str:
    """A value as text.

    >>> [cell(value, Column("x", form=".3f")) for value in (0.8281, True, float("nan"))]
    ['0.828', 'yes', '']
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "NO" if column.name in _ALARMING else "no"
    if column.holds == Holds.TAXA:
        return joined(map(spoken, listed_taxa([value])), _MOST_TAXA)
    return format(value, column.form)


@dataclass
class Section:
    """Everything about one dataset or matrix."""

    title: str
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Excerpt] = field(default_factory=list)
    paste: str = ""
    explorer: Explorer | None = None


@dataclass
class Page:
    """`leads` say what each matrix's analyses found, and `answers` are sentences by subject.

    `cautions` say what the reader must not overlook.
    """

    name: str
    leads: dict[str, list[str]] = field(default_factory=dict)
    answers: dict[str, list[str]] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    methods: Sequence[str] = ()
    references: Sequence[str] = ()

    def answer_text(self) -> str:
        """The cautions and the answer, for a terminal."""
        lines = [f"Caution: {caution}" for caution in self.cautions]
        pastes = {section.title: section.paste for section in self.sections}
        for subject, sentences in self.answers.items():
            lines += [f"{subject}:", *(f"- {sentence}" for sentence in sentences)]
            lines += (f"- {sentence}" for sentence in self.leads.get(subject, ()))
            lines += pastes.get(subject, "").splitlines()
        return "".join(f"{line}\n" for line in lines)

    def html(self) -> str:
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        return templates.get_template("page.html").render(page=self)
