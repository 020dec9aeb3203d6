"""Cutting the text of a TNT file into commands."""

import re
from collections.abc import Iterator
from string import ascii_letters

from cladebench.core.errors import InputError
from cladebench.formats.commands import Command

_TITLED = r"(?i:[xt]r\w*)\s*'[^']*'"  # the title of `xread` or `tread` may hold anything
_COMMAND = re.compile(rf"\s*+(?:{_TITLED})?[^;]*+")
_TITLE_OR_COMMENT = re.compile(rf"\b{_TITLED}|/\*")


def is_tnt(text: str, command: str) -> bool:
    """Whether a text has a TNT command, such as `xread`, at the start of a line or command."""
    if command not in text.lower():  # much quicker than the pattern
        return False
    return bool(re.search(rf"(?:^|;|\*/)[ \t]*{command}(?=[\s'(]|/\*)", text, re.I | re.M))


def _without_comments(text: str) -> str:
    """The text with each `/* comment */` blanked, on the same lines."""
    if "/*" not in text:
        return text
    pieces, kept, position = [], 0, 0
    while found := _TITLE_OR_COMMENT.search(text, position):
        position = found.end()
        if found[0] == "/*":
            end = text.find("*/", position)
            if end < 0 and text[: found.start()][-1:].isalnum():  # it is a part of some name
                break
            if end < 0:
                line = text.count("\n", 0, position) + 1
                raise InputError(f"line {line}: the comment that opens here is never closed")
            pieces += [text[kept : found.start()], " " + "\n" * text.count("\n", position, end)]
            kept = position = end + len("*/")
    return "".join(pieces) + text[kept:]


def tnt_commands(text: str) -> Iterator[Command]:
    """The commands of a TNT file, whose square brackets are not comments."""
    text = _without_comments(text)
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


def arguments_of(command: Command) -> str:
    """The text after a command's name, which needs no space after it."""
    return command.text.lstrip().lstrip(ascii_letters).strip()
