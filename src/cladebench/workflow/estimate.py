"""What a study will cost, from running its first few matrices."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cladebench.engines.infer import cpu_seconds
from cladebench.study.plan import Dataset, Plan
from cladebench.study.questions import variants
from cladebench.workflow.dataset_jobs import infer_job, matrices_job
from cladebench.workflow.requests import InferRequest, MatricesRequest, Variant
from cladebench.workflow.runner import Order, paths
from cladebench.workflow.stages.infer import infer_trees
from cladebench.workflow.stages.matrices import prepare_matrices

_JOB_SECONDS = 2.0  # to start Python and load the kernels
_SCORE_ROW_BYTES = 85
_BLOCK_BYTES = 4096  # the least that a file takes up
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
            rows = 2 * sum(map(len, plan.study.collapse_series(method).values()))
            size += rows * _SCORE_ROW_BYTES * tried
        yield projected(method, repeats, seconds, size)


def projections(plan: Plan, count: int) -> Iterator[Projection]:
    """Run every method on the first `count` matrices of each dataset, in a temporary folder."""
    for dataset in plan.datasets.values():
        with tempfile.TemporaryDirectory() as temporary:
            yield from _trial(plan, dataset, count, Path(temporary))
