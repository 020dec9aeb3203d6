"""Evolving characters with pyvolve."""

import contextlib
import io
import os
import sys

import numpy as np
import pyvolve

from cladebench.core.matrix import SYMBOLS
from cladebench.core.mk import rate_matrix
from cladebench.core.tree import Tree
from cladebench.simulate.settings import SimulationSettings


def _copy_site(site: pyvolve.Site, _: object) -> pyvolve.Site:
    copy = pyvolve.Site()
    copy.int_seq, copy.rate = site.int_seq, site.rate
    return copy


# pyvolve deep-copies every site on every branch, and the generic way takes most of its time.
pyvolve.Site.__deepcopy__ = _copy_site


def _model(settings: SimulationSettings, states: int, ordered: bool) -> pyvolve.Model:
    rates = {"alpha": settings.gamma_shape, "num_categories": settings.gamma_categories}
    if settings.model == "hky":
        frequencies = np.array([settings.frequencies[base] for base in ("A", "C", "G", "T")])
        parameters = {"kappa": settings.kappa, "state_freqs": frequencies / frequencies.sum()}
        return pyvolve.Model("nucleotide", parameters, **rates)
    custom = {"matrix": rate_matrix(states, ordered), "code": list(SYMBOLS[:states])}
    with contextlib.redirect_stdout(io.StringIO()):
        return pyvolve.Model("custom", custom, save_custom_frequencies=os.devnull, **rates)


def _pyvolve_tree(tree: Tree, rate: float) -> pyvolve.Node:
    assert tree.lengths is not None
    nodes = [pyvolve.Node() for _ in tree.parent]
    for number, node in enumerate(nodes):
        node.name, node.branch_length = str(number), rate * float(tree.lengths[number])
        node.root = number == len(nodes) - 1
        if not node.root:
            nodes[tree.parent[number]].children.append(node)
    return nodes[-1]


def evolve(
    tree: Tree, settings: SimulationSettings, states: int, ordered: bool, count: int, seed: int
) -> np.ndarray:
    """uint8 (nodes, count): the state of every node of the tree for some characters of one kind."""
    before = np.random.get_state()
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + len(tree.parent))  # pyvolve recurses down the tree
    np.random.seed(seed % 2**32)  # it shares characters among rates with NumPy's global stream
    try:
        partition = pyvolve.Partition(models=_model(settings, states, ordered), size=count)
        evolver = pyvolve.Evolver(partitions=partition, tree=_pyvolve_tree(tree, settings.rate))
        evolver(seqfile=None, ratefile=None, infofile=None, seed=seed)
    finally:
        np.random.set_state(before)
        sys.setrecursionlimit(limit)
    numbers = (
        ("ACGT", "\0\1\0\1") if settings.model == "hky" else (SYMBOLS, bytes(range(32)).decode())
    )
    sequences = evolver.get_sequences(anc=True)
    text = "".join(sequences[str(node)] for node in range(len(tree.parent)))
    return np.frombuffer(text.translate(str.maketrans(*numbers)).encode(), np.uint8).reshape(
        -1, count
    )
