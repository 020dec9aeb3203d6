"""Writing tab-separated tables that stay text in a spreadsheet."""

import csv
import io
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from cladebench.core.tree import members

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
        whole = float(value).is_integer() and abs(value) < 2**53
        return "" if math.isnan(value) else str(int(value)) if whole else f"{value:.10g}"
    text = "" if value is None else str(value)
    return "'" + text if text.startswith(_FORMULA_STARTS) and len(text) > 1 else text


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
    return ",".join("'" + n.replace("'", "''") + "'" if "," in n else n for n in names)
