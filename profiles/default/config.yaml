# A job that was killed is run again, without being asked for.
rerun-incomplete: true
# The default scheduler solves an optimisation for every job, which is slow for thousands.
scheduler: greedy
# A result's key covers all that made it, so a new script or parameter is no reason to run a job.
rerun-triggers: mtime
