"""Count where the prior alone puts the focal taxa."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import LoneMatrixRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.hypotheses import check_prior

stage = partial(
    check_prior,
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
)
run_job(snakemake, LoneMatrixRequest, stage)
