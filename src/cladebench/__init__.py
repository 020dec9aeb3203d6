"""Compare tree-inference methods on morphological characters, and find out why they disagree.

These names come from `cladebench.api`. They load on first use, to keep the commands quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cladebench.api import *  # noqa: F403

__all__ = [  # noqa: F405
    "Analysis",
    "BayesSettings",
    "CladebenchError",
    "ConstraintSettings",
    "DrawSettings",
    "Matrix",
    "MatrixSettings",
    "ParsimonySettings",
    "SimulationSettings",
    "Tree",
    "character_influence",
    "clustering_information",
    "draw",
    "length",
    "parse_trees",
    "read_analysis",
    "read_matrix",
    "read_tree",
    "read_trees",
    "sample",
    "score",
    "search",
    "simulate_matrix",
    "write_analysis",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'cladebench' has no attribute {name!r}")
    return getattr(import_module("cladebench.api"), name)
