"""The report's tree explorer: the data that `explorer.html` and its script show.

A template includes it with `{% with explorer = ... %}{% include "explorer.html" %}{% endwith %}`,
any number of times on a page.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cladebench.core.captions import NodeSupports
from cladebench.core.italics import italic_runs
from cladebench.core.names import positions_among
from cladebench.core.rooting import RootedTree


class ApomorphyRow(NamedTuple):
    """A change on a branch. `before` and `after` are the states as they are to be printed."""

    character: int
    name: str
    before: str
    after: str
    optimisation: str  # "unambiguous", or those of ACCTRAN and DELTRAN that have it
    unique: bool


class ExploredTree(NamedTuple):
    """One method's tree. `apomorphies` are by split, or None if they were not worked out."""

    method: str
    rooted: RootedTree
    caption: str
    supports: NodeSupports = NodeSupports()
    apomorphies: Mapping[int, Sequence[ApomorphyRow]] | None = None


@dataclass(frozen=True)
class Explorer:
    """The trees of one matrix.

    Attributes
    ----------
    trees
        At least one. They have the same taxa, in the same order.
    numbers
        By split, the number of each node, as from `number_groups`.
    focal, upright
        The taxa to highlight, and any names that look like genera but are not.
    """

    trees: Sequence[ExploredTree]
    numbers: Mapping[int, int] = field(default_factory=dict)
    focal: Sequence[str] = ()
    upright: Sequence[str] = ()

    def _nodes(self, shown: ExploredTree) -> list[dict[str, Any]]:
        """From the root, each before its children. A tip has its `taxon`."""
        rooted, supports = shown.rooted, shown.supports
        tree, order = rooted.tree, rooted.preorder()
        splits, clades, parents = tree.node_splits(), tree.clades(), tree.parent.tolist()
        place = {node: index for index, node in enumerate(order)}
        roles = {order[0]: "root", rooted.outgroup: "outgroup", rooted.ingroup: "ingroup"}
        nodes = []
        for node in order:
            # The root divides one branch. What belongs to that goes on the ingroup's half.
            split = 0 if node == rooted.outgroup else splits[node]
            values = supports.values.get(split, ())
            nodes.append(
                {
                    "parent": place.get(parents[node]),
                    "taxon": node if node < tree.n_taxa else None,
                    "clade": f"{clades[node]:x}",
                    "role": roles.get(node),
                    "number": self.numbers.get(split),
                    "supports": list(zip(supports.names, values, strict=False)),
                    "opposed": split in supports.opposed,
                    "changes": list((shown.apomorphies or {}).get(split, ())),
                }
            )
        return nodes

    @property
    def data(self) -> dict[str, Any]:
        """What the script reads. Users' words are only ever values, never keys."""
        taxa = self.trees[0].rooted.tree.taxa
        focal = set(positions_among(self.focal, taxa))
        return {
            "taxa": [
                {"runs": italic_runs(name, self.upright), "focal": tip in focal}
                for tip, name in enumerate(taxa)
            ],
            "trees": [
                {
                    "caption": tree.caption,
                    "diagnosed": tree.apomorphies is not None,
                    "nodes": self._nodes(tree),
                }
                for tree in self.trees
            ],
        }
