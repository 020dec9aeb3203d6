"""The DATA and CHARACTERS blocks of a NEXUS file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.names import name_key, suggestion
from cladebench.formats.cells import GAP, MATCH, MISSING, Alphabet
from cladebench.formats.commands import NAME, Command, unquote, whole_number
from cladebench.formats.rows import RowReader

_OPTION = re.compile(r"""(\w++)(?:\s*=\s*("[^"]*"|'[^']*'|(?i:mixed)\s*\([^)]*\)|[^\s]+))?""")
_DISCRETE = ("standard", "restriction")
_KNOWN_FORMAT = {
    *("datatype", "symbols", "missing", "gap", "matchchar", "equate", "respectcase"),
    *("interleave", "transpose", "labels", "nolabels", "notokens"),
}


def options(command: Command) -> dict[str, str]:
    """A command's `key=value` pairs. A lone key has the value `yes`."""
    pairs = _OPTION.findall(command.text, command.start)
    return {key.lower(): value.strip("\"'") or "yes" for key, value in pairs}


@dataclass
class CharactersBlock:
    """One block: its title and width, and its matrix unless it holds another type of data."""

    title: str = ""
    width: int = 0
    datatype: str = "standard"
    matrix: Matrix | None = None
    other_commands: list[Command] = field(default_factory=list)


def _dimension(command: Command, key: str) -> int | None:
    written = options(command).get(key)
    if written is not None and not whole_number(written):
        raise command.error(f"{key.upper()} must be a positive whole number, not {written[:30]!r}")
    return None if written is None else int(written)


def read_taxa(commands: Sequence[Command]) -> list[str]:
    """The names in a block's TAXLABELS, checked against its NTAX."""
    count, names = None, []
    for command in commands:
        if command.keyword == "dimensions":
            count = _dimension(command, "ntax")
            check_size(count or 0, 0)
        elif command.keyword == "taxlabels":
            names = [unquote(word) for word in NAME.findall(command.text, command.start)]
            if count not in (None, len(names)):
                raise command.error(
                    f"TAXLABELS has {len(names)} names, but NTAX is {count}; "
                    "a name with spaces needs quotes or underscores"
                )
    return names


def _alphabet(form: dict[str, str]) -> Alphabet:
    def run(ends: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(ends[1]), min(ord(ends[2]), ord(ends[1]) + 64) + 1)))

    symbols = re.sub(r"(\w)~(\w)", run, "".join(form.get("symbols", "0~9").split()))
    special = {form.get("missing", "?"): MISSING, form.get("gap", "-"): GAP}
    if "matchchar" in form:
        special[form["matchchar"]] = MATCH
    kept = "".join(symbol for symbol in symbols if symbol not in special and symbol != ",")
    alphabet = Alphabet(kept, respect_case="respectcase" in form)
    for symbol, value in special.items():
        alphabet.define(symbol, value)
    for symbol, meaning in re.findall(r"(\S)\s*=\s*([({][^)}]*[)}]|\S+)", form.get("equate", "")):
        values = alphabet.values(alphabet.compact(meaning))
        if len(values) != 1:
            raise InputError(f"EQUATE gives {symbol!r} the meaning {meaning!r}, not one cell")
        alphabet.define(symbol, int(values[0]))
    return alphabet


def _type_name(datatype: str) -> str:
    return datatype.upper() if datatype in ("dna", "rna") else datatype


def _foreign_columns(datatype: str, width: int) -> dict[int, str]:
    """The columns of a MrBayes mixed matrix that are not discrete characters."""
    found: dict[int, str] = {}
    kind = "standard"
    for name, low, high in re.findall(
        r"(?:([a-z]+)\s*:\s*)?(\d{1,9})(?:\s*-\s*(\d{1,9}|\.))?", datatype
    ):
        kind = name or kind
        last = width if high == "." else min(int(high or low), width)
        if kind not in _DISCRETE:
            found |= dict.fromkeys(range(max(int(low), 1) - 1, last), _type_name(kind))
    return found


def _read_matrix(
    command: Command,
    form: dict[str, str],
    alphabet: Alphabet,
    taxa: list[str],
    count: int,
    width: int,
) -> Matrix:
    def chosen(key: str) -> bool:
        return form.get(key, "no").lower() not in ("no", "n")

    unsupported = _foreign_columns(form.get("datatype", "").lower(), width)
    transposed = chosen("transpose")
    labelled = not chosen("nolabels") and form.get("labels", "yes").lower() != "no"
    if (transposed or not labelled) and len(taxa) != count:
        raise command.error("a matrix without taxon names in its rows needs TAXLABELS")
    reader = RowReader(command, command.start, alphabet, count, width)
    if transposed:
        reader = replace(reader, count=width, width=count, what="character")
    elif unsupported:
        reader.foreign = np.isin(np.arange(width), list(unsupported))
    if not labelled:
        reader.names = [str(number + 1) for number in range(width)] if transposed else taxa
    names, values = reader.interleaved() if chosen("interleave") else reader.sequential()
    if transposed:
        labels = {c: name_key(name) for c, name in enumerate(names) if name != str(c + 1)}
        return alphabet.matrix(taxa, values.T.copy(), labels=labels, unsupported=unsupported)
    if taxa:
        known = taxon_index(taxa)
        names = [_declared_name(command, name, taxa, known) for name in names]
    return alphabet.matrix(names, values, unsupported=unsupported)


