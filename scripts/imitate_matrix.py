"""Simulate a batch of matrices like a real one."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import ImitationRequest
from cladebench.workflow.runner import run_job
from cladebench.workflow.stages.imitation import imitate_matrix

stage = partial(
    imitate_matrix,
    matrices=Path(snakemake.input.matrices[0]),
    generator=Path(snakemake.input.generator[0]),
)
run_job(snakemake, ImitationRequest, stage)
