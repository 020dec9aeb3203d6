"""What a study will cost, from running its first few matrices."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cladebench.compare.counts import UNITS
from cladebench.core.matrix import Matrix
from cladebench.core.slugs import slug
from cladebench.engines.infer import cpu_seconds, infer
from cladebench.engines.parsimony.quick import quick_tree
from cladebench.engines.protocol import Engine, Task
from cladebench.formats.matrices import read_matrix
from cladebench.formats.results import analysis_files
from cladebench.simulate.fitting import Homoplasy
from cladebench.study.plan import Dataset, Plan
from cladebench.study.questions import Question, variants
from cladebench.trust.adequacy import statistics
from cladebench.workflow.dataset_jobs import infer_job, matrices_job
from cladebench.workflow.requests import InferRequest, MatricesRequest, Variant
from cladebench.workflow.runner import Order, paths
from cladebench.workflow.stages.infer import infer_trees
from cladebench.workflow.stages.matrices import prepare_matrices

_JOB_SECONDS = 2.0  # to start Python and load the kernels
_SCORE_ROW_BYTES = 85
_BLOCK_BYTES = 4096  # the least that a file takes up
_GENERATOR_TRIALS = 3
_SEARCHES_FOR_A_GENERATOR = 280  # with an allowance for simulating the matrices
_COPIES = 2  # one in the store, and one at the manual's path


class Projection(NamedTuple):
    """One step on one dataset, projected to all of its matrices."""

    dataset: str
    step: str
    jobs: int
    cpu_hours: float
    megabytes: float


def _measure(stage: Callable[[Path], Any], folder: Path) -> tuple[float, int]:
    """The CPU seconds that a stage takes, and the bytes that it writes."""
    started = cpu_seconds()
    stage(folder)
    size = sum(max(path.stat().st_size, _BLOCK_BYTES) for path in folder.rglob("*"))
    return cpu_seconds() - started, size


def _trial(plan: Plan, dataset: Dataset, count: int, root: Path) -> Iterator[Projection]:
    tried = min(count, len(dataset.replicates))

    def projected(step: str, repeats: int, seconds: float, size: int) -> Projection:
        jobs, scale = (
            repeats * len(plan.batches(dataset)),
            repeats * len(dataset.replicates) / tried,
        )
        hours = (seconds * scale + jobs * _JOB_SECONDS) / 3600
        return Projection(dataset.name, step, jobs, hours, _COPIES * size * scale / 1e6)

    first, matrices = matrices_job(plan, dataset, "batch-001", slice(count)), root / "matrices"
    given, named = paths(first.files["matrices"]), paths(first.files["named"])
    assert isinstance(first.request, MatricesRequest)
    prepare = partial(prepare_matrices, first.request, matrices=given, named=named)
    yield projected("(matrices)", 1, *_measure(prepare, matrices))
    for method in plan.study.methods:
        seconds, size, repeats = 0.0, 0, 1
        if engine := plan.engines.get(method):
            engine.compile()
            job = infer_job(plan, dataset, Variant(method), first)
            order = Order(root=root, place=job.place, name="", shown_in="", folders=plan.folders)
            assert isinstance(job.request, InferRequest)
            stage = partial(infer_trees, job.request, order=order, matrices=matrices, threads=1)
            seconds, size = _measure(stage, root / job.place)
            repeats += len(variants(dataset.settings, engine))
        if dataset.has_tree:
            rows = len(UNITS) * sum(map(len, plan.study.collapse_series(method).values()))
            size += rows * _SCORE_ROW_BYTES * tried
        yield projected(method, repeats, seconds, size)


class Trial(NamedTuple):
    """The CPU seconds that a method takes on a simulation, and on each of its searches under a
    hypothesis; and the bytes that it writes. The real matrix stands in for the simulations."""

    analysis: float
    search: float
    size: int


def _try(engine: Engine, matrix: Matrix, question: Question, keep_trees: int) -> Trial:
    task = Task(matrix, question.constraints(engine.constraints))
    analysis, search = infer(engine, task), engine.under_hypothesis()
    seconds = analysis.facts.cpu_seconds or 0
    files = analysis_files(analysis, 0, keep_trees).values()
    size = sum(_BLOCK_BYTES + len(f if isinstance(f, bytes) else "".join(f)) for f in files)
    if question.settings.hypotheses and search.settings != engine.settings:
        return Trial(seconds, infer(search, task).facts.cpu_seconds or 0, size)
    return Trial(seconds, seconds, size)


def _generator_seconds(matrix: Matrix) -> float:
    """To fit a generator and test it: mostly many quick searches."""
    quick_tree(matrix, 0)
    started = cpu_seconds()
    for seed in range(_GENERATOR_TRIALS):
        statistics(Homoplasy.of(matrix, seed))
    return (cpu_seconds() - started) / _GENERATOR_TRIALS * _SEARCHES_FOR_A_GENERATOR


def trust_projections(
    plan: Plan, dataset: Dataset, index: int, mapping: Callable[..., Iterable[Trial]] = map
) -> Iterator[Projection]:
    """The simulations like one of a dataset's matrices. `mapping` runs the methods' trials."""
    asked, trust = dataset.settings, dataset.settings.trust
    assert trust
    matrix = read_matrix(dataset.matrices[index], asked).for_analysis()
    imitations = list(plan.imitations(slug(dataset.title(dataset.replicates[index]))).values())
    family, count = imitations[0].family, len(imitations) * trust.replicates
    batches, engines = len(imitations) * len(plan.batches(imitations[0])), plan.engines_under(trust)
    run = partial(
        _try, matrix=matrix, question=Question(asked, matrix), keep_trees=plan.study.keep_trees
    )
    for (method, engine), tried in zip(
        engines.items(), mapping(run, engines.values()), strict=True
    ):
        tested = len(asked.compared) if asked.hypotheses and engine.tests_hypotheses else 0
        searches = tested * trust.replicates * (1 + len(asked.hypotheses) * bool(engine.criterion))
        jobs = batches + len(imitations) + tested
        seconds = count * tried.analysis + searches * tried.search + jobs * _JOB_SECONDS
        yield Projection(family, method, jobs, seconds / 3600, _COPIES * count * tried.size / 1e6)
    jobs = len(imitations) + batches
    seconds = len(imitations) * _generator_seconds(matrix) + jobs * _JOB_SECONDS
    size = count * (4 * _BLOCK_BYTES + matrix.cells.size)
    yield Projection(family, "(matrices)", jobs, seconds / 3600, _COPIES * size / 1e6)


def projections(plan: Plan, count: int) -> Iterator[Projection]:
    """Run every method on the first `count` matrices of each dataset, in a temporary folder."""
    for dataset in (dataset for dataset in plan.datasets.values() if not dataset.imitates):
        with tempfile.TemporaryDirectory() as temporary:
            yield from _trial(plan, dataset, count, Path(temporary))
        for index in range(len(dataset.matrices)) if dataset.settings.trust else ():
            yield from trust_projections(plan, dataset, index)
