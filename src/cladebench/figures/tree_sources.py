"""The tree to draw, with its supports and a title, from an analysis or from any tree file."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.captions import NodeSupports, tree_caption
from cladebench.core.consensus import Consensus
from cladebench.core.errors import InputError, concerning
from cladebench.core.rooting import RootedTree, as_written, root_on
from cladebench.core.support import POSTERIOR, Support
from cladebench.core.tree import Tree, is_trivial, members, side_without
from cladebench.core.words import counted, joined
from cladebench.figures.settings import DrawSettings
from cladebench.formats.node_annotations import NodeAnnotations
from cladebench.formats.samples import USUAL_BURNIN, refuse_weighted, starts_with_burnin
from cladebench.formats.tables import taxa_named
from cladebench.formats.text import read_text
from cladebench.formats.trees import parse_labelled_trees

NO_SUPPORTS = "none"
_LONG_DECIMAL = re.compile(r"(?<![\w.])\d*\.\d{4,}(?:[eE][-+]?\d+)?(?![\w.])")


class TreeToDraw(NamedTuple):
    rooted: RootedTree
    supports: NodeSupports
    title: str = ""
    numbers: Mapping[int, int] = {}  # by split, any that its file gives


def _chosen(wanted: Sequence[str], present: Collection[str]) -> list[str] | None:
    """The supports that were asked for, which must all be there. None means the usual ones."""
    if list(wanted) == [NO_SUPPORTS]:
        return []
    for name in wanted:
        if Support.named(name).source not in present:
            known = f"choose from {joined([*present, NO_SUPPORTS])}"
            raise InputError(f"the tree has no support named {name!r}; {known}")
    return list(wanted) or None


def _rooted(tree: Tree, outgroup: Sequence[str]) -> RootedTree:
    with concerning("outgroup"):
        taxa = taxa_named(outgroup, tree.taxa)
        if len(taxa) in (0, tree.n_taxa):
            raise InputError("it must have some of the taxa, but not all")
    return root_on(tree, taxa)


def from_analysis(analysis: Analysis, settings: DrawSettings) -> TreeToDraw:
    """An analysis's consensus. Unless an outgroup is given, it is rooted as it was written."""
    if settings.tree or settings.consensus:
        raise InputError("an analysis is drawn as its own consensus; to choose, draw its trees.nwk")
    consensus, facts = analysis.reported, analysis.facts
    outgroup = settings.outgroup or facts.whole_outgroup or [facts.outgroup or consensus.taxa[0]]
    supports = NodeSupports.of(consensus, _chosen(settings.supports, consensus.supports))
    return TreeToDraw(_rooted(consensus.tree(), outgroup), supports, tree_caption(facts))


def _number(text: str | None) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return math.nan


def _annotated(
    taxa: tuple[str, ...], fields: Mapping[int, Mapping[str, str]], wanted: Sequence[str]
) -> NodeSupports:
    """Supports by clade, from each clade's annotations."""
    bound = "bremer_upper_bound"
    names = dict.fromkeys(
        name for each in fields.values() for name in each if name not in (bound, "node")
    )
    values = {n: np.array([_number(each.get(n)) for each in fields.values()]) for n in names}
    if POSTERIOR.name in values and not (values[POSTERIOR.name] > 1).any():
        values[POSTERIOR.name] *= 100  # other programs write probabilities, and we percentages
    bounded = frozenset(clade for clade, each in fields.items() if bound in each)
    consensus = Consensus(taxa, tuple(fields), values, upper_bounds=bounded)
    return NodeSupports.of(consensus, _chosen(wanted, names))


def _labelled(labels: Mapping[int, str], wanted: Sequence[str]) -> NodeSupports:
    """Supports by clade, from plain labels, with any long decimals rounded."""
    if _chosen(wanted, ()) == []:
        return NodeSupports()
    rounded = {
        clade: (_LONG_DECIMAL.sub(lambda number: f"{round(float(number[0]), 3):g}", label),)
        for clade, label in labels.items()
    }
    return NodeSupports(values=rounded)


