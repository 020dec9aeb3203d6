"""Ordering, weights, exclusions and deleted taxa, from NEXUS, PAUP and MrBayes commands."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from cladebench.core.characters import is_variable, step_bounds
from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix
from cladebench.core.names import listing, name_key
from cladebench.core.overrides import STEP_MATRIX
from cladebench.formats.commands import Command, unquote
from cladebench.formats.nexus_characters import options

_SETS = {"typeset": "ctype", "wtset": "weights", "exset": "exclude"}
_CHANGES = ("ctype", "weights", "exclude", "include", "delete", "restore", "assume")
_ALIASES = {"wts": "weights", "undelete": "restore", "eliminate": "exclude"}
_ANALYSES = ("mcmc", "hsearch", "hs", "bandb", "alltrees", "bootstrap", "jackknife")
_RANGE = re.compile(r"([0-9]{1,9}|\.)(?:-([0-9]{1,9}|\.))?(?:\\([1-9][0-9]{0,8}))?")


def _key(word: str) -> str:
    return name_key(unquote(word)).casefold()


def _select(words: Sequence[str], span: range, named: Mapping[str, list[int]]) -> list[int]:
    """The members of a NEXUS list such as `1-9\\3 12 - . name`, counted within `span`."""
    items: list[str] = []
    for word in words:
        if items and (word[0] in "-\\" or items[-1][-1] in "-\\"):
            items[-1] += word
        elif word != ",":
            items.append(word)
    chosen: list[int] = []
    for item in items:
        if numbers := _RANGE.fullmatch(item):
            ends = (numbers[1], numbers[2] or numbers[1])
            low, high = (len(span) if end == "." else int(end) for end in ends)
            if not 1 <= low <= high <= len(span):
                raise InputError(f"{item} is outside 1-{len(span)}")
            chosen += span[low - 1 : high : int(numbers[3] or 1)]
        elif _key(item) in named:
            chosen += named[_key(item)]
        elif item.lower() == "all":
            chosen += span
        else:
            raise InputError(f"{item[:40]!r} is not a number, a range or a known name")
    return chosen


class Assumptions:
    """Applies commands to a matrix in the order in which the file gives them.

    spans: the columns of each characters block, by its title's key.
    """

    def __init__(self, matrix: Matrix, spans: Mapping[str, range], taxa: Sequence[str]) -> None:
        self.matrix = matrix
        self.spans = spans
        self.span = range(matrix.n_characters)
        self.taxa = taxa
        self.default_type = np.full(matrix.n_characters, "unord", object)
        self.types = np.full(matrix.n_characters, "", object)
        self.weights = matrix.weights.copy()
        self.excluded = matrix.excluded.copy()
        self.deleted: set[int] = set()
        self.characters = {_key(label): [index] for index, label in matrix.labels.items()}
        self.taxon_sets = {_key(name): [index] for index, name in enumerate(taxa)}
        self.user_types: set[str] = set()
        self.unused_sets: dict[str, str] = {}
        self.stored: dict[tuple[str, str], tuple[list[str], bool, range]] = {}
        self.analysed = False
        self.notes: list[str] = []

    def apply(self, command: Command) -> bool:
        """Apply a command. Returns False for one that says nothing about the data."""
        keyword = _ALIASES.get(command.keyword, command.keyword)
        keyword = next((k for k in _CHANGES if len(keyword) > 2 and k.startswith(keyword)), keyword)
        self.analysed |= keyword in _ANALYSES
        if keyword in _CHANGES and self.analysed:
            self.notes.append(
                f"line {command.line()}: {keyword} follows the first analysis and is not used"
            )
            return True
        with concerning(f"line {command.line()}: {command.keyword.upper()[:30]}"):
            if keyword == "assume":
                for kind, name in options(command).items():
                    if kind in _SETS:
                        self._use_set(kind, name)
            elif keyword in _CHANGES:
                self._change(keyword, command.words(), self.span)
            elif keyword in (*_SETS, "charset", "taxset"):
                self._define(keyword, command.words())
            elif keyword in ("options", "pset"):
                self._options(options(command))
            elif keyword == "link":
                self.span = self.spans.get(_key(options(command).get("characters", "")), self.span)
            elif keyword == "usertype":
                self.user_types |= {_key(word) for word in command.words()[:2]}
            else:
                return keyword == "title"
        return True

    def _options(self, given: Mapping[str, str]) -> None:
        if "deftype" in given:
            self.default_type[self.span] = self._type(given["deftype"])
        if given.get("gapmode", "").lower().startswith("new"):
            self.notes.append("GAPMODE=NEWSTATE is not used: gaps count as missing")
        if given.get("mstaxa", "u").lower()[0] in "pv":
            self.notes.append("MSTAXA is not used: a cell with several states adds no step")

    def _type(self, word: str) -> str:
        name = _key(word)
        if name not in self.user_types:
            for plain in ("ord", "unord"):
                if len(name) > 1 and f"{plain}ered".startswith(name):
                    return plain
        return unquote(word)

    def _define(self, kind: str, words: list[str]) -> None:
        depths = accumulate((word == "(") - (word == ")") for word in words)
        equals = next((i for i, depth in enumerate(depths) if words[i] == "=" and not depth), None)
        head = [word for word in words[:equals] if word != "*"]
        if equals is None or not head:
            raise InputError("expected a name and '='")
        body, keys = words[equals + 1 :], list(map(_key, head))
        span = self.span
        if "characters" in keys[1:-2]:
            span = self.spans.get(keys[keys.index("characters", 1) + 2], span)
        if kind == "charset":
            self.characters[keys[0]] = self._characters(body, span, "vector" in keys[1:])
        elif kind == "taxset":
            self.taxon_sets[keys[0]] = _select(body, range(len(self.taxa)), self.taxon_sets)
        else:
            self.stored[kind, keys[0]] = (body, "vector" in keys[1:], span)
            self.unused_sets[f"{kind} {keys[0]}"] = f"{kind.upper()} {unquote(head[0])}"
            if "*" in words[:equals]:
                self._use_set(kind, head[0])

    def _use_set(self, kind: str, name: str) -> None:
        if (kind, _key(name)) not in self.stored:
            raise InputError(f"there is no {kind.upper()} {name!r}")
        body, vector, span = self.stored[kind, _key(name)]
        self.unused_sets.pop(f"{kind} {_key(name)}", None)
        plain = {
            "typeset": (self.types, ""),
            "wtset": (self.weights, 1),
            "exset": (self.excluded, 0),
        }
        values, default = plain[kind]
        values[span] = default
        self._change(_SETS[kind], body, span, vector)

    def _characters(self, words: Sequence[str], span: range, vector: bool = False) -> list[int]:
        if vector:
            flags = _vector(["".join(words)], span)
            return [index for index, flag in zip(span, flags, strict=True) if flag == "1"]
        named = self.characters
        for word in map(_key, words):
            if word not in named and len(word) > 4 and "uninformative".startswith(word):
                bounds = step_bounds(self._cells(), self._current_types() == "ord")
                named = named | {word: self._discrete(~bounds.informative)}
            elif word not in named and word == "constant":
                named = named | {word: self._discrete(~is_variable(self._cells()))}
        return _select(words, span, named)

    def _discrete(self, chosen: np.ndarray) -> list[int]:
        return [c for c in np.flatnonzero(chosen).tolist() if c not in self.matrix.unsupported]

    def _cells(self) -> np.ndarray:
        gone = {self.taxa[index] for index in self.deleted}
        return self.matrix.cells[[name not in gone for name in self.matrix.taxa]]

    def _current_types(self) -> np.ndarray:
        return np.where(self.types == "", self.default_type, self.types)

    def _assignments(
        self, words: list[str], span: range, vector: bool
    ) -> Iterator[tuple[str, list[int]]]:
        if vector:
            yield from zip(_vector(words, span), ([index] for index in span), strict=True)
            return
        colons = [index for index, word in enumerate(words) if word == ":"]
        if words and colons[:1] != [1]:
            raise InputError("expected entries such as 'ord: 1-3' or '2: 4 5'")
        rest = set(span)
        for colon, following in zip(colons, [*colons[1:], len(words) + 1], strict=False):
            self.characters["remainder"] = sorted(rest)
            chosen = self._characters(words[colon + 1 : following - 1], span)
            rest -= set(chosen)
            yield words[colon - 1], chosen

    def _change(self, keyword: str, words: list[str], span: range, vector: bool = False) -> None:
        cut = words.index("/") if "/" in words else len(words)
        words, only = words[:cut], "only" in map(_key, words[cut:])
        if keyword == "ctype":
            for name, chosen in self._assignments(words, span, vector):
                self.types[chosen] = self._type(name)
        elif keyword == "weights":
            for number, chosen in self._assignments(words, span, vector):
                if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]*)?|\.[0-9]+", number):
                    raise InputError(f"{number[:30]!r} is not a weight")
                self.weights[chosen] = float(number)
        elif keyword in ("exclude", "include"):
            chosen = self._characters(words, span, vector)
            if only:
                self.excluded[span] = keyword != "exclude"
            self.excluded[chosen] = keyword == "exclude"
        else:
            everyone = range(len(self.taxa))
            taxa = set(_select(words, everyone, self.taxon_sets))
            if keyword == "delete":
                self.deleted = taxa if only else self.deleted | taxa
            else:
                self.deleted = (set(everyone) if only else self.deleted) - taxa

    def result(self) -> Matrix:
        """The matrix with everything applied."""
        types = self._current_types()
        odd = {
            int(character): f"{STEP_MATRIX} {types[character]}"
            for character in np.flatnonzero((types != "ord") & (types != "unord"))
        }
        notes = list(dict.fromkeys(self.notes))
        if self.unused_sets:
            names = listing(list(self.unused_sets.values()))
            notes.append(f"not used, since no * marks them as current: {names}")
        deleted = [self.taxa[index] for index in sorted(self.deleted)]
        return replace(
            self.matrix,
            ordered=np.asarray(types == "ord", bool),
            weights=self.weights,
            excluded=self.excluded,
            unsupported=odd | dict(self.matrix.unsupported),
            deleted=tuple(name for name in deleted if name in self.matrix.taxa),
            notes=(*self.matrix.notes, *notes),
        )


def _vector(words: Sequence[str], span: range) -> Sequence[str]:
    """One value per character, written as words or as a run of digits."""
    values = words if len(words) == len(span) else "".join(words)
    if len(values) != len(span):
        raise InputError(f"the vector does not have {len(span)} values")
    return values
