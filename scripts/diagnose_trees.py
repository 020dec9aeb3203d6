"""List apomorphies and ancestral states."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import LoneMatrixRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.diagnoses import diagnose_trees

stage = partial(
    diagnose_trees,
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
)
run_job(snakemake, LoneMatrixRequest, stage)
