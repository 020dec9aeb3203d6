"""Reading the trees of a NeXML file."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from cladebench.core.errors import InputError
from cladebench.formats.commands import quote
from cladebench.formats.nexml_document import TYPE, parse_document, through_dendropy


def _as_newick(tree: Any, names: Mapping[str, str]) -> str:
    """DendroPy's own writer recurses, and so fails on a deep tree."""
    texts: dict[Any, str] = {}
    for node in tree.postorder_node_iter():
        below = ",".join(texts.pop(child) for child in node.child_nodes())
        label = names[node.taxon.label] if node.taxon else node.label
        length = node.edge.length
        texts[node] = (f"({below})" if below else "") + (quote(label) if label else "")
        texts[node] += "" if length is None or math.isnan(length) else f":{length!r}"
    return texts[tree.seed_node]


def nexml_trees(text: str) -> Iterator[str]:
    """Each tree of a NeXML file, in Newick."""
    root, names = parse_document(text)
    for block in root.findall("trees"):
        if block.find("network") is not None:
            raise InputError("the file has a network, which is not a tree")
        sizes = []
        for tree in block.findall("tree"):
            tree.set(TYPE, "nex:FloatTree")
            edges, nodes = tree.findall("edge"), tree.findall("node")
            for edge in edges:
                edge.attrib.setdefault("length", "nan")  # or DendroPy would make it 0
            targets = {edge.get("target") for edge in edges if edge.get("source")}
            joined = [edge for edge in edges if edge.get("source")]
            if not len(targets) == len(joined) == len(nodes) - 1:
                raise InputError(f"the edges of tree {tree.get('id')!r} do not make one tree")
            sizes.append(len(nodes))
        for tree, size in zip(through_dendropy(root, block).tree_lists[0], sizes, strict=True):
            if len(tree.nodes()) != size:
                raise InputError("the edges of a tree do not join all its nodes")
            yield _as_newick(tree, names)
