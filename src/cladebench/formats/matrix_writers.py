"""Writing matrices."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cladebench.core.matrix import SYMBOLS, Matrix, as_ranges
from cladebench.formats.commands import quote

_LONGEST_ROW = 90_000  # MrBayes fails on a word of 99,990 letters
_OUR_START = re.compile(
    r"#NEXUS\nBEGIN DATA;\nDIMENSIONS NTAX=\d+ NCHAR=\d+;\n"
    r'FORMAT DATATYPE=STANDARD( RESPECTCASE)? MISSING=\? GAP=- SYMBOLS="\S+"( INTERLEAVE)?;\n'
)
_OUR_ORDERING = "\n;\nEND;\nBEGIN ASSUMPTIONS;\nTYPESET * current = "


def written_rows(matrix: Matrix, brackets: str = "{}", symbols: str = SYMBOLS) -> list[str]:
    """Each taxon's cells. `brackets` go round a cell with several states."""
    rows = []
    for cells, gaps in zip(matrix.cells, matrix.gaps, strict=True):
        distinct, where = np.unique(np.where(gaps, -1, cells.astype(np.int64)), return_inverse=True)
        texts = []
        for cell in distinct.tolist():
            states = "".join(symbol for state, symbol in enumerate(symbols) if cell >> state & 1)
            texts.append(
                "-" if cell < 0 else states.join(brackets) if states[1:] else states or "?"
            )
        rows.append("".join(np.array(texts, object)[where]))
    return rows


def _table(names: list[str], rows: list[str]) -> list[str]:
    width = max(map(len, names))
    return [f"{name:{width}}  {row}" for name, row in zip(names, rows, strict=True)]


def _used_symbols(matrix: Matrix) -> str:
    named = (state + 1 for names in matrix.state_labels.values() for state in names)
    return matrix.symbols[: max(2, int(matrix.cells.max(initial=0)).bit_length(), *named)]


def _pages(matrix: Matrix, symbols: str) -> list[list[str]]:
    """Each taxon's cells, on as many pages as it takes to keep every row short enough."""
    rows = written_rows(matrix, symbols=symbols)
    if max(map(len, rows)) <= _LONGEST_ROW:
        return [rows]
    most_states = np.bitwise_count(matrix.cells).max(axis=0).astype(int)
    widths = np.where(most_states > 1, most_states + len("{}"), 1)
    page_of = np.cumsum(widths) // _LONGEST_ROW
    starts = np.unique(page_of, return_index=True)[1]
    return [
        written_rows(
            replace(matrix, cells=matrix.cells[:, start:stop], gaps=matrix.gaps[:, start:stop]),
            symbols=symbols,
        )
        for start, stop in pairwise([*starts, matrix.n_characters])
    ]


def is_written_by_us(text: str) -> bool:
    """Whether a text is one that `nexus_matrix` wrote with an ordering, going by its layout."""
    return bool(_OUR_START.match(text)) and _OUR_ORDERING in text


def nexus_data(matrix: Matrix, with_labels: bool = False) -> str:
    """A NEXUS file with only a DATA block."""
    symbols = _used_symbols(matrix)
    case = " RESPECTCASE" if len(set(symbols.lower())) < len(symbols) else ""
    pages = _pages(matrix, symbols)
    layout = " INTERLEAVE" if len(pages) > 1 else ""
    lines = [
        "#NEXUS",
        "BEGIN DATA;",
        f"DIMENSIONS NTAX={matrix.n_taxa} NCHAR={matrix.n_characters};",
        f'FORMAT DATATYPE=STANDARD{case} MISSING=? GAP=- SYMBOLS="{symbols}"{layout};',
    ]
    entries = []
    for character in sorted({*matrix.labels, *matrix.state_labels}) if with_labels else ():
        names = matrix.state_labels.get(character, {})
        states = (quote(names.get(state, "_")) for state in range(max(names, default=-1) + 1))
        label = quote(matrix.labels.get(character, "_"))
        entries.append(f"  {character + 1} {label} / {' '.join(states)}")
    if entries:
        lines += ["CHARSTATELABELS", ",\n".join(entries) + ";"]
    taxa = [quote(name) for name in matrix.taxa]
    rows = "\n\n".join("\n".join(_table(taxa, page)) for page in pages)
    return "\n".join([*lines, "MATRIX", rows, ";", "END;", ""])


def nexus_matrix(matrix: Matrix) -> str:
    """A NEXUS file with names, ordering, weights and exclusions, which reads back unchanged."""
    commands = []
    if matrix.ordered.any():
        commands.append(f"TYPESET * current = ord: {as_ranges(np.flatnonzero(matrix.ordered))};")
    weighted = [
        f"{np.format_float_positional(weight, trim='-')}: "
        + as_ranges(np.flatnonzero(matrix.weights == weight))
        for weight in np.unique(matrix.weights[matrix.weights != 1])
    ]
    if weighted:
        commands.append(f"WTSET * current = {', '.join(weighted)};")
    if matrix.excluded.any():
        commands.append(f"EXSET * current = {as_ranges(np.flatnonzero(matrix.excluded))};")
    assumptions = ["BEGIN ASSUMPTIONS;", *commands, "END;", ""] if commands else []
    return nexus_data(matrix, with_labels=True) + "\n".join(assumptions)


def phylip_matrix(matrix: Matrix) -> str:
    """A relaxed PHYLIP file. Names must have no spaces."""
    rows = _table(list(matrix.taxa), written_rows(matrix))
    return "\n".join([f"{matrix.n_taxa} {matrix.n_characters}", *rows, ""])


def tnt_matrix(matrix: Matrix) -> str:
    """A TNT file with `ccode`. Names must be safe for TNT, and weights whole numbers."""
    rows = [row.replace("-", "?") for row in written_rows(matrix, "[]")]
    lines = [f"nstates {32 if matrix.cells.max(initial=0) >> 8 else 8};", "xread"]
    lines += [f"{matrix.n_characters} {matrix.n_taxa}", *_table(list(matrix.taxa), rows), ";"]
    lines.append("ccode -.;")
    codes = {"+": matrix.ordered, "]": ~matrix.active}
    for weight in np.unique(matrix.weights[matrix.active & (matrix.weights != 1)]):
        codes[f"/{weight:.0f}"] = matrix.weights == weight
    for code, chosen in codes.items():
        if chosen.any():
            lines.append(f"ccode {code} {' '.join(map(str, np.flatnonzero(chosen)))};")
    return "\n".join([*lines, "proc/;", ""])
