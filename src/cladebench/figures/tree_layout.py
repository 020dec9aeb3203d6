"""Where a tree's nodes go: across the page, and down it.

A tree is given by `children`, each node's from top to bottom. Tips come first and the root last,
and each node is before its parent.
"""

from collections.abc import Mapping, Sequence

import numpy as np

Children = Sequence[Sequence[int]]


def preorder(children: Children) -> list[int]:
    """The nodes from the root, and so the tips from top to bottom."""
    order, stack = [], [len(children) - 1]
    while stack:
        order.append(stack.pop())
        stack += reversed(children[order[-1]])
    return order


def reach(children: Children, lengths: np.ndarray) -> np.ndarray:
    """The distance from the start of each node's branch to its farthest tip."""
    far = lengths.astype(float)
    for node, below in enumerate(children):
        far[node] += max((far[child] for child in below), default=0)
    return far


def depths(children: Children, lengths: np.ndarray) -> np.ndarray:
    """The distance from the start of the root's branch to each node."""
    deep = lengths.astype(float)
    for node in range(len(children) - 1, -1, -1):
        deep[list(children[node])] += deep[node]
    return deep


def aligned(children: Children, choices: Sequence[np.ndarray], width: float) -> np.ndarray:
    """Each node's x in a cladogram whose tips line up at `width`.

    `choices` are lengths for every branch, from the best to the shortest, which must fit. A branch
    is shortened only as far as the longest path through it demands.
    """
    reaches = [reach(children, lengths) for lengths in choices]
    root = len(children) - 1
    stem = choices[0][root]
    stretch = max(1, (width - stem) / (reaches[0][root] - stem))
    x, starts = np.zeros(len(children)), np.zeros(len(children))
    for node in range(root, -1, -1):
        needs = [far[node] for far in reversed(reaches)]
        length = np.interp(width - starts[node], needs, [each[node] for each in reversed(choices)])
        unhurried = width - stretch * (reaches[0][node] - choices[0][node])
        x[node] = max(starts[node] + length, unhurried) if children[node] else width
        starts[list(children[node])] = x[node]
    return x


def stacked(
    children: Children, heights: np.ndarray, forks: Mapping[int, float]
) -> tuple[np.ndarray, float]:
    """Each node's y, and the height of the tree. Each clade has a band of the page to itself.

    Parameters
    ----------
    heights
        Of what is centred on each node's branch, including a tip's name. Its band holds that.
    forks
        By node, the height of an empty strip to leave between its children, on its own level.
    """
    above, below = heights / 2, heights / 2  # how far each band extends from its node
    offsets = np.zeros(len(children))  # from the parent
    for node, clades in enumerate(children):
        if not clades:
            continue
        foot, level = 0.0, None
        for place, child in enumerate(clades):
            if node in forks and place == len(clades) // 2:
                level, foot = foot + forks[node] / 2, foot + forks[node]
            offsets[child] = foot + above[child]
            foot = offsets[child] + below[child]
        if level is None:
            level = (offsets[clades[0]] + offsets[clades[-1]]) / 2
        offsets[list(clades)] -= level
        above[node], below[node] = max(above[node], level), max(below[node], foot - level)
    offsets[-1] = above[-1]
    return depths(children, offsets), float(above[-1] + below[-1])
