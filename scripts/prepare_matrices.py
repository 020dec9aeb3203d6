"""Simulate or read a batch of matrices."""

from functools import partial

from cladebench.workflow.requests import MatricesRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.matrices import prepare_matrices

stage = partial(
    prepare_matrices, matrices=paths(snakemake.input.matrices), named=paths(snakemake.input.named)
)
run_job(snakemake, MatricesRequest, stage)
