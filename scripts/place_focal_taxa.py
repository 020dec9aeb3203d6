"""Find where the focal taxa go, and where else they could."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import MethodsRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.diagnoses import place_focal_taxa

stage = partial(
    place_focal_taxa,
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
    threads=snakemake.threads,
)
run_job(snakemake, MethodsRequest, stage)
