"""Where each method's consensus puts the focal taxa."""

from collections.abc import Iterator, Mapping

from cladebench.compare.agreement import Opinion
from cladebench.compare.nodes import Nodes
from cladebench.core.rooting import RootedTree
from cladebench.formats.tables import taxon_list
from cladebench.tables.table import Row


def _units(rooted: RootedTree, focal: int) -> list[int]:
    """The nodes of the largest clades that have only focal taxa."""
    clades, parent = rooted.tree.clades(), rooted.tree.parent
    wholly = [not clade & ~focal for clade in clades[:-1]] + [False]
    return [node for node in rooted.preorder() if wholly[node] and not wholly[parent[node]]]


def _smallest_group(nodes: Nodes, rooted: RootedTree, unit: int, focal: int) -> str | None:
    """The smallest named group inside which some taxa are nested, other focal taxa aside."""
    clades, around = rooted.tree.clades(), {}
    for name, taxa in nodes.named.items():
        rest = taxa & ~focal
        ancestor = min((c for c in clades if not rest & ~c), key=int.bit_count)
        if rest and ancestor & ~focal == rest and ancestor & unit:
            around[name] = rest.bit_count()
    return min(around, key=around.__getitem__, default=None)


def focal_rows(opinions: Mapping[str, Opinion], nodes: Nodes, focal: int) -> Iterator[Row]:
    """A row for each method and each clade of focal taxa: its sister group, or its polytomy.

    One that is in the outgroup has neither.
    """
    for method, (consensus, support, unconverged) in opinions.items():
        rooted = nodes.rooted[method]
        clades, children = rooted.tree.clades(), rooted.tree.children()
        values = consensus.values(support.source) if support.source in consensus.supports else {}
        values = {nodes.clades[split]: value for split, value in values.items()}
        for node in _units(rooted, focal):
            above = rooted.tree.parent[node]
            unit, whole = clades[node], clades[above]
            row: Row = {"method": method, "taxa": taxon_list(unit, nodes.taxa)}
            row |= {"node": nodes.number(unit), "placed": nodes.describe(unit)}
            row |= {"measure": support.name, "converged": not unconverged}
            if unit & clades[rooted.outgroup]:  # its place there is only that of the root
                yield row
                continue
            if len(children[above]) == 2:
                sister = whole ^ unit
                row |= {"sister": nodes.describe(sister), "sister_support": values.get(sister)}
            else:
                row["polytomy"] = nodes.describe(whole)
            row |= {"parent": nodes.number(whole), "support": values.get(whole)}
            yield row | {"nested_in": _smallest_group(nodes, rooted, unit, focal)}
