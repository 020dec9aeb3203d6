"""Characters laid out for the likelihood kernels.

Characters of one `kind` have the same number of states and ordering. Their distinct patterns
come in groups of 16, one per vector lane. For one rate category, a node's partial likelihoods
hold a vector per state for each group, and then a vector of binary exponents for each. Every lane
has its own exponent, so no rate category need underflow, whatever the size of the tree.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cladebench.engines.bayes.ascertainment import COMPONENT, TERM, Program
from cladebench.models.mk import MkCharacters

LANES = 16
KIND = np.dtype(
    [
        ("states", np.int64),
        ("ordered", np.int64),
        ("groups", np.int64),
        ("start", np.int64),  # of its vectors, within one category of a node
        ("pattern", np.int64),  # its first lane among all patterns
        ("entry", np.int64),  # its first entry in an edge's transition probabilities
        ("cosine", np.int64),  # its start in `Model.cosines`
    ]
)


class Model(NamedTuple):
    """What the kernels know of the data.

    kinds: KIND records. categories: 1 or 4. width: floats in one category of a node.
    exponents: where in those its exponents start.
    weights: float32 (patterns), copies of each. constant: the part of the log likelihood that
    comes from root frequencies and category weights. cosines: cos(pi x / k), x below 2k.
    components, terms, multiplicities, root_weights, ends: see `ascertainment`.
    corrected: float64, the number of characters conditioned on each class in `ends`.
    """

    kinds: np.ndarray
    categories: int
    width: int
    exponents: int
    weights: np.ndarray
    constant: float
    cosines: np.ndarray
    components: np.ndarray
    terms: np.ndarray
    multiplicities: np.ndarray
    root_weights: np.ndarray
    ends: np.ndarray
    corrected: np.ndarray


@dataclass(frozen=True, eq=False)
class Data:
    """A model with its tips.

    tips: float32 (taxa, width). tip_rows: float64 (rows), the same for every taxon.
    entries: transition probabilities per edge and category.
    patterns, classes: per character, its lane and its class in `Model.ends`.
    """

    model: Model
    tips: np.ndarray
    tip_rows: np.ndarray
    entries: int
    patterns: np.ndarray
    classes: np.ndarray


def _tip_vectors(patterns: np.ndarray, states: int) -> np.ndarray:
    """float32 (taxa, groups * states * 16), from uint32 (taxa, patterns)."""
    taxa, count = patterns.shape
    groups = -(-count // LANES)
    padded = np.zeros((taxa, groups * LANES), np.uint32)
    padded[:, :count] = patterns
    cells = padded.reshape(taxa, groups, LANES)
    vectors = np.zeros((taxa, groups, states, LANES), np.float32)
    for state in range(states):
        vectors[:, :, state] = (cells & np.uint32(1 << state) > 0) | (cells == 0)
    return vectors.reshape(taxa, groups * states * LANES)


def lay_out(characters: MkCharacters, categories: int, coding: str, correction: str) -> Data:
    """Arrange characters for the kernels, with the ascertainment correction that `coding` needs."""
    taxa, count = characters.cells.shape
    present = set(zip(characters.states.tolist(), characters.ordered.tolist(), strict=True))
    program = Program()
    kinds, tips, weights = [], [], []
    cosines: list[float] = []
    corrected: list[float] = []
    patterns, classes = np.zeros(count, int), np.zeros(count, int)
    start = lane = entry = 0
    for kind, (states, ordered) in enumerate(sorted(present | {(2, False)})):
        alike = np.flatnonzero((characters.states == states) & (characters.ordered == ordered))
        keys: dict[bytes, int] = {}
        columns = np.ascontiguousarray(characters.cells[:, alike].T)
        which = np.array([keys.setdefault(each.tobytes(), len(keys)) for each in columns], int)
        distinct = np.frombuffer(b"".join(keys), np.uint32).reshape(len(keys), taxa).T
        groups = -(-len(keys) // LANES)
        kinds.append((states, ordered, groups, start, lane, entry, len(cosines)))
        tips.append(_tip_vectors(distinct, states))
        weights.append(np.bincount(which, characters.weights[alike], groups * LANES))
        patterns[alike] = lane + which
        cosines += np.cos(np.pi * np.arange(2 * states) / states).tolist()
        start, lane = start + tips[-1].shape[1], lane + groups * LANES
        entry += states * states if ordered else 2
        if correction == "binary":
            alike = np.arange(count if kind == 0 else 0)
        if coding != "all" and len(alike):
            classes[alike] = len(corrected)
            corrected.append(characters.weights[alike].sum())
            if ordered:
                program.add_ordered(kind, states, coding == "informative")
            else:
                program.add_unordered(kind, states, taxa, coding == "informative")
    tips.append(np.zeros((taxa, lane), np.float32))
    model = Model(
        kinds=np.array(kinds, KIND),
        categories=categories,
        width=start + lane,
        exponents=start,
        weights=np.concatenate(weights).astype(np.float32),
        constant=-float(characters.weights @ np.log(characters.states * categories)),
        cosines=np.array(cosines),
        components=np.array(program.components, COMPONENT),
        terms=np.array(program.terms, TERM),
        multiplicities=np.array(program.multiplicities, float),
        root_weights=np.array(program.weights, float),
        ends=np.array(program.ends, np.int64),
        corrected=np.array(corrected, float),
    )
    return Data(model, np.hstack(tips), np.array(program.tips, float), entry, patterns, classes)
