"""Keep the splits that several methods share."""

from functools import partial

from cladebench.workflow.requests import CombineRequest
from cladebench.workflow.runner import paths, run_job
from cladebench.workflow.stages.infer import combine_methods

stage = partial(combine_methods, parts=paths(snakemake.input.parts))
run_job(snakemake, CombineRequest, stage)
