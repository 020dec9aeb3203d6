"""Draw every figure from the tables."""

from functools import partial

from cladebench.workflow.requests import StudyRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.figures import draw_figures

stage = partial(
    draw_figures, tables=paths(snakemake.input.tables), scores=paths(snakemake.input.scores)
)
run_job(snakemake, StudyRequest, stage)
