"""Reading trees from Newick, NEXUS, NeXML, RevBayes and TNT files."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from cladebench.core.errors import InputError, concerning
from cladebench.core.names import check_distinct
from cladebench.core.tree import Tree
from cladebench.formats.brackets import WrittenTree, parse_newick, parse_tread
from cladebench.formats.commands import (
    NAME,
    QUOTED,
    Command,
    is_nexus,
    is_xml,
    split_blocks,
    split_commands,
    unquote,
)
from cladebench.formats.nexus import MATRIX_BLOCKS
from cladebench.formats.nexus_characters import CharactersBlock, TaxaBlocks, find_command
from cladebench.formats.text import read_text
from cladebench.formats.tnt_commands import is_command, is_tnt, tnt_commands
from cladebench.formats.xread import read_xread
lazy from cladebench.formats.nexml_trees import nexml_trees

REVBAYES_HEADER = re.compile(r"(?:#.*\n)*\s*Iteration[\t ,;].*\n")
_TREE_START = re.compile(rf"(?:{QUOTED}|[^='])*+=")
_NUMBERED_TIP = re.compile(r"[(,]\s*[0-9]+\s*[,):]")


class _Source(NamedTuple):
    """The text of one tree, its line if it has one, its grammar, and what its tips stand for."""

    text: str
    line: int | None
    parse: Callable[[str], WrittenTree]
    names: Mapping[str, str]


def _translation(command: Command) -> dict[str, str]:
    names = {}
    for entry in re.findall(rf"(?:(?<![\w.]){QUOTED}|[^,])++", command.text[command.start :]):
        if words := NAME.findall(entry):
            key = unquote(words[0])
            if key in names or len(words) < 2:
                raise command.error(f"TRANSLATE must give {key[:30]!r} one name")
            names[key] = unquote(" ".join(words[1:]))
    return names


def _nexus_trees(text: str) -> Iterator[_Source]:
    taxa_blocks = TaxaBlocks()
    data: list[Command] = []
    for block, commands in split_blocks(text, ("taxa", "trees")):
        if block == "taxa" or (block in MATRIX_BLOCKS and find_command(commands, "taxlabels")):
            taxa_blocks.add(commands)
        elif block in MATRIX_BLOCKS and not data:
            data = commands
        if block != "trees":
            if not block and (stray := next((c for c in commands if c.keyword == "tree"), None)):
                raise stray.error("this TREE is outside any block")
            continue
        taxa = taxa_blocks.linked_to(commands)
        translated = any(command.keyword == "translate" for command in commands)
        if data and not taxa and not translated:
            numbered = any(_NUMBERED_TIP.search(command.text) for command in commands)
            taxa = CharactersBlock(data, []).taxon_names() if numbered else []
        names = {str(number): taxon for number, taxon in enumerate(taxa, 1)}
        names |= {taxon: taxon for taxon in taxa}
        for command in commands:
            if command.keyword == "translate":
                table = _translation(command)
                names = names | {name: name for name in table.values()} | table
            elif command.keyword in ("tree", "utree"):
                start = _TREE_START.match(command.text)
                if start is None:
                    raise command.error("expected TREE name = (...)")
                yield _Source(command.text[start.end() :], command.line(), parse_newick, names)
            elif re.search(r"=\s*\(", command.text):
                raise command.error(f"{command.keyword[:30]!r} holds a tree, but is not TREE")


def _tnt_trees(text: str, taxa: Sequence[str] | None) -> Iterator[_Source]:
    if is_tnt(text, "xread"):
        taxa = read_xread(text).taxa
    rows = {str(row): name for row, name in enumerate(taxa or ())}
    for command in tnt_commands(text):
        if is_command(command, "tread"):
            body = re.sub(r"\A\s*\w+\s*('[^']*')?", "", command.text)
            for written in filter(str.strip, body.split("*")):
                numbered = not re.search(r"[^()\s,0-9]", re.sub(r"=[^()\s,]*", "", written))
                if numbered and taxa is None:
                    raise command.error(
                        "the tips are the row numbers of a matrix; name it with --matrix"
                    )
                yield _Source(written, command.line(), parse_tread, rows if numbered else {})


def _parse_revbayes(row: str) -> WrittenTree:
    """The tree among the fields of a row. Only a tree has brackets, and it ends with ';'."""
    trees = [command for command in split_commands(row) if "(" in command.text]
    if len(trees) != 1:
        raise InputError(f"the row has {len(trees)} trees, where one is expected")
    if not trees[0].finished:
        raise InputError("the tree has no ';' at its end; is the file cut short?")
    return parse_newick(trees[0].text[trees[0].text.index("(") :]).with_ancestors_as_tips()


def _sources(text: str, taxa: Sequence[str] | None) -> Iterator[_Source]:
    if is_xml(text):
        yield from (_Source(tree, None, parse_newick, {}) for tree in nexml_trees(text))
    elif is_nexus(text):
        yield from _nexus_trees(text)
    elif header := REVBAYES_HEADER.match(text):
        rows = enumerate(text[header.end() :].split("\n"), header[0].count("\n") + 1)
        yield from (_Source(row, line, _parse_revbayes, {}) for line, row in rows if row.strip())
    elif is_tnt(text, "tread"):
        yield from _tnt_trees(text, taxa)
    else:
        commands = (command for command in split_commands(text) if command.text.strip())
        yield from (_Source(each.text, each.line(), parse_newick, {}) for each in commands)


def _build(source: _Source) -> tuple[Tree, dict[int, str]]:
    written = source.parse(source.text)
    for tip in written.tips if source.names else ():
        label = written.labels[tip]
        if label not in source.names and label.isdecimal():
            raise InputError(f"no taxon has the number {label[:30]}")
    return written.build(source.names)


class TreeFile:
    """A text whose trees are read only when they are wanted. `taxa` names TNT's numbered tips."""

    def __init__(self, text: str, taxa: Sequence[str] | None = None) -> None:
        self._sources = list(_sources(text, taxa))
        if not self._sources:
            raise InputError("the file has no trees")
        self._checked: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self._sources)

    def tree(self, index: int) -> tuple[Tree, dict[int, str]]:
        """A tree with its inner nodes' labels."""
        source = self._sources[index]
        try:
            tree, labels = _build(source)
            if len(self._checked) != tree.n_taxa or self._checked != frozenset(tree.taxa):
                check_distinct(tree.taxa)
                self._checked = frozenset(tree.taxa)
        except InputError as error:
            line = f"line {source.line}: " if source.line else ""
            raise InputError(f"{line}tree {index + 1}: {error}") from None
        return tree, labels


