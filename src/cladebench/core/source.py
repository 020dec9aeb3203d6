"""Fingerprints of our own source, so that stale results and compiled code are never reused."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent


@cache
def source_hash(*parts: str, containing: str = "") -> str:
    """Hash the named rooms or files of the package, keeping only files with a given text."""
    digest = hashlib.sha256()
    for part in sorted(parts):
        place = PACKAGE / part
        for path in [place] if place.is_file() else sorted(place.glob("*.*")):
            content = path.read_bytes()
            if containing.encode() in content:
                digest.update(content)
    return digest.hexdigest()[:16]
