"""The DATA and CHARACTERS blocks of a NEXUS file."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.names import as_words, name_key, positions_among, suggestion
from cladebench.formats.cells import Alphabet
from cladebench.formats.commands import (
    NAME,
    Command,
    in_full,
    split_commands,
    unquote,
    whole_number,
)
from cladebench.formats.joining import Part
from cladebench.formats.nexus_format import Format
from cladebench.formats.nexus_labels import LABEL_COMMANDS, with_labels
from cladebench.formats.rows import RowReader, Rows

_COMMANDS = ("title", "dimensions", "format", "matrix", "taxlabels", "link", *LABEL_COMMANDS)


def keyword_of(command: Command) -> str:
    """A command's keyword, in full if it is one of those that describe taxa or a matrix."""
    return in_full(command.keyword, _COMMANDS, 3)


def find_command(commands: Sequence[Command], keyword: str) -> Command | None:
    return next((command for command in commands if keyword_of(command) == keyword), None)


def title_key(title: str) -> str:
    """The form in which the titles of blocks are compared."""
    return as_words(unquote(title)).casefold()


def title_of(commands: Sequence[Command]) -> str:
    title = find_command(commands, "title")
    return as_words(unquote(" ".join(title.words()))) if title else ""


def _dimension(command: Command, key: str) -> int | None:
    """The value of `ntax` or `nchar`, however much of the word is written."""
    given = command.options()
    written = next((given[word] for word in given if word[:2] == key[:2]), None)
    if written is not None and not whole_number(written):
        raise command.error(f"{key.upper()} must be a positive whole number, not {written[:30]!r}")
    return None if written is None else whole_number(written)


def read_taxa(commands: Sequence[Command]) -> list[str]:
    """The names in a block's TAXLABELS, checked against its NTAX."""
    count, names = None, []
    for command in commands:
        if keyword_of(command) == "dimensions":
            count = _dimension(command, "ntax")
            check_size(count or 0, 0)
        elif keyword_of(command) == "taxlabels":
            names = [unquote(word) for word in NAME.findall(command.text, command.start)]
            if count not in (None, len(names)):
                spaced = len(names) > (count or 0)
                hint = "; a name with spaces needs quotes or underscores" if spaced else ""
                raise command.error(f"TAXLABELS has {len(names)} names, but NTAX is {count}{hint}")
    return names


class TaxaBlocks:
    """The taxa of the TAXA blocks that have been read so far."""

    def __init__(self) -> None:
        self.by_title: dict[str, list[str]] = {}
        self.latest: list[str] = []

    def add(self, commands: Sequence[Command]) -> None:
        self.latest = self.by_title[title_key(title_of(commands))] = read_taxa(commands)

    def linked_to(self, commands: Sequence[Command]) -> list[str]:
        """The taxa that a block's LINK names, or else the latest."""
        link = find_command(commands, "link")
        title = link.options().get("taxa") if link else None
        if not link or not title or len(self.by_title) < 2:
            return self.latest
        if title_key(title) not in self.by_title:
            raise link.error(f"no TAXA block has the title {title!r}")
        return self.by_title[title_key(title)]


def _declared_names(command: Command, names: Sequence[str], taxa: Sequence[str]) -> list[str]:
    """The rows' names as TAXLABELS spells them. A row may differ in case, or give a number."""
    known = {str(number): name for number, name in enumerate(taxa, 1)}
    known |= {name_key(name).casefold(): name for name in taxa}
    declared = []
    for name, position in zip(names, positions_among(names, taxa), strict=True):
        if position is None and name_key(name).casefold() not in known:
            cause = f"taxon {name!r} is not in TAXLABELS{suggestion(name, taxa)}"
            raise command.error(cause, max(command.text.find(name), 0))
        declared.append(known[name_key(name).casefold()] if position is None else taxa[position])
    return declared


def _check_only_labels(commands: Sequence[Command], labels: Sequence[Command]) -> None:
    """Refuse a block without a MATRIX, unless it is there to name the characters of another."""
    swallowed = any(re.search(r"(?im)^[ \t]*matrix\s*$", each.text) for each in commands)
    if swallowed or not labels:
        where = f"line {commands[0].line()}: " if commands else ""
        hint = "; a ';' is missing before it" if swallowed else ""
        raise InputError(f"{where}a DATA or CHARACTERS block has no MATRIX command{hint}")