def parse_labelled_trees(
    text: str,
    taxa: Sequence[str] | None = None,
    choose: Callable[[int], Iterable[int]] | None = None,
) -> Iterator[tuple[Tree, dict[int, str]]]:
    """Each tree of a `TreeFile`. `choose` picks, given the number of trees, which to read."""
    file = TreeFile(text, taxa)
    yield from map(file.tree, choose(len(file)) if choose else range(len(file)))


def parse_trees(text: str, taxa: Sequence[str] | None = None) -> list[Tree]:
    """The trees in a text.

    >>> parse_trees("((a:1,'b c':2):1,d:3);")[0].taxa
    ('a', 'b c', 'd')
    """
    return [tree for tree, _ in parse_labelled_trees(text, taxa)]


def read_trees(path: str | PathLike[str], taxa: Sequence[str] | None = None) -> list[Tree]:
    """Read a Newick, NEXUS, NeXML, RevBayes or TNT tree file.

    `taxa`, the rows of a matrix, names TNT's numbered tips.
    """
    with concerning(path):
        return parse_trees(read_text(Path(path)), taxa)


def read_tree(path: str | PathLike[str], taxa: Sequence[str] | None = None) -> Tree:
    """Read a file that must hold exactly one tree."""
    trees = read_trees(path, taxa)
    if len(trees) > 1:
        raise InputError(f"{path}: the file has {len(trees)} trees, where one is expected")
    return trees[0]