def taxon_index(taxa: Sequence[str]) -> dict[str, str]:
    """Each taxon by every way in which NEXUS may refer to it."""
    known = {str(number): name for number, name in enumerate(taxa, 1)}
    known |= {name_key(name).casefold(): name for name in taxa}
    return known | {name_key(name): name for name in taxa}


def _declared_name(command: Command, name: str, taxa: Sequence[str], known: dict[str, str]) -> str:
    declared = known.get(name_key(name)) or known.get(name_key(name).casefold())
    if declared is None:
        cause = f"taxon {name!r} is not in TAXLABELS{suggestion(name, taxa)}"
        raise command.error(cause, max(command.text.find(name), 0))
    return declared


def _label(word: str) -> str:
    return name_key(unquote(word))


def _with_labels(matrix: Matrix, commands: Sequence[Command], declared: str) -> Matrix:
    """Add the names of characters and states. State names follow the order of SYMBOLS."""
    labels = dict(matrix.labels)
    states: dict[int, dict[int, str]] = {}
    numbers = [matrix.symbols.find(symbol) for symbol in declared]
    unplaced = 0
    for command in commands:
        words = command.words()
        if command.keyword == "charlabels":
            words = NAME.findall(command.text, command.start)
            labels |= dict(enumerate(map(_label, words[: matrix.n_characters])))
            unplaced += len(words[matrix.n_characters :])
            continue
        for entry in (list(run) for comma, run in groupby(words, ",".__eq__) if not comma):
            number = whole_number(entry[0])
            if not number or number > matrix.n_characters:
                unplaced += 1
                continue
            names = entry[1:]
            if command.keyword == "charstatelabels":
                cut = names.index("/") if "/" in names else len(names)
                labels[number - 1] = " ".join(map(_label, names[:cut]))
                names = names[cut + 1 :]
            named = zip(numbers, map(_label, names), strict=False)
            states[number - 1] = {state: name for state, name in named if name and state >= 0}
    notes = (f"{unplaced} labels match no character and are not used",) if unplaced else ()
    labels = {character: label for character, label in labels.items() if label}
    return replace(matrix, labels=labels, state_labels=states, notes=matrix.notes + notes)


def read_characters(commands: Sequence[Command], taxa: list[str]) -> CharactersBlock:
    """Read a DATA or CHARACTERS block. `taxa` come from the TAXA block, if there is one."""
    block = CharactersBlock()
    taxa = read_taxa(commands) or taxa
    count = len(taxa)
    form: dict[str, str] = {}
    alphabet = _alphabet(form)
    naming = []
    for command in commands:
        if command.keyword == "title":
            block.title = _label(" ".join(command.words()))
        elif command.keyword == "dimensions":
            count = _dimension(command, "ntax") or count
            block.width = _dimension(command, "nchar") or block.width
            if "newtaxa" in options(command):
                taxa = read_taxa(commands)
            with concerning(f"line {command.line()}"):
                check_size(count, block.width)
        elif command.keyword == "format":
            form |= options(command)
            block.datatype = form.get("datatype", "standard").lower()
            if not block.datatype.startswith((*_DISCRETE, "mixed")):
                block.datatype = _type_name(block.datatype)
            elif unknown := sorted(set(form) - _KNOWN_FORMAT):
                raise command.error(f"FORMAT {unknown[0].upper()} is not supported")
            else:
                block.datatype = "standard"
                with concerning(f"line {command.line()}"):
                    alphabet = _alphabet(form)
        elif command.keyword == "matrix":
            if not count or not block.width:
                raise command.error("MATRIX comes before DIMENSIONS has given NTAX and NCHAR")
            if block.matrix is not None:
                raise command.error("this block has a second MATRIX")
            if block.datatype == "standard":
                block.matrix = _read_matrix(command, form, alphabet, taxa, count, block.width)
        elif command.keyword in ("charlabels", "statelabels", "charstatelabels"):
            naming.append(command)
        elif command.keyword not in ("taxlabels", "link", "ids", "blockid"):
            block.other_commands.append(command)
    if block.matrix is not None:
        block.matrix = _with_labels(block.matrix, naming, alphabet.declared)
    elif block.datatype == "standard":
        where = f"line {commands[0].line()}: " if commands else ""
        raise InputError(f"{where}a DATA or CHARACTERS block has no MATRIX; is a ';' missing?")
    return block
