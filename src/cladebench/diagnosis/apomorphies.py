"""The changes on the stem of each group and each tip."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.matrix import Matrix
from cladebench.core.rooting import RootedTree
from cladebench.core.splits import stem_ends
from cladebench.core.tree import Forest, Tree, members, side_without
from cladebench.engines.parsimony.optimisation import optimised
from cladebench.engines.parsimony.synapomorphies import Synapomorphy, changes_on_stems
from cladebench.engines.protocol import Engine
from cladebench.models.criterion import Criterion
from cladebench.models.parsimony import NO_STATE, ParsimonyCharacters
from cladebench.tables.table import Row

OPTIMISATIONS = ("unambiguous", "acctran", "deltran")


class Evidence(NamedTuple):
    """The binary trees on which a method's characters are optimised.

    Attributes
    ----------
    trees
        An unambiguous change is on all of these.
    example
        The one of them that ACCTRAN and DELTRAN use.
    """

    trees: Forest
    example: Tree
    criterion: Criterion

    @classmethod
    def of(cls, trees: Forest, criterion: Criterion) -> Evidence:
        """The example does not depend on the order in which the trees were found."""
        return cls(trees, min(trees, key=lambda tree: sorted(tree.splits())), criterion)


def evidence_of(engine: Engine, analysis: Analysis, otherwise: Criterion) -> Evidence | None:
    """All the optimal trees of a search; or else a consensus, under the criterion `otherwise`.

    None for a consensus with polytomies, on which changes would be counted more than once.
    """
    if engine.criterion:
        return Evidence.of(analysis.all_trees, engine.criterion)
    tree = analysis.consensus.tree()
    if not engine.model and len(tree.splits()) < tree.n_taxa - 3:
        return None
    return Evidence.of(Forest.of([tree], tree.taxa), otherwise)


def diagnosed_clades(rooted: RootedTree) -> list[int]:
    """A tree's groups and tips, from the root.

    The outgroup's own stem is one branch with the ingroup's, and a lone outgroup taxon cannot show
    which way a change on that branch went.
    """
    clades, groups, n = rooted.tree.clades(), rooted.groups(), rooted.tree.n_taxa
    nodes = (node for node in rooted.preorder() if node in groups or node < n)
    return [clades[node] for node in nodes if node != rooted.outgroup]


def _on_example(
    matrix: Matrix, evidence: Evidence, clades: list[int], root: int, accelerate: bool
) -> Iterator[Synapomorphy]:
    """The changes of ACCTRAN or DELTRAN. `root` is the set of taxa in the outgroup."""
    tree, criterion = evidence.example, evidence.criterion
    (start, *inner), (_, *outer) = stem_ends(Forest.of([tree], tree.taxa), [root, *clades])[:, 0]
    states = optimised(matrix, tree, criterion, start, members(root)[0], accelerate)
    before, after = states[outer], states[inner]
    changed = (before != after) & (before != NO_STATE) & (after != NO_STATE) & matrix.active
    for row, c in np.argwhere(changed & (np.array(inner) >= 0)[:, None]).tolist():
        yield Synapomorphy(clades[row], c, 1 << int(before[row, c]), 1 << int(after[row, c]))


def apomorphy_rows(
    matrix: Matrix, evidence: Evidence, rooted: RootedTree, numbers: Mapping[int, int]
) -> Iterator[Row]:
    """A row for each change on a branch of a consensus, from the root. `numbers` are by split."""
    clades, root = diagnosed_clades(rooted), rooted.tree.clades()[rooted.outgroup]
    certain = changes_on_stems(matrix, evidence.trees, clades, evidence.criterion)
    kinds = {change: set(OPTIMISATIONS) for change in certain}
    settled = {change[:2] for change in certain}
    for name in OPTIMISATIONS[1:]:
        for change in _on_example(matrix, evidence, clades, root, name == "acctran"):
            if change[:2] not in settled:
                kinds.setdefault(change, set()).add(name)
    read = ParsimonyCharacters.of(matrix, evidence.criterion)
    cells = np.where(read.applies, read.cells << read.first_states, 0)
    order = {clade: place for place, clade in enumerate(clades)}
    for change in sorted(kinds, key=lambda each: (order[each.clade], *each[1:])):
        clade, character, before, after = change
        column, inside = cells[:, character], np.zeros(matrix.n_taxa, bool)
        inside[members(clade)] = True
        row: Row = {"node": numbers.get(side_without(clade, matrix.n_taxa))}
        row["taxon"] = matrix.taxa[clade.bit_length() - 1] if clade.bit_count() == 1 else None
        row |= {"character": character + 1, "name": matrix.labels.get(character)}
        row["from"] = read.state_names(matrix, character, before)
        row["to"] = read.state_names(matrix, character, after)
        row |= {name: name in kinds[change] for name in OPTIMISATIONS}
        row["unique"] = not ((column > 0) & (column | after == after))[~inside].any()
        row["changes_again"] = bool(((column > 0) & (column & after == 0))[inside].any())
        yield row | {"state": read.state_names(matrix, character, after, brief=True)}
