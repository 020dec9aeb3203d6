"""Matching two trees' splits so that they share the most information (Smith 2020).

The matching is by shortest augmenting paths (Jonker & Volgenant 1987). It takes in one of the
tree's splits at a time and is optimal after each, so one pass scores a whole collapse series.
Information is in whole numbers of `1 / BIT` bits, which lets the loops run in vectors.
"""

import numpy as np

from cladebench.compiled.jit import inline, inner, kernel

BIT = 2**40
BLOCK = 16  # columns come in whole numbers of these
_COLUMN_BITS = 14  # a path's key has its length, then whether its column is taken, then the column
_TAKEN = 1 << (_COLUMN_BITS - 1)
_FAR = 1 << 62
_START = 2 * BIT  # more than any gain, so that no path has a negative length
_NOBODY = _UNKNOWN = -1

# The rows of `work`. Each has a value for every column, which is a split of the reference.
WORK_ROWS = 13
_PRICE = 0  # its dual value
_OWNER = 1  # the row that it is matched with
_KEY = 2  # that of the shortest path to it so far, or _FAR once that is known to be shortest
_TAG = 3  # the low bits of its key, or likewise _FAR
_BEFORE = 4  # the column before it on that path
_LENGTH = 5  # of that path, once it is known
_REACHED = 6  # not by column: the columns whose paths are known
_ENTROPY = 7
_KIND = 8  # by row: the number of tips on the smaller side of its split
_LEADER, _LEAD = 9, 10  # by kind: the row of it that this search has reached soonest, and how soon
_LEAST = 11  # by block: the least of its keys
_SEEN = 12  # by kind: whether its usual gains are known
_MORE, _LESS = range(2)  # the lists of a row: where it gains more than is usual, and less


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
def _relax(gains: np.ndarray, start: int, before: int, work: np.ndarray, column: np.uint64) -> None:
    """Try the path to a column through the row that has these `gains`."""
    key = ((start + work[_PRICE, column] - gains[column]) << _COLUMN_BITS) + work[_TAG, column]
    known = work[_KEY, column]
    work[_BEFORE, column] = before if key < known else work[_BEFORE, column]
    work[_KEY, column] = min(key, known)


@inline
def _find_least(work: np.ndarray, block: int) -> None:
    least = _FAR
    for place in range(BLOCK):
        least = min(least, work[_KEY, np.uint64(BLOCK * block + place)])
    work[_LEAST, block] = least


@inline
def _is_listed(first: np.ndarray, second: np.ndarray, listed: np.ndarray) -> bool:
    """Whether there is room to list the columns in which one row exceeds another.

    The list starts with their number, and is made the first time that it is wanted.
    """
    if listed[0] == _UNKNOWN:
        count = 0
        for column in range(len(first)):
            if first[column] > second[column]:
                count += 1
                if count == len(listed):
                    break
                listed[count] = column
        listed[0] = count
    return listed[0] < len(listed)


