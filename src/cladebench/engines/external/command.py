"""A user's own program as an engine."""

import re
from pathlib import Path

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.errors import EngineError, InputError
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.seeds import program_seed
from cladebench.core.settings import CommandSettings
from cladebench.core.tree import Tree
from cladebench.engines.external.programs import (
    find_program,
    reading_output,
    run_program,
    weights_as_copies,
)
from cladebench.formats.folders import write_file
from cladebench.formats.matrix_writers import nexus_matrix, phylip_matrix, tnt_matrix
from cladebench.formats.text import read_text
from cladebench.formats.trees import parse_labelled_trees
from cladebench.models.mk import mk_characters

_FORMATS = {
    "nexus": ("matrix.nex", nexus_matrix),
    "phylip": ("matrix.phy", phylip_matrix),
    "tnt": ("matrix.tnt", tnt_matrix),
}


def locate(settings: CommandSettings) -> str:
    return find_program(settings.command[0], "Install it, or give its path")


def given_matrix(matrix: Matrix, settings: CommandSettings) -> Matrix:
    """The matrix that the program gets."""
    characters = mk_characters(matrix, "observed", settings.characters)
    if not len(characters.columns):
        raise InputError(f"the matrix has no characters that are {settings.characters}")
    if settings.format == "phylip" and characters.ordered.any():
        ordered = as_ranges(characters.columns[characters.ordered].tolist())
        raise InputError(
            f"PHYLIP cannot say that characters {ordered} are ordered; choose another format, "
            "or set unordered: all"
        )
    return weights_as_copies(characters.cells, characters.ordered, characters.weights)


def _supports(tree: Tree, labels: dict[int, str], scale: float) -> dict[int, float]:
    splits, values = tree.node_splits(), {}
    for node, label in labels.items():
        try:
            values[splits[node]] = float(label) * scale
        except ValueError:
            raise InputError(f"the node label {label!r} is not one number") from None
        if not 0 <= values[splits[node]] <= 100 + 1e-6:
            raise InputError(f"the node label {label!r} times support_scale is not a percentage")
    return values


def run(
    matrix: Matrix, settings: CommandSettings, seed: int, threads: int, folder: Path
) -> Analysis:
    """Run the program in an empty folder, and read its tree."""
    name, writer = _FORMATS[settings.format]
    given = given_matrix(matrix, settings)
    write_file(folder / name, writer(given))
    fills = {"matrix": name, "tree": settings.tree, "seed": program_seed(seed), "threads": threads}
    pattern = re.compile(r"\{(" + "|".join(fills) + r")\}")
    arguments = [pattern.sub(lambda key: str(fills[key[1]]), word) for word in settings.command[1:]]
    run_program([locate(settings), *arguments], folder, settings.time_limit)
    program = Path(settings.command[0]).name
    with reading_output(f"{program} ({settings.tree})"):
        read = parse_labelled_trees(read_text(folder / settings.tree), given.taxa)
        trees = [(tree.with_taxa(given.taxa), labels) for tree, labels in read]
        splits = tuple(sorted(set.intersection(*(tree.splits() for tree, _ in trees))))
        values = [_supports(*each, settings.support_scale) for each in trees if settings.support]
    summary: dict[str, object] = {"program": program, "trees": len(trees)}
    supports = {}
    if settings.support:
        unlabelled = sum(any(split not in each for each in values) for split in splits)
        if splits and unlabelled == len(splits):
            raise EngineError(f"the tree in {settings.tree} has no supports; leave support unset")
        supports[settings.support] = np.array([min(v.get(s, 0) for v in values) for s in splits])
        summary["unlabelled_groups"] = unlabelled  # these count as having no support
    lengths = trees[0][0].split_lengths() if len(trees) == 1 else None
    lengths = lengths if lengths and np.isfinite(list(lengths.values())).all() else None
    return Analysis(Consensus(matrix.taxa, splits, supports, lengths), summary)
