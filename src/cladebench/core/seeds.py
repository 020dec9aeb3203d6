"""Every random stream derives from a seed and the names of what it is for."""

import hashlib
import json


def derive_seed(*names: object) -> int:
    """A 63-bit seed that depends on the given names and numbers, and on nothing else.

    >>> derive_seed(1, "fishes", "search") == derive_seed(1, "fishes", "bremer")
    False
    """
    digest = hashlib.sha256(json.dumps([str(name) for name in names]).encode()).digest()
    return int.from_bytes(digest[:8], "little") >> 1


def program_seed(*names: object) -> int:
    """A seed for an outside program: a positive 31-bit number, since 0 often means the clock."""
    return derive_seed(*names) % (2**31 - 2) + 1
