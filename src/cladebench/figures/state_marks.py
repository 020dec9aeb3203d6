"""One character's states at a tree's tips and ancestors."""

from collections.abc import Collection, Mapping
from colorsys import hsv_to_rgb
from functools import partial

from matplotlib.colors import to_hex

from cladebench.figures.lettering import SMALLEST, plain
from cladebench.figures.marks import Marks, Symbol
from cladebench.figures.page import KEY_SIZE, KeyEntry
from cladebench.figures.sheet import WHITE, Box, Sheet
from cladebench.figures.style import COLOURS

# The first few differ in lightness too, so that most characters survive a grey print.
_FILLS = (WHITE, COLOURS[4], COLOURS[1], COLOURS[0], COLOURS[2], COLOURS[3], *COLOURS[5:])
_MORE_FILLS = 32  # the most states that a character can have
_RADIUS = 2.9  # points
_VISIBLE = 0.005  # the least share of a pie that is drawn


def _fill(state: int) -> str:
    if state < len(_FILLS):
        return _FILLS[state]
    return to_hex(hsv_to_rgb(state * 7 % _MORE_FILLS / _MORE_FILLS, 0.45, 0.95))


def _pie(shares: Mapping[int, float], sheet: Sheet, x: float, y: float) -> None:
    total = sum(shares.values())
    seen = {state: share for state, share in shares.items() if share > _VISIBLE * total}
    slices = [(share / sum(seen.values()), _fill(state)) for state, share in sorted(seen.items())]
    sheet.pie((x, y), _RADIUS, slices)


def _unknown(sheet: Sheet, x: float, y: float) -> None:
    sheet.box(Box.around(x, y, 2 * _RADIUS, 2 * _RADIUS), WHITE)
    sheet.write(plain("?", SMALLEST), x, y, align=0.5)


def state_marks(
    names: Mapping[str, str],
    states: Mapping[int, Collection[str]],
    probabilities: Mapping[int, Mapping[str, float]] | None = None,
) -> Marks:
    """A disc at each tip and node, divided among its states, with a legend.

    A node is named by its clade, as in `rooted.tree.clades()`, and a tip by `1 << tip`: a split
    could not tell the root's two children apart.

    Parameters
    ----------
    names
        By the symbol of every state, its name in the legend, which may be empty.
    states
        By clade, the states that are scored at a tip or are most parsimonious at a node. None at
        all means that a tip is unknown.
    probabilities
        By clade, the probability of each state. They take the place of `states`.
    """
    place = {state: index for index, state in enumerate(names)}
    symbols: dict[int, Symbol] = {
        clade: partial(_pie, {place[state]: 1 for state in possible}) if possible else _unknown
        for clade, possible in states.items()
        if possible or clade.bit_count() == 1
    }
    for clade, shares in (probabilities or {}).items():
        symbols[clade] = partial(_pie, {place[state]: share for state, share in shares.items()})
    entries = []
    for state, name in names.items():
        meaning = plain(f"{state}: {name}" if name and name != state else state, KEY_SIZE)
        entries.append(KeyEntry(2 * _RADIUS, partial(_pie, {place[state]: 1}), meaning.runs))
    if _unknown in symbols.values():
        meaning = plain("Unknown", KEY_SIZE)
        entries.append(KeyEntry(2 * _RADIUS, _unknown, meaning.runs))
    key = ""
    if probabilities:
        key = "Pies at nodes give the posterior probability of each state."
    elif any(len(possible) > 1 for clade, possible in states.items() if clade.bit_count() > 1):
        key = "A divided disc at a node has several equally parsimonious states."
    return Marks(symbols=symbols, radius=_RADIUS, entries=entries, key=key)
