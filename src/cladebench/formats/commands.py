"""Cutting NEXUS and Newick text into commands and words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cladebench.core.errors import InputError

QUOTED = r"'(?:[^']|'')*+'"
NAME = re.compile(rf"""{QUOTED}|"[^"\n]*"(?!\S)|\S+""")
_MARK = re.compile(r"[\[;]|(?<![\w.?])'")
_BRACKET = re.compile(r"[\[\]]")
_QUOTED = re.compile(QUOTED)
_WORD = re.compile(rf"""{QUOTED}|"[^"]*"|[=,:/()*]|[^\s=,:/()*]+""")
_KEYWORD = re.compile(r"[\s\]]*([^\s=*(]*)")
_COMMENT_BREAK = "\v"  # a line ending inside a comment: it counts as a line but ends no row


@dataclass(frozen=True)
class Command:
    """The text up to a semicolon, without its comments, and the line on which that text starts."""

    text: str
    first_line: int
    finished: bool = True

    def _head(self) -> re.Match[str]:
        head = _KEYWORD.match(self.text)
        assert head is not None
        return head

    @property
    def keyword(self) -> str:
        return self._head()[1].lower()

    @property
    def start(self) -> int:
        """Where the text after the keyword starts."""
        return self._head().end()

    def words(self) -> list[str]:
        """The words and punctuation after the keyword. Quoted words keep their quotes."""
        return _WORD.findall(self.text, self.start)

    def line(self, position: int | None = None) -> int:
        """The line of a position in the text; by default, of the keyword."""
        end = self._head().start(1) if position is None else position
        return self.first_line + sum(self.text.count(mark, 0, end) for mark in "\n\v")

    def error(self, message: str, position: int | None = None) -> InputError:
        return InputError(f"line {self.line(position)}: {message}")


def unquote(word: str) -> str:
    """A word without its single quotes."""
    if len(word) > 1 and word[0] == word[-1] == "'":
        return " ".join(word[1:-1].replace("''", "'").split())
    return word


def quote(name: str) -> str:
    """A name as one NEXUS or Newick word.

    >>> print(quote("Homo_sapiens"), quote("Owen's (1859) fish"))
    Homo_sapiens 'Owen''s (1859) fish'
    """
    return name if re.fullmatch(r"[\w.]+", name) else "'" + name.replace("'", "''") + "'"


def whole_number(word: str) -> int | None:
    """The value of a short run of digits, or None for any other word."""
    return int(word) if re.fullmatch(r"[0-9]{1,18}", word) else None


def split_commands(text: str, start: int = 0) -> Iterator[Command]:
    """The commands of a text. Square brackets hold comments, which may nest."""

    def unclosed(what: str, position: int) -> InputError:
        line = text.count("\n", 0, position) + 1
        return InputError(f"line {line}: the {what} that opens here is never closed")

    pieces: list[str] = []
    line = 1 + text.count("\n", 0, start)
    position = begun = start
    while mark := _MARK.search(text, position):
        pieces.append(text[position : mark.start()])
        position = mark.end()
        if mark[0] == ";":
            yield Command("".join(pieces), line)
            line += text.count("\n", begun, position)
            pieces, begun = [], position
        elif mark[0] == "'":
            quoted = _QUOTED.match(text, mark.start())
            if quoted is None:
                raise unclosed("quotation", mark.start())
            pieces.append(quoted[0])
            position = quoted.end()
        else:
            depth = 1
            while depth:
                bracket = _BRACKET.search(text, position)
                if bracket is None:
                    raise unclosed("comment", mark.start())
                depth += 1 if bracket[0] == "[" else -1
                position = bracket.end()
            pieces.append(" " + _COMMENT_BREAK * text.count("\n", mark.start(), position))
    rest = "".join(pieces) + text[position:]
    if rest.strip():
        yield Command(rest, line, finished=False)


def split_blocks(text: str) -> list[tuple[str, list[Command]]]:
    """The blocks of a NEXUS file, by lower-case name, each with its commands."""
    header = re.search(r"#nexus", text[:2000], re.IGNORECASE)
    blocks: list[tuple[str, list[Command]]] = []
    inside = False
    for command in split_commands(text, header.end() if header else 0):
        begin = re.search(r"(?:^|\s)begin\s+(\w+)\s*$", command.text[-200:], re.IGNORECASE)
        if begin and (command.keyword == "begin" or not inside):
            blocks.append((begin[1].lower(), []))
            inside = True
        elif command.keyword in ("end", "endblock"):
            inside = False
        elif inside and not command.finished:
            raise command.error(f"the file ends inside {command.keyword.upper()}, before its ';'")
        elif command.text.strip():
            if not inside and (not blocks or blocks[-1][0]):
                blocks.append(("", []))
            blocks[-1][1].append(command)
    return blocks


def is_nexus(text: str) -> bool:
    return bool(re.search(r"#nexus|^[ \t]*begin\s+\w+\s*;", text[:20_000], re.I | re.M))
