"""Characters laid out for the likelihood kernels.

Characters of one `kind` have the same number of states and ordering. Their distinct patterns
come in groups of 16, one per vector lane. For one rate category, a node's partial likelihoods
hold a vector per state for each group, and then a vector of binary exponents for each. Every lane
has its own exponent, so no rate category need underflow, whatever the size of the tree. Last come
any vectors that `ascertainment` asks for.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cladebench.engines.bayes.ascertainment import BLOCK, COMPONENT, TERM, Ascertainment
from cladebench.engines.bayes.gamma import CATEGORIES
from cladebench.engines.bayes.vectors import LANES, padded
from cladebench.models.mk import MkCharacters, MkModel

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
_BINARY = 2, False  # always the first kind, since `correction: binary` needs it


class Model(NamedTuple):
    """What the kernels know of the data.

    Attributes
    ----------
    kinds
        KIND records.
    categories
        Of rates: 1 or 4.
    width, exponents, variation
        The floats in one category of a node, and where in those its exponents and its vectors for
        `ascertainment` start.
    weights
        float32 (patterns), copies of each.
    constant
        The part of the log likelihood that comes from root frequencies and category weights.
    cosines
        float64, for each kind of k states, cos(pi x / k) for x below 2k.
    shortcuts
        Whether blocks may take those. Otherwise every block is one class of the program.
    blocks, components, terms
        Records; see `ascertainment`, as for the rest.
    class_weights
        float32 (classes).
    multiplicities, root_weights
        float64 (rows).
    """

    kinds: np.ndarray
    categories: int
    width: int
    exponents: int
    variation: int
    weights: np.ndarray
    constant: float
    cosines: np.ndarray
    shortcuts: bool
    blocks: np.ndarray
    components: np.ndarray
    terms: np.ndarray
    class_weights: np.ndarray
    multiplicities: np.ndarray
    root_weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Data:
    """A model with its tips.

    Attributes
    ----------
    tips, tip_rows
        float32 (taxa, width) and bool (taxa, rows).
    entries
        Transition probabilities per edge and category.
    patterns, classes
        Per character, its lane and its class. Under `coding: all` there are no classes.
    """

    model: Model
    tips: np.ndarray
    tip_rows: np.ndarray
    entries: int
    patterns: np.ndarray
    classes: np.ndarray


def _distinct(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns of an array in order of appearance, and which of them each column is."""
    keys: dict[bytes, int] = {}
    rows = np.ascontiguousarray(columns.T)
    which = np.array([keys.setdefault(row.tobytes(), len(keys)) for row in rows], int)
    return columns[:, np.unique(which, return_index=True)[1]], which


def _tip_vectors(patterns: np.ndarray, states: int) -> np.ndarray:
    """float32 (taxa, groups * states * 16), from uint32 (taxa, patterns)."""
    cells = padded(patterns, 0).reshape(len(patterns), -1, LANES)
    vectors = np.zeros((*cells.shape[:2], states, LANES), np.float32)
    for state in range(states):
        vectors[:, :, state] = (cells & np.uint32(1 << state) > 0) | (cells == 0)
    return vectors.reshape(len(patterns), -1)


def _ascertainment(
    characters: MkCharacters, kinds: list[tuple[int, bool]], model: MkModel
) -> tuple[Ascertainment, np.ndarray]:
    """The blocks that a model's correction needs, and each character's class."""
    scored = model.conditioned_on(characters)
    built = Ascertainment(len(scored), model.coding == "informative", not scored.all())
    classes = np.zeros(len(characters.columns), int)
    for kind, (states, ordered) in enumerate(kinds):
        alike = characters.of_kind(states, ordered)
        if model.correction == "binary":
            alike = np.full_like(alike, (states, ordered) == _BINARY)
        if model.coding != "all" and alike.any():
            distinct, which = _distinct(scored[:, alike])
            weights = np.bincount(which, characters.weights[alike])
            classes[alike] = which + built.add_block(kind, states, ordered, distinct, weights)
    return built, classes


def lay_out(characters: MkCharacters, model: MkModel) -> Data:
    """Arrange the characters that a model sees, and its ascertainment correction."""
    taxa, count = characters.cells.shape
    present = zip(characters.states.tolist(), characters.ordered.tolist(), strict=True)
    kinds = sorted({_BINARY, *present})
    records, tips, weights = [], [], []
    cosines: list[float] = []
    patterns = np.zeros(count, int)
    start = lane = entry = 0
    for states, ordered in kinds:
        alike = characters.of_kind(states, ordered)
        distinct, which = _distinct(characters.cells[:, alike])
        tips.append(_tip_vectors(distinct, states))
        weights.append(padded(np.bincount(which, characters.weights[alike]), 0))
        lanes = len(weights[-1])
        records.append((states, ordered, lanes // LANES, start, lane, entry, len(cosines)))
        patterns[alike] = lane + which
        cosines += np.cos(np.pi * np.arange(2 * states) / states).tolist()
        start, lane = start + tips[-1].shape[1], lane + lanes
        entry += states * states if ordered else 2
    ascertainment, classes = _ascertainment(characters, kinds, model)
    exponents = np.zeros((taxa, lane), np.float32)
    all_tips = np.hstack([*tips, exponents, *ascertainment.tip_vectors])
    categories = CATEGORIES if model.rates == "gamma" else 1
    laid_out = Model(
        kinds=np.array(records, KIND),
        categories=categories,
        width=all_tips.shape[1],
        exponents=start,
        variation=start + lane,
        weights=np.concatenate(weights).astype(np.float32),
        constant=-float(characters.weights @ np.log(characters.states * categories)),
        cosines=np.array(cosines),
        shortcuts=ascertainment.shortcuts,
        blocks=np.array(ascertainment.blocks, BLOCK),
        components=np.array(ascertainment.components, COMPONENT),
        terms=np.array(ascertainment.terms, TERM),
        class_weights=np.array(ascertainment.class_weights, np.float32),
        multiplicities=np.array(ascertainment.multiplicities, float),
        root_weights=np.array(ascertainment.root_weights, float),
    )
    return Data(laid_out, all_tips, np.hstack(ascertainment.tip_rows), entry, patterns, classes)
