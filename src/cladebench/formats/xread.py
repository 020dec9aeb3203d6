"""Reading a TNT, Hennig86 or WinClada matrix. TNT counts characters and taxa from 0."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import MAX_STATES, Matrix, check_size
from cladebench.core.names import as_words, listing, name_key, positions_among, suggestion
from cladebench.formats.cells import MISSING, Alphabet, CellError, refuse_odd_letters
from cladebench.formats.commands import Command, whole_number
from cladebench.formats.rows import RowReader, Rows
from cladebench.formats.tnt_assumptions import CCODE, TntAssumptions, stray_doubts
from cladebench.formats.tnt_commands import arguments_of, is_command, is_tnt, tnt_commands

_HEADER = re.compile(r"\s*(?:'[^']*'\s*)?([0-9]{1,12})\s+([0-9]{1,12})(?!\S)")
_BLOCK = re.compile(r"(?:^[ \t]*&|(?<=[ \t])&(?=[ \t]*\[))[ \t]*(?:\[([^\]\n]*)\])?", re.MULTILINE)
_LINE = re.compile(r"(\S+)([^\n]*)")
_KINDS = {"cont": "continuous", "dna": "DNA", "prot": "protein", "land": "landmarks"}


class _Row(NamedTuple):
    name: str
    cells: str
    position: int


def _kind(words: str, default: str = "") -> str:
    if "num" in words.lower():
        return ""
    return next((name for key, name in _KINDS.items() if key in words.lower()), default)


def _block_heads(text: str, start: int = 0) -> list[re.Match[str]]:
    return list(_BLOCK.finditer(text, start)) if "&" in text else []


def _block_rows(text: str, begin: int, end: int) -> list[_Row]:
    """The rows of a block. If some line has one word, rows may run over several lines."""
    lines = list(_LINE.finditer(text, begin, end))
    wrapped = any(not line[2].strip() for line in lines)
    rows: list[_Row] = []
    for line in lines:
        if wrapped and rows and not (rows[-1].cells.strip() and line[1][0].isalpha()):
            rows[-1] = rows[-1]._replace(cells=f"{rows[-1].cells} {line[0]}")
        else:
            rows.append(_Row(line[1], line[2], line.start()))
    return rows


def _read_blocks(
    command: Command, start: int, alphabet: Alphabet, size: tuple[int, int], default: str
) -> tuple[Rows, dict[int, str]]:
    """An interleaved matrix: blocks headed by `&`, in which a taxon left out is unscored."""
    count, width = size
    values = np.full(size, MISSING, np.int64)
    names: list[str] = []
    unsupported: dict[int, str] = {}
    marks = _block_heads(command.text, start)
    heads = [(start, default), *((mark.end(), _kind(mark[1] or "", default)) for mark in marks)]
    ends = [*(mark.start() for mark in marks), len(command.text)]
    done = 0
    for (begin, kind), end in zip(heads, ends, strict=True):
        block_width = 0
        seen: set[str] = set()
        rows = _block_rows(command.text, begin, end)
        known = positions_among([row.name for row in rows], names)
        for (name, written, position), row in zip(rows, known, strict=True):
            if name_key(name) in seen:
                raise command.error(f"taxon {name!r} appears twice in this block", position)
            if row is None:
                if len(names) == count:
                    cause = f"taxon {name!r} is beyond the {count} declared"
                    raise command.error(cause + suggestion(name, names), position)
                row = len(names)
                names.append(name)
            spaced = kind in ("continuous", "landmarks")
            cells = written.split() if spaced else alphabet.compact(written)
            block_width = block_width if seen else len(cells)
            if len(cells) != block_width or done + block_width > width:
                expected = min(block_width, width - done)
                cause = f"taxon {name!r} has {len(cells)} cells, not {expected}, in this block"
                raise command.error(cause, position)
            seen.add(name_key(name))
            try:
                if not kind:
                    values[row, done : done + block_width] = alphabet.values("".join(cells))
            except CellError as error:
                cause = f"taxon {name!r}, cell {done + error.offset + 1}: {error}"
                raise command.error(cause, position) from None
        if kind:
            unsupported |= dict.fromkeys(range(done, done + block_width), kind)
        done += block_width
    if (len(names), done) != size:
        raise command.error(
            f"the matrix has {len(names)} taxa and {done} characters, "
            f"but {count} and {width} are declared"
        )
    return (names, values), unsupported


def _read_matrix(command: Command, default: str) -> Matrix:
    header = _HEADER.match(command.text, command.text.lower().index("xread") + len("xread"))
    if header is None or not int(header[1]) or not int(header[2]):
        raise command.error("xread must be followed by the numbers of characters and of taxa")
    width, count = int(header[1]), int(header[2])
    with concerning(f"line {command.line()}"):
        check_size(count, width)
    alphabet = Alphabet()
    unsupported: dict[int, str] = {}
    marks = _block_heads(command.text, header.end())
    start, kind = header.end(), default
    if len(marks) == 1 and not command.text[start : marks[0].start()].strip():
        start, kind, marks = marks[0].end(), _kind(marks[0][1] or "", default), []
    if kind or marks:
        rows, unsupported = _read_blocks(command, start, alphabet, (count, width), kind)
    else:
        rows = RowReader(command, start, alphabet, count, width).sequential()
    return refuse_odd_letters(alphabet.matrix(*rows, unsupported=unsupported))


def _gaps_as_state(commands: Sequence[Command], matrix: Command) -> bool:
    """Whether `nstates`, or the head of a discrete block, makes gaps a state."""
    asked = False
    for command in commands:
        if is_command(command, "nstates") and (said := re.search(r"(?i)(no)?gap", command.text)):
            asked = not said[1]
    heads = [mark[1] or "" for mark in _block_heads(matrix.text)]
    return asked or any(re.search(r"(?i)\bgap", head) and not _kind(head) for head in heads)


def read_xread(text: str) -> Matrix:
    """The matrix of a TNT file, with its assumptions and the names of its characters."""
    commands = [command for command in tnt_commands(text) if command.text.strip()]
    places = [index for index, command in enumerate(commands) if is_tnt(command.text, "xread")]
    if len(places) != 1:
        raise InputError(f"the file has {len(places)} xread commands, where one is expected")
    before, xread, after = commands[: places[0]], commands[places[0]], commands[places[0] + 1 :]
    default = _kind(" ".join(c.text for c in before if is_command(c, "nstates")))
    matrix = replace(_read_matrix(xread, default), gaps_as_state=_gaps_as_state(commands, xread))
    assumptions = TntAssumptions(matrix)
    for command in before:
        assumptions.doubts += stray_doubts(command, "comes before the matrix")
    labels, states = {}, {}
    unused = [c.keyword[:30] for c in before if not is_command(c, "nstates")]
    naming = True  # an entry in braces belongs to `cnames`, unless it follows `comments`
    for command in after:
        arguments = arguments_of(command)
        entry = command.keyword.startswith("{")
        naming = naming if entry else not is_command(command, "comments", 3)
        if naming and arguments.startswith("{") and (entry or is_command(command, "cnames")):
            if any(CCODE.match(line.strip()) for line in arguments.split("\n")):
                assumptions.doubts += stray_doubts(command)
            number, *names = arguments[1:].split() or [""]
            character = whole_number(number)
            if character is None or character >= matrix.n_characters:
                unused.append(f"the name of character {number[:30]}")
            elif names:
                labels[character] = as_words(names[0])
                states[character] = dict(enumerate(map(as_words, names[1 : MAX_STATES + 1])))
        elif not entry and not assumptions.apply(command):
            unused.append(command.keyword[:30] or command.text.split()[0][:30])
    if unused:
        assumptions.notes.append(f"not used: {listing(list(dict.fromkeys(unused)), 20)}")
    return replace(assumptions.result(), labels=labels, state_labels=states)
