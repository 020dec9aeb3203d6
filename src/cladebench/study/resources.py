"""Memory and time to ask a scheduler for, from the size of a job's matrices.

These are generous fits to measured jobs; `cladebench estimate` measures a study's own.
"""

import json
from math import ceil
from pathlib import Path

from cladebench.core.settings import BayesSettings, InferenceSettings, ParsimonySettings
from cladebench.study.jobs import InferJob
from cladebench.study.plan import slug

BASE_MB = 800
BASE_MINUTES = 10
_SAFETY = 3


def _seconds(settings: InferenceSettings, taxa: int, characters: int) -> float:
    if isinstance(settings, ParsimonySettings):
        addition = 1.5e-7 * taxa**2 * (1 + characters / 250) * (2.5 if settings.concavity else 1)
        additions = settings.hits * min(taxa**2 / 30, 1500) + 50 * taxa
        additions += len(settings.resampling) * settings.replicates * settings.additions
        additions += ("bremer" in settings.support) * taxa * 400
        return addition * additions * (1 if settings.engine == "native" else 20)
    if isinstance(settings, BayesSettings):
        chains = settings.runs * (settings.completed().chains or 1)
        if settings.engine == "mrbayes":
            generations = settings.generations or min(settings.max_generations, 40_000 * taxa)
            return chains * generations * 1.5e-8 * taxa * (characters + 20)
        sweeps = settings.sweeps or min(settings.max_sweeps, 400 * taxa)
        return chains * sweeps * 8e-8 * taxa * (characters + 40)
    return 1e-2 * taxa * characters


def _megabytes(settings: InferenceSettings, taxa: int, characters: int, threads: int) -> float:
    if isinstance(settings, BayesSettings):
        from cladebench.engines.bayes.diagnostics import samples_wanted

        samples = 5e-5 * taxa * settings.runs * samples_wanted(settings)
        copies = (
            threads if settings.engine == "native" else 2 * settings.runs * (settings.chains or 4)
        )
        return samples + 1.2e-4 * taxa * characters * copies
    stored = getattr(settings, "replicates", 0) + 4 * getattr(settings, "max_trees", 0)
    return 4e-5 * taxa * (characters + stored)


def _sizes(job: InferJob) -> list[tuple[int, int]]:
    """Snakemake asks again just before a job starts, by when its matrices exist."""
    paths = (Path(job.matrices, slug(name), "facts.json") for name in job.replicates)
    facts = (json.loads(path.read_bytes()) for path in paths if path.exists())
    return [(each["taxa"], each["characters"]) for each in facts]


def minutes(job: InferJob, attempt: int) -> int:
    """The time to ask for. Each retry gets three times as long."""
    seconds = sum(_seconds(job.settings, *size) for size in _sizes(job))
    return int((BASE_MINUTES + ceil(_SAFETY * seconds / 60)) * 3 ** (attempt - 1))


def megabytes(job: InferJob, threads: int, attempt: int) -> int:
    """The memory to ask for. Each retry gets twice as much."""
    most = max((_megabytes(job.settings, *size, threads) for size in _sizes(job)), default=0)
    return int((BASE_MB + ceil(most)) * 2 ** (attempt - 1))
