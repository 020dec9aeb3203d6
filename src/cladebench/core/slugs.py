"""Names for folders."""

import hashlib
import re
import unicodedata


def slug(name: str) -> str:
    """A name that is safe in paths and commands. One that has to change gains a hash.

    >>> slug("k3"), slug("it's; $HOME")[:-6]
    ('k3', 'it-s-HOME-')
    """
    if re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,58}[A-Za-z0-9])?", name):
        return name
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = re.findall(r"[A-Za-z0-9]+", plain[:50])
    return "-".join([*words, hashlib.sha256(name.encode()).hexdigest()[:6]])
