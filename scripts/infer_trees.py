"""Run one method on a batch of matrices."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import InferRequest
from cladebench.workflow.runner import Order, run_job
from cladebench.workflow.stages.infer import infer_trees

stage = partial(
    infer_trees,
    order=Order.of(snakemake),
    matrices=Path(snakemake.input.matrices[0]),
    threads=snakemake.threads,
)
run_job(snakemake, InferRequest, stage, resume=True)