class CharactersBlock:
    """A DATA or CHARACTERS block. `taxa` come from the TAXA block, if there is one."""

    def __init__(self, commands: Sequence[Command], taxa: list[str]) -> None:
        self.title = title_of(commands)
        self.taxa = read_taxa(commands) or taxa
        self.count = len(self.taxa)
        self.width = 0
        self.format = Format({})
        self.rows: Command | None = None
        self.labels: list[Command] = []
        self.other_commands: list[Command] = []
        for command in commands:
            keyword = keyword_of(command)
            if keyword == "dimensions":
                self.count = _dimension(command, "ntax") or self.count
                self.width = _dimension(command, "nchar") or self.width
                if "newtaxa" in command.options(["newtaxa"]):
                    self.taxa = read_taxa(commands)
                with concerning(f"line {command.line()}"):
                    check_size(self.count, self.width)
            elif keyword == "format":
                self.format = self.format.updated(command)
            elif keyword == "matrix":
                if not self.count or not self.width:
                    raise command.error("MATRIX comes before DIMENSIONS has given NTAX and NCHAR")
                if self.rows is not None:
                    raise command.error("this block has a second MATRIX")
                self.rows = command
            elif keyword in LABEL_COMMANDS:
                self.labels.append(Command(keyword + command.text[command.start :], command.line()))
            elif keyword not in ("title", "taxlabels", "link", "ids", "blockid"):
                self.other_commands.append(command)
        if self.only_labels:
            _check_only_labels(commands, self.labels)

    @property
    def only_labels(self) -> bool:
        """Whether the block just names the characters of another."""
        return self.rows is None and self.format.discrete

    def _read_rows(self, command: Command, alphabet: Alphabet, foreign: Sequence[int]) -> Rows:
        transposed, labelled = self.format.has("transpose"), self.format.labelled
        if (transposed or not labelled) and len(self.taxa) != self.count:
            raise command.error("a matrix without taxon names in its rows needs TAXLABELS")
        reader = RowReader(command, command.start, alphabet, self.count, self.width)
        reader.declare = "declare it in the FORMAT command, with SYMBOLS or EQUATE"
        if transposed:
            reader = replace(reader, count=self.width, width=self.count, what="character")
        elif foreign:
            reader.foreign = np.isin(np.arange(self.width), foreign)
        if not labelled:
            reader.names = [str(c + 1) for c in range(self.width)] if transposed else self.taxa
        return reader.interleaved() if self.format.has("interleave") else reader.sequential()

    def _rows(self, command: Command, alphabet: Alphabet, foreign: Sequence[int]) -> Rows:
        """The rows, even where only a comment parts a name from its cells."""
        try:
            return self._read_rows(command, alphabet, foreign)
        except InputError as error:
            if not re.search(r"\w\[", command.source):
                raise
            parted = next(split_commands(command.source, 0, command.first_line, True))
            try:
                return self._read_rows(parted, alphabet, foreign)
            except InputError:
                raise error from None

    def taxon_names(self) -> list[str]:
        """The taxa in the order in which trees number them, whatever the type of data."""
        if self.taxa or self.rows is None:
            return self.taxa
        return self._rows(self.rows, Alphabet(), range(self.width))[0]

    def _matrix(self, command: Command) -> Matrix:
        alphabet = self.format.alphabet
        foreign = self.format.foreign_columns(self.width)
        names, values = self._rows(command, alphabet, list(foreign))
        labels = {}
        if self.format.has("transpose"):
            labels = {c: as_words(name) for c, name in enumerate(names) if name != str(c + 1)}
            names, values = self.taxa, values.T.copy()
        elif self.taxa:
            names = _declared_names(command, names, self.taxa)
        matrix = alphabet.matrix(names, values, labels=labels, unsupported=foreign)
        return with_labels(matrix, self.labels, alphabet.declared)

    def read(self) -> Part:
        """The block's characters."""
        if self.rows is not None and self.format.discrete:
            return Part(self.title, self.width, "standard", self._matrix(self.rows))
        if self.rows is not None and self.format.hides_discrete_states(self.rows):
            raise self.rows.error(
                f"this matrix mixes {self.format.datatype} with discrete states. Say which "
                "characters are which, as in DATATYPE=MIXED(DNA:1-100,STANDARD:101-150)"
            )
        return Part(self.title, self.width, self.format.datatype)
