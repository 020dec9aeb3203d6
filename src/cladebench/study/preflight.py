"""Everything that can be found wrong with a study before any job starts."""

import re
import shutil
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.settings import BayesSettings
from cladebench.core.tree import Tree
from cladebench.formats.matrices import read_matrix
from cladebench.formats.text import read_text
from cladebench.formats.trees import read_tree
from cladebench.simulate.missing import missing_cells
from cladebench.simulate.settings import Recipe
from cladebench.simulate.trees import make_tree, with_lengths
from cladebench.study.infer import check_matrix, check_program
from cladebench.study.plan import Dataset, Plan
from cladebench.study.questions import Question, variants
from cladebench.study.settings import FREE, ORIGINAL, PRIOR, Study

_LEAST_FREE_BYTES = 200_000  # for Snakemake's own locks and records


class _StrictLoader(yaml.SafeLoader):
    def construct_scalar(self, node: Any) -> Any:
        if node.tag.endswith((":int", ":float")) and re.search(r":|^[-+]?0\d+$", node.value):
            raise InputError(
                f"line {node.start_mark.line + 1}: YAML would read {node.value} in base 60 or 8. "
                "Write a range like 1-5, a number without leading zeros, or a name in quotes"
            )
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value if isinstance(key.value, str)]
        for index, (key, _) in enumerate(node.value):
            if key.value != "<<" and key.value in keys[:index]:
                raise InputError(f"line {key.start_mark.line + 1}: {key.value!r} is set twice")
        return super().construct_mapping(node, deep)


def read_study_file(path: Path) -> dict[str, Any]:
    """A study file's values. A key given twice is an error, since YAML would drop the first."""
    with concerning(path):
        try:
            values = yaml.load(read_text(path), _StrictLoader)
            path.read_text("utf-8")  # Snakemake reads it too, and takes no other encoding
        except UnicodeDecodeError:
            raise InputError("a study file must be saved as UTF-8") from None
        except yaml.MarkedYAMLError as error:
            line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
            raise InputError(f"{line}this is not valid YAML: {error.problem}") from None
        except (yaml.YAMLError, ValueError) as error:
            raise InputError(f"this is not valid YAML: {error}") from None
        if not isinstance(values, dict):
            raise InputError("a study file needs name, datasets and methods")
    return values


def true_tree(path: str, taxa: Sequence[str] | None = None) -> Tree:
    """A dataset's tree, which the scores need to be fully resolved."""
    tree = read_tree(path, taxa)
    if tree.n_taxa < 4 or len(tree.splits()) < tree.n_taxa - 3:
        raise InputError(f"{path}: the true tree must be fully resolved, with 4 tips or more")
    return tree


def _check_methods(study: Study, dataset: Dataset, matrix: Matrix, coding: Any) -> None:
    question = Question(dataset.settings, matrix)
    question.mapped()
    for name, method in study.methods.items():
        if method.type == "consensus":
            continue
        settings = method.completed(coding) if isinstance(method, BayesSettings) else method
        for experiment, hypothesis in [(ORIGINAL, FREE), *variants(dataset.settings, method.type)]:
            question.hypothesis(hypothesis)
            changed = question.changed(experiment)
            if experiment == PRIOR:
                question.positions()
            with concerning(f"method {name}"):
                check_matrix(
                    changed, settings, question.constraints(settings, experiment, hypothesis)
                )


def _check_simulation(study: Study, dataset: Dataset) -> None:
    @cache
    def tree_in(written: str) -> Tree:
        tree = true_tree(dataset.files[written])
        with concerning(written):
            return with_lengths(tree)

    recipes: dict[str, Recipe] = {}
    for replicate in dataset.replicates:
        recipe = dataset.recipe(study.seed, replicate)[1]
        settings = recipe.simulate
        tips = tree_in(recipe.tree).n_taxa if isinstance(recipe.tree, str) else recipe.tree.tips
        check_size(tips, settings.characters)
        shape = recipe.tree if isinstance(recipe.tree, str) else tips
        recipes.setdefault(
            repr((shape, settings.states, settings.ordered > 0, settings.missing)), recipe
        )
    for recipe in list(recipes.values())[:20]:
        settings = recipe.simulate
        tree = tree_in(recipe.tree) if isinstance(recipe.tree, str) else None
        taxa = (
            tree.taxa if tree else [f"t{tip + 1}" for tip in range(getattr(recipe.tree, "tips", 0))]
        )
        if settings.missing:
            source = (
                read_matrix(dataset.files[settings.missing.matrix])
                if settings.missing.matrix
                else None
            )
            if not isinstance(recipe.tree, str) and (
                recipe.tree.shape != "birth-death" or settings.missing.fossils is not None
            ):
                tree = make_tree(recipe.tree, 0)  # any such tree has as many fossils
            if tree:
                missing_cells(settings.missing, tree, settings.characters, source, 0)
        # A character with as many states as any that may be simulated stands in for the matrix.
        top = max(settings.states) - 1
        cells = np.resize(np.array([1, 1, 1 << top, 1 << top, *(1 << np.arange(top))]), len(taxa))
        ordered = np.array([settings.ordered > 0])
        _check_methods(
            study, dataset, Matrix.from_cells(taxa, cells[:, None], ordered=ordered), "all"
        )


def _check_files(study: Study, dataset: Dataset) -> Iterator[str]:
    tree = None
    for path in dataset.matrices:
        written = read_matrix(path, dataset.settings)
        yield from (f"{path}: {note}" for note in written.reading_notes())
        if dataset.has_tree and tree is None:
            tree = true_tree(dataset.files[dataset.settings.tree], written.taxa)
        with concerning(path):
            matrix = written.for_analysis()
            if tree is not None:
                tree.without(written.deleted).with_taxa(matrix.taxa)
            _check_methods(study, dataset, matrix, "variable")


def preflight(plan: Plan, study_files: Sequence[Path] = ()) -> list[str]:
    """Raise an error for the first thing wrong. Returns notes on what the matrix files hold."""
    study, root = plan.study, Path(plan.root)
    for path in study_files:
        read_study_file(path)
    ours = (root / "logs").is_dir() or (root / "receipts").is_dir()
    if root.is_file() or (root.is_dir() and any(root.iterdir()) and not ours):
        raise InputError(f"{root} has files that are not a study's; move them, or change name")
    if shutil.disk_usage(root if root.exists() else ".").free < _LEAST_FREE_BYTES:
        raise InputError(f"the disk is full; make room for {root.absolute()}")
    for name, method in study.methods.items():
        if method.type != "consensus":
            with concerning(f"methods.{name}"):
                check_program(method)
    notes: list[str] = []
    for dataset in plan.datasets.values():
        with concerning(f"datasets.{dataset.name}"):
            if dataset.settings.hypotheses and not study.of_type("parsimony", "bayes"):
                raise InputError("hypotheses need a parsimony or a bayes method")
            if (dataset.settings.map or dataset.settings.prior_check) and not study.of_type(
                "bayes"
            ):
                raise InputError("map and prior_check need a method of type bayes")
            if dataset.matrices:
                notes += _check_files(study, dataset)
            else:
                _check_simulation(study, dataset)
    return notes
