"""Everything that can be found wrong with a study before any job starts."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.settings import Coding
from cladebench.core.tree import Tree
from cladebench.formats.matrices import read_matrix
from cladebench.formats.trees import read_tree
from cladebench.simulate.missing import missing_cells
from cladebench.simulate.settings import Recipe
from cladebench.simulate.trees import make_tree, with_lengths
from cladebench.study.dataset import PRIOR
from cladebench.study.plan import Dataset, Plan, draw_recipe
from cladebench.study.questions import Question, variants
from cladebench.tables.placement import FREE, ORIGINAL

_RECIPES_CHECKED = 20


def true_tree(path: str, taxa: Sequence[str] | None = None) -> Tree:
    """A dataset's tree, which the scores need to be fully resolved."""
    tree = read_tree(path, taxa)
    if tree.n_taxa < 4 or len(tree.splits()) < tree.n_taxa - 3:
        raise InputError(f"{path}: the true tree must be fully resolved, with 4 tips or more")
    return tree


def _check_methods(plan: Plan, dataset: Dataset, matrix: Matrix, coding: Coding | None) -> None:
    question = Question(dataset.settings, matrix)
    question.mapped()
    question.traced()
    for name, given in plan.engines.items():
        with concerning(f"method {name}"):
            engine = given.completed(matrix, coding)
        for experiment, hypothesis in [(ORIGINAL, FREE), *variants(dataset.settings, engine)]:
            question.hypothesis(hypothesis)
            changed = question.changed(experiment)
            if experiment == PRIOR:
                question.positions()
            with concerning(f"method {name}"):
                constraints = question.constraints(engine.constraints, experiment, hypothesis)
                engine.check(changed, constraints)


def _check_simulation(plan: Plan, dataset: Dataset) -> None:
    @cache
    def tree_in(written: str) -> Tree:
        tree = true_tree(dataset.files[written])
        with concerning(written):
            return with_lengths(tree)

    def tips_of(recipe: Recipe) -> int:
        return tree_in(recipe.tree).n_taxa if isinstance(recipe.tree, str) else recipe.tree.tips

    recipes: dict[str, Recipe] = {}
    for replicate in dataset.replicates:
        recipe = draw_recipe(dataset.recipe, plan.study.seed, dataset.name, replicate)[1]
        settings = recipe.simulate
        tips = tips_of(recipe)
        check_size(tips, settings.characters)
        shape = recipe.tree if isinstance(recipe.tree, str) else tips
        recipes.setdefault(
            repr((shape, settings.states, settings.ordered > 0, settings.missing)), recipe
        )
    for recipe in list(recipes.values())[:_RECIPES_CHECKED]:
        settings = recipe.simulate
        tree = tree_in(recipe.tree) if isinstance(recipe.tree, str) else None
        taxa = tree.taxa if tree else [f"t{tip + 1}" for tip in range(tips_of(recipe))]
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
            plan, dataset, Matrix.from_cells(taxa, cells[:, None], ordered=ordered), "all"
        )


def _check_files(plan: Plan, dataset: Dataset) -> Iterator[str]:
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
            _check_methods(plan, dataset, matrix, None)


def preflight(plan: Plan) -> list[str]:
    """Raise an error for the first thing wrong. Returns notes on what the matrix files hold."""
    notes: list[str] = []
    for dataset in plan.datasets.values():
        with concerning(f"datasets.{dataset.name}"):
            if dataset.settings.hypotheses and not (plan.searches or plan.samplers):
                raise InputError("hypotheses need a parsimony or a bayes method")
            for name in ("prune", "ancestral"):
                if getattr(dataset.settings, name) and not (plan.searches or plan.samplers):
                    raise InputError(f"{name} needs a parsimony or a bayes method")
            if dataset.settings.majority_rule and not plan.searches:
                raise InputError("majority_rule needs a parsimony method")
            if (dataset.settings.map or dataset.settings.prior_check) and not plan.samplers:
                raise InputError("map and prior_check need a method of type bayes")
            if dataset.matrices:
                notes += _check_files(plan, dataset)
            else:
                _check_simulation(plan, dataset)
    return notes