@inline
def _go_through(
    row: int, start: int, before: int, gains: np.ndarray, unusual: np.ndarray, work: np.ndarray
) -> None:
    """Try the paths through one row.

    Splits of one size gain alike from all the columns that they do not overlap. So after another of
    its kind, a row can shorten a path only where it gains more than that, or the other less.
    """
    kind, own = work[_KIND, row], gains[row]
    leader, usual = work[_LEADER, kind], gains[len(unusual) + kind]
    more, less, later = unusual[row, _MORE], unusual[leader, _LESS], start >= work[_LEAD, kind]
    if later and _is_listed(own, usual, more) and _is_listed(usual, gains[leader], less):
        for listed in (more, less):
            for place in range(1, listed[0] + 1):
                column = np.uint64(listed[place])
                _relax(own, start, before, work, column)
                block = column // np.uint64(BLOCK)
                work[_LEAST, block] = min(work[_LEAST, block], work[_KEY, column])
        return
    for number in range(len(own)):
        _relax(own, start, before, work, np.uint64(number))
    for number in range(len(own) // BLOCK):
        _find_least(work, number)
    if start < work[_LEAD, kind]:
        work[_LEADER, kind], work[_LEAD, kind] = row, start


@inline
def _match(row: int, gains: np.ndarray, unusual: np.ndarray, work: np.ndarray) -> int:
    """Add a row to the matching, and return how much that adds to its total."""
    price, owner, keys, lengths = work[_PRICE], work[_OWNER], work[_KEY], work[_LENGTH]
    for column in range(len(owner)):
        keys[column] = work[_LEAD, column] = _FAR
        work[_TAG, column] = column + _TAKEN * (owner[column] != _NOBODY)
    reached, column, through, start = 0, _NOBODY, row, _START
    while through != _NOBODY:
        _go_through(through, start, column, gains, unusual, work)
        nearest = _FAR
        for block in range(len(keys) // BLOCK):
            nearest = min(nearest, work[_LEAST, block])
        column = work[_REACHED, reached] = nearest & (_TAKEN - 1)
        keys[column] = work[_TAG, column] = _FAR
        _find_least(work, column // BLOCK)
        lengths[column], through, reached = nearest >> _COLUMN_BITS, owner[column], reached + 1
        if through != _NOBODY:
            start = lengths[column] - price[column] + gains[through, column]
    shortest = lengths[column]
    for each in work[_REACHED, :reached]:
        price[each] += shortest - lengths[each]
    while column != _NOBODY:
        before = work[_BEFORE, column]
        owner[column] = row if before == _NOBODY else owner[before]
        column = before
    return _START - shortest


@inner
def _set_gains(
    size: int,
    common: np.ndarray,
    theirs: np.ndarray,
    x_log_x: np.ndarray,
    work: np.ndarray,
    gains: np.ndarray,
) -> None:
    """The mutual information of a side with so many tips, and some in `common` with each column."""
    n = len(x_log_x) - 1
    entropy, own, rest = _entropy(size, n, x_log_x), np.uint64(size), np.uint64(n - size)
    for column in range(len(gains)):
        both = np.uint64(common[column])
        only = np.uint64(theirs[column]) - both
        joint = x_log_x[both] + x_log_x[own - both] + x_log_x[only] + x_log_x[rest - only]
        gains[column] = entropy + work[_ENTROPY, column] + joint


@kernel
def share_information(
    parent: np.ndarray,
    sizes: np.ndarray,
    nodes: np.ndarray,
    inside: np.ndarray,
    x_log_x: np.ndarray,
    shared: np.ndarray,
    gains: np.ndarray,
    unusual: np.ndarray,
    work: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Match some of a tree's splits with those of the reference.

    Parameters
    ----------
    parent, sizes, nodes
        The tree, and what `list_splits` gives. `nodes` may be in any order.
    inside
        uint16 (tips + 1, columns): whether each tip is on the smaller side of each of the
        reference's splits, and then how many are.
        Empty columns make up at least as many as `nodes`.
    x_log_x
        int64 (tips + 1): x log2(x) / tips.
    shared, gains, unusual, work
        Scratch: uint16 zeros (inner nodes + 1, columns); int64 (splits + tips / 2 + 1, columns);
        int16 (splits, 2, any length); and int64 zeros (WORK_ROWS, columns).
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
        work[_OWNER, column] = _NOBODY
        work[_ENTROPY, column] = _entropy(inside[n, column], n, x_log_x) - x_log_x[n]
    for row in range(len(nodes)):
        size = sizes[nodes[row]]
        kind = work[_KIND, row] = min(size, n - size)
        if not work[_SEEN, kind]:
            work[_SEEN, kind] = True
            _set_gains(kind, shared[-1], inside[n], x_log_x, work, gains[len(nodes) + kind])
        _set_gains(size, shared[nodes[row] - n], inside[n], x_log_x, work, gains[row])
        unusual[row, _MORE, 0] = unusual[row, _LESS, 0] = _UNKNOWN
        totals[row + 1, 0] = totals[row, 0] + _match(row, gains, unusual, work)
        totals[row + 1, 1] = totals[row, 1] + _entropy(size, n, x_log_x)
