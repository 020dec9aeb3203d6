# Validates the study and its files before any job starts, and plans its jobs.

from cladebench.core.errors import CladebenchError
from cladebench.study import resources as estimates
from cladebench.study.workflow import Workflow as PlannedStudy

try:
    STUDY = PlannedStudy(
        config,
        study_files=[Path(file) for file in workflow.config_settings.configfiles or ()],
        check=workflow.is_main_process,
    )
except CladebenchError as problem:
    sys.exit(f"Error: {problem}")

ROOT = STUDY.root


wildcard_constraints:
    batch=r"batch-\d+",
    dataset="[^/]+",
    engine="parsimony|bayes",
    experiment="[^/]+",
    hypothesis="[^/]+",
    method="[^/]+",
    subject="[^/]+",


def as_json(describe):
    """A job's description as a parameter, which Snakemake watches for changes."""
    return lambda wildcards: describe(wildcards).model_dump_json()


def subject_job(wildcards):
    return STUDY.plan_job(wildcards.subject).model_dump_json()


def inference_memory(wildcards, threads, attempt):
    return estimates.megabytes(STUDY.infer_job(wildcards), threads, attempt)


def inference_time(wildcards, attempt):
    return estimates.minutes(STUDY.infer_job(wildcards), attempt)


def usual_memory(wildcards, attempt):
    return 2000 * 2 ** (attempt - 1)


def usual_time(wildcards, attempt):
    return 60 * 3 ** (attempt - 1)
