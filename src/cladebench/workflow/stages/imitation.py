"""Fitting a generator to a lone matrix, and simulating matrices like it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from cladebench.core.analysis import Analysis
from cladebench.core.files import write_files
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.slugs import slug
from cladebench.core.tree import Forest
from cladebench.engines.infer import infer
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.formats.results import read_versioned_json, versioned_json
from cladebench.formats.stored_matrix import load_matrix
from cladebench.formats.tree_writers import newick
from cladebench.formats.trees import read_trees
from cladebench.simulate.like import Template
from cladebench.tables.placement import FREE, ORIGINAL
from cladebench.trust.adequacy import Adequacy
from cladebench.trust.generator import Generator
from cladebench.trust.power import Outcome, power_rows
from cladebench.trust.settings import GeneratorSettings
from cladebench.trust.trees import POOL, generating_trees
from cladebench.workflow.requests import GeneratorRequest, ImitationRequest, PowerRequest, Variant
from cladebench.workflow.runner import Order, working_on
from cladebench.workflow.stages.loading import GENERATOR, MATRIX, POWER_ROWS, LoneMatrix
from cladebench.workflow.stages.matrices import matrix_files

_TREES = "trees.nwk"


def _forests(lone: LoneMatrix, variants: Sequence[Variant]) -> list[Forest]:
    return [lone.analysis(variant, POOL).all_trees for variant in variants]


def fit_generator(
    request: GeneratorRequest, out: Path, *, matrices: Path, analyses: Sequence[Path]
) -> None:
    """Store a generator's settings and trees, and how its matrices compare with the real one."""
    lone = LoneMatrix(request, matrices, analyses)
    forests = _forests(lone, request.analyses)
    generator = Generator.fitted(lone.question.matrix, forests, request.settings, request.seed)
    adequacy = Adequacy.of(generator, derive_seed(request.seed, "adequacy"))
    values = {"settings": generator.settings.model_dump(mode="json"), "p": adequacy.p}
    values["adequacy"] = list(adequacy.rows())
    trees = "".join(f"{newick(tree)}\n" for tree in generator.trees)
    write_files(out, {GENERATOR: versioned_json(values), _TREES: trees})


def _settings(generator: Path) -> GeneratorSettings:
    return GeneratorSettings(**read_versioned_json(generator / GENERATOR)["settings"])


def imitate_matrix(
    request: ImitationRequest, out: Path, *, matrices: Path, generator: Path
) -> None:
    """Give each replicate a folder, as `prepare_matrices` does."""
    real = load_matrix(matrices / slug(request.real) / MATRIX)
    trees = [tree.with_taxa(real.taxa) for tree in read_trees(generator / _TREES)]
    fitted = Generator(Template(real), trees, _settings(generator))
    for replicate in request.replicates:
        with working_on(f"dataset {request.dataset}, matrix {replicate}"):
            matrix, tree = fitted.simulate(int(replicate) - 1, request.seed)
            write_files(out / slug(replicate), matrix_files(matrix, tree, {}))


def _under_hypothesis(
    request: PowerRequest, lone: LoneMatrix, fitted: Sequence[Path]
) -> list[Generator]:
    """The generators, on the trees of the hypothesis. Those keep their lengths: evening them would
    lengthen the very branch that is in doubt."""
    real, generators = lone.question.matrix, []
    for number, (folder, sources) in enumerate(zip(fitted, request.sources, strict=True)):
        forests = _forests(lone, [Variant(source, ORIGINAL, request.truth) for source in sources])
        trees = generating_trees(real, forests, derive_seed(request.seed, "trees", number))
        generators.append(Generator(Template(real), trees, _settings(folder)))
    return generators


def measure_power(
    request: PowerRequest,
    out: Path,
    *,
    order: Order,
    matrices: Path,
    analyses: Sequence[Path],
    generators: Sequence[Path],
) -> None:
    """Analyse matrices that were simulated under one hypothesis, by each generator in turn."""
    lone, engine = (
        LoneMatrix(request, matrices, analyses),
        engine_for(request.settings, order.folders),
    )
    question, names = lone.question, request.names
    hypotheses = {name: question.hypothesis(name) for name in names.hypotheses}
    unconverged = []

    def outcome(analyse: Callable[[str], Analysis]) -> Outcome:
        if engine.criterion:
            return Outcome.of_searches(analyse, hypotheses)
        return Outcome.of_sample(analyse(FREE), hypotheses)

    def analyse(matrix: Matrix, number: int, name: str) -> Analysis:
        constraints = question.constraints(engine.constraints, ORIGINAL, name)
        seed = derive_seed(request.seed, number, request.method, name)
        analysis = infer(engine, Task(matrix, constraints, seed))
        unconverged.append(analysis.facts.unconverged)
        return analysis

    simulated, taking_turns = [], _under_hypothesis(request, lone, generators)
    for number in range(request.replicates):
        with working_on(f"hypothesis {request.truth}, simulation {number + 1}"):
            turn, which = divmod(number, len(taking_turns))
            matrix, _ = taking_turns[which].simulate(turn, derive_seed(request.seed, which))
            simulated.append(outcome(partial(analyse, matrix, number)))
    real = outcome(lambda name: lone.analysis(Variant(request.method, ORIGINAL, name)))
    rivals = [name for name in names.compared if name != request.truth]
    rows = [
        {"method": request.method, **row, "unconverged": sum(unconverged)}
        for row in power_rows(request.truth, rivals, real, simulated)
    ]
    write_files(out, {POWER_ROWS: versioned_json({"rows": rows})})
