"""One root and one numbering for several methods' trees, and short names for clades."""

from collections.abc import Mapping, Sequence

from cladebench.core.consensus import Consensus
from cladebench.core.rooting import RootedTree, root_on
from cladebench.core.tree import Tree, members, restored, side_without, taxon_set
from cladebench.core.words import joined, spoken

_MOST_NAMES = 4  # of a clade that has no number


class Nodes:
    """The methods' consensus trees, rooted alike, with a number for every clade of any of them.

    Attributes
    ----------
    outgroup, stray
        The outgroup's taxa that every tree parts from the rest, and any others.
    rooted
        By method.
    numbers, clades
        By the split of each group of those trees: its number, and the side that is a clade.
    """

    def __init__(
        self,
        trees: Mapping[str, Consensus],
        outgroup: Sequence[int],
        named: Mapping[str, int] | None = None,
    ) -> None:
        self.taxa, self.named = next(iter(trees.values())).taxa, dict(named or {})
        shared = set.intersection(*(set(each.splits) for each in trees.values()))
        stray = root_on(Tree.from_splits(self.taxa, shared), outgroup).stray
        self.outgroup = [taxon for taxon in outgroup if not stray >> taxon & 1]
        self.stray = members(stray)
        self._numbers: dict[int, int] = {}  # by clade
        self._ends: dict[int, tuple[int, int]] = {}  # its top and bottom tips, as first drawn
        self.rooted = {name: self.include(each) for name, each in trees.items()}
        self.clades = {self.split(clade): clade for clade in self._numbers}
        self.numbers = {split: self._numbers[clade] for split, clade in self.clades.items()}

    def taxa_of(self, consensus: Consensus) -> int:
        """The set of taxa that a tree has."""
        return taxon_set(map(self.taxa.index, consensus.taxa))

    def root(self, consensus: Consensus) -> RootedTree:
        """A tree of all or some of the taxa, rooted on as much of the outgroup as it allows."""
        present = members(self.taxa_of(consensus))
        outgroup = [present.index(taxon) for taxon in self.outgroup if taxon in present]
        return root_on(consensus.tree(), outgroup or [0])

    def clades_on(self, consensus: Consensus) -> dict[int, int]:
        """By its split on such a tree, each group as a set of the matrix's taxa."""
        rooted, present = self.root(consensus), self.taxa_of(consensus)
        clades = rooted.tree.clades()
        return {split: restored(clades[node], present) for node, split in rooted.groups().items()}

    def include(self, consensus: Consensus) -> RootedTree:
        """Number any new clades of such a tree, from its root."""
        rooted, present = self.root(consensus), members(self.taxa_of(consensus))
        tips = [present[node] for node in rooted.preorder() if node < len(present)]
        for clade in self.clades_on(consensus).values():
            inside = [tip for tip in tips if clade >> tip & 1]
            self._numbers.setdefault(clade, len(self._numbers) + 1)
            self._ends.setdefault(clade, (inside[0], inside[-1]))
        return rooted

    def numbers_on(self, consensus: Consensus) -> dict[int, int]:
        """By its split on such a tree, the number of each clade that has one."""
        clades = self.clades_on(consensus).items()
        return {split: self._numbers[clade] for split, clade in clades if clade in self._numbers}

    def split(self, clade: int) -> int:
        return side_without(clade, len(self.taxa))

    def number(self, clade: int) -> int | None:
        return self._numbers.get(clade)

    def label(self, clade: int) -> str:
        """A few words for a set of taxa: the name that it was given, or the taxa that span it."""
        given = (name for name, taxa in self.named.items() if taxa == clade)
        if clade.bit_count() > 1 and (name := next(given, None)):
            return name
        if clade.bit_count() > 2 and clade in self._ends:
            top, bottom = (spoken(self.taxa[tip]) for tip in self._ends[clade])
            return f"{top} to {bottom}, {clade.bit_count()} taxa"
        if clade.bit_count() == len(self.taxa) - 1:
            return "the ingroup"
        return joined((spoken(self.taxa[taxon]) for taxon in members(clade)), _MOST_NAMES)

    def describe(self, clade: int) -> str:
        """A set of taxa in a sentence, by its node if it has one."""
        number = self.number(clade)
        return f"node {number} ({self.label(clade)})" if number else self.label(clade)
