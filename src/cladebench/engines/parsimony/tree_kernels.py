"""Walking and rearranging a tree, without regard to characters. See `workspace` for its form."""

import numpy as np

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.random_kernels import index_hash
from cladebench.engines.parsimony.workspace import LEFT, PARENT, RIGHT


@inline
def tip_count(tree: np.ndarray) -> int:
    return tree.shape[1] // 2 + 1


@inline
def sibling(tree: np.ndarray, node: int) -> int:
    parent = tree[PARENT, node]
    return tree[LEFT, parent] ^ tree[RIGHT, parent] ^ node


@inner
def copy_tree(target: np.ndarray, source: np.ndarray) -> None:
    for field in range(3):
        for node in range(source.shape[1]):
            target[field, node] = source[field, node]


@inline
def replace_child(tree: np.ndarray, parent: int, old: int, new: int) -> None:
    tree[LEFT if tree[LEFT, parent] == old else RIGHT, parent] = new
    tree[PARENT, new] = parent


@inline
def set_children(tree: np.ndarray, node: int, left: int, right: int) -> None:
    tree[LEFT, node] = left
    tree[RIGHT, node] = right
    tree[PARENT, left] = node
    tree[PARENT, right] = node


@inline
def attach(tree: np.ndarray, node: int, joint: int, edge: int) -> None:
    """Hang `node` from the free inner node `joint`, placed on the edge above `edge`."""
    replace_child(tree, tree[PARENT, edge], edge, joint)
    set_children(tree, joint, edge, node)


@inner
def lay_out(tree: np.ndarray, order: np.ndarray, position: np.ndarray, size: np.ndarray) -> int:
    """Fill in the preorder, places and subtree sizes of all nodes but tip 0; return how many."""
    n = tip_count(tree)
    stack = position
    stack[0] = tree[LEFT, 0]
    depth, count = 1, 0
    while depth:
        depth -= 1
        node = stack[depth]
        order[count] = node
        count += 1
        stack[depth] = tree[RIGHT, node]
        stack[depth + 1] = tree[LEFT, node]
        depth += 2 * (node >= n)
    size[0] = 0  # tips have tip 0 for both children
    for place in range(count - 1, -1, -1):
        node = order[place]
        position[node] = place
        size[node] = 1 + size[tree[LEFT, node]] + size[tree[RIGHT, node]]
    return count


@inner
def hash_clades(tree: np.ndarray, order: np.ndarray, hashes: np.ndarray) -> None:
    """Hash the clade below each node of a whole tree."""
    n = tip_count(tree)
    for place in range(len(order) - 2, -1, -1):
        node = order[place]
        below = hashes[tree[LEFT, node]] + hashes[tree[RIGHT, node]]
        hashes[node] = index_hash(node) if node < n else below


@inner
def reconnect(tree: np.ndarray, cut: int, edge: int, root: int) -> None:
    """Make a TBR move: cut above `cut`, reroot that part above `root`, and join it above `edge`.

    `root == cut` leaves the part's root alone, and `edge == cut` leaves it where it hangs.
    """
    if root != cut:
        first = tree[PARENT, root]
        lower, node, above = root, first, cut
        while tree[PARENT, node] != cut:
            upper = tree[PARENT, node]
            tree[LEFT if tree[LEFT, node] == lower else RIGHT, node] = upper
            tree[PARENT, node] = above
            lower, node, above = node, upper, node
        replace_child(tree, node, lower, sibling(tree, node))
        tree[PARENT, node] = above
        set_children(tree, cut, root, first)
    if edge != cut:
        joint = tree[PARENT, cut]
        replace_child(tree, tree[PARENT, joint], joint, sibling(tree, cut))
        attach(tree, cut, joint, edge)


@inner
def export_tree(
    tree: np.ndarray, order: np.ndarray, number: np.ndarray, parents: np.ndarray
) -> None:
    """Write a laid-out tree as a row of a `Forest`; `number` receives each node's new number."""
    n = tip_count(tree)
    following = 2 * n - 3
    parents[0] = following
    for place in range(2 * n - 3):
        node = order[place]
        number[node] = following if node >= n else node
        following -= node >= n
        parents[number[node]] = np.int64(number[tree[PARENT, node]]) if place else -1
