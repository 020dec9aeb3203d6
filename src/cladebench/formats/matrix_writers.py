"""Writing matrices."""

import re
from itertools import combinations, pairwise

import numpy as np

from cladebench.core.matrix import MAX_STATES, SYMBOLS, Matrix, as_ranges
from cladebench.core.step_matrices import StepMatrix
from cladebench.formats.commands import quote

_LONGEST_ROW = 90_000  # MrBayes fails on a word of 99,990 letters
_OUR_START = re.compile(
    r"#NEXUS\nBEGIN DATA;\nDIMENSIONS NTAX=\d+ NCHAR=\d+;\n"
    r'FORMAT DATATYPE=STANDARD( RESPECTCASE)? MISSING=\? GAP=- SYMBOLS="\S+"( INTERLEAVE)?;\n'
)
_OUR_ORDERING = re.compile(
    r"\n;\nEND;\nBEGIN ASSUMPTIONS;\n(USERTYPE [^;]+;\n)*TYPESET \* current = "
)
_GAP = 1 << MAX_STATES  # beside a cell's states


def written_rows(matrix: Matrix, brackets: str = "{}", symbols: str = SYMBOLS) -> list[str]:
    """Each taxon's cells. `brackets` go round a cell with several states."""
    rows = []
    for cells, gaps, beside in zip(matrix.cells, matrix.gaps, matrix.beside_gaps, strict=True):
        values = np.where(gaps | (beside > 0), beside.astype(np.int64) | _GAP, cells)
        distinct, where = np.unique(values, return_inverse=True)
        texts = []
        for cell in distinct.tolist():
            states = "".join(symbol for state, symbol in enumerate(symbols) if cell >> state & 1)
            states += "-" if cell & _GAP else ""
            texts.append(states.join(brackets) if states[1:] else states or "?")
        rows.append("".join(np.array(texts, object)[where]))
    return rows


def _table(names: list[str], rows: list[str]) -> list[str]:
    width = max(map(len, names))
    return [f"{name:{width}}  {row}" for name, row in zip(names, rows, strict=True)]


def _state_count(matrix: Matrix) -> int:
    """How many states the cells and the step matrices need."""
    highest = int(max(matrix.cells.max(initial=0), matrix.beside_gaps.max(initial=0)))
    return max([highest.bit_length(), *(each.n_states for each in matrix.step_matrices.values())])


def _sharing(matrix: Matrix) -> dict[StepMatrix, list[int]]:
    """The characters that have each step matrix."""
    found: dict[StepMatrix, list[int]] = {}
    for character, step_matrix in sorted(matrix.step_matrices.items()):
        found.setdefault(step_matrix, []).append(character)
    return found


def _number(value: float) -> str:
    return np.format_float_positional(value, trim="-")


def _used_symbols(matrix: Matrix) -> str:
    named = (state + 1 for names in matrix.state_labels.values() for state in names)
    return matrix.symbols[: max(2, _state_count(matrix), *named)]


def _pages(matrix: Matrix, symbols: str) -> list[list[str]]:
    """Each taxon's cells, on as many pages as it takes to keep every row short enough."""
    rows = written_rows(matrix, symbols=symbols)
    if max(map(len, rows)) <= _LONGEST_ROW:
        return [rows]
    most_states = np.bitwise_count(matrix.cells | matrix.beside_gaps).max(axis=0).astype(int)
    most_states += matrix.beside_gaps.any(axis=0)
    widths = np.where(most_states > 1, most_states + len("{}"), 1)
    page_of = np.cumsum(widths) // _LONGEST_ROW
    starts = np.unique(page_of, return_index=True)[1]
    return [
        written_rows(matrix.part(columns=slice(start, stop)), symbols=symbols)
        for start, stop in pairwise([*starts, matrix.n_characters])
    ]


def is_written_by_us(text: str) -> bool:
    """Whether a text is one that `nexus_matrix` wrote with an ordering, going by its layout."""
    return bool(_OUR_START.match(text)) and bool(_OUR_ORDERING.search(text))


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


def _nexus_types(matrix: Matrix) -> list[str]:
    """The commands that give characters their ordering and their step matrices."""
    commands = []
    types = [f"ord: {as_ranges(np.flatnonzero(matrix.ordered))}"] if matrix.ordered.any() else []
    for number, (step_matrix, characters) in enumerate(_sharing(matrix).items(), 1):
        count = step_matrix.n_states
        lines = [f"USERTYPE costs{number} (STEPMATRIX) = {count}", " ".join(matrix.symbols[:count])]
        for state, row in enumerate(step_matrix.costs):
            lines.append(" ".join("." if to == state else _number(c) for to, c in enumerate(row)))
        commands.append("\n  ".join(lines) + ";")
        types.append(f"costs{number}: {as_ranges(characters)}")
    return [*commands, f"TYPESET * current = {', '.join(types)};"] if types else []


def nexus_matrix(matrix: Matrix) -> str:
    """A NEXUS file with the matrix's names and assumptions, which reads back unchanged."""
    commands = _nexus_types(matrix)
    weighted = [
        f"{_number(weight)}: {as_ranges(np.flatnonzero(matrix.weights == weight))}"
        for weight in np.unique(matrix.weights[matrix.weights != 1])
    ]
    if weighted:
        commands.append(f"WTSET * current = {', '.join(weighted)};")
    if matrix.excluded.any():
        commands.append(f"EXSET * current = {as_ranges(np.flatnonzero(matrix.excluded))};")
    if matrix.gaps_as_state:
        commands.append("OPTIONS GAPMODE=NEWSTATE;")
    assumptions = ["BEGIN ASSUMPTIONS;", *commands, "END;", ""] if commands else []
    return nexus_data(matrix, with_labels=True) + "\n".join(assumptions)


def phylip_matrix(matrix: Matrix) -> str:
    """A relaxed PHYLIP file. Names must have no spaces."""
    rows = _table(list(matrix.taxa), written_rows(matrix))
    return "\n".join([f"{matrix.n_taxa} {matrix.n_characters}", *rows, ""])


def tnt_matrix(matrix: Matrix) -> str:
    """A TNT file with `ccode` and `costs`, and with ? for a gap.

    Names must be safe for TNT, and weights and costs whole numbers.
    """
    matrix = matrix.blanked(matrix.cells == 0)
    rows = written_rows(matrix, "[]")
    lines = [f"nstates {32 if _state_count(matrix) > 8 else 8};", "xread"]
    lines += [f"{matrix.n_characters} {matrix.n_taxa}", *_table(list(matrix.taxa), rows), ";"]
    lines.append("ccode -.;")
    codes = {"+": matrix.ordered, "]": ~matrix.active}
    for weight in np.unique(matrix.weights[matrix.active & (matrix.weights != 1)]):
        codes[f"/{weight:.0f}"] = matrix.weights == weight
    for code, chosen in codes.items():
        if chosen.any():
            lines.append(f"ccode {code} {' '.join(map(str, np.flatnonzero(chosen)))};")
    for step_matrix, characters in _sharing(matrix).items():
        listed, pairs = " ".join(map(str, characters)), combinations(range(step_matrix.n_states), 2)
        costs = (f"{SYMBOLS[a]}/{SYMBOLS[b]} {_number(step_matrix.costs[a][b])}" for a, b in pairs)
        lines += [f"ccode ( {listed};", f"costs {listed} = {' '.join(costs)};"]
    return "\n".join([*lines, "proc/;", ""])
