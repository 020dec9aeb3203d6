"""Reading named rows of cells, wrapped or interleaved, for NEXUS, TNT and PHYLIP."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.names import name_key, positions_among, suggestion
from cladebench.formats.cells import DASHES, GROUP, Alphabet, CellError
from cladebench.formats.commands import NAME, Command, unquote

_NAME = re.compile(rf"\s*+({NAME.pattern})")
_LINE = re.compile(rf"\s*+((?:{GROUP}|[^\n({{\[]++|[^\n])++)")
_REST_OF_LINE = re.compile(r"[^\n]*")
_WORD = re.compile(rf"\s*+((?:{GROUP}|\S)++)")
_DASH = re.compile(rf"^[ \t]*+({NAME.pattern})[ \t][^\n]*?([{DASHES}])", re.MULTILINE)
_SQUARE = re.compile(r"\[[0-9A-Z](?:[ ,/&]?[0-9A-Z]){1,9}\]")
_NAME_WORD = re.compile(r"\(?[^\W\d_]([^\W\d_]|\.)")  # how a word starts, and cells seldom do

Rows = tuple[list[str], np.ndarray]  # names, and int64 (rows, width) cell values


@dataclass
class RowReader:
    """Reads `count` rows of `width` cells from a command's text, starting at `position`.

    names: the rows' names in order, when the rows do not carry them.
    foreign: bool (width), the columns to skip because they hold another type of data.
    declare: how to declare a symbol, in a format where that can be done.
    """

    command: Command
    position: int
    alphabet: Alphabet
    count: int
    width: int
    names: Sequence[str] | None = None
    foreign: np.ndarray | None = None
    what: str = "taxon"
    declare: str = ""

    def _take(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.command.text, self.position)
        if found is None:
            return None
        self.position = found.end()
        return found[found.lastindex or 0]

    def _error(self, name: str, message: str, position: int | None = None) -> InputError:
        place = self.position if position is None else position
        return self.command.error(f"{self.what} {name!r}{message}", place)

    def _name(self, row: int) -> str | None:
        if self.names is not None:
            more = _WORD.match(self.command.text, self.position)
            return self.names[row % self.count] if more else None
        word = self._take(_NAME)
        return word and unquote(word)

    def _values(self, name: str, cells: str, done: int) -> np.ndarray:
        try:
            return self.alphabet.values(
                cells, None if self.foreign is None else self.foreign[done:]
            )
        except CellError as error:
            hint = self._hint(cells[error.offset], done)
            raise self._error(name, f", cell {done + error.offset + 1}: {error}{hint}") from None

    def _hint(self, cell: str, done: int) -> str:
        """The likely cause of a cell that cannot be read, if the rest of its line shows one."""
        text = self.command.text
        start = text.rfind("\n", 0, self.position) + 1
        words = NAME.findall(text[start:].partition("\n")[0])
        if not done and len(words) > 2 and _NAME_WORD.match(words[1]):
            return "; a name with spaces needs quotes or underscores"
        if self.declare and cell.isascii() and cell.isalnum():
            return f"; {self.declare}"
        return ""

    def _square_brackets(self, name: str, lacking: int) -> str:
        """A clause on cells such as [01], if they are what a row lacks."""
        for line in self.command.source.split("\n"):
            squares = _SQUARE.findall(line.partition(name)[2])
            if squares and len(squares) <= lacking:
                return f"; {squares[0]} is a comment in NEXUS, so write {{{squares[0][1:-1]}}}"
        return ""

    def _wrong_width(self, name: str, found: int, position: int | None = None) -> InputError:
        cause = f" has {found} cells, but {self.width} are declared"
        cause += self._square_brackets(name, self.width - found)
        if dash := _DASH.search(self.command.text):
            line = self.command.line(dash.start(1))
            cause += (
                f"; also, line {line}: {dash[1]!r} has a typographic dash, {dash[2]!r}, for '-'"
            )
        return self._error(name, cause, position)

    def _wrong_count(self, names: Sequence[str]) -> InputError:
        last = f"; the last is {names[-1]!r}" if names else ""
        message = f"the matrix has {len(names)} rows, but {self.count} are declared{last}"
        return self.command.error(message, self.position)

    def _row(self, name: str) -> np.ndarray:
        parts: list[np.ndarray] = []
        done = 0
        pattern = _LINE
        while done < self.width:
            before = self.position
            text = self._take(pattern)
            if text is None:
                raise self._wrong_width(name, done)
            cells = self.alphabet.compact(text)
            if done + len(cells) > self.width:
                if done and pattern is _LINE:  # this line is the next row
                    raise self._wrong_width(name, done, before)
                try:
                    self.alphabet.values(cells, self.foreign)
                except CellError:
                    if pattern is _LINE:  # the next row may share this line
                        self.position, pattern = before, _WORD
                        continue
                self._values(name, cells, done)
                raise self._wrong_width(name, done + len(cells))
            parts.append(self._values(name, cells, done))
            done += len(cells)
        return np.concatenate(parts)

    def sequential(self) -> Rows:
        """Each row whole, on as many lines as it needs."""
        names: dict[str, str] = {}
        values = np.empty((self.count, self.width), np.int64)
        for row in range(self.count):
            name = self._name(row)
            if name is None:
                raise self._wrong_count(list(names.values()))
            key = name_key(name) if self.what == "taxon" else str(row)
            if key in names:
                raise self._error(name, " appears twice")
            names[key] = name
            values[row] = self._row(name)
        if extra := self._take(_NAME):
            raise self.command.error(
                f"{extra[:40]!r} follows the {self.count} rows that are declared", self.position
            )
        return list(names.values()), values

    def interleaved(self, named_once: bool = False) -> Rows:
        """A line per row in each of several pages. `named_once`: only the first page has names."""
        rows: dict[str, int] = {}
        names: list[str] = []
        filled = [0] * self.count
        values = np.empty((self.count, self.width), np.int64)
        line = 0
        while (name := self._name(line)) is not None:
            key = (
                name_key(name).casefold()
                if self.names is None or named_once
                else str(line % self.count)
            )
            if key not in rows and len(names) == self.count:
                near = positions_among([name], names)[0]
                key = key if near is None else list(rows)[near]
            if key not in rows:
                if len(names) == self.count:
                    cause = f" is not among the {self.count} in the first block of the matrix"
                    raise self._error(name, cause + suggestion(name, names))
                rows[key] = len(names)
                names.append(name)
            elif len(names) < self.count:
                cause = f" comes again after {len(names)} rows, but {self.count} are declared"
                raise self._error(name, cause)
            row = rows[key]
            cells = self.alphabet.compact(self._take(_LINE if self.names else _REST_OF_LINE) or "")
            part = self._values(name, cells, filled[row])
            if filled[row] + len(part) > self.width:
                raise self._wrong_width(name, filled[row] + len(part))
            values[row, filled[row] : filled[row] + len(part)] = part
            filled[row] += len(part)
            line += 1
            if line % self.count == 0 and len(set(filled)) > 1:
                usual = max(set(filled), key=filled.count)
                odd = next(index for index, size in enumerate(filled) if size != usual)
                cause = f" has {filled[odd]} cells by the end of this block; others have {usual}"
                cause += self._square_brackets(names[odd], usual - filled[odd])
                raise self._error(names[odd], cause)
            if named_once and line == self.count:
                self.names = names
        if len(names) < self.count:
            raise self._wrong_count(names)
        for name, size in zip(names, filled, strict=True):
            if size < self.width:
                raise self._wrong_width(name, size)
        return names, values
