"""The states of chosen characters at each node, by parsimony or as posterior probabilities."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cladebench.compare.nodes import Nodes
from cladebench.core.analysis import Analysis
from cladebench.core.characters import observed_states
from cladebench.core.matrix import Matrix
from cladebench.core.rooting import RootedTree
from cladebench.core.tree import Forest, members
from cladebench.diagnosis.posterior_states import posterior_states
from cladebench.engines.parsimony.synapomorphies import stem_states
from cladebench.engines.protocol import Engine, Task
from cladebench.models.criterion import Criterion
from cladebench.models.mk import MkModel
from cladebench.models.parsimony import ParsimonyCharacters
from cladebench.tables.table import Row
lazy from cladebench.engines.parsimony.challenges import tracing_trees

SAMPLES = 1000  # trees that give a probability to within about 2 points
GAP, UNSEEN = "-", "unseen"


class NodeState(NamedTuple):
    """A state that a clade's last common ancestor may have had, with any probability in per cent.

    `symbol` is GAP for a gap, and UNSEEN for a state that the model allows but no taxon shows.
    """

    clade: int
    character: int
    symbol: str
    probability: float | None = None


def _ancestors(rooted: RootedTree) -> list[int]:
    """The clades of a tree's inner nodes, from the root, which has no node in an unrooted tree."""
    clades = rooted.tree.clades()
    return [clades[node] for node in rooted.preorder()[1:] if node >= rooted.tree.n_taxa]


def _most_parsimonious(
    matrix: Matrix,
    characters: Sequence[int],
    trees: Forest,
    criterion: Criterion,
    clades: list[int],
) -> Iterator[NodeState]:
    """Every state that each ancestor has in some reconstruction on some tree."""
    found = stem_states(matrix, trees, clades, criterion)
    read = ParsimonyCharacters.of(matrix, criterion)
    for character in characters:
        for row, clade in enumerate(clades):
            for state in members(int(found.inner[row, character])):
                symbol = read.state_names(matrix, character, 1 << state, brief=True)
                yield NodeState(clade, character, symbol)
            if found.inapplicable[row, character]:
                yield NodeState(clade, character, GAP)


def _most_probable(
    matrix: Matrix, characters: Sequence[int], sample: Analysis, model: MkModel, clades: list[int]
) -> Iterator[NodeState]:
    """Each state's posterior probability at each ancestor, on the sampled trees that have it."""
    assert sample.trees is not None and sample.trace is not None
    shapes = sample.trace.get("shape")
    found = posterior_states(matrix, characters, sample.trees, shapes, model, clades)
    for character in characters:
        for clade in clades:
            for state, share in found.get((clade, character), {}).items():
                symbol = UNSEEN if state is None else matrix.symbols[state]
                yield NodeState(clade, character, symbol, round(share, 2))


def ancestral_states(
    engine: Engine, task: Task, analysis: Analysis, rooted: RootedTree, characters: Sequence[int]
) -> list[NodeState]:
    """The states at each node of a consensus, by the method of the analysis that it summarises."""
    matrix, clades = task.matrix, _ancestors(rooted)
    if engine.criterion:
        trees = tracing_trees(task, analysis, engine.criterion, characters)
        return list(_most_parsimonious(matrix, characters, trees, engine.criterion, clades))
    assert engine.model is not None
    return list(_most_probable(matrix, characters, analysis, engine.model, clades))


def _state_names(matrix: Matrix, character: int) -> dict[str, str]:
    """By symbol, the name of each state that a character shows. It may be empty."""
    labels, seen = (
        matrix.state_labels.get(character, {}),
        observed_states(matrix.cells[:, [character]]),
    )
    names = {
        matrix.symbols[state]: labels.get(state, "")
        for state in sorted({*members(int(seen[0])), *labels})
        if state < len(matrix.symbols)
    }
    return names | ({GAP: "inapplicable"} if matrix.gaps[:, character].any() else {})


def scored_states(matrix: Matrix, character: int) -> dict[str, Any]:
    """A character's name, its states' names, and the symbols in each taxon's cell."""
    tips = [
        [GAP] if gap else [matrix.symbols[state] for state in members(int(cell))]
        for cell, gap in zip(matrix.cells[:, character], matrix.gaps[:, character], strict=True)
    ]
    name = matrix.labels.get(character, "")
    return {"name": name, "states": _state_names(matrix, character), "tips": tips}


def state_row(matrix: Matrix, nodes: Nodes, found: NodeState) -> Row:
    clade, character, symbol, probability = found
    return {
        "node": nodes.number(clade),
        "group": nodes.label(clade),
        "character": character + 1,
        "name": matrix.labels.get(character),
        "state": symbol,
        "state_name": _state_names(matrix, character).get(symbol),
        "probability": probability,
    }
