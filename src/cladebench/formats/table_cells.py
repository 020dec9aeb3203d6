"""Reading one field of a table as a cell of a matrix."""

import re

from cladebench.formats.cells import MISSING, Alphabet, CellError

UNKNOWN = ("", "na", "n/a", "nan", "#n/a", "null")


class FieldReader:
    """Gives the value of a field, and remembers it for the next that is the same."""

    def __init__(self) -> None:
        self.alphabet = Alphabet()
        self._known: dict[str, int] = {}

    def value(self, field: str) -> int:
        if field not in self._known:
            self._known[field] = self._read(field)
        return self._known[field]

    def can_read(self, field: str) -> bool:
        try:
            return self.value(field) > 0
        except CellError:
            return False

    def _read(self, text: str) -> int:
        if text.lower() in UNKNOWN:
            return MISSING
        if re.fullmatch(r"[0-9]\.0+", text):
            text = text[0]
        elif re.fullmatch(r"\w(\s*+[&/+]\s*\w|\s+\w)+", text):
            text = "{" + text.replace("+", "") + "}"
        cells = self.alphabet.compact(text)
        if len(cells) == 1:
            return int(self.alphabet.values(cells)[0])
        if re.fullmatch(r"the date .*|-[0-9]+|[0-9]{1,2}-[A-Z][a-z]{2}", text):
            raise CellError(
                f"{text[:30]!r} is not a cell. Spreadsheets turn 1/2 into a date and (12) into "
                "-12; write several states as 1&2"
            )
        raise CellError(
            f"{text[:30]!r} is not one cell; write one symbol (0-9, then A-V), ?, -, "
            "or several states as 0&1"
        )
