"""Slow, plain calculations that share no code with the engines."""

from functools import cache
from itertools import combinations, product

import numpy as np
from scipy import stats
from scipy.linalg import expm

from cladebench.core.tree import Forest, Tree


@cache
def all_split_sets(n):
    """Every unrooted binary tree, as the clades that lack taxon 0, tips included."""
    if n == 3:
        return [frozenset({0b010, 0b100, 0b110})]
    tip = 1 << (n - 1)
    return [
        frozenset({c | tip if c & edge == edge else c for c in clades} | {edge, tip})
        for clades in all_split_sets(n - 1)
        for edge in clades
    ]


@cache
def all_trees(taxa):
    return Forest.of((Tree.from_splits(taxa, each) for each in all_split_sets(len(taxa))), taxa)


def allowed_states(cell, k):
    return [state for state in range(k) if not cell or cell >> state & 1]


def best_reconstructions(tree, column, ordered):
    """The fewest steps, and every assignment of states to nodes that has them."""
    k = max(int(column.max()).bit_length(), 1)
    choices = [allowed_states(cell, k) for cell in column]
    choices += [range(k)] * (len(tree.parent) - len(column))
    states = np.array(list(product(*choices)))
    changes = np.abs(states[:, :-1] - states[:, tree.parent[:-1]])
    steps = (changes if ordered else changes > 0).sum(axis=1)
    return steps.min(), states[steps == steps.min()]


def quartet_counts(tree, reference):
    """Same, different, unresolved in the tree, and resolved in the tree alone."""

    def pairing(clades, four):
        for clade in clades:
            inside = {taxon for taxon in four if clade >> taxon & 1}
            if len(inside) == 2:
                return frozenset(inside if four[0] in inside else set(four) - inside)

    counts = [0, 0, 0, 0]
    ours, theirs = tree.clades(), reference.clades()
    for four in combinations(range(tree.n_taxa), 4):
        a, b = pairing(ours, four), pairing(theirs, four)
        counts[2 if a is None else 3 if b is None else int(a != b)] += 1
    return tuple(counts)


def category_rates(shape):
    """The mean of each quarter of a gamma distribution."""
    if shape is None:
        return np.ones(1)
    cuts = stats.gamma.ppf(np.linspace(0, 1, 5), shape, scale=1 / shape)
    return 4 * np.diff(stats.gamma.cdf(cuts, shape + 1, scale=1 / shape))


def mk_rates(k, ordered):
    neighbours = np.eye(k, k=1) + np.eye(k, k=-1)
    q = neighbours * k / (2 * (k - 1)) if ordered else (1 - np.eye(k)) / (k - 1)
    return q - np.diag(q.sum(axis=1))


@cache
def mk_transitions(k, ordered, time):
    return expm(mk_rates(k, ordered) * time)


def log_chances(tree, columns, k, ordered, rates):
    """The log probability of each of some columns of cells, (taxa, columns)."""
    by_rate = []
    for rate in rates:
        partials = np.ones((len(tree.parent), columns.shape[1], k))
        partials[: tree.n_taxa] = (columns[..., None] >> np.arange(k) & 1) | (columns == 0)[
            ..., None
        ]
        logs = np.zeros(columns.shape[1])
        for node, parent in enumerate(tree.parent[:-1]):
            partials[parent] *= partials[node] @ mk_transitions(
                k, ordered, rate * tree.lengths[node]
            )
            scale = partials[parent].max(axis=1)
            partials[parent] /= scale[:, None]
            logs += np.log(scale)
        by_rate.append(logs + np.log(partials[-1].mean(axis=1)))
    return np.logaddexp.reduce(by_rate, axis=0) - np.log(len(rates))


def is_collectable(states, ordered, coding):
    """Whether a coding keeps a character, given the states of its scored taxa."""
    if coding == "variable":
        return len(set(states)) > 1
    if ordered:
        return any(2 <= sum(state > cut for state in states) <= len(states) - 2 for cut in states)
    return sum(states.count(state) > 1 for state in set(states)) > 1


def log_collectable(tree, scored, k, ordered, coding, rates):
    """Summed over every pattern of the taxa in `scored`, a tuple of bools, that a coding keeps.

    Where those are too many, it is 1 less the sum over the constant patterns.
    """
    count = sum(scored)
    if coding == "all":
        return 0
    if coding == "variable" and k**count > 5000:
        constant = np.outer(scored, 1 << np.arange(k))
        return np.log1p(-np.exp(log_chances(tree, constant, k, ordered, rates)).sum())
    kept = [p for p in product(range(k), repeat=count) if is_collectable(p, ordered, coding)]
    patterns = np.zeros((tree.n_taxa, len(kept)), int)
    patterns[list(scored)] = 1 << np.array(kept).T
    return np.logaddexp.reduce(log_chances(tree, patterns, k, ordered, rates))


def character_logs(tree, characters, coding, correction, shape):
    """Each character's corrected log likelihood, times its weight."""
    rates, logs = category_rates(shape), []
    condition = cache(lambda *given: log_collectable(tree, *given, coding, rates))
    for c, (k, ordered) in enumerate(zip(characters.states, characters.ordered, strict=True)):
        own = log_chances(tree, characters.cells[:, [c]], k, ordered, rates)[0]
        scored = [True] * tree.n_taxa
        if correction == "per-character":
            scored = [len(allowed_states(cell, k)) < int(k) for cell in characters.cells[:, c]]
        kind = (2, False) if correction == "binary" else (int(k), ordered)
        logs.append(characters.weights[c] * (own - condition(tuple(scored), *kind)))
    return np.array(logs)


def binary_chances(parent, column, decays):
    """A two-state column's probability, for (edges, ...) values of exp(-2t)."""
    n = len(column)
    pairs = [[float(cell != 2), float(cell != 1)] for cell in column] + [[1, 1]] * (len(parent) - n)
    for node, above in enumerate(parent[:-1]):
        a, b = pairs[node]
        mean, half = (a + b) / 2, decays[node] * (a - b) / 2
        pairs[above] = [pairs[above][0] * (mean + half), pairs[above][1] * (mean - half)]
    return (pairs[-1][0] + pairs[-1][1]) / 2


def split_shares(forest, weights):
    """Each split's percentage of some weighted trees."""
    shares = {}
    for tree, weight in zip(forest, weights / weights.sum(), strict=True):
        for split in tree.splits():
            shares[split] = shares.get(split, 0) + 100 * weight
    return shares
