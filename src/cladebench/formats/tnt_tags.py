"""Reading the tree with tags that TNT's `ttag/` writes after resampling."""

import re
from collections.abc import Sequence

from cladebench.core.errors import InputError
from cladebench.core.tree import is_trivial
from cladebench.formats.trees import parse_trees

_VALUE = r"(\d+(?:\.\d+)?|\[\d+(?:\.\d+)?\])"


def parse_tags(text: str, taxa: Sequence[str]) -> dict[int, tuple[float, float]]:
    """Each split's frequency and GC. `taxa` are the matrix's rows.

    TNT numbers the root after the tips. It then climbs from each tip in turn, numbering the
    ancestors that have no number yet. A tag reads `frequency/GC`, with brackets for a negative GC.
    """
    start = re.search(r"^tread\b", text, re.MULTILINE)
    if start is None:
        raise InputError("there is no tree with tags")
    tree = parse_trees(text[start.start() :], taxa)[0].with_taxa(taxa)
    tags = dict(re.findall(r"^ttag \+(\d+) ([^;\n]*);", text, re.MULTILINE))
    n, splits = len(taxa), tree.node_splits()
    numbers = {len(tree.parent) - 1: n}
    for tip in range(n):
        node = int(tree.parent[tip])
        while node not in numbers:
            numbers[node] = n + len(numbers)
            node = int(tree.parent[node])
    supports = {}
    for node, number in numbers.items():
        if not is_trivial(splits[node], n):
            tag = tags.get(str(number), "").strip()
            fields = re.fullmatch(f"{_VALUE}/{_VALUE}", tag)
            if fields is None:
                raise InputError(f"node {number} has the tag {tag!r}, not a frequency and a GC")
            frequency, gc = (-float(f[1:-1]) if f[0] == "[" else float(f) for f in fields.groups())
            supports[splits[node]] = frequency, gc
    return supports
