"""The cost, or the probability, of each place where a focal taxon could join a tree."""

from collections.abc import Collection, Mapping
from functools import partial

from cladebench.core.captions import probability_text
from cladebench.figures.lettering import INK, SMALLEST, Run, plain, with_names
from cladebench.figures.marks import Beads, Marks
from cladebench.figures.node_labels import Label, Side
from cladebench.figures.page import KeyEntry
from cladebench.figures.sheet import WHITE, Box, Pen, Sheet
from cladebench.figures.tree_panel import FOCAL

# From the best places to the worst. They darken steadily, so they survive a grey print.
_FILLS = ("#08519c", "#6baed6", "#bdd7e7", "#e8f0fa", WHITE)
_LINES = (Pen(_FILLS[0], 1.3), Pen("#3182bd", 1.1), Pen(_FILLS[1], 0.9), Pen(), Pen())
_INKS = (WHITE, INK, INK, INK, "#555555")
_STEP_LIMITS = (0, 1, 2, 5)  # the most extra steps in each class but the last
_STEP_CLASSES = ("No extra steps", "Up to 1", "Up to 2", "Up to 5", "More")
_FIT_LIMITS = (0, 0.1, 0.25, 0.5)  # likewise under implied weights, where a step costs under 1
_FIT_CLASSES = ("No worse a score", "Up to 0.1 worse", "Up to 0.25", "Up to 0.5", "More")
_CHANCE_LIMITS = (0.5, 0.2, 0.05, 0.01)  # the least probability in each
_CHANCE_CLASSES = ("Probability at least 0.5", "At least 0.2", "At least 0.05", "At least 0.01")
_OUTLINE = Pen("#999999", 0.25)
_ROUNDING = 1e-9
_SWATCH, _POINTER = 7.0, 5.0  # points


def _swatch(fill: str, sheet: Sheet, x: float, y: float) -> None:
    sheet.box(Box.around(x, y, _SWATCH, SMALLEST), fill, _OUTLINE, 1.5)


def _pointer(sheet: Sheet, x: float, y: float) -> None:
    sheet.pie((x, y), _POINTER / 2, [(1, FOCAL)])


def _cost_text(cost: float) -> str:
    if abs(cost) < _ROUNDING:
        return "0"
    text = f"{cost:+.0f}" if abs(cost) >= 10 else f"{cost:+.2g}"
    return text.replace("-", "\N{MINUS SIGN}").replace("+inf", "∞")


def placement_marks(
    taxon: str,
    present: Collection[int],
    *,
    extra_steps: Mapping[int, float] | None = None,
    probabilities: Mapping[int, float] | None = None,
    implied: bool = False,
    upright: Collection[str] = (),
) -> Marks:
    """Marks for the tree without a taxon. Colours follow the steps if there are any.

    Parameters
    ----------
    taxon
        Its name.
    present
        The splits of the branch, or branches, on which it now sits.
    extra_steps
        By split, how much longer the tree is with the taxon on that branch.
    probabilities
        By split, the posterior probability of its being there, from 0 to 1.
    implied
        Whether `extra_steps` are scores under implied weights.
    upright
        As in `TreeStyle`.
    """
    costs, least = extra_steps or {}, _CHANCE_LIMITS[-1]
    chances = {split: p for split, p in (probabilities or {}).items() if p >= least}
    limits, classes = (_FIT_LIMITS, _FIT_CLASSES) if implied else (_STEP_LIMITS, _STEP_CLASSES)
    labels, pens = {}, {}
    for split in {*costs, *chances}:
        texts = [_cost_text(costs[split])] if split in costs else []
        texts += [f"({probability_text(chances[split])})"] if split in chances and costs else []
        if not costs:
            texts, grade = (
                [probability_text(chances[split])],
                sum(chances[split] < each for each in _CHANCE_LIMITS),
            )
        else:
            grade = sum(costs.get(split, float("inf")) > each + _ROUNDING for each in limits)
        phrase = plain(" ".join(texts), SMALLEST, _INKS[grade])
        labels[split], pens[split] = Label(phrase, Side.ON, _FILLS[grade], _OUTLINE), _LINES[grade]
    entries = [
        KeyEntry(_SWATCH, partial(_swatch, fill), (Run(meaning),))
        for fill, meaning in zip(_FILLS, classes if costs else _CHANCE_CLASSES, strict=False)
    ]
    if present:
        meaning = with_names(f"Present place of {taxon}", [taxon], upright)
        entries.insert(0, KeyEntry(_POINTER, _pointer, meaning))
    cost = "the rise in score" if implied else "the extra steps"
    if not costs:
        key = (
            f"On each branch: the posterior probability that {taxon} joins it, if at least {least}."
        )
    elif probabilities is None:
        key = f"On each branch: {cost} if {taxon} joins it."
    else:
        key = f"On each branch: {cost} if {taxon} joins it and, in brackets, the posterior "
        key += f"probability of that, if at least {least}."
    beads = {split: Beads([_pointer], _POINTER, _POINTER) for split in present}
    return Marks(beads, labels, pens, entries=entries, key=key, taxa=[taxon])
