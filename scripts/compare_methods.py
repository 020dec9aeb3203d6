"""Compare the methods on one matrix."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import CompareRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.compare import compare_methods

stage = partial(
    compare_methods,
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
    threads=snakemake.threads,
)
run_job(snakemake, CompareRequest, stage)
