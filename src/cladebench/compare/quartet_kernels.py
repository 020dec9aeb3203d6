"""Counting shared and differing quartets without listing them.

A resolved quartet ab|cd is seen from two nodes of a tree: at each, one pair lies in one branch
and the other two tips in two other branches. A `claim` is such a choice of branches in the
reference, given as three sets of tips. Its quartets are counted against each node of the other
tree from the number of tips that the three sets share with each of that node's branches
(after Christiansen et al. 2006).

Claims come in batches from one part of the reference, so most tips lie in a `run` that none of
their sets divides. A node is `plain` if only such tips are below it, and then it sees nothing.
"""

import numpy as np

from cladebench.compiled.jit import inline, kernel
from cladebench.compiled.lanes import Vector, larger, load, opaque, smaller, spread, store, total
from cladebench.compiled.random_kernels import index_hash

START, SIZE = range(2)  # what a claim says of each set: a run of places in the circular order
PAIR, OTHER, REST = range(3)  # its sets: the branch with the pair, another, and all after that
SETS = 3
LANES = 4  # claims in a vector
_ABOVE, _NO_MORE = -1, -2  # after a node's children comes the branch above it, and then no more

# The rows of `layout`, the scratch of `list_claims`. Each has a value for every node.
LAYOUT_ROWS = 6
PLACE = 0  # the place of its first tip in the circular order
_TIPS = 1  # its number of tips
_FREE = 2  # the first place below it that is not yet given out
_TIP_AT = 3  # by place, and not by node: the tip that is there
_CHILD = 4  # its first child
_SIBLING = 5  # its next sibling

# The rows of `shape`, which describes the collapse that `count_quartets` is working on.
SHAPE_ROWS = 5
_OWNER = 0  # the node that it is collapsed into, or itself
_FIRST = 1  # its first child
_FOLLOWING = 2  # its next sibling
_PLAIN = 3  # its number of tips if it is plain, and otherwise below 0
_BRANCHES = 4  # not by node: the children of the node being counted

# The rows of `memory`, which spares `count_quartets` from counting a node again.
MEMORY_ROWS = 4
_KEY = 0  # a hash of its branches in this collapse
_KNOWN_KEY = 1  # that hash when it was last counted
_SAME, _DIFFERENT = 2, 3  # the counts that it had then


@kernel
def list_claims(parent: np.ndarray, n: int, layout: np.ndarray, claims: np.ndarray) -> int:
    """List a tree's claims, as many as fit. Returns how many there are.

    Tips are put in a circular order in which every branch is a run. The three sets of a claim are
    the branch with the pair, another branch, and all the branches after that one.
    layout: int32 (LAYOUT_ROWS, nodes), whose row PLACE receives each node's place in the order.
    claims: int32 (capacity, 2, 3), receives where the three sets start, and their sizes.
    """
    start, size, free, tip_at = layout[PLACE], layout[_TIPS], layout[_FREE], layout[_TIP_AT]
    first, following = layout[_CHILD], layout[_SIBLING]
    root = len(parent) - 1
    for node in range(root + 1):
        size[node], first[node] = node < n, _ABOVE
    for node in range(root):
        size[parent[node]] += size[node]
        following[node], first[parent[node]] = first[parent[node]], node
    start[root] = free[root] = 0
    for node in range(root - 1, -1, -1):
        start[node] = free[node] = free[parent[node]]
        free[parent[node]] += size[node]
    for tip in range(n):
        tip_at[start[tip]] = tip
    count, node = 0, tip_at[0]
    for _ in range(n, root + 1):  # in the order in which they end, to keep each batch together
        while start[node] + size[node] < start[parent[node]] + size[parent[node]]:
            node = tip_at[start[node] + size[node]]
        node = parent[node]
        branch = first[node]
        while branch != _NO_MORE:
            begin = start[branch] if branch >= 0 else (start[node] + size[node]) % n
            width = size[branch] if branch >= 0 else n - size[node]
            other, rest = branch, n - width
            while width > 1:
                other = following[other] if other >= 0 else first[node]
                length = size[other] if other >= 0 else n - size[node]
                if length == rest:
                    break
                if length and count < len(claims):
                    claims[count, START, PAIR], claims[count, SIZE, PAIR] = begin, width
                    claims[count, START, OTHER] = (begin + n - rest) % n
                    claims[count, SIZE, OTHER] = length
                    claims[count, START, REST] = (begin + n - rest + length) % n
                    claims[count, SIZE, REST] = rest - length
                count, rest = count + (length > 0), rest - length
            branch = following[branch] if branch >= 0 else _NO_MORE
    return count


@inline
def _longest_run(claims: np.ndarray, n: int, marks: np.ndarray) -> tuple[int, int]:
    """The start and length of the longest run of places that no set of a batch divides."""
    for place in range(n):
        marks[place] = False
    for each in range(SETS):
        for claim in range(claims.shape[2]):
            start, size = int(claims[START, each, claim]), int(claims[SIZE, each, claim])
            marks[start] = marks[start + size - n * (start + size >= n)] = True
    best = start = int(claims[START, PAIR, 0])
    longest = 0
    for place in range(start + 1, start + n + 1):
        if marks[place - n * (place >= n)]:
            if place - start > longest:
                best, longest = start % n, place - start
            start = place
    return best, longest


@inline
def _set_row(
    table: np.ndarray, claims: np.ndarray, n: int, node: int, place: int, tips: int
) -> None:
    """Give a node the counts of so many tips that are in the same sets as the one at `place`."""
    size = SETS * table.shape[2]
    for at in range(0, size, LANES):
        offset = place - load(claims, at)
        offset += n * _is_positive(0.0 - offset)
        store(table, node * size + at, tips * _is_positive(load(claims, size + at) - offset))


