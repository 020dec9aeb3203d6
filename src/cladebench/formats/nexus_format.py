"""The FORMAT command of a NEXUS matrix: its type of data, its symbols and its layout."""

import re
from functools import cached_property

from cladebench.core.errors import InputError, concerning
from cladebench.formats.cells import GAP, MATCH, MISSING, Alphabet
from cladebench.formats.commands import NAME, Command, in_full

_DISCRETE = ("standard", "restriction", "binary")
_SEQUENCES = ("dna", "rna", "nucleotide", "protein")
_KEYS = (
    *("datatype", "symbols", "missing", "gap", "matchchar", "equate", "respectcase"),
    *("interleave", "transpose", "labels", "nolabels", "notokens", "items", "statesformat"),
)
_SYNONYMS = {"interleaved": "interleave", "transposed": "transpose"}
_ONLY_VALUES = {"items": "states", "statesformat": "statespresent"}
_ROWS_WITH_DIGITS = 4  # fewer may be typing errors
_LONGEST_RUN = 64  # of symbols written like a~z


def _type_name(datatype: str) -> str:
    return datatype.upper() if datatype in ("dna", "rna") else datatype


def _symbols_between(ends: re.Match[str]) -> str:
    first, last = ord(ends[1]), ord(ends[2])
    return "".join(map(chr, range(first, min(last, first + _LONGEST_RUN) + 1)))


class Format:
    """The options that a block's FORMAT commands give, by their full names."""

    def __init__(self, given: dict[str, str]) -> None:
        self.given = given
        written = given.get("datatype", "standard").lower()
        self.datatype = _type_name(in_full(written, (*_DISCRETE, *_SEQUENCES, "continuous")))
        self.discrete = self.datatype.startswith((*_DISCRETE, "mixed"))

    def updated(self, command: Command) -> Format:
        """With the options of another FORMAT command, which are checked."""
        given = {_SYNONYMS.get(key, key): value for key, value in command.options(_KEYS).items()}
        new = Format(self.given | given)
        if new.discrete:
            with concerning(f"line {command.line()}"):
                new.check()
        return new

    def check(self) -> None:
        for key, value in self.given.items():
            if key not in _KEYS:
                raise InputError(f"FORMAT {key.upper()[:30]} is not supported")
            if key in _ONLY_VALUES and not _ONLY_VALUES[key].startswith(value.lower().strip("( )")):
                raise InputError(f"FORMAT {key.upper()}={value[:30]} is not supported")
        self.alphabet  # noqa: B018  (building it finds faults in the symbols)

    def has(self, key: str) -> bool:
        """Whether a switch, such as `interleave`, is on."""
        return self.given.get(key, "no").lower() not in ("no", "n", "false")

    @property
    def labelled(self) -> bool:
        """Whether each row starts with its name."""
        return not self.has("nolabels") and ("labels" not in self.given or self.has("labels"))

    @cached_property
    def alphabet(self) -> Alphabet:
        given = self.given
        symbols = "".join(given.get("symbols", "0~9").split())
        symbols = re.sub(r"(\w)~(\w)", _symbols_between, symbols)
        special = {given.get("missing", "?"): MISSING, given.get("gap", "-"): GAP}
        if "matchchar" in given:
            special[given["matchchar"]] = MATCH
        kept = "".join(symbol for symbol in symbols if symbol not in (*special, ","))
        alphabet = Alphabet(kept, respect_case=self.has("respectcase"))
        for symbol, value in special.items():
            alphabet.define(symbol, value)
        equations = re.findall(r"(\S{1,9}?)\s*+=\s*([({][^)}]*[)}]|\S+)", given.get("equate", ""))
        for symbol, meaning in equations:
            values = alphabet.values(alphabet.compact(meaning))
            if len(values) != 1:
                raise InputError(f"EQUATE gives {symbol!r} the meaning {meaning!r}, not one cell")
            alphabet.define(symbol.lstrip(",") or symbol, int(values[0]))
        return alphabet

    def foreign_columns(self, width: int) -> dict[int, str]:
        """The columns of a MrBayes mixed matrix that are not discrete characters."""
        found: dict[int, str] = {}
        kind = "standard"
        ranges = r"(?:([a-z]+)\s*:\s*)?(\d{1,9})(?:\s*-\s*(\d{1,9}|\.))?"
        for name, low, high in re.findall(ranges, self.datatype):
            kind = in_full(name, _DISCRETE) or kind
            last = width if high == "." else min(int(high or low), width)
            if kind not in _DISCRETE:
                found |= dict.fromkeys(range(max(int(low), 1) - 1, last), _type_name(kind))
        return found

    def hides_discrete_states(self, matrix: Command) -> bool:
        """Whether a matrix of sequences also has digits for states, as PAUP allows."""
        if self.datatype.lower() not in _SEQUENCES:
            return False
        lines = matrix.text[matrix.start :].split("\n")
        rows = ["".join(NAME.findall(line)[1:]) for line in lines]
        with_digits = sum(bool(re.search("[0-9]", row)) for row in rows)
        with_letters = any(re.search("[A-Za-z]", row) for row in rows)
        declared = re.search("[0-9]", self.given.get("symbols", ""))
        return with_letters and with_digits >= (1 if declared else _ROWS_WITH_DIGITS)
