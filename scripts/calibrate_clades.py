"""Say how often a clade with each real support was true."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import TrustRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.trust import calibrate_clades

stage = partial(
    calibrate_clades,
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
    generators=paths(snakemake.input.generators),
    scores=paths(snakemake.input.scores),
    power=paths(snakemake.input.power),
)
run_job(snakemake, TrustRequest, stage)
