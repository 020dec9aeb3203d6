"""Reading trees in Newick, NEXUS and TNT's `tread` format. Nothing here recurses."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import check_size
from cladebench.core.names import check_distinct
from cladebench.core.tree import Tree
from cladebench.formats.commands import (
    NAME,
    QUOTED,
    Command,
    is_nexus,
    split_blocks,
    split_commands,
    unquote,
)
from cladebench.formats.nexus_characters import read_taxa
from cladebench.formats.text import read_text
from cladebench.formats.xread import is_command, is_tnt, read_xread, tnt_commands

_NEWICK = re.compile(rf"[(),]|:[^(),:]*|{QUOTED}|[^(),:\s][^(),:]*")
_TREAD = re.compile(r"[()]|[^()\s,]+")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_TREE_START = re.compile(rf"(?:{QUOTED}|[^='])*+=")


@dataclass(frozen=True)
class WrittenTree:
    """A tree as written: nodes in the order in which they close, and -1 for the root's parent."""

    parents: list[int]
    labels: list[str]
    lengths: list[float]
    tips: list[int]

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


def _parse(tokens: Sequence[str], commas: bool) -> WrittenTree:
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
        elif token[0] == ":" and commas:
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


def _nexus_trees(text: str) -> Iterator[tuple[Command, str, Mapping[str, str]]]:
    taxa: list[str] = []
    for name, commands in split_blocks(text):
        taxa = read_taxa(commands) or taxa
        names = {str(number): taxon for number, taxon in enumerate(taxa, 1)}
        names |= {taxon: taxon for taxon in taxa}
        for command in commands if name == "trees" else ():
            if command.keyword == "translate":
                for entry in re.findall(rf"(?:{QUOTED}|[^,])++", command.text[command.start :]):
                    if words := NAME.findall(entry):
                        names[unquote(words[0])] = unquote(" ".join(words[1:]))
            elif command.keyword in ("tree", "utree"):
                start = _TREE_START.match(command.text)
                if start is None:
                    raise command.error("expected TREE name = (...)")
                yield command, command.text[start.end() :], names


def _tnt_trees(
    text: str, taxa: Sequence[str] | None
) -> Iterator[tuple[Command, str, Mapping[str, str]]]:
    if is_tnt(text, "xread"):
        taxa = read_xread(text).taxa
    for command in tnt_commands(text):
        if is_command(command, "tread"):
            body = re.sub(r"\A\s*\w+\s*('[^']*')?", "", command.text)
            for written in filter(str.strip, body.split("*")):
                tokens = _TREAD.findall(written)
                numbered = all(token in "()" or token.isdigit() for token in tokens)
                if numbered and taxa is None:
                    raise command.error(
                        "the tips are the row numbers of a matrix; name it with --matrix"
                    )
                rows = enumerate(taxa or ()) if numbered else ()
                yield command, written, {str(row): name for row, name in rows}


def parse_labelled_trees(
    text: str,
    taxa: Sequence[str] | None = None,
    choose: Callable[[int], Iterable[int]] | None = None,
) -> Iterator[tuple[Tree, dict[int, str]]]:
    """Each tree with its inner nodes' labels. `taxa` names TNT's numbered tips.

    `choose` picks, given the number of trees, which to read.
    """
    tread = not is_nexus(text) and is_tnt(text, "tread")
    if tread:
        sources = _tnt_trees(text, taxa)
    elif is_nexus(text):
        sources = _nexus_trees(text)
    else:
        commands = (command for command in split_commands(text) if command.text.strip())
        sources = ((command, command.text, {}) for command in commands)
    written = list(sources)
    if not written:
        raise InputError("the file has no trees")
    checked: frozenset[str] = frozenset()
    for index in choose(len(written)) if choose else range(len(written)):
        command, body, names = written[index]
        try:
            tokens = (_TREAD if tread else _NEWICK).findall(body)
            tree, labels = _parse(tokens, commas=not tread).build(names)
            if len(checked) != tree.n_taxa or checked != frozenset(tree.taxa):
                check_distinct(tree.taxa)
                checked = frozenset(tree.taxa)
        except InputError as error:
            raise command.error(f"tree {index + 1}: {error}") from None
        yield tree, labels


def parse_trees(text: str, taxa: Sequence[str] | None = None) -> list[Tree]:
    """The trees in a text.

    >>> parse_trees("((a:1,'b c':2):1,d:3);")[0].taxa
    ('a', 'b c', 'd')
    """
    return [tree for tree, _ in parse_labelled_trees(text, taxa)]


def read_trees(path: str | PathLike[str], taxa: Sequence[str] | None = None) -> list[Tree]:
    """Read a Newick, NEXUS or TNT tree file. `taxa`, a matrix's rows, names TNT's numbered tips."""
    with concerning(path):
        return parse_trees(read_text(Path(path)), taxa)


def read_tree(path: str | PathLike[str], taxa: Sequence[str] | None = None) -> Tree:
    """Read a file that must hold exactly one tree."""
    trees = read_trees(path, taxa)
    if len(trees) > 1:
        raise InputError(f"{path}: the file has {len(trees)} trees, where one is expected")
    return trees[0]
