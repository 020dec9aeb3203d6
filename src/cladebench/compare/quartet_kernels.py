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


@kernel
def list_claims(parent: np.ndarray, n: int, scratch: np.ndarray, claims: np.ndarray) -> int:
    """List a tree's claims, as many as fit. Returns how many there are.

    Tips are put in a circular order in which every branch is a run. The three sets of a claim are
    the branch with the pair, another branch, and all the branches after that one.
    scratch: int32 (5, nodes); its first row receives each node's place in the order.
    claims: int32 (capacity, 2, 3), receives where the three sets start, and their sizes.
    """
    start, size, free, first, following = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    root = len(parent) - 1
    for node in range(root + 1):
        size[node], first[node] = node < n, -1
    for node in range(root):
        size[parent[node]] += size[node]
        following[node], first[parent[node]] = first[parent[node]], node
    start[root] = free[root] = 0
    for node in range(root - 1, -1, -1):
        start[node] = free[node] = free[parent[node]]
        free[parent[node]] += size[node]
    for tip in range(n):
        free[start[tip]] = tip
    count, node = 0, free[0]
    for _ in range(n, root + 1):  # in the order in which they end, to keep each batch together
        while start[node] + size[node] < start[parent[node]] + size[parent[node]]:
            node = free[start[node] + size[node]]
        node = parent[node]
        branch = first[node]
        while branch >= -1:  # -1 is the branch above
            begin = start[branch] if branch >= 0 else (start[node] + size[node]) % n
            width = size[branch] if branch >= 0 else n - size[node]
            other, rest = branch, n - width
            while width > 1:
                other = following[other] if other >= 0 else first[node]
                length = size[other] if other >= 0 else n - size[node]
                if length == rest:
                    break
                if length and count < len(claims):
                    claims[count, 0, 0], claims[count, 1, 0] = begin, width
                    claims[count, 0, 1], claims[count, 1, 1] = (begin + n - rest) % n, length
                    claims[count, 0, 2] = (begin + n - rest + length) % n
                    claims[count, 1, 2] = rest - length
                count, rest = count + (length > 0), rest - length
            branch = following[branch] if branch >= 0 else -2
    return count


@inline
def _longest_run(claims: np.ndarray, n: int, marks: np.ndarray) -> tuple[int, int]:
    """The start and length of the longest run of places that no set of a batch divides."""
    for place in range(n):
        marks[place] = False
    for each in range(3):
        for claim in range(claims.shape[2]):
            start, size = int(claims[0, each, claim]), int(claims[1, each, claim])
            marks[start] = marks[start + size - n * (start + size >= n)] = True
    best = start = int(claims[0, 0, 0])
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
    size = 3 * table.shape[2]
    for at in range(0, size, 4):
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
    n, size = len(places), 3 * table.shape[2]
    for node in range(len(parent)):
        offset = places[node] - run[0] if node < n else 0
        plain[node] = -n if offset + n * (offset < 0) >= run[1] else node < n
    for node in range(len(parent) - 1):
        plain[parent[node]] += plain[node]
    for node in range(n, len(parent)):
        for at in range(0, size if plain[node] < 0 else 0, 4):
            store(table, node * size + at, 0.0)
    for node in range(len(parent) - 1):
        if plain[parent[node]] > 0:
            continue
        if plain[node] > 0:
            _set_row(table, claims, n, node, run[0], plain[node])
        elif node < n:
            _set_row(table, claims, n, node, places[node], 1)
        for at in range(0, size, 4):
            above = parent[node] * size + at
            store(table, above, load(table, above) + load(table, node * size + at))


@inline
def _is_positive(whole: Vector) -> Vector:
    return smaller(larger(whole, 0.0), 1.0)


@inline
def _shared(table: np.ndarray, node: int, claim: int) -> tuple[Vector, Vector, Vector]:
    width = table.shape[2]
    at = 3 * width * node + claim
    return load(table, at), load(table, at + width), load(table, at + 2 * width)


@inline
def _count_node(
    table: np.ndarray, top: int, branches: np.ndarray, count: int, n: int
) -> tuple[int, int]:
    """Twice the same quartets, and four times the different ones, that one node sees.

    Its branches are the subtrees of `branches[:count]`, and all that is not below `top`.
    Floats multiply sooner than 64-bit integers, and are exact up to the limit on tips.
    """
    same = different = spread(0.0)
    for claim in range(0, table.shape[2], 4):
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
    lists: np.ndarray,
    memory: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add one batch of claims to the counts for several collapses of one tree.

    A node is counted again only when a collapse has changed its branches.
    parent: int32 (nodes), as in `Tree`. kept: bool (collapses, nodes), the edges that remain.
    places: int32 (tips), each tip's place in the reference's circular order.
    claims: float64 (2, 3, width), where each claim's three sets start in that order; their sizes.
    Scratch: table float64 (nodes, 3, width); lists int32 (5, nodes); memory int64 (4, nodes).
    totals: int64 (collapses, 2), gains twice the same quartets and four times the different ones.
    """
    n, nodes = len(places), len(parent)
    owner, first, following, branches, plain = lists[0], lists[1], lists[2], lists[3], lists[4]
    run = _longest_run(claims, n, owner)
    _shared_tips(parent, places, claims, run, table, plain)
    key, known_key, same, different = memory[0], memory[1], memory[2], memory[3]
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
