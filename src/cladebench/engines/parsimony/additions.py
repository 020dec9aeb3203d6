"""The best trees of rounds of random additions, each under weights of its own."""

from typing import NamedTuple

import numpy as np

from cladebench.engines.parsimony.addition_kernels import Round, make_rounds
from cladebench.engines.parsimony.coding import Coded
from cladebench.engines.parsimony.workspace import Work


class Rounds(NamedTuple):
    """What `make_rounds` found. `trees` has each round's best in turn, and `counts` how many."""

    trees: np.ndarray
    counts: np.ndarray
    scores: np.ndarray
    parents: np.ndarray
    kept: np.ndarray


def best_of_rounds(
    coded: Coded, work: Work, plan: Round, weights: np.ndarray, fallback: np.ndarray
) -> Rounds:
    """`weights` has a row for each round. `fallback` is a tree that meets the constraints."""
    count, additions, nodes = len(weights), plan.additions, fallback.shape[1]
    trees, counts = np.empty((count, additions, 3, nodes), np.uint32), np.empty(count, np.int64)
    best, scores = np.empty(count), np.empty(additions)
    scratch = scores, np.empty(nodes, np.uint64), np.empty(nodes), np.empty((nodes, 3), np.uint32)
    parents, kept = np.empty((count, nodes), np.int32), np.zeros((count, nodes), bool)
    make_rounds(coded, work, plan, weights, fallback, trees, counts, best, *scratch, parents, kept)
    return Rounds(trees[np.arange(additions) < counts[:, None]], counts, best, parents, kept)
