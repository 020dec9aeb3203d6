"""TNT's step matrices: lists of costs, and character-state trees drawn in text.

The message of an error here follows the words "a step matrix that".
"""

import re

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import SYMBOLS
from cladebench.core.state_costs import StateCosts

_STATES = r"([0-9A-V?]|\[[0-9A-V\s]+\])"
_RULE = re.compile(rf"\s*{_STATES}\s*([/>])\s*{_STATES}\s+([0-9]{{1,9}}(?:\.[0-9]+)?)(?![\w/>.])")
_LINES = {"-": (0, 1), "|": (1, 0), "\\": (1, 1), "/": (1, -1)}  # the rows and columns of one step

Place = tuple[int, int]


def listed_costs(text: str, present: int, ordered: bool) -> StateCosts:
    """From a list such as `0/1 2 [01]>2 3`, where `/` is both ways and `?` is every state.

    present: the set of the character's states. A change that is not listed costs 1. It is not known
    what TNT makes of one if the character is also `ordered`.
    """
    text = text.upper()
    if rest := _RULE.sub("", text).strip():
        raise InputError(f"has {rest[:30]!r} among its costs")
    rules = _RULE.findall(text)
    named = [SYMBOLS.find(s) for source, _, target, _ in rules for s in source + target]
    symbols = SYMBOLS[: max(2, present.bit_length(), max(named, default=0) + 1)]
    costs = np.full((len(symbols), len(symbols)), np.nan)
    for source, sign, target, cost in rules:
        before, after = ([s in side or side == "?" for s in symbols] for side in (source, target))
        changes = np.outer(before, after)
        costs[changes | changes.T if sign == "/" else changes] = float(cost)
    np.fill_diagonal(costs, 0)
    if ordered and np.isnan(costs).any():
        raise InputError("leaves out some costs of an ordered character")
    return StateCosts(symbols, np.nan_to_num(costs, nan=1).tolist())


def drawn_costs(drawing: str) -> StateCosts:
    r"""From a tree in which states are joined by lines of `-`, `|`, `/` and `\`.

    >>> drawn_costs("0-1-2\n  |\n  3").rows[0]
    [0.0, 1.0, 2.0, 2.0]
    """
    marks = {
        (row, column): mark
        for row, line in enumerate(drawing.upper().expandtabs().split("\n"))
        for column, mark in enumerate(line)
        if not mark.isspace()
    }
    nodes = [place for place, mark in marks.items() if mark in SYMBOLS]
    edges, used = [], set(nodes)
    for node, start in enumerate(nodes):
        for line in _LINES:
            *between, end = _follow(marks, start, line)
            if between and end in nodes:
                edges.append((node, nodes.index(end)))
                used.update(between)
    if loose := [mark for place, mark in marks.items() if place not in used]:
        raise InputError(f"has a {loose[0]!r} that does not join two states")
    return StateCosts.from_edges([marks[place] for place in nodes], edges)


def _follow(marks: dict[Place, str], start: Place, line: str) -> list[Place]:
    """The places of one kind of line that leaves a state, and then the place where it ends."""
    if line == "-":  # along a row, there may be spaces
        ahead = [place for place in marks if place[0] == start[0] and place > start]
    else:
        down, across = _LINES[line]
        ahead = [(start[0] + down * n, start[1] + across * n) for n in range(1, len(marks))]
    ahead.append(start)  # which ends any line, and joins nothing
    length = next(index for index, place in enumerate(ahead) if marks.get(place) != line)
    return ahead[: length + 1] if ahead[length] != start else [start]
