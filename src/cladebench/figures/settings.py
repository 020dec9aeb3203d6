"""The settings of figures."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cladebench.core.settings import Names, OneOrMore, Settings

Optimisation = Literal["unambiguous", "acctran", "deltran"]
_NAMED_WIDTHS = ("auto", "one-column", "two-column")
_NARROWEST, _WIDEST = 40, 2000  # millimetres


def _width(value: Any) -> Any:
    try:
        if value in _NAMED_WIDTHS or _NARROWEST <= float(value) <= _WIDEST:
            return value
    except TypeError, ValueError:
        pass
    choices = f"{', '.join(_NAMED_WIDTHS)}, or {_NARROWEST} to {_WIDEST} millimetres"
    raise ValueError(f"{value!r} is not a width: give {choices}")


Width = Annotated[Literal["auto", "one-column", "two-column"] | float, BeforeValidator(_width)]


Pair = Annotated[tuple[str, ...], Field(min_length=2, max_length=2)]


def _pairs(value: Any) -> Any:
    is_one = isinstance(value, list) and value and all(isinstance(each, str) for each in value)
    return [value] if is_one else value


class FigureSettings(Settings):
    """What to draw. Changing these reruns only the figures and the report."""

    dpi: int = Field(default=200, ge=50, le=1200)
    """The resolution of the PNG files."""
    width: Width = "auto"
    """A tree's width: `one-column` (85 mm), `two-column` (175 mm), or a number of millimetres.
    `auto` is the narrower column if the tree is legible in it."""
    upright: Names = ()
    """Names of tips that look like genera, but are not to be in italics."""
    supports: Names = ()
    """The supports at a tree's nodes, in order, such as `[bremer, symmetric-gc]`. Unset: Bremer
    support, and GC or the posterior probability."""
    node_numbers: bool = True
    """Whether the consensus trees show the numbers that the tables use."""
    label_groups: Names | None = None
    """The `groups` that trees show. Unset: on each tree, those that are clades."""
    apomorphies: Annotated[tuple[Optimisation, ...], OneOrMore] = ("unambiguous",)
    """The changes to draw on each method's tree, in a figure for each kind."""
    side_by_side: Annotated[tuple[Pair, ...], BeforeValidator(_pairs)] | None = None
    """Pairs of methods whose trees face each other. Unset: the first method and the last."""
    supports_of: Names = ()
    """The methods whose support measures are compared. Unset: equal weights and the k nearest 3."""
    per_matrix: bool = False
    """Also draw every matrix's own triangle, in one PDF for each dataset."""


class DrawSettings(Settings):
    """How `draw` shows a tree."""

    outgroup: Names = ()
    """The taxa on which to root it. Unset: its own root."""
    focal: Names = ()
    """Taxa to highlight."""
    groups: dict[str, Names] = {}
    """Groups to label, each with its taxa."""
    upright: Names = ()
    """Tips that look like genera, but are not to be in italics."""
    supports: Names = ()
    """The supports to show, such as `bremer` and `symmetric-gc`, or `none`. Unset: Bremer and one
    other, or the file's node labels."""
    width: Width = "auto"
    """`one-column` (85 mm), `two-column` (175 mm), or millimetres. Unset: the narrower column if
    the tree is legible in it."""
    title: str | None = None
    """The words above it, which may be empty. Unset: what kind of consensus it is."""
    numbers: bool = False
    """Number the nodes."""
    cladogram: bool = False
    """Ignore branch lengths."""
    tree: int | None = Field(default=None, ge=1)
    """Which of a file's trees to draw, counting from 1."""
    consensus: Literal["strict", "majority"] | None = None
    """Draw this consensus of a file's trees."""
    burnin: float | None = Field(default=None, ge=0, lt=1)
    """The share of the trees to leave out of that consensus. Unset: a quarter of a file from
    MrBayes, BEAST or RevBayes, and none of others."""
    dpi: int = Field(default=300, ge=50, le=1200)
    """The resolution of a PNG file. Unset: 300."""

    @model_validator(mode="after")
    def _one_choice_of_tree(self) -> Self:
        self.refuse_unless(self.consensus is not None, "a consensus", "burnin")
        if self.tree and self.consensus:
            raise ValueError("choose either a tree or a consensus")
        return self
