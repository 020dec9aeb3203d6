"""The arrays that likelihood kernels work on.

A tree is unrooted. Node x has slots 4x, 4x + 1 and 4x + 2 (a tip, only the first), and `link`
gives the slot at the other end of each slot's edge. An inner node keeps one set of partial
likelihoods: that of everything behind the slot that it is `facing`.
"""

from typing import NamedTuple

import numpy as np

from cladebench.compiled.jit import inline
from cladebench.compiled.lanes import aligned_zeros
from cladebench.core.tree import Tree
from cladebench.engines.bayes.model import Data

SPARE_EDGES = 4
SPARE_NODES = 2  # one for a trial join, and one in which to evaluate


class Work(NamedTuple):
    """One thread's tree and partial likelihoods, for n taxa.

    link, edge: int32 (4 * (2n - 2)), each slot's far slot and its edge's number.
    length: float64 (2n - 3), by edge. rates: float64 (4), by category.
    facing: int32 (2n - 2), the slot for which a node's partials hold, or -1.
    partials: float32, flat: one category for each tip, then all for each other node. After the
        tree's nodes come SPARE_NODES, then one for each step of a walk along the tree.
    rows: float64 (nodes, rows, 4), the same for the ascertainment program.
    transitions: float64 (edges + SPARE_EDGES, entries, 4). An unordered kind has two entries,
        exp(-kt / (k - 1)) and the probability of each change; an ordered one, its matrix.
    rounded: the same as float32.
    passed: float64 (2, rows or 64, 4), scratch. todo: int32 (3, 2n), scratch.
    scaled: bool (1), whether partials are rescaled. lowest: int32 (16), the least binary exponents
        that the last evaluation met. unseen: float64 (classes), that evaluation's chance of an
        uncollectable pattern.
    """

    link: np.ndarray
    edge: np.ndarray
    length: np.ndarray
    rates: np.ndarray
    facing: np.ndarray
    partials: np.ndarray
    rows: np.ndarray
    transitions: np.ndarray
    rounded: np.ndarray
    passed: np.ndarray
    todo: np.ndarray
    scaled: np.ndarray
    lowest: np.ndarray
    unseen: np.ndarray


def new_work(data: Data) -> Work:
    n, width = data.tips.shape
    nodes = 2 * n - 2
    every = nodes + SPARE_NODES + n
    partials = aligned_zeros(((n + (every - n) * data.model.categories) * width,), np.float32)
    partials[: n * width] = data.tips.ravel()
    rows = aligned_zeros((every, len(data.tip_rows), 4), float)
    rows[:n] = data.tip_rows[:, None]
    return Work(
        link=np.zeros(4 * nodes, np.int32),
        edge=np.zeros(4 * nodes, np.int32),
        length=np.zeros(nodes - 1),
        rates=np.ones(4),
        facing=np.full(nodes, -1, np.int32),
        partials=partials,
        rows=rows,
        transitions=aligned_zeros((nodes - 1 + SPARE_EDGES, data.entries, 4), float),
        rounded=aligned_zeros((nodes - 1 + SPARE_EDGES, data.entries, 4), np.float32),
        passed=aligned_zeros((2, max(len(data.tip_rows), 64), 4), float),
        todo=np.zeros((3, 2 * n), np.int32),
        scaled=np.ones(1, bool),
        lowest=np.zeros(16, np.int32),
        unseen=np.zeros(len(data.model.ends)),
    )


def slots_of(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """`link` and `edge` for a tree of a `Forest`. Edge i is the one above node i."""
    nodes = np.arange(len(tree.parent) - 1)
    children = np.argsort(tree.parent[:-1], kind="stable")
    places = np.append(np.tile([1, 2], tree.n_taxa - 2), 0)  # the root's third child takes slot 0
    upper = np.empty_like(nodes)
    upper[children] = 4 * tree.parent[children] + places
    link, edge = np.zeros((2, 4 * len(tree.parent)), np.int32)
    link[4 * nodes], link[upper] = upper, 4 * nodes
    edge[4 * nodes] = edge[upper] = nodes
    return link, edge


@inline
def turn(slot: int) -> int:
    """The next slot round an inner node."""
    return slot - 2 if slot & 2 else slot + 1


@inline
def turn_back(slot: int) -> int:
    return slot - 1 if slot & 3 else slot + 2


@inline
def taxon_count(link: np.ndarray) -> int:
    return len(link) // 8 + 1


@inline
def is_inner(link: np.ndarray, slot: int) -> bool:
    return slot >> 2 >= taxon_count(link)
