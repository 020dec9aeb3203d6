"""Generative trees."""

import random
from dataclasses import replace
from itertools import chain

import numpy as np
lazy from dendropy.model.birthdeath import birth_death_tree

from cladebench.core.errors import InputError
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Tree
from cladebench.simulate.settings import TreeSettings

_PRESENT = 0.995  # a tip this near to the youngest is extant, since written lengths are rounded
_MOST_TRIES = 1000


def depths(tree: Tree) -> np.ndarray:
    """Each node's distance from the root."""
    assert tree.lengths is not None
    found = np.zeros(len(tree.parent))
    for node in range(len(found) - 2, -1, -1):
        found[node] = found[tree.parent[node]] + tree.lengths[node]
    return found


def fossil_tips(tree: Tree) -> np.ndarray:
    """bool (taxa): the tips that end before the youngest."""
    tips = depths(tree)[: tree.n_taxa]
    return np.asarray(tips < _PRESENT * tips.max())


def relaxed(tree: Tree, sd: float, seed: int) -> Tree:
    """A dated tree under an uncorrelated log-normal clock with a mean rate of 1."""
    assert tree.lengths is not None
    rates = np.random.default_rng(seed).lognormal(-(sd**2) / 2, sd, len(tree.lengths))
    return replace(tree, lengths=tree.lengths * rates)


def with_lengths(tree: Tree) -> Tree:
    """A tree to simulate on. If it has no lengths, every edge gets 1."""
    if tree.lengths is None:
        return replace(tree, lengths=np.append(np.ones(len(tree.parent) - 1), 0))
    if not (tree.lengths >= 0).all():
        raise InputError("give every branch of the tree a length of 0 or more, or give none")
    return tree


def _regular(n: int, pectinate: bool) -> np.ndarray:
    parent = np.full(2 * n - 1, -1, np.int32)
    spans, following = [(0, n, -1)], 2 * n - 2
    for first, last, above in spans:
        node = first if last - first == 1 else following
        parent[node] = above
        if last - first > 1:
            following -= 1
            middle = first + 1 if pectinate else (first + last) // 2
            spans += [(first, middle, node), (middle, last, node)]
    return parent


def _birth_death(settings: TreeSettings, seed: int) -> tuple[np.ndarray, np.ndarray]:
    # DendroPy stops at the instant of a birth, so grow one tip too many and undo that birth.
    grown = birth_death_tree(
        settings.birth,
        settings.death,
        num_total_tips=settings.tips + 1,
        is_retain_extinct_tips=True,
        is_assign_extinct_taxa=False,
        is_assign_extant_taxa=False,
        rng=random.Random(seed),
    )
    newest = next(leaf for leaf in grown.leaf_node_iter() if not leaf.edge.length)
    newest.parent_node.clear_child_nodes()
    nodes = [*grown.leaf_node_iter(), *grown.postorder_internal_node_iter()]
    numbers = {node: number for number, node in enumerate(nodes)}
    parent = np.array([numbers.get(node.parent_node, -1) for node in nodes], np.int32)
    return parent, np.array([node.edge.length for node in nodes[:-1]] + [0.0])


def make_tree(settings: TreeSettings, seed: int, extant: int = 0) -> Tree:
    """A rooted binary tree with tips t1, t2 and so on, of which at least so many are extant."""
    taxa = tuple(f"t{number + 1}" for number in range(settings.tips))
    if settings.shape == "birth-death":
        seeds = chain([seed], (derive_seed(seed, number) for number in range(_MOST_TRIES)))
        grown = (Tree(taxa, *_birth_death(settings, each)) for each in seeds)
        if not (tree := next((t for t in grown if (~fossil_tips(t)).sum() >= extant), None)):
            raise InputError(f"hardly any such tree has {extant} extant tips; lower death")
    else:
        tree = with_lengths(Tree(taxa, _regular(settings.tips, settings.shape == "pectinate")))
    if settings.height and tree.lengths is not None:
        return replace(tree, lengths=tree.lengths * settings.height / depths(tree).max())
    return tree
