"""Reading a TNT, Hennig86 or WinClada matrix. TNT counts characters and taxa from 0."""

import re
from collections.abc import Iterator
from dataclasses import replace
from string import ascii_letters

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.names import find_taxa, listing, name_key, suggestion
from cladebench.core.overrides import STEP_MATRIX
from cladebench.formats.cells import MISSING, Alphabet, CellError, refuse_odd_letters
from cladebench.formats.commands import Command, whole_number
from cladebench.formats.rows import RowReader, Rows

_COMMAND = re.compile(r"\s*+(?:(?i:[xt]r\w*)\s*'[^']*')?[^;]*+")
_HEADER = re.compile(r"\s*(?:'[^']*'\s*)?([0-9]{1,12})\s+([0-9]{1,12})(?!\S)")
_BLOCK = re.compile(r"^[ \t]*&[ \t]*(?:\[([^\]\n]*)\])?", re.MULTILINE)
_KINDS = {"cont": "continuous", "dna": "DNA", "prot": "protein", "land": "landmarks"}
_SCOPE = r"[0-9]{0,9}\.[0-9]{0,9}|[0-9]{1,9}"


def is_tnt(text: str, command: str) -> bool:
    """Whether a text has a TNT command, such as `xread`, at the start of a line or command."""
    return bool(re.search(rf"(?:^|;)[ \t]*{command}(?=[\s'(])", text, re.I | re.M))


def tnt_commands(text: str) -> Iterator[Command]:
    """The commands of a TNT file, whose square brackets are not comments."""
    position, line = 0, 1
    while position < len(text):
        found = _COMMAND.match(text, position)
        assert found is not None
        yield Command(found[0], line, finished=found.end() < len(text))
        line += found[0].count("\n")
        position = found.end() + 1


def is_command(command: Command, name: str, shortest: int = 2) -> bool:
    """Whether a command is `name` or an abbreviation of it."""
    word = re.split(r"[^a-z]", command.keyword)[0]
    return len(word) >= shortest and name.startswith(word)


def _kind(words: str, default: str = "") -> str:
    if "num" in words.lower():
        return ""
    return next((name for key, name in _KINDS.items() if key in words.lower()), default)


def _read_blocks(
    command: Command, start: int, alphabet: Alphabet, size: tuple[int, int], default: str
) -> tuple[Rows, dict[int, str]]:
    """An interleaved matrix: blocks headed by `&`, in which a taxon left out is unscored."""
    count, width = size
    values = np.full(size, MISSING, np.int64)
    names: dict[str, tuple[int, str]] = {}
    unsupported: dict[int, str] = {}
    marks = list(_BLOCK.finditer(command.text, start))
    heads = [(start, default), *((mark.end(), _kind(mark[1] or "", default)) for mark in marks)]
    ends = [*(mark.start() for mark in marks), len(command.text)]
    done = 0
    for (begin, kind), end in zip(heads, ends, strict=True):
        block_width = 0
        seen: set[int] = set()
        for line in re.compile(r"(\S+)([^\n]*)").finditer(command.text, begin, end):
            name = line[1]
            if name_key(name) not in names and len(names) == count:
                hint = suggestion(name, [known for _, known in names.values()])
                raise command.error(
                    f"taxon {name!r} is beyond the {count} declared{hint}", line.start()
                )
            row = names.setdefault(name_key(name), (len(names), name))[0]
            cells = (
                line[2].split()
                if kind in ("continuous", "landmarks")
                else alphabet.compact(line[2])
            )
            block_width = block_width if seen else len(cells)
            if row in seen or len(cells) != block_width or done + block_width > width:
                expected = min(block_width, width - done)
                cause = (
                    "appears twice" if row in seen else f"has {len(cells)} cells, not {expected},"
                )
                raise command.error(f"taxon {name!r} {cause} in this block", line.start())
            seen.add(row)
            try:
                if not kind:
                    values[row, done : done + block_width] = alphabet.values("".join(cells))
            except CellError as error:
                cause = f"taxon {name!r}, cell {done + error.offset + 1}: {error}"
                raise command.error(cause, line.start()) from None
        if kind:
            unsupported |= dict.fromkeys(range(done, done + block_width), kind)
        done += block_width
    if (len(names), done) != size:
        raise command.error(
            f"the matrix has {len(names)} taxa and {done} characters, "
            f"but {count} and {width} are declared"
        )
    return ([name for _, name in names.values()], values), unsupported


def _read_matrix(command: Command, default: str) -> Matrix:
    header = _HEADER.match(command.text, command.text.lower().index("xread") + len("xread"))
    if header is None or not int(header[1]) or not int(header[2]):
        raise command.error("xread must be followed by the numbers of characters and of taxa")
    width, count = int(header[1]), int(header[2])
    with concerning(f"line {command.line()}"):
        check_size(count, width)
    alphabet = Alphabet()
    unsupported: dict[int, str] = {}
    if default or _BLOCK.search(command.text, header.end()):
        rows, unsupported = _read_blocks(command, header.end(), alphabet, (count, width), default)
    else:
        rows = RowReader(command, header.end(), alphabet, count, width).sequential()
    return refuse_odd_letters(alphabet.matrix(*rows, unsupported=unsupported))


