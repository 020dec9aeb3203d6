"""Say how often a clade with the real supports was true."""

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
    simulations=paths(snakemake.input.simulations),
    power=paths(snakemake.input.power),
)
run_job(snakemake, TrustRequest, stage)
