# A job that was killed is run again, without being asked for.
rerun-incomplete: true
# The default scheduler solves an optimisation for every job, which is slow for thousands.
scheduler: greedy