def _one_tree(
    tree: Tree, labels: Mapping[int, str], notes: NodeAnnotations, settings: DrawSettings
) -> TreeToDraw:
    n, clades = tree.n_taxa, tree.clades()
    rooted = _rooted(tree, settings.outgroup) if settings.outgroup else as_written(tree)
    fields = {clades[node]: notes.supports(label) for node, label in labels.items()}
    written = {side_without(clade, n): each.get("node", "") for clade, each in fields.items()}
    numbers = {split: int(number) for split, number in written.items() if number.isdecimal()}
    if any(fields.values()):
        fields.pop(clades[-1], None)  # the root's posterior is always 1
        found = _annotated(tree.taxa, fields, settings.supports)
    else:
        found = _labelled({clades[node]: text for node, text in labels.items()}, settings.supports)
    values = dict(found.values)
    outside: tuple[str, ...] = ()
    if settings.outgroup:  # these described the old root, and not a split
        values = {clade: texts for clade, texts in values.items() if not is_trivial(clade, n)}
    elif rooted.outgroup >= 0:
        outside = values.pop(clades[rooted.outgroup], ())
    # If the old root's two children both have a label, the one that is still a clade counts.
    kept = set(rooted.tree.clades())
    by_split = {side_without(c, n): values[c] for c in sorted(values, key=kept.__contains__)}
    opposed = frozenset(side_without(clade, n) for clade in found.opposed)
    return TreeToDraw(
        rooted, replace(found, values=by_split, opposed=opposed, outgroup=outside), numbers=numbers
    )


def _summary(trees: Sequence[Tree], strict: bool) -> Consensus:
    """The strict or majority-rule consensus, with the mean of any lengths. Polytomies are kept."""
    n, counts = trees[0].n_taxa, Counter[int]()
    totals: dict[int, float] = {}
    measured = all(tree.lengths is not None for tree in trees)
    for tree in trees:
        counts.update(set(tree.node_splits()[:-1]))
        for split, length in (tree.split_lengths() or {}).items():
            totals[split] = totals.get(split, 0) + length
    least = len(trees) if strict else len(trees) // 2 + 1
    splits = tuple(s for s, count in counts.items() if count >= least and not is_trivial(s, n))
    shares = {"frequency": np.array([100 * counts[split] / len(trees) for split in splits])}
    lengths = {split: total / counts[split] for split, total in totals.items()}
    return Consensus(trees[0].taxa, splits, {} if strict else shares, lengths if measured else None)


def _consensus(trees: Sequence[Tree], burnin: float, settings: DrawSettings) -> TreeToDraw:
    first, dropped = trees[0], int(burnin * len(trees))
    kept = [tree.with_taxa(first.taxa, "the first tree") for tree in trees[dropped:]]
    consensus = _summary(kept, settings.consensus == "strict")
    if settings.outgroup:
        rooted = _rooted(consensus.tree(), settings.outgroup)
    else:  # on the smallest group at the first tree's root
        smallest = as_written(first).children()[-1][0]
        rooted = root_on(consensus.tree(), members(first.clades()[smallest]))
    supports = NodeSupports.of(consensus, _chosen(settings.supports, consensus.supports))
    kind = "Strict" if settings.consensus == "strict" else "Majority-rule"
    title = f"{kind} consensus of {counted(len(kept), 'tree')}"
    title += f", after a burn-in of {dropped:,}" if dropped else ""
    names = ("percentage of the trees",) if supports.names else ()
    return TreeToDraw(rooted, replace(supports, names=names), title)


def from_file(path: Path, taxa: Sequence[str] | None, settings: DrawSettings) -> TreeToDraw:
    """A file's only tree, the one that is chosen, or a consensus. `taxa` name TNT's numbers."""
    text = read_text(path)
    if settings.consensus:
        refuse_weighted(text)
        trees = [tree for tree, _ in parse_labelled_trees(text, taxa)]
        usual = USUAL_BURNIN if starts_with_burnin(text) else 0
        return _consensus(trees, usual if settings.burnin is None else settings.burnin, settings)
    title = ""

    def choose(count: int) -> list[int]:
        nonlocal title
        has = f"the file has {counted(count, 'tree')}"
        if settings.tree is None and count > 1:
            raise InputError(f"{has}; give --tree N, or --consensus strict or majority")
        if (number := settings.tree or 1) > count:
            raise InputError(f"{has}, so there is no tree {number}")
        title = f"Tree {number:,} of {count:,}" if count > 1 else ""
        return [number - 1]

    notes = NodeAnnotations(text)
    [(tree, labels)] = parse_labelled_trees(notes.text, taxa, choose)
    return _one_tree(tree, labels, notes, settings)._replace(title=title)
