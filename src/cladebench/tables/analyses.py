"""The columns that describe one analysis, in a study with or without true trees."""

from cladebench.tables.table import Column, text

METHOD = text("method", "Method")
CONVERGED = Column("converged", "Converged")

ANALYSIS = (
    METHOD,
    Column("groups", "Groups", "d"),
    Column("score", "Score", ".6g"),
    Column("trees", "Optimal trees", "g"),
    Column("all_trees_kept", "All kept"),
    Column("hits"),
    CONVERGED,
    Column("asdsf", "ASDSF", ".4f"),
    Column("least_ess", "Least ESS", ".0f"),
    Column("greatest_psrf", "Greatest PSRF", ".3f"),
    Column("length"),  # of a run: its sweeps or its generations
    text("coding"),
    text("correction"),
    text("program", "Program"),
    text("release"),
    Column("steps", "Steps", ".6g"),
    Column("sweeps"),
    Column("generations"),
    Column("tree_length", "Tree length", ".3g"),
    Column("shape", "Gamma shape", ".3g"),
    text("gaps"),
    Column("step_matrices"),
)
