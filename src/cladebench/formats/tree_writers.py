"""Writing trees."""

from collections.abc import Iterator, Mapping, Sequence

from cladebench.core.consensus import Consensus
from cladebench.core.tree import Forest, Tree
from cladebench.formats.commands import quote


def _newick(tree: Tree, tips: Sequence[str], labels: Mapping[int, str], digits: int) -> str:
    parents = tree.parent.tolist()
    ends = [""] * len(parents)
    if tree.lengths is not None:
        ends[:-1] = map(f":%.{digits}g".__mod__, tree.lengths[:-1].tolist())
    for node, label in labels.items():
        ends[node] = label + ends[node]
    below: list[list[str]] = [[] for _ in parents]
    text = ""
    for node, parent in enumerate(parents):
        text = tips[node] if node < len(tips) else f"({','.join(below[node])})"
        below[node] = []
        below[parent].append(text + ends[node])
    return text + ";"


def newick(tree: Tree, labels: Mapping[int, str] | None = None) -> str:
    """One tree, with text to put after some of its nodes."""
    return _newick(tree, [quote(name) for name in tree.taxa], labels or {}, 10)


def newick_lines(forest: Forest, outgroup: int = 0) -> Iterator[str]:
    """A line for each tree, hanging from the node next to `outgroup`."""
    tips = [quote(name) for name in forest.taxa]
    for tree in forest:
        yield _newick(tree.rooted_at(outgroup) if outgroup else tree, tips, {}, 6) + "\n"


def consensus_nexus(consensus: Consensus, outgroup: int = 0, remark: str = "") -> str:
    """A tree file with the first support as node labels, and every support as FigTree reads it."""
    tree = consensus.tree(outgroup)
    index = {split: position for position, split in enumerate(consensus.splits)}
    labels = {}
    for node, split in enumerate(tree.node_splits()):
        if split in index and consensus.supports:
            values = {name: f"{v[index[split]]:.6g}" for name, v in consensus.supports.items()}
            listed = ",".join(f"{name}={value}" for name, value in values.items())
            labels[node] = f"{next(iter(values.values()))}[&{listed}]"
    return "\n".join(
        [
            "#NEXUS",
            *([f"[{remark}]"] if remark else []),
            "BEGIN TAXA;",
            f"  DIMENSIONS NTAX={tree.n_taxa};",
            "  TAXLABELS",
            *(f"    {quote(name)}" for name in tree.taxa),
            "  ;",
            "END;",
            "BEGIN TREES;",
            f"  TREE consensus = [&U] {newick(tree, labels)}",
            "END;",
            "",
        ]
    )
