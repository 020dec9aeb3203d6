"""Memory, time and priority to ask a scheduler for. Each retry asks for more of the first two."""

from math import ceil, log1p
from pathlib import Path

from cladebench.engines.protocol import Cost
from cladebench.formats.results import read_versioned_json
from cladebench.workflow.jobs import Job
from cladebench.workflow.stages.loading import FACTS

_BASE_MB, _USUAL_MB = 800, 2000
_BASE_MINUTES, _USUAL_MINUTES = 10, 60
_SAFETY = 3
_MORE_MEMORY, _MORE_TIME = 2, 3  # times as much, for each retry
_USUAL_TAXA, _USUAL_CHARACTERS = 50, 200
FIRST = 100  # the priority of short jobs that others wait for, above that of any analysis


def priority(job: Job) -> float:
    """Slow methods start first, so that no core idles while the last of them finishes."""
    assert job.engine
    return log1p(job.engine.cost(_USUAL_TAXA, _USUAL_CHARACTERS, 1).seconds)


def _costs(job: Job, matrices: str, threads: int) -> list[Cost]:
    """Snakemake asks again just before a job starts, by when its matrices exist."""
    assert job.engine
    facts = map(read_versioned_json, Path(matrices).glob(f"*/{FACTS}"))
    return [job.engine.cost(each["taxa"], each["characters"], threads) for each in facts]


def minutes(attempt: int, job: Job | None = None, matrices: str = "") -> int:
    """For a job that analyses a folder of matrices, or for any other."""
    wanted = _USUAL_MINUTES
    if job:
        seconds = job.repeats * sum(cost.seconds for cost in _costs(job, matrices, 1))
        wanted = _BASE_MINUTES + ceil(_SAFETY * seconds / 60)
    return int(wanted * _MORE_TIME ** (attempt - 1))


def megabytes(attempt: int, job: Job | None = None, matrices: str = "", threads: int = 1) -> int:
    """Likewise."""
    wanted = _USUAL_MB
    if job:
        wanted = _BASE_MB + ceil(
            max((c.megabytes for c in _costs(job, matrices, threads)), default=0)
        )
    return int(wanted * _MORE_MEMORY ** (attempt - 1))
