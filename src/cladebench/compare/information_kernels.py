"""Matching two trees' splits so that they share the most information (Smith 2020).

The matching is by shortest augmenting paths (Jonker & Volgenant 1987). It takes in one of the
tree's splits at a time and is optimal after each, so one pass scores a whole collapse series.
Information is in whole numbers of `1 / BIT` bits, which lets the loops run in vectors.
"""

import numpy as np

from cladebench.compiled.jit import inline, kernel

BIT = 2**40
_COLUMN_BITS = 14  # a path's key has its length, then whether its column is taken, then the column
_TAKEN = 1 << (_COLUMN_BITS - 1)
_FAR = 1 << 62
_NOBODY = -1

# The rows of `work`. Each has a value for every column, which is a split of the reference.
WORK_ROWS = 7
_PRICE = 0  # its dual value
_OWNER = 1  # the row that it is matched with
_LENGTH = 2  # of the shortest path to it so far
_BEFORE = 3  # the column before it on that path
_TAG = 4  # the low bits of its key, or _FAR once its path is known to be shortest
_REACHED = 5  # not by column: the columns whose paths are known
_ENTROPY = 6


@kernel
def list_splits(parent: np.ndarray, n: int, sizes: np.ndarray, nodes: np.ndarray) -> int:
    """Fill `sizes` with each node's number of tips, and `nodes` with one for each split of the
    unrooted tree. Both are int32 (nodes). Returns how many splits there are."""
    for node in range(len(parent)):
        sizes[node] = node < n
    for node in range(len(parent) - 1):
        sizes[parent[node]] += sizes[node]
    count, beside_root = 0, 0
    for node in range(n, len(parent) - 1):
        size, above = sizes[node], sizes[parent[node]]
        if 1 < size < min(n - 1, above) and not (above == n and size + beside_root == n):
            nodes[count] = node
            count += 1
            if above == n:
                beside_root = size
    return count


@inline
def _entropy(size: int, n: int, x_log_x: np.ndarray) -> int:
    return x_log_x[n] - x_log_x[size] - x_log_x[n - size]


@inline
def _relax(gains: np.ndarray, start: int, before: int, work: np.ndarray) -> int:
    """Try the paths through one row, and return the key of the nearest column not yet reached."""
    price, lengths, previous, tags = work[_PRICE], work[_LENGTH], work[_BEFORE], work[_TAG]
    nearest = _FAR
    for column in range(len(gains)):
        length, known = start + price[column] - gains[column], lengths[column]
        previous[column] = before if length < known else previous[column]
        lengths[column] = length = min(length, known)
        nearest = min(nearest, (length << _COLUMN_BITS) + tags[column])
    return nearest


@inline
def _match(row: int, gains: np.ndarray, work: np.ndarray) -> int:
    """Add a row to the matching, and return how much that adds to its total."""
    price, owner, lengths = work[_PRICE], work[_OWNER], work[_LENGTH]
    for column in range(len(owner)):
        lengths[column] = _FAR
        work[_TAG, column] = column + _TAKEN * (owner[column] != _NOBODY)
    reached, column, through, start = 0, _NOBODY, row, BIT
    while through != _NOBODY:
        column = _relax(gains[through], start, column, work) & (_TAKEN - 1)
        work[_TAG, column], work[_REACHED, reached] = _FAR, column
        reached += 1
        through = owner[column]
        if through != _NOBODY:
            start = lengths[column] - price[column] + gains[through, column]
    shortest = lengths[column]
    for each in work[_REACHED, :reached]:
        price[each] += shortest - lengths[each]
    while column != _NOBODY:
        before = work[_BEFORE, column]
        owner[column] = row if before == _NOBODY else owner[before]
        column = before
    return BIT - shortest


@kernel
def share_information(
    parent: np.ndarray,
    sizes: np.ndarray,
    nodes: np.ndarray,
    inside: np.ndarray,
    x_log_x: np.ndarray,
    shared: np.ndarray,
    gains: np.ndarray,
    work: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Match some of a tree's splits with those of the reference.

    Parameters
    ----------
    parent, sizes, nodes
        The tree, and what `list_splits` gives. `nodes` may be in any order.
    inside
        uint16 (tips + 1, columns): whether each tip is on one side of each of the reference's
        splits, and then how many are. Empty columns make up at least as many as `nodes`.
    x_log_x
        int64 (tips + 1): x log2(x) / tips.
    shared, gains, work
        Scratch: uint16 zeros (inner nodes, columns); int64 (splits, columns) and (WORK_ROWS,
        columns).
    totals
        int64 zeros (splits + 1, 2). Row k gets the mutual information of the first k splits, and
        their entropy.
    """
    n, columns = len(inside) - 1, inside.shape[1]
    for node in range(len(parent) - 1):
        below, above = inside[node] if node < n else shared[node - n], shared[parent[node] - n]
        for column in range(columns):
            above[column] += below[column]
    for column in range(columns):
        work[_PRICE, column], work[_OWNER, column] = 0, _NOBODY
        work[_ENTROPY, column] = _entropy(inside[n, column], n, x_log_x) - x_log_x[n]
    for row in range(len(nodes)):
        size, rest = np.uint64(sizes[nodes[row]]), np.uint64(n - sizes[nodes[row]])
        entropy, common = _entropy(sizes[nodes[row]], n, x_log_x), shared[nodes[row] - n]
        for column in range(columns):
            both = np.uint64(common[column])
            theirs = np.uint64(inside[n, column]) - both
            joint = x_log_x[both] + x_log_x[size - both] + x_log_x[theirs] + x_log_x[rest - theirs]
            gains[row, column] = entropy + work[_ENTROPY, column] + joint
        totals[row + 1, 0] = totals[row, 0] + _match(row, gains, work)
        totals[row + 1, 1] = totals[row, 1] + entropy
