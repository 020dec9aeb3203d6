"""Writing trees."""

from collections.abc import Iterator, Mapping, Sequence

from cladebench.core.consensus import Consensus
from cladebench.core.rooting import RootedTree
from cladebench.core.support import Scale, Support
from cladebench.core.tree import Forest, Tree
from cladebench.formats.commands import quote

_DIGITS, _SAMPLE_DIGITS = 10, 6  # of a branch length, in one tree and in a file of many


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
    return _newick(tree, [quote(name) for name in tree.taxa], labels or {}, _DIGITS)


def newick_lines(forest: Forest, outgroup: int = 0) -> Iterator[str]:
    """A line for each tree, hanging from the node next to `outgroup`."""
    tips = [quote(name) for name in forest.taxa]
    for tree in forest:
        yield (
            _newick(tree.rooted_at(outgroup) if outgroup else tree, tips, {}, _SAMPLE_DIGITS) + "\n"
        )


def _labelled_support(consensus: Consensus) -> str | None:
    """The support that the figures show: the first GC, or else the first of any kind."""
    names = list(consensus.supports)
    return next(
        (name for name in names if Support.named(name).scale == Scale.GC),
        names[0] if names else None,
    )


def consensus_nexus(
    consensus: Consensus,
    outgroup: int = 0,
    remark: str = "",
    nodes: Mapping[int, int] | None = None,
    rooted: RootedTree | None = None,
) -> str:
    """A tree file with one support as node labels, and every support as FigTree reads it.

    The tips are numbers, named in a TRANSLATE table with a line for each: ape reads names with
    spaces or punctuation in no other way. `nodes` has the numbers of any groups, by split.
    If the consensus is given `rooted`, it is written with that root.
    """
    tree = rooted.tree if rooted else consensus.tree(outgroup)
    shown = _labelled_support(consensus)
    index = {split: position for position, split in enumerate(consensus.splits)}
    labels = {}
    for node, split in enumerate(tree.node_splits()):
        if split in index and not (rooted and node == rooted.outgroup):
            values = {name: f"{v[index[split]]:.6g}" for name, v in consensus.supports.items()}
            if split in consensus.upper_bounds:
                values["bremer_upper_bound"] = "true"
            if nodes and split in nodes:
                values["node"] = str(nodes[split])
            if listed := ",".join(f"{name}={value}" for name, value in values.items()):
                labels[node] = f"{values[shown] if shown else ''}[&{listed}]"
    names = [quote(name) for name in tree.taxa]
    # ape ends the table on the first line with a semicolon, so a name that has one goes last.
    order = sorted(range(tree.n_taxa), key=lambda tip: ";" in names[tip])
    numbers = {tip: str(number) for number, tip in enumerate(order, 1)}
    table = ",\n".join(f"    {numbers[tip]} {names[tip]}" for tip in order)
    tips, rooting = [numbers[tip] for tip in range(tree.n_taxa)], "[&R]" if rooted else "[&U]"
    return "\n".join(
        [
            "#NEXUS",
            *([f"[{remark}]"] if remark else []),
            *([f"[Node labels: {shown}]"] if shown else []),
            "BEGIN TAXA;",
            f"  DIMENSIONS NTAX={tree.n_taxa};",
            "  TAXLABELS",
            *(f"    {name}" for name in names),
            "  ;",
            "END;",
            "BEGIN TREES;",
            "  TRANSLATE",
            f"{table};",
            f"  TREE consensus = {rooting} {_newick(tree, tips, labels, _DIGITS)}",
            "END;",
            "",
        ]
    )
