"""Names on which the workflow and `cladebench run` agree."""

REPORT, SETTINGS, ANSWER = "report.html", "settings.yaml", "answer.txt"  # the last job's files
REFRESH = "CLADEBENCH_REFRESH"  # an environment variable: recompute what another release made
RESULTS_ARE_IN = "Results: "  # starts a line of the workflow's output
