"""Reading samples of trees, with the log of parameters that goes with them."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.tree import Forest
from cladebench.formats.text import read_text
from cladebench.formats.trees import REVBAYES_HEADER, parse_labelled_trees

USUAL_BURNIN = 0.25  # of a file from MrBayes, BEAST or RevBayes, which starts with its chain
_MRBAYES_NAMES = {
    "Gen": "step",
    "LnL": "log_likelihood",
    "TL": "tree_length",
    "alpha": "shape",
}


def read_trace(path: Path) -> dict[str, np.ndarray]:
    """The columns of one of our trace files or a MrBayes `.p` file, under our names."""
    with concerning(path):
        lines = [line for line in read_text(path).splitlines() if line.strip()[:1] not in "[#"]
        try:
            names = [re.sub(r"\{all\}$", "", name) for name in lines[0].split()]
            values = np.array([line.split() for line in lines[1:]], float).reshape(-1, len(names))
        except ValueError, IndexError:
            raise InputError("this is not a whole table of numbers") from None
        if not np.isfinite(values).all():
            raise InputError("some values are not finite")
    columns = {_MRBAYES_NAMES.get(name, name): values[:, i] for i, name in enumerate(names)}
    return {name: columns[name] for name in _MRBAYES_NAMES.values() if name in columns}


def starts_with_burnin(text: str) -> bool:
    """Whether trees are as MrBayes, BEAST or RevBayes logs them, from the start of a chain."""
    logged = re.search(r"^\s*tree (gen\.|rep\.|STATE_)\d+", text, re.MULTILINE)
    return bool(logged or REVBAYES_HEADER.match(text))


def refuse_weighted(text: str) -> None:
    """Refuse trees that do not each count once."""
    if re.search(r"\[&[Ww]\s", text):
        raise InputError("the trees carry weights, so they are a summary and not a sample")


class Sample(NamedTuple):
    """Some of a file's trees, their places in it, and how many trees it has."""

    forest: Forest
    rows: np.ndarray
    size: int


def parse_sample(text: str, taxa: Sequence[str], choose: Callable[[int], np.ndarray]) -> Sample:
    """The trees that `choose` picks, given their number."""
    picked: list[tuple[np.ndarray, int]] = []

    def pick(count: int) -> list[int]:
        picked.append((choose(count), count))
        return list(picked[0][0])

    refuse_weighted(text)
    forest = Forest.of((tree for tree, _ in parse_labelled_trees(text, taxa, pick)), taxa)
    if forest.lengths is None or not (forest.lengths >= 0).all():
        raise InputError("every branch of every tree needs a length of 0 or more")
    return Sample(forest, *picked[0])


def read_sample(path: Path, taxa: Sequence[str], choose: Callable[[int], np.ndarray]) -> Sample:
    """`parse_sample` for a file."""
    with concerning(path):
        return parse_sample(read_text(path), taxa, choose)


def read_mrbayes_run(
    path: Path, taxa: Sequence[str], most: int
) -> tuple[Forest, dict[str, np.ndarray]]:
    """At most `most` evenly spaced samples of a `.t` file and its `.p` file, after the first."""

    def thinned(count: int) -> np.ndarray:
        return np.arange(count - 1, 0, -max(1, -(-(count - 1) // most)))[::-1]

    forest, rows, count = read_sample(path, taxa, thinned)
    trace = read_trace(path.with_suffix(".p"))
    if len(trace["step"]) != count:
        raise InputError(f"{path.name} and its .p file have different numbers of samples")
    return forest, {name: values[rows] for name, values in trace.items()}
