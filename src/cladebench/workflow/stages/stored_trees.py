"""The trees of a lone matrix, as its jobs store them for the figures and the report."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cladebench.compare.nodes import Nodes
from cladebench.core.captions import NodeSupports
from cladebench.core.consensus import Consensus
from cladebench.core.rooting import RootedTree, root_on
from cladebench.core.tree import side_without
from cladebench.formats.results import consensus_from, consensus_values, read_versioned_json
from cladebench.study.plan import Plan
from cladebench.study.questions import named_groups
from cladebench.tables.diagnoses import APOMORPHIES
from cladebench.workflow.stages.loading import StoredFiles

if TYPE_CHECKING:
    from pandas import DataFrame

# Within trees/MATRIX/
DRAWINGS, CONSTRAINED = "drawings.json", "constrained/drawings.json"
ANCESTRAL_STATES, FOCAL_PLACES = "ancestors.json", "places.json"
WHOLE = ""  # the form of a consensus that is not collapsed or reduced


class StoredTree(NamedTuple):
    """A consensus, and the words for what it is."""

    consensus: Consensus
    caption: str

    def values(self) -> dict[str, Any]:
        return consensus_values(self.consensus) | {"caption": self.caption}

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "StoredTree":
        return cls(consensus_from(values), values["caption"])


class StoredTrees:
    """The trees of the lone matrix with some slug.

    Attributes
    ----------
    forms
        By method, and then by the ending of its file's name, each form of its consensus.
    """

    def __init__(self, plan: Plan, stored: StoredFiles, matrix: str) -> None:
        self.plan, self.stored, self.matrix = plan, stored, matrix
        self.settings = plan.lone_matrices[matrix][0].settings
        self.drawings = self.read(DRAWINGS)
        self.forms = {
            method: {form: StoredTree.of(each) for form, each in forms.items()}
            for method, forms in self.drawings["methods"].items()
        }
        whole = {method: forms[WHOLE].consensus for method, forms in self.forms.items()}
        self.taxa = next(iter(whole.values())).taxa
        self.nodes = Nodes(whole, self.drawings["outgroup"], named_groups(self.settings, self.taxa))

    def read(self, file: str) -> dict[str, Any]:
        return read_versioned_json(self.stored[f"trees/{self.matrix}/{file}"])

    @property
    def focal(self) -> Sequence[str]:
        return self.settings.expanded(self.settings.focal)

    def rooted(self, consensus: Consensus) -> RootedTree:
        """A tree of all or some of the taxa, rooted on those of the outgroup that it has."""
        names = (self.taxa[taxon] for taxon in self.nodes.outgroup)
        outgroup = [consensus.taxa.index(name) for name in names if name in consensus.taxa]
        return root_on(consensus.tree(), outgroup or [0])

    def supports(self, consensus: Consensus) -> NodeSupports:
        """The supports that the study chooses or, if the tree has none of those, its usual ones."""
        chosen = NodeSupports.of(consensus, self.plan.study.figures.supports)
        return chosen if chosen.names else NodeSupports.of(consensus)

    @cached_property
    def apomorphies(self) -> "DataFrame":
        """The table, with the `split` of each row's branch."""
        table, n = self.stored.table(APOMORPHIES, self.matrix), len(self.taxa)
        splits: dict[Any, int] = {number: split for split, number in self.nodes.numbers.items()}
        splits |= {name: side_without(1 << tip, n) for tip, name in enumerate(self.taxa)}
        branches = [splits[row.taxon or row.node] for row in table.itertuples()]
        return table.assign(split=np.array(branches, object))
