"""The settings of figures."""

from pydantic import Field

from cladebench.core.settings import Names, Settings


class FigureSettings(Settings):
    """What to draw. Changing these reruns only the figures and the report."""

    dpi: int = Field(default=200, ge=50, le=1200)
    """The resolution of the PNG files."""
    supports_of: Names = ()
    """The methods whose support measures are compared. Unset: equal weights and the k nearest 3."""
    per_matrix: bool = False
    """Also draw every matrix's own triangle, in one PDF for each dataset."""
