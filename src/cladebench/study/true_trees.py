"""Where a dataset's true trees come from, and which of their taxa are scored."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path, PurePath

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.names import find_taxa, name_key
from cladebench.core.tree import Tree
from cladebench.formats.samples import USUAL_BURNIN, refuse_weighted, starts_with_burnin
from cladebench.formats.text import read_text
from cladebench.formats.trees import TreeFile
from cladebench.simulate.trees import fossil_tips, with_lengths
from cladebench.study.dataset import EXTANT

_WILDCARD = r"\*\*/|\*|\?|\[[^]]+\]"
_VARYING = re.compile(rf"(\d*(?:(?:{_WILDCARD})\d*)+)")


def resolved(tree: Tree) -> Tree:
    """A true tree, which the scores need to be fully resolved."""
    if tree.n_taxa < 4 or len(tree.splits()) < tree.n_taxa - 3:
        raise InputError("the true tree must be fully resolved, with 4 tips or more")
    return tree


def pairing_key(pattern: str, path: str) -> tuple[str, ...]:
    """What a pattern's wildcards stand for in a path, with any digits beside them.

    For a folder, or one file, that is the file's name without its ending.

    >>> pairing_key("run*/tree_0?.nex", "a/run7/tree_01.nex"), pairing_key("trees", "trees/x.nwk")
    (('7', '01'), ('x',))
    """
    parts = _VARYING.split(Path(pattern).expanduser().as_posix())
    fixed = "(.*)".join(map(re.escape, parts[::2]))
    for start in range(len(path) - 1, -1, -1):  # the shortest end of the path that fits
        at_a_name = start == 0 or path[start - 1] == "/"
        if at_a_name and (found := re.fullmatch(fixed, path[start:])) and any(found.groups()):
            return tuple(group for group in found.groups() if group)
    return (PurePath(path).stem,)


def paired_trees(matrices: Mapping[str, str], pattern: str, trees: Sequence[str]) -> list[str]:
    """The file of each matrix's true tree. `matrices` has the pattern that gave each file."""
    wanted = {path: pairing_key(written, path) for path, written in matrices.items()}
    found: dict[tuple[str, ...], str] = {}
    for path in trees:
        if (other := found.setdefault(pairing_key(pattern, path), path)) != path:
            raise InputError(f"the trees {other} and {path} would pair with the same matrix")
    if len(trees) == 1 and not (_VARYING.search(pattern) and set(found) & set(wanted.values())):
        return [trees[0]] * len(matrices)
    how = "Files pair when their patterns' wildcards stand for the same text"
    for path, key in wanted.items():
        if key not in found:
            raise InputError(f"no file of {pattern!r} is the tree of {path}. {how}")
    for key in sorted(set(found) - set(wanted.values())):
        raise InputError(f"the tree {found[key]} has no matrix. {how}")
    return [found[key] for key in wanted.values()]


class TreeSample:
    """The trees to simulate on that some files hold, after any burn-in."""

    def __init__(self, paths: Sequence[str | Path], burnin: float | None) -> None:
        self._places: list[tuple[Path, TreeFile, int]] = []
        for path in map(Path, paths):
            with concerning(path):
                file = TreeFile(text := read_text(path))
                if len(file) > 1:
                    refuse_weighted(text)
            share = USUAL_BURNIN * starts_with_burnin(text) if burnin is None else burnin
            self._places += ((path, file, n) for n in range(int(share * len(file)), len(file)))
        self._tree, self._order = cache(self._read), cache(self._shuffled)

    def __len__(self) -> int:
        return len(self._places)

    def _read(self, index: int) -> Tree:
        path, file, number = self._places[index]
        with concerning(path):
            tree = file.tree(number)[0]
        with concerning(path if len(file) == 1 else f"{path}: tree {number + 1}"):
            resolved(tree)
            return tree if tree.lengths is None else with_lengths(tree)

    def _shuffled(self, seed: int) -> np.ndarray:
        return np.random.default_rng(seed).permutation(len(self))

    def draw(self, number: int, seed: int) -> tuple[Tree, str]:
        """One of a series of trees, and where it is. None comes twice before all have come."""
        index = int(self._order(seed)[number % len(self)])
        path, file, place = self._places[index]
        return self._tree(index), path.name + (f", tree {place + 1}" if len(file) > 1 else "")


def check_dated(tree: Tree, setting: str) -> None:
    if tree.lengths is None:
        raise InputError(f"{setting} needs a dated tree, and this one has no branch lengths")


def scored_taxa(scored: str | Sequence[str], tree: Tree, taxa: Sequence[str]) -> list[str]:
    """Those of a matrix's taxa that `score_on` means. `tree` still has any that were deleted."""
    with concerning("score_on"):
        if scored == EXTANT:
            check_dated(tree, EXTANT)
            fossils = {name_key(tree.taxa[tip]) for tip in np.flatnonzero(fossil_tips(tree))}
            chosen = [name for name in taxa if name_key(name) not in fossils]
        else:
            chosen = [taxa[row] for row in sorted(set(find_taxa(scored, taxa)))]
        if len(chosen) < 4:
            raise InputError(f"scores need at least 4 taxa, and this leaves {len(chosen)}")
    return chosen
