"""Fit every character on each hypothesis's trees."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import LoneMatrixRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.characters import weigh_characters

stage = partial(
    weigh_characters,
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
    threads=snakemake.threads,
)
run_job(snakemake, LoneMatrixRequest, stage)
