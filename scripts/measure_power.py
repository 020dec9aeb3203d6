"""Run one method on matrices that are simulated under a hypothesis."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import PowerRequest
from cladebench.workflow.runner import Order, paths, run_job
from cladebench.workflow.stages.imitation import measure_power

stage = partial(
    measure_power,
    order=Order.of(snakemake),
    matrices=Path(snakemake.input.matrices[0]),
    analyses=paths(snakemake.input.analyses),
    generators=paths(snakemake.input.generators),
)
run_job(snakemake, PowerRequest, stage)
