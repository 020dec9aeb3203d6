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
_TYPE_LIST = re.compile(r"([^=:\n]{0,80}=)?\s*(un)?ord(ered)?\s*:", re.IGNORECASE)
_LIKE_A_COMMAND = re.compile(r"\s*([0-9/*]|\w+\s*:\s*[0-9]|[\w.' ]+=)")  # rather than prose


@lru_cache(maxsize=10_000)
def _resembled(word: str, shortest: int) -> str | None:
    """The keyword of an assumption that a word abbreviates or misspells."""
    word = {"reweight": "weights"}.get(word, in_full(word, _KEYWORDS, shortest))
    near = difflib.get_close_matches(word, _KEYWORDS, 1, _NEAR_ENOUGH)
    return near[0] if near else None


def _guesses(command: Command, block: str, placed: bool) -> Iterator[tuple[str, Command]]:
    """What each line of a command would be if it began an assumption, and its first word."""
    text = _QUOTATION.sub(lambda quoted: re.sub(r"[^\n]", "'", quoted[0]), command.text)
    found = []
    for start in _FIRST_WORD.finditer(text):
        word, opens = start[1].lower(), start.start(1) < command.start
        if placed and opens:
            continue
        keyword = _resembled(word, 2 if opens and block else 3)  # `in` and `we` begin prose too
        if word in ("ord", "unord", "ordered", "unordered"):
            colon = "" if text[start.end() :].lstrip().startswith(":") else ":"
            keyword = f"ctype {word}{colon}" if opens else None  # or it goes on with some list
        elif not keyword and "partition" not in word:
            types = _TYPE_LIST.match(text, start.end())
            keyword = ("typeset" if types[1] else "ctype") if types else None
        if keyword:
            found.append((word, keyword, start))
    ends = [*(start.start() for _, _, start in found), len(text)][1:]
    line, counted = command.first_line, 0
    for (word, keyword, start), end in zip(found, ends, strict=True):
        line += len(re.findall(r"[\n\v]", text[counted : start.start(1)]))
        counted = start.start(1)
        yield word, Command(f"{keyword} {command.text[start.end() : end].partition(';')[0]}", line)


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
    for word, guess in _guesses(command, block, placed):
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
            if trial.gaps_as_state and not assumptions.gaps_as_state:
                found.append(("gaps", None))
        doubts += [Doubt(about, f"{cause} {about} cannot be placed", c) for about, c in found]
        if found:
            break
    return doubts
