"""Reading back a study's tables, for its figures and its report."""

from functools import cache
from pathlib import Path

from pandas import DataFrame

from cladebench.formats.tables import read_table

_TEXT = (
    *("dataset", "family", "other_settings", "replicate", "method", "best_method", "methods"),
    *("support", "best_support", "method_a", "method_b", "experiment", "position", "value"),
    *("hypothesis", "hypothesis_a", "hypothesis_b", "always_shorter_under", "steps_from"),
    *("name", "alike", "states", "focal_states", "group", "group_a", "group_b", "moving"),
    *("negative_gc", "program", "branch_to"),
)
_ALSO_TEXT = {
    "replicates": ["unconverged"],
    "groups": ["unconverged"],
    "conflicts": ["unconverged"],
    "rogues": ["taxa"],
}


@cache
def stored_table(root: str, name: str, subject: str = "") -> DataFrame:
    """A table of the study, or of one matrix. Names stay text even where they look like numbers."""
    path = Path(root, "tables", subject, f"{name}.tsv")
    return read_table(path, [*_TEXT, *_ALSO_TEXT.get(name, ())])
