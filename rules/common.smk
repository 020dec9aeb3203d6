# Validates the study and its files before any job starts, and plans its jobs.

import uuid

from cladebench.core.errors import CladebenchError, explain
from cladebench.study import resources as estimates
from cladebench.study.running import is_done
from cladebench.study.workflow import Workflow as PlannedStudy

STARTED = Path(".snakemake/cladebench-started")

try:
    STUDY = PlannedStudy(
        config,
        study_files=[Path(file) for file in workflow.config_settings.configfiles or ()],
        check=workflow.is_main_process,
    )
    if workflow.is_main_process:
        STARTED.parent.mkdir(exist_ok=True)
        STARTED.write_text(str(uuid.uuid4()))  # Snakemake ignores a file that is only touched
except (CladebenchError, OSError) as problem:
    sys.exit(f"Error: {explain(problem)}")

ROOT = STUDY.root


wildcard_constraints:
    batch=r"batch-\d+",
    dataset="[^/]+",
    engine="parsimony|bayes",
    experiment="[^/]+",
    hypothesis="[^/]+",
    method="[^/]+",
    subject="[^/]+",


class Stage:
    """A function of the package, and how to describe a job for it from the wildcards."""

    def __init__(self, name, describe):
        self.name, self.describe = name, describe

    def job(self, wildcards):
        """A parameter, which Snakemake watches for changes."""
        return self.describe(wildcards).model_dump_json()

    def receipt(self, wildcards):
        """Where the finished job records what it was asked to do."""
        values = (value for _, value in sorted(wildcards.items()))
        return f"{ROOT}/receipts/" + "+".join([self.name, *values])

    def since(self, wildcards):
        """An input that is newer than the job's results, unless they have its receipt."""
        checked = workflow.is_main_process
        stale = checked and not is_done(self.job(wildcards), self.receipt(wildcards))
        return str(STARTED) if stale else ancient(str(STARTED))


def subject_job(wildcards):
    return STUDY.plan_job(wildcards.subject)


def inference_memory(wildcards, threads, attempt):
    return estimates.megabytes(STUDY.infer_job(wildcards), threads, attempt)


def inference_time(wildcards, attempt):
    return estimates.minutes(STUDY.infer_job(wildcards), attempt)


def usual_memory(wildcards, attempt):
    return 2000 * 2 ** (attempt - 1)


def usual_time(wildcards, attempt):
    return 60 * 3 ** (attempt - 1)
