"""What a table's declaration holds, and how it is written and read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

lazy from pandas import DataFrame

from cladebench.formats.tables import read_table, tsv_rows

Row = dict[str, Any]


class Holds(Enum):
    VALUES = auto()  # numbers, or true and false
    TEXT = auto()  # even where it looks like a number
    TAXA = auto()  # a list of taxa


@dataclass(frozen=True)
class Column:
    """A column. The report shows it if it has a `heading`, with numbers in the format `form`.

    An `optional` one is written only if some row has it. One that `leads` is shown first.
    """

    name: str
    heading: str = ""
    form: str = ""
    holds: Holds = Holds.VALUES
    optional: bool = False
    leads: bool = False


def text(name: str, heading: str = "", optional: bool = False, leads: bool = False) -> Column:
    return Column(name, heading, holds=Holds.TEXT, optional=optional, leads=leads)


def taxa(name: str, heading: str = "") -> Column:
    return Column(name, heading, holds=Holds.TAXA)


def interval(form: str) -> tuple[Column, Column]:
    """The ends of a 95% interval."""
    return Column("low", "95% from", form), Column("high", "to", form)


def extremes(name: str, heading: str, form: str) -> tuple[Column, Column]:
    """The least and the greatest of some values."""
    return Column(f"{name}_min", heading, form), Column(f"{name}_max", "to", form)


@dataclass(frozen=True, eq=False)
class Table:
    """A TSV file. An `open_ended` one also has columns named after settings or methods."""

    name: str
    title: str
    columns: Sequence[Column]
    open_ended: bool = False

    @property
    def file(self) -> str:
        return f"{self.name}.tsv"

    def text(self, rows: Sequence[Mapping[str, Any]]) -> str:
        """The file that has these rows. A cell that a row lacks is empty."""
        given = {name for row in rows for name in row}
        undeclared = given - {column.name for column in self.columns}
        assert self.open_ended or not undeclared, f"{self.file} has no columns {undeclared}"
        names = [each.name for each in self.columns if each.name in given or not each.optional]
        return tsv_rows(rows, names)

    def read(self, folder: Path) -> DataFrame:
        words = [column.name for column in self.columns if column.holds != Holds.VALUES]
        return read_table(folder / self.file, words)
