"""Writing tab-separated tables that stay text in a spreadsheet."""

import csv
import io
import math
import numbers
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas

from cladebench.core.names import find_taxa, positions_among
from cladebench.core.tree import members

_NEEDS_QUOTES = re.compile("^'|,")
_FORMULA = re.compile(r"'*[-=+@\t\r].")


def cell_text(value: Any) -> str:
    """A value as a table cell. Text that a spreadsheet would run gets a leading apostrophe.

    >>> [cell_text(value) for value in ("=1+1", -15.0, 1 / 3, None, True)]
    ["'=1+1", '-15', '0.3333333333', '', 'true']
    """
    if isinstance(value, bool | np.bool_):
        return str(bool(value)).lower()
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, float | np.floating):
        whole = float(value).is_integer() and abs(float(value)) < 2**53
        return "" if math.isnan(value) else str(int(value)) if whole else f"{value:.10g}"
    text = "" if value is None else str(value)
    return "'" + text if _FORMULA.match(text) else text


def tsv_lines(rows: Iterable[Iterable[Any]]) -> str:
    """Rows of values as lines."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(cell_text, row) for row in rows)
    return text.getvalue()


def tsv(columns: Mapping[str, Iterable[Any]]) -> str:
    """A table from its columns, by name. A pandas table will do."""
    names = list(columns)
    return tsv_lines([names, *zip(*(columns[name] for name in names), strict=True)])


def taxon_list(side: int, taxa: Sequence[str]) -> str:
    """A set of taxa joined by commas. A name with a comma in it goes in single quotes."""
    names = (taxa[taxon] for taxon in members(side))
    return ",".join(
        "'" + n.replace("'", "''") + "'" if _NEEDS_QUOTES.search(n) else n for n in names
    )


def listed_taxa(lists: Iterable[str]) -> list[str]:
    """The names in some lists that are written as `taxon_list` writes them.

    >>> listed_taxa(["a, b", "'c, 1859'"])
    ['a', 'b', 'c, 1859']
    """
    rows = csv.reader(lists, quotechar="'", skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def taxa_named(texts: Iterable[str], taxa: Sequence[str]) -> list[int]:
    """The positions of some taxa, each once. A text is one whole name if it can be, or else a list.

    >>> taxa_named(["c, 1859", "b,a"], ["a", "b", "c, 1859"])
    [2, 1, 0]
    """
    names = []
    for text in texts:
        names += listed_taxa([text]) if positions_among([text], taxa) == [None] else [text]
    return list(dict.fromkeys(find_taxa(names, taxa)))


def tsv_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> str:
    """A table from its rows. `columns` come first, and are there even if no row is."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    return tsv_lines([names, *([row.get(name) for name in names] for row in rows)])


def read_table(path: Path, text: Collection[str]) -> pandas.DataFrame:
    """Read one of our tables. Columns named in `text` stay text, without any added apostrophe."""
    table = pandas.read_csv(
        path, sep="\t", dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""]
    )
    for name in table.columns.intersection(list(text)):
        table[name] = (
            table[name].fillna("").str.replace(f"^'(?={_FORMULA.pattern})", "", regex=True)
        )
    return table
