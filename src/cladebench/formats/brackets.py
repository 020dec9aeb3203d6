"""Reading one tree written in brackets, in Newick or as TNT does. Nothing here recurses."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import check_size
from cladebench.core.tree import Tree
from cladebench.formats.commands import QUOTED, unquote

_NEWICK = re.compile(rf"""[(),]|:[^(),:]*|{QUOTED}|"[^"]*"(?=\s*[,):])|[^(),:\s][^(),:]*""")
_TREAD = re.compile(r"[()]|=[^()\s,]*|[^()\s,=]+")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE](-[0-9]{1,3}|\+?0?[0-9]{1,2}))?")
_SLASHED_TAG = re.compile(r":[-\s0-9.?]*/[-\s0-9.?/]*")  # TNT exports its tags where lengths go
_DECIMAL_COMMA = re.compile(r":[0-9]+,[0-9]+[,)]")


@dataclass(frozen=True)
class WrittenTree:
    """A tree as written: nodes in the order in which they close, and -1 for the root's parent."""

    parents: list[int]
    labels: list[str]
    lengths: list[float]
    tips: list[int]

    def with_ancestors_as_tips(self) -> WrittenTree:
        """With each named node that has one child, a sampled ancestor, as a tip of length 0."""
        degree = np.bincount(self.parents[:-1], minlength=len(self.parents))
        ancestors = [node for node in np.flatnonzero(degree == 1).tolist() if self.labels[node]]
        shift = len(ancestors)  # the new tips come first, so that each is before its parent
        parents = [*ancestors, *self.parents]
        return WrittenTree(
            [parent + shift if parent >= 0 else parent for parent in parents],
            [self.labels[node] for node in ancestors]
            + [label if degree[node] != 1 else "" for node, label in enumerate(self.labels)],
            [0.0] * shift + self.lengths,
            [*range(shift), *(tip + shift for tip in self.tips)],
        )

    def build(self, names: Mapping[str, str]) -> tuple[Tree, dict[int, str]]:
        """The tree without single-child nodes, and the labels of its inner nodes."""
        count = len(self.parents)
        degree = np.bincount(self.parents[:-1], minlength=count).tolist()
        kept = self.tips + [node for node in range(count) if degree[node] > 1]
        number = {node: index for index, node in enumerate(kept)}
        parents, lengths = [], []
        for node in kept:
            parent, length = self.parents[node], self.lengths[node]
            while parent >= 0 and degree[parent] == 1:
                parent, length = self.parents[parent], length + self.lengths[parent]
            parents.append(number.get(parent, -1))
            lengths.append(length)
        lengths[-1] = 0.0
        taxa = tuple(names.get(self.labels[tip], self.labels[tip]) for tip in self.tips)
        measured = not all(map(math.isnan, lengths[:-1]))
        tree = Tree(taxa, np.array(parents, np.int32), np.array(lengths) if measured else None)
        inner = kept[len(taxa) :]
        return tree, {number[node]: self.labels[node] for node in inner if self.labels[node]}


def _parse(tokens: Sequence[str], commas: bool, tag_mark: str) -> WrittenTree:
    """`tag_mark` starts the tags, if the tree has any. That of an inner node is its label."""
    tree = WrittenTree([], [], [], [])
    open_groups: list[list[int]] = []

    def add(label: str) -> int:
        tree.parents.append(-1)
        tree.labels.append(label)
        tree.lengths.append(math.nan)
        if open_groups:
            open_groups[-1].append(len(tree.parents) - 1)
        return len(tree.parents) - 1

    previous = ""
    for token in tokens:
        if token in ",)" and (not open_groups or previous in "(,"):
            cause = "a tip has no name" if open_groups else "the brackets do not balance"
            raise InputError(f"{cause}, at a {token!r}")
        if token == "(":
            if (tree.parents and not open_groups) or (commas and previous not in "(,"):
                raise InputError("a ',' or ';' is missing before a '('")
            open_groups.append([])
        elif token == ")":
            children = open_groups.pop()
            node = add("")
            for child in children:
                tree.parents[child] = node
        elif token[0] == tag_mark:
            if previous in "(," or previous[0] == tag_mark:
                raise InputError(f"the tag {token[:30]!r} belongs to no node")
            if tree.tips[-1] != len(tree.labels) - 1:
                tree.labels[-1] = "/".join(filter(None, [tree.labels[-1], token[1:].strip()]))
        elif token[0] == ":" and commas:
            if previous[:1] == ":":
                raise InputError(f"a branch has two lengths, {previous[:30]}{token[:30]}")
            if previous in "(," or not _NUMBER.fullmatch(token[1:].strip()):
                raise InputError(f"{token[1:].strip()[:30]!r} is not a branch length")
            tree.lengths[-1] = float(token[1:])
        elif token != ",":
            label = unquote(" ".join(token.split()))
            if commas and previous == ")":
                tree.labels[-1] = label
            elif not open_groups or (commas and previous not in "(,"):
                raise InputError(f"did not expect {label[:30]!r} here")
            else:
                tree.tips.append(add(label))
        previous = token
    if open_groups:
        raise InputError("the brackets do not balance; is the file cut short?")
    if len(tree.tips) < 2:
        raise InputError("this is not a tree")
    check_size(len(tree.tips), 0)
    return tree


def parse_newick(text: str) -> WrittenTree:
    """A Newick tree, without its comments and its semicolon."""
    tokens = _NEWICK.findall(text)
    if _DECIMAL_COMMA.search(text) and (comma := _DECIMAL_COMMA.search(re.sub(QUOTED, "", text))):
        raise InputError(f"the length {comma[0][1:-1]} needs a decimal point, not a comma")
    tagged = "/" in text and any(map(_SLASHED_TAG.fullmatch, tokens))
    return _parse(tokens, commas=True, tag_mark=":" if tagged else "")


def parse_tread(text: str) -> WrittenTree:
    """One of TNT's trees, in which spaces part the tips and `=` starts a node's tag."""
    if ":" in text and not re.search(r"=\S*:", text):
        raise InputError("a tread tree cannot have a ':'")
    return _parse(_TREAD.findall(text), commas=False, tag_mark="=")
