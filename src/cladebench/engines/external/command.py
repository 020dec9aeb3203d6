"""A user's own program as an engine."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.errors import EngineError, InputError
from cladebench.core.files import find_files, write_file
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.seeds import program_seed
from cladebench.core.summary import Summary
from cladebench.core.support import Scale, Support
from cladebench.core.tree import Tree
from cladebench.engines.external.command_settings import CommandSettings
from cladebench.engines.external.programs import (
    find_program,
    reading_output,
    run_program,
    safe_names,
    weights_as_copies,
)
from cladebench.engines.protocol import Described, Engine, Task
from cladebench.engines.registry import register
from cladebench.formats.matrix_writers import nexus_matrix, phylip_matrix, tnt_matrix
from cladebench.formats.text import read_text
from cladebench.formats.trees import parse_labelled_trees
from cladebench.models.mk import mk_characters

_FORMATS = {
    "nexus": ("matrix.nex", nexus_matrix),
    "phylip": ("matrix.phy", phylip_matrix),
    "tnt": ("matrix.tnt", tnt_matrix),
}

_LONGEST_NAME = 255  # a longer argument is not looked for, as file systems would refuse it
_SCRIPTS = (".py", ".r", ".sh", ".pl", ".jl", ".rb", ".rev", ".jar", ".js", ".awk")
_FULL_PATH = re.compile(r"""(?<![^\s='"])/[^\s;'"]+""")  # within a longer argument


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


def _read_tree(matrix: Matrix, settings: CommandSettings, folder: Path) -> Analysis:
    """The strict consensus of the trees that the program left, with their labels as supports."""
    program, taxa = Path(settings.command[0]).name, safe_names(matrix.n_taxa)
    with reading_output(f"{program} ({settings.tree})"):
        read = parse_labelled_trees(read_text(folder / settings.tree), taxa)
        trees = [(tree.with_taxa(taxa), labels) for tree, labels in read]
        splits = tuple(sorted(set.intersection(*(tree.splits() for tree, _ in trees))))
        values = [_supports(*each, settings.support_scale) for each in trees if settings.support]
    supports, unlabelled = {}, 0
    if settings.support:
        unlabelled = sum(any(split not in each for each in values) for split in splits)
        if splits and unlabelled == len(splits):
            raise EngineError(f"the tree in {settings.tree} has no supports; leave support unset")
        supports[settings.support] = np.array([min(v.get(s, 0) for v in values) for s in splits])
    lengths = trees[0][0].split_lengths() if len(trees) == 1 else None
    lengths = lengths if lengths and np.isfinite(list(lengths.values())).all() else None
    facts = Summary(program=program, trees=len(trees), unlabelled_groups=unlabelled)
    return Analysis(Consensus(matrix.taxa, splits, supports, lengths), facts)


def _is_script(word: str | Path) -> bool:
    return str(word).lower().endswith(_SCRIPTS)


@register
class Command(Engine[CommandSettings]):
    """Any program that reads a matrix and writes a tree."""

    settings_class = CommandSettings
    outside = True

    def _file(self, word: str) -> Path | None:
        """The user's file that an argument names. Any other bare name is the program's own."""
        names_a_file = _is_script(word) or word.startswith(("/", "./", "../"))
        if not names_a_file or Path(word) == Path(self.settings.tree) or len(word) > _LONGEST_NAME:
            return None
        found = find_files(glob.escape(word), self.folders)
        return found[0].absolute() if found and found[0].name == Path(word).name else None

    def _named_files(self) -> list[Path]:
        """The files that the arguments name, and the scripts in one such as `sh -c` takes."""
        words = self.settings.command[1:]
        within = [path for word in words for path in _FULL_PATH.findall(word) if _is_script(path)]
        return list(dict.fromkeys(filter(None, map(self._file, [*words, *within]))))

    def programs(self) -> list[Path]:
        advice = "Install it, or give its path, such as ./NAME"
        program = find_program(self.settings.command[0], self.folders, advice)
        return [program, *filter(_is_script, self._named_files())]

    def data_files(self) -> list[Path]:
        return [path for path in self._named_files() if not _is_script(path)]

    def identity(self, matrix: Matrix) -> dict[str, Any]:
        """What its files hold counts, and not where they are."""
        words = [
            Path(word).name if word.startswith("/") else word for word in self.settings.command
        ]
        return super().identity(matrix) | {"command": words}

    def check(self, matrix: Matrix, constraints: Sequence[Constraint]) -> None:
        given_matrix(matrix, self.settings)

    def run(self, task: Task) -> Analysis:
        settings, folder = self.settings, task.folder
        assert folder is not None
        name, writer = _FORMATS[settings.format]
        write_file(folder / name, writer(given_matrix(task.matrix, settings)))
        fills = {
            "matrix": name,
            "tree": settings.tree,
            "seed": program_seed(task.seed),
            "threads": task.threads,
        }
        blank = re.compile(r"\{(" + "|".join(fills) + r")\}")
        arguments = [
            self._file(word) or blank.sub(lambda key: str(fills[key[1]]), word)
            for word in settings.command[1:]
        ]
        run_program([self.programs()[0], *arguments], folder, settings.time_limit)
        return _read_tree(task.matrix, settings, folder)

    def supports(self) -> list[Support]:
        return [Support(self.settings.support, Scale.FREQUENCY)] if self.settings.support else []

    @classmethod
    def describe(cls, methods: Sequence[Described[CommandSettings]]) -> Iterator[str]:
        for method in methods:
            yield f"Method {method.name} ran: {' '.join(method.settings.command)}."
