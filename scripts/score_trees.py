"""Score one method's trees against the true ones."""

from functools import partial

from cladebench.workflow.requests import ScoreRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.score import score_trees

stage = partial(
    score_trees, matrices=paths(snakemake.input.matrices), analyses=paths(snakemake.input.analyses)
)
run_job(snakemake, ScoreRequest, stage)
