"""Where our own files are, and their fingerprints, so that stale work is never reused."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the workflow inside the package; in a checkout it is the repository's root.
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parent.parent


@cache
def source_hash(*parts: str, containing: str = "") -> str:
    """Hash the named rooms or files of the package, keeping only files with a given text."""
    digest = hashlib.sha256()
    for part in sorted(parts):
        place = PACKAGE / part if (PACKAGE / part).exists() else PACKAGE / "engines" / part
        for path in [place] if place.is_file() else sorted(place.glob("*.*")):
            content = path.read_bytes()
            if containing.encode() in content:
                digest.update(content)
    return digest.hexdigest()[:16]