@inline
def _shared_tips(
    parent: np.ndarray,
    places: np.ndarray,
    claims: np.ndarray,
    run: tuple[int, int],
    table: np.ndarray,
    plain: np.ndarray,
) -> None:
    """Count the tips below each plain node, which others mark by a number below 0.

    The table is filled for those others and their children.
    """
    n, size = len(places), SETS * table.shape[2]
    for node in range(len(parent)):
        offset = places[node] - run[0] if node < n else 0
        plain[node] = -n if offset + n * (offset < 0) >= run[1] else node < n
    for node in range(len(parent) - 1):
        plain[parent[node]] += plain[node]
    for node in range(n, len(parent)):
        for at in range(0, size if plain[node] < 0 else 0, LANES):
            store(table, node * size + at, 0.0)
    for node in range(len(parent) - 1):
        if plain[parent[node]] > 0:
            continue
        if plain[node] > 0:
            _set_row(table, claims, n, node, run[0], plain[node])
        elif node < n:
            _set_row(table, claims, n, node, places[node], 1)
        for at in range(0, size, LANES):
            above = parent[node] * size + at
            store(table, above, load(table, above) + load(table, node * size + at))


@inline
def _is_positive(whole: Vector) -> Vector:
    return smaller(larger(whole, 0.0), 1.0)


@inline
def _shared(table: np.ndarray, node: int, claim: int) -> tuple[Vector, Vector, Vector]:
    width = table.shape[2]
    at = SETS * width * node + claim
    return load(table, at), load(table, at + OTHER * width), load(table, at + REST * width)


@inline
def _count_node(
    table: np.ndarray, top: int, branches: np.ndarray, count: int, n: int
) -> tuple[int, int]:
    """Twice the same quartets, and four times the different ones, that one node sees.

    Its branches are the subtrees of `branches[:count]`, and all that is not below `top`.
    Floats multiply sooner than 64-bit integers, and are exact up to the limit on tips.
    """
    same = different = spread(0.0)
    for claim in range(0, table.shape[2], LANES):
        all_a, all_b, all_c = _shared(table, len(table) - 1, claim)
        a, b, c = _shared(table, top, claim)
        above = a, b, c = all_a - a, all_b - b, all_c - c
        ab, ac, bc = a * b, a * c, b * c  # summed over all branches
        for index in range(count):
            a, b, c = _shared(table, branches[opaque(index)], claim)
            ab, ac, bc = ab + a * b, ac + a * c, bc + b * c
        for index in range(count + 1):
            if index < count and branches[index] < n:  # one tip cannot be a pair
                continue
            a, b, c = _shared(table, branches[opaque(index)], claim) if index < count else above
            # Each term pairs two tips in this branch with two in two other branches.
            same += a * (a - 1.0) * ((all_b - b) * (all_c - c) - bc + b * c)
            first = b * ((all_a - a) * (all_c - c) - ac + a * c)
            different += a * (first + c * ((all_a - a) * (all_b - b) - ab + a * b))
    return int(total(same)) // 2, int(total(different))


@kernel
def count_quartets(
    parent: np.ndarray,
    kept: np.ndarray,
    places: np.ndarray,
    claims: np.ndarray,
    table: np.ndarray,
    shape: np.ndarray,
    memory: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add one batch of claims to the counts for several collapses of one tree.

    A node is counted again only when a collapse has changed its branches.
    parent: int32 (nodes), as in `Tree`. kept: bool (collapses, nodes), the edges that remain.
    places: int32 (tips), each tip's place in the reference's circular order.
    claims: float64 (2, 3, width), where each claim's three sets start in that order; their sizes.
    table: float64 (nodes, 3, width), scratch for the tips that nodes share with each set.
    shape: int32 (SHAPE_ROWS, nodes). memory: int64 (MEMORY_ROWS, nodes).
    totals: int64 (collapses, 2), gains twice the same quartets and four times the different ones.
    """
    n, nodes = len(places), len(parent)
    owner, plain, branches = shape[_OWNER], shape[_PLAIN], shape[_BRANCHES]
    first, following = shape[_FIRST], shape[_FOLLOWING]
    run = _longest_run(claims, n, branches)
    _shared_tips(parent, places, claims, run, table, plain)
    key, known_key = memory[_KEY], memory[_KNOWN_KEY]
    same, different = memory[_SAME], memory[_DIFFERENT]
    for node in range(nodes):
        known_key[node] = 0
    for collapse in range(len(kept)):
        for node in range(nodes - 1, -1, -1):
            stays = node < n or node == nodes - 1 or kept[collapse, node]
            owner[node] = node if stays else owner[parent[node]]
            first[node], key[node] = -1, 1
            if stays and node < nodes - 1:
                above = owner[parent[node]]
                following[node], first[above] = first[above], node
                key[above] += np.int64(index_hash(node))
        for node in range(n, nodes):
            if owner[node] != node or plain[node] > 0:
                continue
            if key[node] != known_key[node]:
                count, branch = 0, first[node]
                while branch >= 0:
                    if plain[parent[branch]] > 0:
                        _set_row(table, claims, n, branch, run[0], plain[branch])
                    branches[count], count, branch = branch, count + 1, following[branch]
                same[node], different[node] = _count_node(table, node, branches, count, n)
                known_key[node] = key[node]
            totals[collapse, 0] += same[node]
            totals[collapse, 1] += different[node]
