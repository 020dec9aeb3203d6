"""Hand a job to the package."""

from cladebench.study.running import run_job

run_job(
    stage=snakemake.params.stage,
    job=snakemake.params.job,
    outputs=list(snakemake.output),
    log_file=snakemake.log[0],
    receipt=snakemake.params.receipt,
    threads=snakemake.threads,
)
