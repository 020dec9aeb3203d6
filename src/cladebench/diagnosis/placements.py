"""Every place that one taxon could go, with its cost in parsimony and its posterior probability."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from cladebench.compare.attachments import attachments
from cladebench.compare.nodes import Nodes
from cladebench.core.consensus import Consensus
from cladebench.core.tree import Forest, Tree, canonical_side, members, renumbered, restored
from cladebench.formats.tables import taxon_list
from cladebench.tables.table import Row

LEAST_POSTERIOR = 1  # per cent, for a place that is not on the tree to be listed

Costs = Callable[[Sequence[int]], Mapping[int, float]]


class Placements(NamedTuple):
    """Where one taxon could go.

    Attributes
    ----------
    host
        A tree of the other taxa.
    present
        The split of `host` on which the taxon was.
    costs, posteriors
        By a split of `host`, tips' included. Each is empty if no method gives it.
    rows
        One for each of those places, and for each likely one that `host` lacks.
    """

    host: Consensus
    present: int
    costs: dict[int, float]
    posteriors: dict[int, float]
    rows: list[Row]


def _sister(place: int, others: int, clades: set[int], outgroup: int) -> int:
    """The side of a place to which a taxon there would be sister."""
    sides = sorted((place, others ^ place), key=lambda side: side >> outgroup & 1)
    return next((side for side in sides if side in clades), sides[0])


def placements(
    taxon: int, tree: Tree, nodes: Nodes, costs_of: Costs | None, sample: Forest | None
) -> Placements:
    """Move a taxon over the rest of a binary tree.

    costs_of: gives the extra score of some places. sample: trees from a posterior.
    """
    name, others = tree.taxa[taxon], ((1 << tree.n_taxa) - 1) ^ (1 << taxon)
    pruned = tree.without([name])
    host = Consensus(pruned.taxa, tuple(sorted(pruned.splits())))
    outgroup = [each for each in nodes.outgroup if each != taxon] or members(others)
    clades = [restored(clade, others) for clade in nodes.root(host).tree.clades()[:-1]]
    on_tree = list(dict.fromkeys(canonical_side(clade, others) for clade in clades))
    [present] = attachments(Forest.of([tree], tree.taxa), [taxon], others)[0]
    posteriors: dict[int, float] = {}
    if sample:
        counts = attachments(sample, [taxon], others)[0]
        posteriors = {place: 100 * counts[place] / len(sample) for place in [*on_tree, *counts]}
    likely = (place for place, share in posteriors.items() if share >= LEAST_POSTERIOR)
    places = list(dict.fromkeys([*on_tree, *likely]))
    costs = costs_of(places) if costs_of else {}
    rows: list[Row] = []
    for place in places:
        sister = _sister(place, others, set(clades), outgroup[0])
        with_it = sister | 1 << taxon
        if sister.bit_count() > 1 and not nodes.number(sister) and nodes.number(with_it):
            described = f"the rest of {nodes.describe(with_it)}"
        else:
            described = (
                nodes.describe(sister) if sister ^ others ^ 1 << outgroup[0] else "the ingroup"
            )
        row: Row = {"taxon": name, "sister": described, "node": nodes.number(sister)}
        row |= {"cost": costs.get(place), "posterior": posteriors.get(place)}
        row |= {"on_tree": place in on_tree, "sister_taxa": taxon_list(sister, tree.taxa)}
        rows.append(row)
    rows.sort(key=lambda row: (row["cost"] is None, row["cost"] or 0, -(row["posterior"] or 0)))

    def on_host(values: Mapping[int, float]) -> dict[int, float]:
        return {renumbered(place, others): values[place] for place in on_tree if place in values}

    return Placements(host, renumbered(present, others), on_host(costs), on_host(posteriors), rows)
