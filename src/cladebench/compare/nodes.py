"""One numbering for the groups of several methods' trees, and short names for clades."""

from collections.abc import Mapping, Sequence

from cladebench.core.consensus import Consensus
from cladebench.core.rooting import number_groups, root_on
from cladebench.core.tree import members, side_without
from cladebench.core.words import joined, spoken

_MOST_NAMES = 4  # of a clade that has no number


class Nodes:
    """The methods' consensus trees, rooted, with a number for every group that any of them has.

    Attributes
    ----------
    rooted
        By method.
    numbers, clades
        By a group's split: its number, and the side of it that is a clade.
    """

    def __init__(
        self,
        trees: Mapping[str, Consensus],
        outgroup: Sequence[int],
        named: Mapping[str, int] | None = None,
    ) -> None:
        self.taxa, self.outgroup = next(iter(trees.values())).taxa, outgroup
        self.rooted = {name: root_on(each.tree(), outgroup) for name, each in trees.items()}
        self.numbers = number_groups(self.rooted.values())
        self.named = dict(named or {})
        self.clades: dict[int, int] = {}
        self._ends: dict[int, tuple[int, int]] = {}  # the top and bottom tips, as first drawn
        for rooted in self.rooted.values():
            clades = rooted.tree.clades()
            tips = [node for node in rooted.preorder() if node < len(self.taxa)]
            for node, split in rooted.groups().items():
                inside = [tip for tip in tips if clades[node] >> tip & 1]
                self.clades.setdefault(split, clades[node])
                self._ends.setdefault(split, (inside[0], inside[-1]))

    def split(self, clade: int) -> int:
        return side_without(clade, len(self.taxa))

    def number(self, clade: int) -> int | None:
        return self.numbers.get(self.split(clade))

    def numbers_on(self, consensus: Consensus) -> Mapping[int, int]:
        """The numbers by split. A tree of fewer taxa has other groups, and so has none."""
        return self.numbers if consensus.taxa == self.taxa else {}

    def label(self, clade: int) -> str:
        """A few words for a set of taxa: the name that it was given, or the taxa that span it."""
        given = (name for name, taxa in self.named.items() if taxa == clade)
        if clade.bit_count() > 1 and (name := next(given, None)):
            return name
        if clade.bit_count() > 2 and self.clades.get(self.split(clade)) == clade:
            top, bottom = (spoken(self.taxa[tip]) for tip in self._ends[self.split(clade)])
            return f"{top} to {bottom}, {clade.bit_count()} taxa"
        return joined((spoken(self.taxa[taxon]) for taxon in members(clade)), _MOST_NAMES)

    def describe(self, clade: int) -> str:
        """A set of taxa in a sentence, by its node if it has one."""
        if self.clades.get(self.split(clade)) == clade:
            return f"node {self.number(clade)} ({self.label(clade)})"
        if clade.bit_count() == len(self.taxa) - 1:
            return "the ingroup"
        return self.label(clade)
