"""What a study will cost, from running its first few matrices."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.iocontainers import Wildcards

from cladebench.core.settings import BayesSettings, ParsimonySettings
from cladebench.study import stage_infer, stage_matrices
from cladebench.study.infer import cpu_seconds, load_kernels
from cladebench.study.plan import make_plan
from cladebench.study.questions import variants
from cladebench.study.workflow import Workflow

_JOB_SECONDS = 2.0  # to start Python and load the kernels
_SCORE_ROW_BYTES = 85


class Cost(NamedTuple):
    """One step on one dataset, projected to all of its matrices."""

    dataset: str
    step: str
    jobs: int
    cpu_hours: float
    megabytes: float


def _measure(stage: Callable[[Any, Path, int], None], job: Any, folder: Path) -> tuple[float, int]:
    started = cpu_seconds()
    stage(job, folder, 1)
    size = sum(max(path.stat().st_size, 4096) for path in folder.rglob("*"))
    return cpu_seconds() - started, size


def costs(config: Mapping[str, Any], study_files: Sequence[Path], count: int) -> Iterator[Cost]:
    """Run every method on the first `count` matrices of each dataset, in a temporary folder."""
    plan = make_plan(config, study_files)
    trial = Workflow({**config, "batch_size": count}, study_files, check=True)
    for key, dataset in plan.datasets.items():
        with tempfile.TemporaryDirectory() as temporary:
            matrices = Path(temporary, "matrices")
            first = trial.matrices_job(Wildcards(fromdict={"dataset": key}))
            steps = {"(matrices)": (1, *_measure(stage_matrices.run, first, matrices))}
            for folder, name in trial.methods.items():
                settings = plan.study.methods[name]
                rows = 2 * sum(map(len, plan.study.supports(name).values())) * dataset.has_tree
                seconds, size = 0.0, 0
                if isinstance(settings, ParsimonySettings | BayesSettings):
                    load_kernels(settings.type, getattr(settings, "support", ()))
                if settings.type != "consensus":
                    job = trial.infer_job(Wildcards(fromdict={"dataset": key, "method": folder}))
                    places = {"matrices": str(matrices), "scratch": f"{temporary}/scratch"}
                    out = Path(temporary, "analyses", folder)
                    seconds, size = _measure(stage_infer.run, job.model_copy(update=places), out)
                size += rows * _SCORE_ROW_BYTES * len(first.dataset.replicates)
                steps[name] = 1 + len(variants(dataset.settings, settings.type)), seconds, size
        for step, (repeats, seconds, size) in steps.items():
            jobs = repeats * len(plan.batches(dataset))
            scale = repeats * len(dataset.replicates) / len(first.dataset.replicates)
            hours = (seconds * scale + jobs * _JOB_SECONDS) / 3600
            yield Cost(dataset.name, step, jobs, hours, size * scale / 1e6)
