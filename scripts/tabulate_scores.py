"""Average the scores, and test the differences."""

from functools import partial

from cladebench.workflow.requests import StudyRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.tables import tabulate_scores

stage = partial(
    tabulate_scores, matrices=paths(snakemake.input.matrices), scores=paths(snakemake.input.scores)
)
run_job(snakemake, StudyRequest, stage)
