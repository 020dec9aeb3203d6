"""Ordering, weights, exclusions and deleted taxa, from TNT commands. TNT counts from 0."""

import difflib
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cladebench.core.characters import observed_states
from cladebench.core.errors import InputError
from cladebench.core.matrix import Assumption, Doubt, Matrix, as_ranges
from cladebench.core.names import find_taxa
from cladebench.core.state_costs import StateCosts, refusal, with_step_matrices
from cladebench.formats.commands import WEIGHT, Command
from cladebench.formats.tnt_commands import arguments_of, is_command
from cladebench.formats.tnt_costs import drawn_costs, listed_costs

CCODE = re.compile(
    r"(?<![\w.])cc(?:o|od|ode)?\s*[-+\[\]()/][-+\[\]()/\s]*+[\d.{#%']", re.IGNORECASE
)
_TAXCODE = re.compile(r"(?<![\w.])taxc(?:o|od|ode)?\s*-", re.IGNORECASE)
_SCOPE = re.compile(r"[0-9]{0,9}\.[0-9]{0,9}|[0-9]{1,9}")
_CCODE_WORD = re.compile(r"/\s*[\w.,]*|\{[^{}]*\}|[\w.]+|\S")
_SPECIFIERS = {
    "+": ("ordered", True),
    "-": ("ordered", False),
    "[": ("excluded", False),
    "]": ("excluded", True),
    "(": ("sankoff", True),
    ")": ("sankoff", False),
}
_SIGNS: dict[Assumption, str] = {"ordering": "+-()", "weights": "/", "exclusion": "[]"}
_SEARCHES = {  # and the fewest letters that name each
    **{"mult": 2, "xmult": 3, "ienum": 2, "bbreak": 2, "mhennig": 2, "sectsch": 3},
    **{"ratchet": 3, "drift": 2, "tfuse": 2, "resample": 4},
}
_NEAR_ENOUGH = 0.8  # by difflib's measure, for a misspelt command


def ccode_doubts(text: str, cause: str) -> list[Doubt]:
    """A doubt about each assumption for which the text of a `ccode` has a sign."""
    signed = [about for about, signs in _SIGNS.items() if set(signs) & set(text)]
    return [Doubt(about, cause) for about in signed or ["ordering"]]


def _scope(word: str, count: int) -> slice:
    if not _SCOPE.fullmatch(word):
        raise InputError(f"{word[:30]!r} is not a number or a range")
    first, dot, last = word.partition(".")
    low = int(first or 0)
    high = int(last) if last else count - 1 if dot else low
    if not low <= high < count + bool(last):  # WinClada ends some ranges one past the last
        raise InputError(f"{word} is not a range within 0-{count - 1} (TNT counts from 0)")
    return slice(low, high + 1)


def _is_search(command: Command) -> bool:
    only_settings = arguments_of(command).startswith(":")
    return not only_settings and any(is_command(command, *each) for each in _SEARCHES.items())


def stray_doubts(command: Command, why: str = "") -> list[Doubt]:
    """Doubts about a command that is not followed, if it is or holds a `ccode` or a `taxcode`."""
    text = re.sub(r"'[^']*'", lambda title: re.sub(r"[^\n]", " ", title[0]), command.text)
    word, arguments = re.split(r"[^a-z]", command.keyword)[0], arguments_of(command)
    meant = difflib.get_close_matches(word, ["ccode", "taxcode"], 1, _NEAR_ENOUGH)
    ccode, taxcode = CCODE.search(text), _TAXCODE.search(text)
    if found := ccode or taxcode:
        inside = f"is inside another command, {command.keyword[:30]!r}"
        name, arguments = "ccode" if ccode else "taxcode", text[found.start() :]
        cause = f"line {command.line(found.start())}: {name} {why or inside}"
    elif meant and re.match(r"[-+\[\]()/]", arguments):
        name, cause = meant[0], f"line {command.line()}: {word!r} {why or 'is not a known command'}"
    else:
        return []
    cause += ", so it cannot be placed"
    return ccode_doubts(arguments, cause) if name == "ccode" else [Doubt("deletion", cause)]


class _Costs(NamedTuple):
    """A character's costs as the file gives them: a list, or the drawing of a `cstree`."""

    text: str
    drawn: bool = False


