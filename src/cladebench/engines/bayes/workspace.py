"""The arrays that likelihood kernels work on.

A tree is unrooted. Node x has slots 4x, 4x + 1 and 4x + 2 (a tip, only the first), and `link`
gives the slot at the other end of each slot's edge. An inner node keeps one set of partial
likelihoods: that of everything behind the slot that it is `facing`. All the nodes whose
partials hold face towards one node, beside which the tree may then be changed.
"""

from typing import NamedTuple

import numpy as np

from cladebench.compiled.jit import inline, inner, signed
from cladebench.compiled.lanes import aligned_zeros
from cladebench.core.matrix import MAX_STATES
from cladebench.core.tree import Tree
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.model import Data, Model
from cladebench.engines.bayes.vectors import LANES

SLOTS = 4  # numbers set aside for each node, of which it uses up to three
SPARE_EDGES = 1  # for a trial length
SPARE_NODES = 2  # one for a trial join, and one in which to evaluate


class Work(NamedTuple):
    """One thread's tree and partial likelihoods, for n taxa.

    Attributes
    ----------
    link, edge
        int32 (4 * (2n - 2)), each slot's far slot and its edge's number.
    length, rates
        float64 (2n - 3), by edge, and float64 (4), by category.
    facing
        int32 (2n - 2), the slot for which a node's partials hold, or -1.
    partials
        float32, flat: one category for each tip, then all for each other node. After the tree's
        nodes come SPARE_NODES.
    rows
        float64 (nodes, rows, 4), the same for `ascertainment`.
    transitions, rounded
        float64 and float32 (edges + SPARE_EDGES, entries, 4). An unordered kind has two entries,
        exp(-kt / (k - 1)) and the probability of each change; an ordered one, its matrix.
    scaled
        bool (1), whether partials are rescaled.
    lowest
        int32 (16), the least binary exponents that the last evaluation met.
    collectable
        float32 (classes), that evaluation's chance that a character could have been collected.
    left_message, right_message
        float64 (rows, 4), scratch: two nodes' rows at the far ends of their edges.
    waves
        float64 (33, 4), scratch: the sums of cosines in an ordered kind's transitions.
    slot_queue
        int32 (2n), scratch: the slots that a pass over the tree has to visit.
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
    scaled: np.ndarray
    lowest: np.ndarray
    collectable: np.ndarray
    left_message: np.ndarray
    right_message: np.ndarray
    waves: np.ndarray
    slot_queue: np.ndarray


def new_work(data: Data) -> Work:
    n, width = data.tips.shape
    nodes = 2 * n - 2
    every = nodes + SPARE_NODES
    partials = aligned_zeros(((n + (every - n) * data.model.categories) * width,), np.float32)
    partials[: n * width] = data.tips.ravel()
    rows = aligned_zeros((every, data.tip_rows.shape[1], CATEGORIES), float)
    rows[:n] = data.tip_rows[..., None]
    transitions = nodes - 1 + SPARE_EDGES, data.entries, CATEGORIES
    return Work(
        link=np.zeros(SLOTS * nodes, np.int32),
        edge=np.zeros(SLOTS * nodes, np.int32),
        length=np.zeros(nodes - 1),
        rates=np.ones(CATEGORIES),
        facing=np.full(nodes, -1, np.int32),
        partials=partials,
        rows=rows,
        transitions=aligned_zeros(transitions, float),
        rounded=aligned_zeros(transitions, np.float32),
        scaled=np.ones(1, bool),
        lowest=np.zeros(LANES, np.int32),
        collectable=np.ones(len(data.model.class_weights), np.float32),
        left_message=aligned_zeros(rows.shape[1:], float),
        right_message=aligned_zeros(rows.shape[1:], float),
        waves=aligned_zeros((MAX_STATES + 1, CATEGORIES), float),
        slot_queue=np.zeros(2 * n, np.int32),
    )


def slots_of(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """`link` and `edge` for a tree of a `Forest`. Edge i is the one above node i."""
    nodes = np.arange(len(tree.parent) - 1)
    children = np.argsort(tree.parent[:-1], kind="stable")
    places = np.append(np.tile([1, 2], tree.n_taxa - 2), 0)  # the root's third child takes slot 0
    upper = np.empty_like(nodes)
    upper[children] = SLOTS * tree.parent[children] + places
    link, edge = np.zeros((2, SLOTS * len(tree.parent)), np.int32)
    link[SLOTS * nodes], link[upper] = upper, SLOTS * nodes
    edge[SLOTS * nodes] = edge[upper] = nodes
    return link, edge


@inline
def node_of(slot: int) -> int:
    return slot >> 2  # divides by SLOTS


@inline
def turn(slot: int) -> int:
    """The next slot round an inner node."""
    return slot - 2 if slot & 2 else slot + 1


@inline
def turn_back(slot: int) -> int:
    return slot - 1 if slot & 3 else slot + 2


@inline
def taxon_count(link: np.ndarray) -> int:
    return len(link) // (2 * SLOTS) + 1


@inline
def is_inner(link: np.ndarray, slot: int) -> bool:
    return node_of(slot) >= taxon_count(link)


@inner
def unface(work: Work, facing: np.ndarray, slot: int) -> int:
    """Mark as stale an inner slot's node, and every node that does not face towards it.

    `work.slot_queue` receives that slot, and then the slot that each of the others should face,
    nearest first. Gives their number.
    """
    link, queue = work.link, work.slot_queue
    queue[0], count, index = slot, 1, 0
    while index < count:
        start = signed(queue[index])
        facing[node_of(start)] = -1
        side = turn(start) if index else start
        while True:
            end = link[side]
            queue[count] = end
            count += is_inner(link, end) & (facing[node_of(end)] != end)
            side = turn(side)
            if side == start:
                break
        index += 1
    return count


@inline
def star_node(work: Work) -> int:
    """The spare node in which a tree is evaluated."""
    return len(work.facing) + 1


@inline
def place_of(model: Model, work: Work, node: int) -> tuple[int, int]:
    """Where a node's partials start, and the distance between its categories."""
    n = taxon_count(work.link)
    if node < n:
        return node * model.width, 0
    return (n + (node - n) * model.categories) * model.width, model.width


@inline
def row_at(work: Work, node: int, row: int) -> int:
    """Where one of a node's rows starts in `work.rows`."""
    return (node * work.rows.shape[1] + row) * CATEGORIES
