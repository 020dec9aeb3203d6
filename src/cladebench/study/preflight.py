"""Everything that can be found wrong with a study before any job starts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from cladebench.core.errors import InputError, concerning
from cladebench.core.matrix import Matrix, check_size
from cladebench.core.settings import Coding
from cladebench.core.tree import Tree
from cladebench.formats.matrices import read_matrix
from cladebench.formats.trees import read_tree
from cladebench.simulate.deletion import remaining, with_rows
from cladebench.simulate.like import rows_for
from cladebench.simulate.missing import missing_cells
from cladebench.simulate.settings import SimulationSettings, TreeSettings
from cladebench.simulate.trees import make_tree
from cladebench.study.dataset import EXTANT, PRIOR
from cladebench.study.plan import Dataset, Plan
from cladebench.study.questions import Question, variants
from cladebench.study.simulation import Replicate, Simulation
from cladebench.study.true_trees import resolved, scored_taxa
from cladebench.tables.placement import FREE, ORIGINAL
from cladebench.trust.settings import TrustSettings
lazy from cladebench.simulate.fitting import check_fittable

_RECIPES_CHECKED = 20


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


def _stand_in(tree: Tree, settings: SimulationSettings, source: Matrix | None) -> Matrix:
    """Something with the taxa and the kinds of character that a simulated matrix will have."""
    if settings.like and source:
        with concerning("like"):
            matrix = rows_for(tree, source.for_analysis(), 0)
            if getattr(settings, settings.rate_and_shape[0]) is None:
                check_fittable(matrix)
        return matrix
    top = max(settings.states) - 1
    cells = np.resize(np.array([1, 1, 1 << top, 1 << top, *(1 << np.arange(top))]), tree.n_taxa)
    return Matrix.from_cells(tree.taxa, cells[:, None], ordered=np.array([settings.ordered > 0]))


def _check_replicate(
    plan: Plan, dataset: Dataset, simulation: Simulation, replicate: Replicate
) -> None:
    given, settings = replicate.recipe.tree, replicate.recipe.simulate
    missing, source = settings.missing, simulation.source(replicate)
    # Growing a tree is slow, and one that has the same tips and no fossils will do.
    growing = not isinstance(given, str) and given.shape == "birth-death"
    if isinstance(given, str) or not growing:
        tree = simulation.tree(replicate)[0]
    else:
        tree = make_tree(TreeSettings(shape="balanced", tips=given.tips), 0)
        tree = replace(tree, lengths=np.zeros(len(tree.parent)))
    if missing and not (growing and missing.pattern == "fossils" and missing.fossils is None):
        missing_cells(missing, tree, settings.characters or 0, source, 0)
    matrix = with_rows(_stand_in(tree, settings, source), remaining(tree, settings, 0))
    if dataset.settings.scored:
        scored_taxa(dataset.settings.scored, tree, matrix.taxa)
    _check_methods(plan, dataset, matrix, None if settings.like else "all")


def _check_simulation(plan: Plan, dataset: Dataset) -> None:
    given = dataset.settings
    seeds, on_extant = (plan.study.seed, dataset.seed_name), given.scored == EXTANT
    simulation = Simulation(dataset.recipe, *seeds, dataset.files, given.burnin, on_extant)
    kinds: dict[str, Replicate] = {}
    for replicate in map(simulation.replicate, dataset.replicates):
        tree, settings = replicate.recipe.tree, replicate.recipe.simulate
        taxa = simulation.tree(replicate)[0].taxa if isinstance(tree, str) else range(tree.tips)
        check_size(len(taxa), settings.characters or 0)
        kind = settings.model_dump_json(include={"states", "missing", "like", "delete"})
        kinds.setdefault(repr((hash(frozenset(taxa)), kind, settings.ordered > 0)), replicate)
    for replicate in list(kinds.values())[:_RECIPES_CHECKED]:
        _check_replicate(plan, dataset, simulation, replicate)


def _check_files(plan: Plan, dataset: Dataset) -> Iterator[str]:
    @cache
    def true_tree(path: str, taxa: Sequence[str]) -> Tree:
        tree = read_tree(path, taxa)
        with concerning(path):
            return resolved(tree)

    trees = dataset.tree_files() if dataset.has_tree else []
    for index, path in enumerate(dataset.matrices):
        written = read_matrix(path, dataset.settings)
        yield from (f"{path}: {note}" for note in written.reading_notes())
        tree = true_tree(trees[index], written.taxa) if trees else None
        with concerning(path):
            matrix = written.for_analysis()
            if tree:
                tree.without(written.deleted).with_taxa(matrix.taxa)
            if tree and dataset.settings.scored:
                scored_taxa(dataset.settings.scored, tree, matrix.taxa)
            _check_methods(plan, dataset, matrix, None)
            if dataset.settings.trust:
                check_fittable(matrix)


def _check_generators(plan: Plan, trust: TrustSettings) -> None:
    for name, generator in trust.generators.items():
        if not plan.tree_sources(generator):
            raise InputError(
                f"trust: the generator {name} simulates on the trees of a {generator.trees} "
                "method, and there is none. Add one, or list others under trust.generators"
            )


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
            if dataset.settings.trust:
                _check_generators(plan, dataset.settings.trust)
            if dataset.matrices:
                notes += _check_files(plan, dataset)
            elif not dataset.imitates:
                _check_simulation(plan, dataset)
    return notes
