"""Find each hypothesis's cost and probability."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import LoneMatrixRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.hypotheses import cost_hypotheses

stage = partial(
    cost_hypotheses,
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
)
run_job(snakemake, LoneMatrixRequest, stage)
