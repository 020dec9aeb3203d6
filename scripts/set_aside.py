"""Leave only current results at the manual's paths."""

from pathlib import Path

from cladebench.workflow.runner import logged, paths
from cladebench.workflow.stages.chores import set_aside

with logged(snakemake.log[0]):
    set_aside(Path(snakemake.params.root), paths(snakemake.params.current))
