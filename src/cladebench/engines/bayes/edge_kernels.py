"""Transition probabilities along an edge."""

from cladebench.compiled.jit import inline, inner
from cladebench.compiled.lanes import Vector, item, larger, load, opaque, spread, store, store_short
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.math_kernels import expm1
from cladebench.engines.bayes.model import Model
from cladebench.engines.bayes.workspace import Work

_FLOOR = 1e-15  # of a transition probability, so that a product of two is above TINY


@inline
def entry_at(work: Work, edge: int, entry: int) -> int:
    """Where one of an edge's entries starts, in `work.transitions` or `work.rounded`."""
    return (edge * work.transitions.shape[1] + entry) * CATEGORIES


@inline
def stay_and_change(work: Work, edge: int, entry: int, category: int) -> tuple[Vector, Vector]:
    """An unordered kind's two entries for one category, in every float32 lane."""
    at = entry_at(work, edge, entry) + category
    return spread(item(work.rounded, at)), spread(item(work.rounded, at + CATEGORIES))


@inline
def two_state_message(first: Vector, second: Vector, change: Vector) -> tuple[Vector, Vector]:
    """The likelihoods of two states at the far end of an edge."""
    gap = second - first
    return first + gap * change, second - gap * change


@inline
def _set_entry(work: Work, at: int, values: Vector) -> None:
    store(work.transitions, at, values)
    store_short(work.rounded, at, values)


@inner
def set_edge(model: Model, work: Work, edge: int, length: float) -> None:
    """Compute an edge's transition probabilities, for all four categories at once."""
    waves = work.waves
    time = load(work.rates, 0) * length
    for kind in model.kinds:
        k, start = kind.states, entry_at(work, edge, kind.entry)
        if not kind.ordered:
            change = expm1(time * (-k / (k - 1)))
            _set_entry(work, start, change + 1.0)
            _set_entry(work, start + CATEGORIES, larger(change * (-1 / k), _FLOOR))
            continue
        # The eigenvectors are cosines, so entry (i, j) is wave(i - j) + wave(i + j + 1).
        for distance in range(k + 1):
            store(waves, CATEGORIES * distance, 0.0)
        for mode in range(1, k):
            decay = expm1(time * ((model.cosines[kind.cosine + mode] - 1) * k / (k - 1))) * (1 / k)
            angle = 0
            for distance in range(k + 1):
                at = CATEGORIES * distance
                store(waves, at, load(waves, at) + decay * model.cosines[kind.cosine + angle])
                angle = opaque(angle + mode - (2 * k if angle + mode >= 2 * k else 0))
        for i in range(k):
            for j in range(k):
                mirrored = min(i + j + 1, 2 * k - i - j - 1)
                entry = (
                    load(waves, CATEGORIES * abs(i - j))
                    + load(waves, CATEGORIES * mirrored)
                    + (1.0 if i == j else 0.0)
                )
                _set_entry(work, start + CATEGORIES * (i * k + j), larger(entry, _FLOOR))
