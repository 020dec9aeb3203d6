"""Put the answer, figures, tables and methods on one page."""

from functools import partial
from pathlib import Path

from cladebench.workflow.requests import ReportRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.report import write_report

stage = partial(
    write_report,
    tables=paths(snakemake.input.tables),
    figures=Path(snakemake.input.figures[0]),
    matrices=paths(snakemake.input.matrices),
    analyses=paths(snakemake.input.analyses),
)
run_job(snakemake, ReportRequest, stage)