class TntAssumptions:
    """Applies the commands that follow a matrix, up to the first search."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self.columns = {
            "ordered": matrix.ordered.copy(),
            "excluded": matrix.excluded.copy(),
            "weights": matrix.weights.copy(),
            "sankoff": np.zeros(matrix.n_characters, bool),
        }
        self.deleted = np.zeros(matrix.n_taxa, bool)
        self.groups: dict[str, str] = {}
        self.step_matrices: dict[str, str] = {}  # each one's list of costs, by number and by name
        self.costs: dict[int, _Costs] = {}
        self.declared = np.zeros(matrix.n_characters, bool)  # ever named by `ccode (`
        self.ended_by = ""
        self.notes: list[str] = []
        self.doubts: list[Doubt] = []

    def apply(self, command: Command) -> bool:
        """Apply a command. Returns False for one that says nothing about the data."""
        arguments = arguments_of(command)
        changes = {
            ("ccode", 2): self._ccode,
            ("taxcode", 4): self._taxcode,
            ("smatrix", 2): self._smatrix,
            ("costs", 3): self._own_costs,
            ("cstree", 3): lambda _: self._cstree(command.text),
        }
        name, change = next(
            ((name[0], change) for name, change in changes.items() if is_command(command, *name)),
            ("", None),
        )
        if change and self.ended_by:
            self.notes.append(
                f"line {command.line()}: {name} follows {self.ended_by} and is not used"
            )
        elif change:
            self.doubts += [] if name.endswith("code") else stray_doubts(command)
            try:
                change(arguments)
            except InputError as error:
                cause = f"line {command.line()}: {name}: {error}"
                about: Assumption = "deletion" if name == "taxcode" else "ordering"
                faults = (
                    ccode_doubts(arguments, cause) if name == "ccode" else [Doubt(about, cause)]
                )
                self.doubts += faults
        elif is_command(command, "xgroup"):
            self.doubts += [] if self.ended_by else stray_doubts(command)
            self._xgroup(arguments)
        elif is_command(command, "procedure", 1) and arguments in ("/", "-"):
            self.ended_by = self.ended_by or "proc/, where TNT stops reading,"
        else:
            if not self.ended_by:
                self.doubts += stray_doubts(command)
                self.ended_by = "the first search" if _is_search(command) else ""
            return False
        return True

    def _xgroup(self, text: str) -> None:
        """Remember each group's characters, by its number and by its name."""
        found = re.findall(r"=\s*(\d+)\s*(?:\(([^()]*)\))?([^=]*)", text)
        self.groups |= {key.strip().lower(): scope for *keys, scope in found for key in keys if key}

    def _characters(self, word: str) -> list[slice]:
        """The characters of a number, a range such as `2.5`, or groups such as `{skull}`."""
        scopes = [word]
        if word.startswith("{"):
            names = word.strip("{}").lower().split()
            if not names or not set(names) <= set(self.groups):
                raise InputError(f"no xgroup defines {word[:30]}")
            scopes = " ".join(self.groups[name] for name in names).split()
        return [_scope(scope, self.matrix.n_characters) for scope in scopes]

    def _ccode(self, text: str) -> None:
        """Specifiers hold for all the numbers after them, until `*`."""
        if dashed := re.search(r"[0-9]-[0-9]+", text):
            self.notes.append(
                f"as in TNT, the '-' of {dashed[0]} in ccode unorders; it is no range"
            )
        text = re.sub(r"(/\s*[0-9]+)\.(?=\s*(\Z|[^\s\w.{]))", r"\1 .", text)  # `/2.` weights all
        current: dict[str, float] = {}
        waiting = ""  # a weight that no character has yet been given
        for word in _CCODE_WORD.findall(text):
            if word in _SPECIFIERS:
                current.update([_SPECIFIERS[word]])
            elif word == "*":
                current = {}
            elif word.startswith("/"):
                if not WEIGHT.fullmatch(word[1:].strip()) or word.endswith("."):
                    raise InputError(f"{word[:30]!r} is not a weight")
                current["weights"], waiting = float(word[1:]), word
            else:
                waiting = ""
                for scope in self._characters(word):
                    for name, value in current.items():
                        self.columns[name][scope] = value
                    self.declared[scope] |= bool(current.get("sankoff"))
        if waiting:
            raise InputError(f"no characters follow the weight {waiting}")

    def _marked(self, text: str) -> list[int]:
        """The characters of a list, which from now on have step matrices."""
        chosen = np.zeros(self.matrix.n_characters, bool)
        for word in _CCODE_WORD.findall(text):
            for scope in self._characters(word):
                chosen[scope] = True
        if not chosen.any():
            raise InputError("no characters are listed")
        self.columns["sankoff"] |= chosen
        return np.flatnonzero(chosen).tolist()

    def _smatrix(self, text: str) -> None:
        """`smatrix =N (name) costs` defines a step matrix. `smatrix +N characters` applies it."""
        if defined := re.fullmatch(r"=\s*(\d+)\s*(?:\(([^()]*)\))?(.*)", text, re.DOTALL):
            *keys, costs = defined.groups()
            self.step_matrices |= {key.strip().lower(): costs for key in keys if key}
        elif applied := re.fullmatch(r"\+\s*(\w+)(.*)", text, re.DOTALL):
            for character in self._marked(applied[2]):
                self.costs.pop(character, None)
                if applied[1].lower() in self.step_matrices:
                    self.costs[character] = _Costs(self.step_matrices[applied[1].lower()])
        elif not re.fullmatch(r"[\w\s]*", text):  # which only asks to see some
            raise InputError(f"{text[:30]!r} is not understood")

    def _own_costs(self, text: str) -> None:
        """`costs characters = costs`, which adds to any that they have."""
        listed, equals, costs = text.partition("=")
        if not equals and re.search("[/>]", text):
            raise InputError("expected characters, '=' and costs")
        for character in self._marked(listed) if equals else ():
            before = self.costs.get(character, _Costs(""))
            self.costs[character] = before._replace(text=f"{before.text} {costs}")

    def _cstree(self, whole: str) -> None:
        """`cstree characters = drawing`. In a drawing, each mark's column matters."""
        head, equals, drawing = whole.partition("=")
        indent = " " * len(f"{head}=".rpartition("\n")[2].expandtabs())
        listed = arguments_of(Command(head, 0))
        for character in self._marked(listed) if equals else ():
            self.costs[character] = _Costs(indent + drawing, drawn=True)

    def _with_costs(self, matrix: Matrix) -> Matrix:
        """The matrix with its step matrices, or with the reasons that they cannot be used."""
        present = observed_states(matrix.cells | matrix.beside_gaps).tolist()
        found: dict[int, StateCosts] = {}
        refused = {}
        for character in np.flatnonzero(self.columns["sankoff"]).tolist():
            try:
                if character not in self.costs:
                    raise InputError("the file does not define")
                text, drawn = self.costs[character]
                facts = present[character], matrix.ordered[character]
                found[character] = drawn_costs(text) if drawn else listed_costs(text, *facts)
            except InputError as fault:
                refused[character] = refusal("", fault)
        notes = matrix.notes
        if unsure := [character for character in found if not self.declared[character]]:
            notes += (
                f"the costs of character {as_ranges(unsure)} are used, although no 'ccode (' "
                "turns them on",
            )
        matrix = replace(matrix, unsupported=refused | dict(matrix.unsupported), notes=notes)
        return with_step_matrices(matrix, found)

    def _taxcode(self, text: str) -> None:
        inactive = False
        for word in re.findall(r"[+-]|\S+", text):
            if word in "+-":
                inactive = word == "-"
            elif _SCOPE.fullmatch(word):
                self.deleted[_scope(word, self.matrix.n_taxa)] = inactive
            else:
                self.deleted[find_taxa([word], self.matrix.taxa)] = inactive

    def result(self) -> Matrix:
        """The matrix with everything applied."""
        matrix, columns = self.matrix, self.columns
        matrix = replace(
            matrix,
            ordered=columns["ordered"],
            excluded=columns["excluded"],
            weights=columns["weights"],
            deleted=tuple(matrix.taxa[row] for row in np.flatnonzero(self.deleted)),
            notes=(*matrix.notes, *dict.fromkeys(self.notes)),
            doubts=tuple(self.doubts),
        )
        return self._with_costs(matrix)
