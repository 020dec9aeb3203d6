"""Ordering, weights, exclusions and deleted taxa, from NEXUS, PAUP and MrBayes commands."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cladebench.core.characters import is_variable, step_bounds
from cladebench.core.errors import InputError
from cladebench.core.matrix import Assumption, Doubt, Matrix
from cladebench.core.names import listing
from cladebench.core.state_costs import STEP_MATRIX, UNNAMED, refusal, with_step_matrices
from cladebench.formats.commands import WEIGHT, Command, in_full, unquote, whole_number
from cladebench.formats.nexus_characters import title_key
from cladebench.formats.nexus_lists import by_name, select, vector_values, word_key
from cladebench.formats.nexus_user_types import user_type_costs

CHANGES: dict[str, Assumption] = {
    "ctype": "ordering",
    "weights": "weights",
    "exclude": "exclusion",
    "include": "exclusion",
    "delete": "deletion",
    "restore": "deletion",
}
SETS = {"typeset": "ctype", "wtset": "weights", "exset": "exclude"}  # and what each stands for
ALIASES = {"wts": "weights", "undelete": "restore", "eliminate": "exclude"}
_ABBREVIATED = (*CHANGES, *SETS, *ALIASES, "assume", "options", "charset", "taxset", "usertype")
_ANALYSIS = re.compile(r"mcmc|ss|hs(e\w*)?|band\w*|allt\w*|boot\w*|jack\w*")
_TREE_OPTIONS = ("prune", "cleartrees", "condense", "nocondense", "=", "yes", "no")  # of DELETE
_BUILT_IN_TYPES = ("irrev", "dollo", "strat", "squared", "linear")


class _Set(NamedTuple):
    """A set as it is defined: the words after its `=`, and the qualifiers before."""

    body: list[str]
    qualifiers: Sequence[str]
    span: range | str


def _without_options(keyword: str, words: list[str]) -> tuple[list[str], bool]:
    """A command's list, and whether it has the option `/only`, before the list or after."""
    if "/" not in words:
        return words, False
    cut = words.index("/")
    listed, after = words[:cut], words[cut + 1 :]
    known = ("only", *_TREE_OPTIONS) if CHANGES[keyword] == "deletion" else ("only",)
    given = []
    while after and (option := in_full(after[0].lower(), known, 1 if listed else 4)) in known:
        given.append(option)
        after = after[1:]
    if not given or (listed and after) or keyword in ("ctype", "weights"):
        raise InputError(f"'/{' '.join(words[cut + 1 :])[:30]}' is not understood")
    return listed + after, "only" in given


