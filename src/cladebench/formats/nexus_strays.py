"""Finding assumptions that are misspelt, or that stand where no program would follow them."""

import copy
import difflib
import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from cladebench.core.matrix import Assumption, Doubt
from cladebench.formats.commands import QUOTED, Command, in_full
from cladebench.formats.nexus_assumptions import ALIASES, CHANGES, SETS, Assumptions
from cladebench.formats.tnt_assumptions import CCODE, ccode_doubts

_KEYWORDS = (*CHANGES, *SETS, *ALIASES, "assume", "options")
_NEAR_ENOUGH = 0.8  # by difflib's measure: `typset` is 0.92 of `typeset`; `lset` 0.67 of `exset`
_QUOTATION = re.compile(rf"(?<![\w.?]){QUOTED}")
_FIRST_WORD = re.compile(r"^[^\w\n]*+([A-Za-z]{2,20})(?![\w'])", re.MULTILINE)
_TYPE_LIST = re.compile(r"([^=:]*=)?\s*(un)?ord(ered)?\s*:", re.IGNORECASE)
_LIKE_A_COMMAND = re.compile(r"\s*([0-9/*]|\w+\s*:\s*[0-9]|[\w.' ]+=)")  # rather than prose


@lru_cache(maxsize=10_000)
def _meant(word: str) -> str | None:
    """The keyword of an assumption that a word resembles."""
    near = difflib.get_close_matches(in_full(word, _KEYWORDS), _KEYWORDS, 1, _NEAR_ENOUGH)
    return near[0] if near else None


def _guesses(command: Command, placed: bool) -> Iterator[tuple[str, Command]]:
    """What each line of a command would be if it began an assumption, and its first word."""
    text = _QUOTATION.sub(lambda quoted: re.sub(r"[^\n]", "'", quoted[0]), command.text)
    for start in _FIRST_WORD.finditer(text):
        if placed and start.start(1) < command.start:
            continue
        word, rest = start[1].lower(), command.text[start.end() :].partition(";")[0]
        keyword = _meant(word)
        if word in ("ord", "unord", "ordered", "unordered") and not placed:
            opens = start.start(1) < command.start  # else it continues some other command's list
            keyword = f"ctype {word}{'' if rest.lstrip()[:1] == ':' else ':'}" if opens else None
        elif not keyword and "partition" not in word and (types := _TYPE_LIST.match(rest)):
            keyword = "typeset" if types[1] else "ctype"
        elif word == "reweight":
            keyword = "weights"
        if keyword:
            yield word, Command(f"{keyword} {rest}", command.line(start.start(1)))


def _changes(before: Assumptions, after: Assumptions) -> Iterator[tuple[Assumption, np.ndarray]]:
    yield "ordering", np.flatnonzero(before.current_types() != after.current_types())
    yield "weights", np.flatnonzero(before.weights != after.weights)
    yield "exclusion", np.flatnonzero(before.excluded != after.excluded)


def stray_doubts(
    assumptions: Assumptions, command: Command, block: str, placed: bool
) -> list[Doubt]:
    """Doubts about whatever in a command would change the analysis if it were followed.

    placed: the command itself was followed, so only a lost ';' can hide another inside it.
    """
    if placed and command.keyword in (*CHANGES, *SETS):
        return []  # any such text has already spoilt its list
    doubts: list[Doubt] = []
    found: list[tuple[Assumption, tuple[int, ...] | None]]
    if not placed and CCODE.match(command.text.strip()):
        cause = f"line {command.line()}: TNT's ccode cannot be followed in a NEXUS file"
        doubts += ccode_doubts(command.text, cause)
    for word, guess in _guesses(command, placed):
        if guess.first_line != command.line() and block:
            why = "follows a command that lacks its ';'"
        elif word not in _KEYWORDS:
            why = "is not a known command"
        else:
            why = (
                f"is in a block, {block.upper()}, that is not read"
                if block
                else "is outside any block"
            )
        cause = f"line {guess.first_line}: {word!r} {why}, so its"
        trial = copy.deepcopy(assumptions, {id(assumptions.matrix): assumptions.matrix})
        trial.doubts = []
        trial.apply(guess)
        if trial.doubts:
            faults = trial.doubts if _LIKE_A_COMMAND.match(guess.text, guess.start) else []
            found = [(fault.about, None) for fault in faults]
        else:
            found = [
                (about, tuple(c.tolist())) for about, c in _changes(assumptions, trial) if len(c)
            ]
            if trial.deleted != assumptions.deleted:
                found.append(("deletion", None))
        doubts += [Doubt(about, f"{cause} {about} cannot be placed", c) for about, c in found]
    return doubts
