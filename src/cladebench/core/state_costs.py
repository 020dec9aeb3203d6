"""Step matrices and character-state trees as people write them, with symbols for states."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cladebench.core.characters import observed_states
from cladebench.core.errors import InputError
from cladebench.core.matrix import MAX_STATES, SYMBOLS, Matrix, as_ranges
from cladebench.core.step_matrices import StepMatrix

STEP_MATRIX = "step matrix"  # how the description of one that cannot be analysed starts
UNNAMED = ""  # the symbol of a node of a character-state tree that has none
_COST = re.compile(r"-?(?:[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)")


class StateCosts(NamedTuple):
    """Costs as they are written: a row, and a column, for each symbol.

    The message of an error in them follows the words "a step matrix that".
    """

    symbols: Sequence[str]
    rows: Sequence[Sequence[float]]

    @classmethod
    def from_words(cls, symbols: Sequence[str], rows: Iterable[Sequence[str]]) -> StateCosts:
        """From a word for each cost: a number, `i` for infinity, or `.` on the diagonal."""

        def cost(word: str, diagonal: bool) -> float:
            if diagonal and word in (".", "-"):
                return 0
            if word.lower() in ("i", "inf"):
                return np.inf
            if not _COST.fullmatch(word):
                raise InputError(f"has {word[:30]!r} for a cost")
            return float(word)

        costs = [[cost(word, i == j) for j, word in enumerate(row)] for i, row in enumerate(rows)]
        return cls(symbols, costs)

    @classmethod
    def from_edges(cls, symbols: Sequence[str], edges: Sequence[tuple[int, int]]) -> StateCosts:
        """From a character-state tree, in which each edge between two symbols is one step."""
        if len(symbols) > MAX_STATES:
            raise InputError(f"has more than {MAX_STATES} states")
        steps = np.where(np.eye(len(symbols)), 0, np.inf)
        for a, b in edges:
            steps[a, b] = steps[b, a] = 1
        for middle in range(len(symbols)):
            steps = np.minimum(steps, steps[:, [middle]] + steps[middle])
        if np.isinf(steps).any():
            raise InputError("does not join all its states")
        return cls(symbols, steps.tolist())

    @classmethod
    def from_tree(cls, text: str) -> StateCosts:
        """From a character-state tree in parentheses. A node's symbol follows its descendants.

        >>> symbols, rows = StateCosts.from_tree("((2)1,3)0")
        >>> symbols, rows[0]
        (['2', '1', '3', '0'], [0.0, 1.0, 3.0, 2.0])
        """
        symbols: list[str] = []
        edges: list[tuple[int, int]] = []
        siblings: list[list[int]] = [[]]  # the nodes so far within each open parenthesis
        previous = ","
        for token in re.findall(r"\)[^(),]?|.", "".join(text.split())):
            opens, closes = token == "(", token[0] == ")"
            follows_node = closes or token == ","
            if follows_node == (previous in "(,") or (follows_node and len(siblings) == 1):
                raise InputError("is not a tree of states such as ((2,3)1)0")
            if opens:
                siblings.append([])
            elif token != ",":
                edges += [(child, len(symbols)) for child in (siblings.pop() if closes else ())]
                siblings[-1].append(len(symbols))
                symbols.append(token.removeprefix(")"))
            previous = token
        if len(siblings) > 1 or not edges:
            raise InputError("is not a tree of states such as ((2,3)1)0")
        return cls.from_edges(symbols, edges)

    def numbered(self, symbols: str) -> tuple[StepMatrix, str]:
        """These costs for a matrix with some symbols, and those symbols with any that it lacks."""
        costs, states = StepMatrix.of(self.rows), {}
        if costs.n_states > MAX_STATES:
            raise InputError(f"has more than {MAX_STATES} states")
        for place, symbol in enumerate(self.symbols):
            if symbol in ("-", "?"):
                raise InputError(f"gives costs for {symbol!r}")
            if symbol != UNNAMED:
                known = next((s for s in (symbol, symbol.swapcase()) if s in symbols), symbol)
                symbols += "" if known in symbols else known
                states[place] = symbols.index(known)
        named = set(states.values())
        if len(named) < len(states):
            raise InputError("lists a state twice")
        for place, symbol in enumerate(self.symbols):
            if symbol == UNNAMED:
                states[place] = max(states.values(), default=-1) + 1
        count = max(states.values(), default=0) + 1
        if count > MAX_STATES:
            raise InputError(f"needs more than {MAX_STATES} states")
        spare = "".join(symbol for symbol in SYMBOLS if symbol not in symbols.upper())
        symbols += spare[: max(count - len(symbols), 0)]
        placed = costs.among([states[place] for place in sorted(states)])
        return replace(placed, codable=sum(1 << state for state in named)), symbols


def refusal(name: str, fault: object) -> str:
    """How `Matrix.unsupported` describes a step matrix, which may have no name."""
    return f"{STEP_MATRIX} {name}".strip() + f", which {fault}"


def with_step_matrices(matrix: Matrix, costs: Mapping[int, StateCosts], name: str = "") -> Matrix:
    """The matrix with costs for some characters, or with the reason that they cannot be used."""
    found, refused, symbols = dict(matrix.step_matrices), dict(matrix.unsupported), matrix.symbols
    numbered: dict[int, StepMatrix] = {}  # by id, since many characters may share their costs
    for character, written in costs.items():
        try:
            if id(written) not in numbered:
                numbered[id(written)], symbols = written.numbered(symbols)
            if character not in refused:
                found[character] = numbered[id(written)]
        except InputError as fault:
            refused.setdefault(character, refusal(name, fault))
    ordered = matrix.ordered.copy()
    ordered[list(found)] = False
    return replace(
        matrix, step_matrices=found, unsupported=refused, symbols=symbols, ordered=ordered
    )


def with_step_matrices_checked(matrix: Matrix) -> Matrix:
    """Set aside each step matrix that cannot score its character's cells, and note any oddities."""
    if not matrix.step_matrices:
        return matrix
    rows = [name not in matrix.deleted for name in matrix.taxa]
    cells, refused = (matrix.cells | matrix.beside_gaps)[rows], dict(matrix.unsupported)
    present = observed_states(cells).tolist()
    for character, costs in matrix.step_matrices.items():
        try:
            if lacking := present[character] & ~(costs.codable & (1 << costs.n_states) - 1):
                raise InputError(f"lacks state {matrix.symbols[lacking.bit_length() - 1]}")
            costs.bounds(cells[:, character])
        except InputError as fault:
            refused[character] = refusal("", fault)
    kept = {c: costs for c, costs in matrix.step_matrices.items() if c not in refused}
    notes = matrix.notes
    if odd := [c for c, costs in kept.items() if matrix.active[c] and costs.shortcut]:
        notes += (
            f"in the step matrix of character {as_ranges(odd)}, a change costs more than two by "
            "way of another state; the costs are used as they stand, once on each branch",
        )
    return replace(matrix, step_matrices=kept, unsupported=refused, notes=notes)
