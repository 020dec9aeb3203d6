"""Studies: their settings, their plan, and the stages that the workflow runs."""
