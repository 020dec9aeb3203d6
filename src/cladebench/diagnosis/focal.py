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
    """A row for each method and each clade of focal taxa: its sister group, or its polytomy."""
    for method, (consensus, support, unconverged) in opinions.items():
        rooted = nodes.rooted[method]
        clades, children = rooted.tree.clades(), rooted.tree.children()
        values = consensus.values(support.source) if support.source in consensus.supports else {}
        for node in _units(rooted, focal):
            above = rooted.tree.parent[node]
            unit, whole = clades[node], clades[above]
            resolved = len(children[above]) == 2
            yield {
                "method": method,
                "taxa": taxon_list(unit, nodes.taxa),
                "node": nodes.number(unit),
                "placed": nodes.describe(unit),
                "sister": nodes.describe(whole ^ unit) if resolved else None,
                "polytomy": None if resolved else nodes.describe(whole),
                "parent": nodes.number(whole),
                "support": values.get(nodes.split(whole)),
                "measure": support.name,
                "nested_in": _smallest_group(nodes, rooted, unit, focal),
                "converged": not unconverged,
            }
