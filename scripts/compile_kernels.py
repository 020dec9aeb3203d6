"""Compile an engine once, for all the jobs that use it."""

from cladebench.workflow.runner import logged, paths
from cladebench.workflow.stages.chores import compile_kernels

with logged(snakemake.log[0]):
    compile_kernels(snakemake.params.methods, paths(snakemake.params.plugins))
