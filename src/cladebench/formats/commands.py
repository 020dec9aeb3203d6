"""Cutting NEXUS and Newick text into commands and words."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from cladebench.core.errors import InputError

QUOTED = r"'(?:[^']|'')*+'"
NAME = re.compile(rf"""{QUOTED}|"[^"\n]*"(?!\S)|\S+""")
WEIGHT = re.compile(r"[0-9]{1,6}(?:\.[0-9]*)?|\.[0-9]+")
_MARK = re.compile(r"[\[;]|(?<![\w.?])'")
_BRACKET = re.compile(r"[\[\]]")
_QUOTED = re.compile(QUOTED)
_WORD = re.compile(rf"""{QUOTED}|"[^"]*"|[=,:/()*]|[^\s=,:/()*]+""")
_KEYWORD = re.compile(r"[\s\]]*([^\s=*(/]*)")
_OPTION = re.compile(
    r"""(\w++)(?:\s*=\s*(
        "[^"]*" | '[^']*' | [\u201c\u201d][^\u201c\u201d]*[\u201c\u201d]  # quoted
        | (?i:mixed)?\s*\([^)]*\)                                         # a list
        | [^\w\s](?=[A-Za-z]{3})                                          # a symbol, then a key
        | \S+
    ))?""",
    re.VERBOSE,
)
_QUOTES = "\"'\u201c\u201d"
_IN_WORD = re.compile(r"[\w.]")
_BEGIN = re.compile(r"(?:^|\s)begin\s+(\w+)\s*$", re.IGNORECASE)
_LONGEST_BEGIN = 200  # how much of a command's end to search for a BEGIN
_COMMENT_BREAK = "\v"  # a line ending inside a comment: it counts as a line but ends no row


@dataclass(frozen=True)
class Command:
    """The text up to a semicolon, without its comments, and the line on which that text starts.

    source: the text with its comments, if it is a MATRIX and has any.
    """

    text: str
    first_line: int
    finished: bool = True
    source: str = field(default="", repr=False)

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

    def options(self, known: Collection[str] = ()) -> dict[str, str]:
        """The `key=value` pairs, with `known` keys written in full. A lone key's value is `yes`."""
        pairs = _OPTION.findall(self.text, self.start)
        return {in_full(key.lower(), known): value.strip(_QUOTES) or "yes" for key, value in pairs}

    def line(self, position: int | None = None) -> int:
        """The line of a position in the text; by default, of the keyword."""
        end = self._head().start(1) if position is None else position
        return self.first_line + sum(self.text.count(mark, 0, end) for mark in "\n\v")

    def error(self, message: str, position: int | None = None) -> InputError:
        return InputError(f"line {self.line(position)}: {message}")


def in_full(word: str, known: Collection[str], shortest: int = 2) -> str:
    """The one known keyword that a word abbreviates, or else the word.

    >>> in_full("sym", ["symbols", "states"]), in_full("ma", ["matrix", "matchchar"])
    ('symbols', 'ma')
    """
    if word in known or len(word) < shortest:
        return word
    longer = [keyword for keyword in known if keyword.startswith(word)]
    return longer[0] if len(longer) == 1 else word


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


class UnclosedError(InputError):
    """A quotation or comment that runs to the end of the text, and the text that it spoils."""

    def __init__(self, message: str, rest: Command | None = None) -> None:
        super().__init__(message)
        self.rest = rest


def _comment_end(text: str, position: int) -> int | None:
    """Where the comment ends whose opening bracket is just before `position`."""
    depth = 1
    while depth:
        bracket = _BRACKET.search(text, position)
        if bracket is None:
            return None
        depth += 1 if bracket[0] == "[" else -1
        position = bracket.end()
    return position


def split_commands(
    text: str, start: int = 0, first_line: int = 1, comments_end_words: bool = False
) -> Iterator[Command]:
    """The commands of a text. Square brackets hold comments, which may nest.

    As NEXUS has it, a comment inside a word does not end the word, though one after a keyword does.

    >>> [command.words() for command in split_commands("exclude[a]1[b]2 [c]3;")]
    [['12', '3']]
    """

    def unclosed(what: str, position: int) -> UnclosedError:
        opening = line + text.count("\n", begun, position)
        message = f"line {opening}: the {what} that opens here is never closed"
        return UnclosedError(message, Command(text[begun:], line, finished=False))

    pieces: list[str] = []
    line = first_line + text.count("\n", 0, start)
    position = begun = start
    while mark := _MARK.search(text, position):
        before = text[position : mark.start()]
        pieces.append(before)
        position = mark.end()
        if mark[0] == ";":
            whole = "".join(pieces)
            commented = len(pieces) > 1 and whole.lstrip()[:3].lower() == "mat"
            yield Command(whole, line, source=text[begun:position] if commented else "")
            line += text.count("\n", begun, position)
            pieces, begun = [], position
        elif mark[0] == "'":
            quoted = _QUOTED.match(text, mark.start())
            if quoted is None:
                raise unclosed("quotation", mark.start())
            pieces.append(quoted[0])
            position = quoted.end()
        else:
            end = _comment_end(text, position)
            if end is None:
                raise unclosed("comment", mark.start())
            while text.startswith("[", end) and (further := _comment_end(text, end + 1)):
                end = further
            position = end
            breaks = text.count("\n", mark.start(), end)
            inside_word = _IN_WORD.match(text, end) and _IN_WORD.match(before[-1:])
            after_keyword = len(pieces) == 1 and before.strip().isalpha()
            if breaks or comments_end_words or after_keyword or not inside_word:
                pieces.append(" " + _COMMENT_BREAK * breaks)
    rest = "".join(pieces) + text[position:]
    if rest.strip():
        yield Command(rest, line, finished=False)


Block = tuple[str, list[Command]]  # a lower-case name, or "" for text outside any block


def split_blocks(text: str, used: Collection[str]) -> list[Block]:
    """The blocks of a NEXUS file, each with its commands.

    The file may break off only where none of the `used` blocks is harmed. Its last command is then
    not `finished`.
    """
    header = re.search(r"#nexus", text[:2000], re.IGNORECASE)
    blocks: list[Block] = []
    inside = ""

    def keep(command: Command) -> None:
        if command.text.strip():
            if not inside and (not blocks or blocks[-1][0]):
                blocks.append(("", []))
            blocks[-1][1].append(command)

    try:
        for command in split_commands(text, header.end() if header else 0):
            if command.keyword in ("end", "endblock"):  # without its ';', more text may follow
                inside = ""
                command = Command(command.text[command.start :], command.line())
            begin = _BEGIN.search(command.text, max(len(command.text) - _LONGEST_BEGIN, 0))
            if begin and (command.keyword == "begin" or not inside):
                keep(Command(command.text[: begin.start()], command.first_line))
                inside = begin[1].lower()
                blocks.append((inside, []))
            elif inside in used and not command.finished:
                keyword = command.keyword.upper()[:30]
                raise command.error(f"the file ends inside {keyword}, before its ';'")
            else:
                keep(command)
    except UnclosedError as error:
        if inside in used or error.rest is None or re.search(r"(?i)\bbegin\s", error.rest.text):
            raise
        keep(error.rest)
    return blocks


def is_xml(text: str) -> bool:
    return bool(re.match(r"\s*<[?!\w]", text))


def is_nexus(text: str) -> bool:
    return bool(re.search(r"#nexus|^[ \t]*begin\s+\w+\s*;", text[:20_000], re.I | re.M))
