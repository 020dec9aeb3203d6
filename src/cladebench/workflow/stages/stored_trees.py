"""The trees of a lone matrix, as its jobs store them for the figures and the report."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from pandas import DataFrame

from cladebench.compare.nodes import Nodes
from cladebench.core.captions import NodeSupports
from cladebench.core.consensus import Consensus
from cladebench.core.tree import side_without
from cladebench.formats.results import consensus_from, consensus_values, read_versioned_json
from cladebench.study.plan import Plan
from cladebench.study.questions import named_groups
from cladebench.tables.diagnoses import APOMORPHIES, REDUCED_APOMORPHIES
from cladebench.tables.placement import ANALYSES
from cladebench.workflow.stages.loading import StoredFiles

# Within trees/MATRIX/
DRAWINGS, CONSTRAINED = "drawings.json", "constrained/drawings.json"
ANCESTRAL_STATES, FOCAL_PLACES = "ancestors.json", "places.json"
WHOLE, REDUCED = "", ".reduced"  # two forms of a consensus


class StoredTree(NamedTuple):
    """A consensus, and the words for what it is."""

    consensus: Consensus
    caption: str

    def values(self) -> dict[str, Any]:
        return consensus_values(self.consensus) | {"caption": self.caption}

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> StoredTree:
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
        for method, pruned in self.drawings["wildcards"].items():
            if pruned:
                self.nodes.include(self.forms[method][REDUCED].consensus)

    def read(self, file: str) -> dict[str, Any]:
        return read_versioned_json(self.stored[f"trees/{self.matrix}/{file}"])

    @property
    def focal(self) -> Sequence[str]:
        return self.settings.expanded(self.settings.focal)

    def supports(self, consensus: Consensus) -> NodeSupports:
        """The supports that the study chooses or, if the tree has none of those, its usual ones."""
        chosen = NodeSupports.of(consensus, self.plan.study.figures.supports)
        return chosen if chosen.names else NodeSupports.of(consensus)

    def apomorphies(self, method: str, form: str = WHOLE) -> DataFrame:
        """A method's rows for its whole or reduced tree, with the `split` of each one's branch."""
        table = self.stored.table(
            APOMORPHIES if form == WHOLE else REDUCED_APOMORPHIES, self.matrix
        )
        rows, tree = table[table.method == method], self.forms[method][form].consensus
        splits: dict[Any, int] = {n: split for split, n in self.nodes.numbers_on(tree).items()}
        splits |= {name: side_without(1 << t, len(tree.taxa)) for t, name in enumerate(tree.taxa)}
        branches = [splits[row.taxon or row.node] for row in rows.itertuples()]
        return rows.assign(split=np.array(branches, object))

    def warning(self, method: str | None) -> str:
        """What must follow the name of a method that did not converge."""
        rows = self.stored.table(ANALYSES, self.matrix)
        return " (NOT CONVERGED)" if rows[rows.method == method].converged.eq(False).any() else ""