class Assumptions:
    """Applies commands to a matrix in the order in which the file gives them.

    A fault becomes a doubt if it could change the analysis, and otherwise a note.

    spans: the columns of each characters block, by its title's key.
    """

    def __init__(self, matrix: Matrix, spans: Mapping[str, range], taxa: Sequence[str]) -> None:
        self.matrix = matrix
        self.spans = spans
        self.span: range | str = range(matrix.n_characters)  # or a title that no block has
        self.taxa = taxa
        self.default_type = np.full(matrix.n_characters, "unord", object)
        self.types = np.full(matrix.n_characters, "", object)
        self.weights = matrix.weights.copy()
        self.excluded = matrix.excluded.copy()
        self.deleted: set[int] = set()
        self.characters = by_name(matrix.labels.items())
        self.taxon_sets = by_name(enumerate(taxa))
        self.user_types: dict[str, Command] = {}
        self.unused_sets: dict[tuple[str, str], str] = {}
        self.stored: dict[tuple[str, str], _Set] = {}
        self.in_program = False
        self.analysed = False
        self.gaps_as_state = False
        self.own_symbols: set[int] = (
            set()
        )  # characters of a block that numbers its states otherwise
        self.notes: list[str] = []
        self.doubts: list[Doubt] = []

    def enter(self, span: range, program: bool) -> None:
        """Start on a block that follows these characters. `program`: it is PAUP's or MrBayes's."""
        self.span, self.in_program = span, program

    def apply(self, command: Command) -> bool:
        """Apply a command. Returns False for one that says nothing about the data."""
        keyword = in_full(command.keyword, _ABBREVIATED, 3)
        keyword = ALIASES.get(keyword, keyword)
        self.analysed |= bool(_ANALYSIS.fullmatch(keyword))
        too_late = keyword in (*CHANGES, "assume") or (
            self.in_program and keyword in (*SETS, "options", "pset", "usertype")
        )
        if self.analysed and too_late:
            self.notes.append(
                f"line {command.line()}: {keyword} follows the first analysis and is not used"
            )
        elif keyword in CHANGES:
            with self._doubting(command, CHANGES[keyword]):
                words, only = _without_options(keyword, command.words())
                self._change(keyword, _Set(words, ["only"] if only else [], self.span))
        elif keyword in SETS:
            with self._doubting(command, CHANGES[SETS[keyword]]):
                self._store(keyword, command.words())
        elif keyword == "assume":
            for kind, name in command.options(SETS).items():
                if kind in SETS:
                    with self._doubting(command, CHANGES[SETS[kind]]):
                        self._use_set(kind, name)
        elif keyword in ("charset", "taxset"):
            self._name_members(keyword, command)
        elif keyword in ("options", "pset"):
            with self._doubting(command, "ordering"):
                self._options(command)
        elif keyword == "link":
            if title := command.options(["characters"]).get("characters"):
                self.span = self._titled(title)
        elif keyword == "usertype":
            names = [word for word in command.words()[:2] if word != "*"]
            self.user_types |= {word_key(name): command for name in names[:1]}
        else:
            return keyword == "title"
        return True

    @contextmanager
    def _doubting(self, command: Command, about: Assumption) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.doubts.append(Doubt(about, _fault(command, error)))

    def _titled(self, title: str) -> range | str:
        """The columns of the matrix with a title. A lone matrix without one answers to any."""
        if self.spans.get("") == range(self.matrix.n_characters):
            return self.spans[""]
        return self.spans.get(title_key(title), unquote(title))

    def _options(self, command: Command) -> None:
        given = command.options(["deftype", "gapmode", "mstaxa"])
        if "gapmode" in given:
            self.gaps_as_state = given["gapmode"].lower().startswith("n")
        if given.get("mstaxa", "u").lower()[0] in "pv":
            self.notes.append("MSTAXA is not used: a cell with several states adds no step")
        if "deftype" in given:
            self.default_type[_columns(self.span)] = self._type(given["deftype"])

    def _type(self, word: str) -> str:
        name = word_key(word)
        if name not in self.user_types:
            for plain in ("ord", "unord"):
                if len(name) > 1 and f"{plain}ered".startswith(name):
                    return plain
        return unquote(word)

    def _definition(self, words: list[str]) -> tuple[str, bool, _Set]:
        """From `* name (qualifiers) = body`: the name, whether it has the star, and the set."""
        depths = accumulate((word == "(") - (word == ")") for word in words)
        equals = next((i for i, depth in enumerate(depths) if words[i] == "=" and not depth), None)
        if not equals:
            raise InputError("expected a name and '='")
        name, *rest = [word for word in words[:equals] if word != "*"] or ["untitled"]
        qualifiers = list(map(word_key, rest))
        span = self.span
        if "characters" in qualifiers[:-2]:
            span = self._titled(rest[qualifiers.index("characters") + 2])
        return name, "*" in words[:equals], _Set(words[equals + 1 :], qualifiers, span)

    def _name_members(self, kind: str, command: Command) -> None:
        """Define a CHARSET or TAXSET. A faulty one does harm only when it is used."""
        named = self.characters if kind == "charset" else self.taxon_sets
        name = next((word for word in command.words() if word != "*"), "")
        try:
            listed = self._definition(command.words())[2]
            members = self._characters(listed) if kind == "charset" else self._taxa(listed.body)
            named[word_key(name)] = members
        except InputError as error:
            named[word_key(name)] = f"{name} cannot be used ({_fault(command, error)})"
            self.notes.append(f"not used: {_fault(command, error)}")

    def _store(self, kind: str, words: list[str]) -> None:
        name, current, defined = self._definition(words)
        self.stored[kind, word_key(name)] = defined
        self.unused_sets[kind, word_key(name)] = f"{kind.upper()} {unquote(name)}"
        if current:
            self._use_set(kind, name)

    def _use_set(self, kind: str, name: str) -> None:
        if (kind, word_key(name)) not in self.stored:
            raise InputError(f"there is no {kind.upper()} {name!r}")
        defined = self.stored[kind, word_key(name)]
        self.unused_sets.pop((kind, word_key(name)), None)
        plain = {
            "typeset": (self.types, ""),
            "wtset": (self.weights, 1),
            "exset": (self.excluded, 0),
        }
        values, default = plain[kind]
        values[_columns(defined.span)] = default
        self._change(SETS[kind], defined)

    def _characters(self, listed: _Set) -> list[int]:
        span = _columns(listed.span)
        if "vector" in listed.qualifiers:
            flags = vector_values(listed.body, span, tokens=False)
            if set(flags) - {"0", "1"}:
                raise InputError("the vector may hold only 0 and 1")
            return [index for index, flag in zip(span, flags, strict=True) if flag == "1"]
        named = self.characters
        for word in map(word_key, listed.body):
            if word not in named and len(word) > 4 and "uninformative".startswith(word):
                bounds = step_bounds(self._cells(), self.current_types() == "ord")
                named = named | {word: self._discrete(~bounds.informative, span)}
            elif word not in named and word == "constant":
                named = named | {word: self._discrete(~is_variable(self._cells()), span)}
        return select(listed.body, span, named)

    def _taxa(self, words: Sequence[str]) -> list[int]:
        for word in words:
            number = whole_number(word)
            if number and self.taxon_sets.get(word, [number - 1]) != [number - 1]:
                raise InputError(f"{word} is the name of one taxon and the number of another")
        return select(words, range(len(self.taxa)), self.taxon_sets)

    def _discrete(self, chosen: np.ndarray, span: range) -> list[int]:
        """Some characters that were found to be constant or uninformative if they are plain."""
        other_type = ~np.isin(self.current_types(), ["ord", "unord"]) & is_variable(self._cells())
        if (chosen & (other_type | self.matrix.has_gaps & self.gaps_as_state))[span].any():
            raise InputError(
                "list the characters, since some have step matrices or gaps as a state"
            )
        return [c for c in span if chosen[c] and c not in self.matrix.unsupported]

    def _cells(self) -> np.ndarray:
        gone = {self.taxa[index] for index in self.deleted}
        return self.matrix.cells[[name not in gone for name in self.matrix.taxa]]

    def current_types(self) -> np.ndarray:
        """Each character's type: `ord`, `unord` or the name of another."""
        return np.where(self.types == "", self.default_type, self.types)

    def _assignments(self, listed: _Set) -> Iterator[tuple[str, list[int]]]:
        """Each type or weight in a list such as `ord: 1-3, unord: 4`, with its characters."""
        words, span = listed.body, _columns(listed.span)
        if "vector" in listed.qualifiers:
            values = vector_values(words, span, tokens="notokens" not in listed.qualifiers)
            yield from zip(values, ([index] for index in span), strict=True)
            return
        colons = [index for index, word in enumerate(words) if word == ":"]
        if words and colons[:1] != [1]:
            raise InputError("expected entries such as 'ord: 1-3' or '2: 4 5'")
        rest = set(span)
        for colon, following in zip(colons, [*colons[1:], len(words) + 1], strict=False):
            self.characters["remainder"] = sorted(rest)
            chosen = self._characters(listed._replace(body=words[colon + 1 : following - 1]))
            rest -= set(chosen)
            yield words[colon - 1], chosen

    def _change(self, keyword: str, listed: _Set) -> None:
        only = "only" in listed.qualifiers
        if keyword == "ctype":
            for name, chosen in self._assignments(listed):
                self.types[chosen] = self._type(name)
        elif keyword == "weights":
            for number, chosen in self._assignments(listed):
                if not WEIGHT.fullmatch(number):
                    raise InputError(f"{number[:30]!r} is not a weight")
                self.weights[chosen] = float(number)
        elif keyword in ("exclude", "include"):
            chosen = self._characters(listed)
            if only:
                self.excluded[_columns(listed.span)] = keyword != "exclude"
            self.excluded[chosen] = keyword == "exclude"
        elif keyword == "delete":
            self.deleted = set(self._taxa(listed.body)) | (set() if only else self.deleted)
        else:
            deleted = set(range(len(self.taxa))) if only else self.deleted
            self.deleted = deleted - set(self._taxa(listed.body))

    def _with_type(self, matrix: Matrix, name: str) -> Matrix:
        """The matrix with the costs of a type, or with the reason that they cannot be used."""
        chosen = np.flatnonzero(self.current_types() == name).tolist()
        try:
            if word_key(name) not in self.user_types:
                raise InputError("the file does not define")
            if self.own_symbols.intersection(chosen):
                raise InputError("is for a matrix whose symbols differ from the file's others")
            costs = user_type_costs(self.user_types[word_key(name)])
        except InputError as fault:
            built_in = name.lower().startswith(_BUILT_IN_TYPES)
            kind = f"{STEP_MATRIX} {name}" if built_in else refusal(name, fault)
            return replace(
                matrix, unsupported=dict.fromkeys(chosen, kind) | dict(matrix.unsupported)
            )
        if UNNAMED in costs.symbols:
            note = f"in CSTREE {name}, a node without a symbol is a state that only ancestors have"
            matrix = replace(matrix, notes=(*matrix.notes, note))
        return with_step_matrices(matrix, dict.fromkeys(chosen, costs), name)

    def result(self) -> Matrix:
        """The matrix with everything applied."""
        notes = list(dict.fromkeys(self.notes))
        if self.unused_sets:
            names = listing(list(self.unused_sets.values()))
            notes.append(f"not used, since no * marks them as current: {names}")
        deleted = [self.taxa[index] for index in sorted(self.deleted)]
        matrix = replace(
            self.matrix,
            ordered=np.asarray(self.current_types() == "ord", bool),
            weights=self.weights,
            excluded=self.excluded,
            gaps_as_state=self.gaps_as_state,
            deleted=tuple(name for name in deleted if name in self.matrix.taxa),
            notes=(*self.matrix.notes, *notes),
            doubts=tuple(self.doubts),
        )
        for name in sorted(set(self.current_types().tolist()) - {"ord", "unord"}):
            matrix = self._with_type(matrix, name)
        return matrix


def _columns(span: range | str) -> range:
    if isinstance(span, str):
        raise InputError(f"no matrix in the file has the title {span!r}")
    return span


def _fault(command: Command, error: InputError) -> str:
    return f"line {command.line()}: {command.keyword.upper()[:30]}: {error}"
