# Submit a study to Slurm; see docs/clusters.md. It needs the `slurm` extra.
executor: slurm
# The most jobs in the queue at once.
jobs: 100
# The most cores for one job. Only the analysis of a lone matrix uses more than one.
max-threads: 8
# Each retry asks for twice the memory and three times as long.
retries: 2
# One failed batch does not stop the others. No table is written until all have finished.
keep-going: true
# Seconds to wait for a node's files to show on a shared file system.
latency-wait: 60
# Add your site's own, here or on the command line:
# default-resources: {slurm_account: my-account, slurm_partition: short}
