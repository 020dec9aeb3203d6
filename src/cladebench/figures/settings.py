"""The settings of figures."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from cladebench.core.settings import Names, Settings

_NAMED_WIDTHS = ("auto", "one-column", "two-column")
_NARROWEST, _WIDEST = 40, 2000  # millimetres


def _width(value: Any) -> Any:
    try:
        if value in _NAMED_WIDTHS or _NARROWEST <= float(value) <= _WIDEST:
            return value
    except (TypeError, ValueError):
        pass
    choices = f"{', '.join(_NAMED_WIDTHS)}, or {_NARROWEST} to {_WIDEST} millimetres"
    raise ValueError(f"{value!r} is not a width: give {choices}")


Width = Annotated[Literal["auto", "one-column", "two-column"] | float, BeforeValidator(_width)]


class FigureSettings(Settings):
    """What to draw. Changing these reruns only the figures and the report."""

    dpi: int = Field(default=200, ge=50, le=1200)
    """The resolution of the PNG files."""
    width: Width = "auto"
    """A tree's width: `one-column` (85 mm), `two-column` (175 mm), or a number of millimetres.
    `auto` is the narrower column if the tree is legible in it."""
    upright: Names = ()
    """Names of tips that look like genera, but are not to be in italics."""
    supports_of: Names = ()
    """The methods whose support measures are compared. Unset: equal weights and the k nearest 3."""
    per_matrix: bool = False
    """Also draw every matrix's own triangle, in one PDF for each dataset."""
