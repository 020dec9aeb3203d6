"""Fit one generator to a matrix, and test whether it gives matrices like it."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import GeneratorRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.imitation import fit_generator

stage = partial(
    fit_generator,
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
)
run_job(snakemake, GeneratorRequest, stage)
