"""Reading a user's text file."""

import codecs
import re
from pathlib import Path

from cladebench.core.errors import InputError

MAX_BYTES = 500_000_000
_PACKED = {
    b"PK\x03\x04": "a spreadsheet or zip archive; save it as CSV or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file; save it as CSV or plain text",
    b"\x1f\x8b": "compressed; unpack it",
    b"{\\rtf": "rich text; save it as plain text",
}


def read_text(path: Path) -> str:
    """The file's text, with `\\n` for every line ending."""
    from bs4.dammit import UnicodeDammit

    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is past the limit of {MAX_BYTES // 10**6} MB")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None
    for signature, what in _PACKED.items():
        if data.startswith(signature):
            raise InputError(f"the file is {what}")
    if not data.removeprefix(codecs.BOM_UTF8).strip():
        raise InputError("the file is empty")
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "mac-roman"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("the file is not plain text; save it as UTF-8")
    return re.sub(r"\r+\n|\r", "\n", text).rstrip("\x1a")
