"""Reading a user's text file."""

import codecs
import re
from pathlib import Path

lazy from bs4.dammit import UnicodeDammit

from cladebench.core.errors import InputError

MAX_BYTES = 500_000_000
_STRAY_NULS = 0.05  # old editors leave a few in a text; a greater share is not text
_LOST_SECTOR = "\0" * 512  # what a failed save or copy leaves in place of text
_PACKED = {
    b"PK\x03\x04": "a workbook, document or zip archive; save it as plain text or unpack it",
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file; save it as .xlsx, CSV or plain text",
    b"\x1f\x8b": "compressed; unpack it",
    b"%PDF": "a PDF; save its text as a plain file",
    b"{\\rtf": "rich text; save it as plain text",
}


def read_bytes(path: Path) -> bytes:
    """The content of a file that is within the limit of size."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is past the limit of {MAX_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None


def as_text(data: bytes) -> str:
    """A file's content as text, with `\\n` for every line ending."""
    for signature, what in _PACKED.items():
        if data.startswith(signature):
            raise InputError(f"the file is {what}")
    if not data.removeprefix(codecs.BOM_UTF8).strip():
        raise InputError("the file is empty")
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "mac-roman"]).unicode_markup or ""
    text = text.rstrip("\0\x1a")
    if text.count("\0") > _STRAY_NULS * len(text) or _LOST_SECTOR in text:
        raise InputError("the file is damaged or is not plain text; save it as UTF-8")
    return re.sub(r"\r+\n|\r", "\n", text).replace("\0", " ")


def read_text(path: Path) -> str:
    """The file's text, with `\\n` for every line ending."""
    return as_text(read_bytes(path))