def _scope(word: str, count: int) -> slice:
    first, dot, last = word.partition(".")
    low = int(first or 0)
    high = int(last) if last else count - 1 if dot else low
    if not low <= high < count + bool(last):  # WinClada ends some ranges one past the last
        raise InputError(f"{word} is outside 0-{count - 1} (TNT counts from 0)")
    return slice(low, high + 1)


def _character_groups(text: str) -> dict[str, str]:
    """From an `xgroup` command: each group's characters, by its number and by its name."""
    found = re.findall(r"=\s*(\d+)\s*(?:\(([^()]*)\))?([^=]*)", text)
    return {key.strip().lower(): scope for *keys, scope in found for key in keys}


def _apply_ccode(text: str, columns: dict[str, np.ndarray], groups: dict[str, str]) -> None:
    """Specifiers hold for all the numbers after them, until `*`."""
    text = re.sub(r"\{\s*([^\s{}]+)\s*\}", lambda name: groups.get(name[1].lower(), name[0]), text)
    meanings = {
        "+": ("ordered", True),
        "-": ("ordered", False),
        "[": ("excluded", False),
        "]": ("excluded", True),
        "(": ("sankoff", True),
        ")": ("sankoff", False),
    }
    current: dict[str, float] = {}
    for word in re.findall(rf"/\s*[0-9]{{1,6}}|{_SCOPE}|\S", text):
        if word in meanings:
            current.update([meanings[word]])
        elif word == "*":
            current = {}
        elif word[0] == "/" and len(word) > 1:
            current["weights"] = int(word[1:])
        elif re.fullmatch(_SCOPE, word):
            for name, value in current.items():
                columns[name][_scope(word, len(columns[name]))] = value
        else:
            raise InputError(f"{word!r} is not understood")


def _apply_taxcode(text: str, taxa: tuple[str, ...], deleted: np.ndarray) -> None:
    inactive = False
    for word in re.findall(r"[+-]|\S+", text):
        if word in "+-":
            inactive = word == "-"
        elif re.fullmatch(_SCOPE, word):
            deleted[_scope(word, len(taxa))] = inactive
        else:
            deleted[find_taxa([word], taxa)] = inactive


def read_xread(text: str) -> Matrix:
    """The matrix of a TNT file, with its `ccode`, `taxcode` and `cnames`."""
    commands = [command for command in tnt_commands(text) if command.text.strip()]
    places = [index for index, command in enumerate(commands) if is_tnt(command.text, "xread")]
    if len(places) != 1:
        raise InputError(f"the file has {len(places)} xread commands, where one is expected")
    before = commands[: places[0]]
    default = _kind(" ".join(c.text for c in before if is_command(c, "nstates")))
    matrix = _read_matrix(commands[places[0]], default)
    columns = {name: getattr(matrix, name).copy() for name in ("ordered", "excluded", "weights")}
    columns["sankoff"] = np.zeros(matrix.n_characters, bool)
    deleted = np.zeros(matrix.n_taxa, bool)
    labels, states = {}, {}
    groups: dict[str, str] = {}
    unused = [c.keyword[:30] for c in before if not is_command(c, "nstates")]
    closed = False  # TNT reads no further than `proc/;`, but WinClada puts names there
    for command in commands[places[0] + 1 :]:
        arguments = command.text.lstrip().lstrip(ascii_letters)
        with concerning(f"line {command.line()}: {command.keyword[:30]}"):
            if arguments.lstrip().startswith("{") and (
                is_command(command, "cnames") or command.keyword.startswith("{")
            ):
                number, *names = arguments.lstrip()[1:].split() or [""]
                character = whole_number(number)
                if character is None or character >= matrix.n_characters:
                    unused.append(f"the name of character {number[:30]}")
                elif names:
                    labels[character] = name_key(names[0])
                    states[character] = dict(enumerate(map(name_key, names[1:33])))
            elif is_command(command, "ccode") and not closed:
                _apply_ccode(arguments, columns, groups)
            elif is_command(command, "xgroup"):
                groups |= _character_groups(arguments)
            elif is_command(command, "taxcode", 4) and not closed:
                _apply_taxcode(arguments, matrix.taxa, deleted)
            elif is_command(command, "procedure", 1) and arguments.strip() in ("/", "-"):
                closed = True
            else:
                unused.append(command.keyword[:30])
    stepwise = dict.fromkeys(np.flatnonzero(columns.pop("sankoff")).tolist(), STEP_MATRIX)
    notes = (f"not used: {listing(list(dict.fromkeys(unused)), 20)}",) if unused else ()
    return replace(
        matrix,
        labels=labels,
        state_labels=states,
        unsupported=stepwise | dict(matrix.unsupported),
        deleted=tuple(matrix.taxa[row] for row in np.flatnonzero(deleted)),
        notes=matrix.notes + notes,
        **columns,
    )
