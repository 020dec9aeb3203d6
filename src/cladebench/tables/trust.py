"""The tables on how far a lone matrix's trees can be trusted. docs/outputs.md explains them."""

from cladebench.tables.analyses import METHOD
from cladebench.tables.table import Column, Table, extremes, taxa, text

_GENERATOR = text("generator", "Generator")
_P = Column("p", "p", ".2g")

TRUST = Table(
    "trust",
    "How often a clade with such supports was true",
    (
        METHOD,
        taxa("split", "Clade"),
        Column("trust", "Trust (%)", ".0f"),
        Column("low", "Over generators: from", ".0f"),
        Column("high", "to", ".0f"),
        Column("node", "Node", ".0f", leads=True),
        text("support", "Support"),
        Column("value", "Its value", ".3g"),
    ),
    open_ended=True,
)
GENERATORS = Table(
    "generators",
    "The generators, and whether their matrices resemble the real one",
    (
        _GENERATOR,
        text("model", "Model"),
        text("trees", "Trees"),
        Column("rate", "Rate", ".3g"),
        Column("gamma_shape", "Gamma shape", ".3g"),
        Column("contrast", "Contrast", ".2f"),
        Column("changes", "Changes", ".3g"),
        Column("changes_shape", "Their shape", ".3g"),
        _P,
        Column("resembles", "Resembles it"),
        *extremes("agreement", "Clades that all methods share (%): from", ".0f"),
        Column("real_agreement", "In the real matrix", ".0f"),
    ),
)
ADEQUACY = Table(
    "adequacy",
    "The real matrix beside the simulated ones",
    (
        _GENERATOR,
        text("statistic"),
        text("label", "Statistic"),
        Column("real", "Real", ".3f"),
        Column("median", "Simulated", ".3f"),
        Column("low", "95% from", ".3f"),
        Column("high", "to", ".3f"),
        _P,
        Column("unlike", "Unlike"),
    ),
)
POWER = Table(
    "power",
    "What each method finds when a hypothesis is true",
    (
        METHOD,
        text("truth", "Simulated under"),
        text("rival", "Rival"),
        Column("replicates", "Matrices", "d"),
        Column("recovered", "Recovered (%)", ".0f"),
        Column("prefers_truth", "Prefers the truth (%)", ".0f"),
        Column("tied", "Tied (%)", ".0f"),
        Column("prefers_rival", "Prefers the rival (%)", ".0f"),
        Column("real_lead", "Rival's real lead", ".3g"),
        *extremes("lead", "Simulated: from", ".3g"),
        _P,
        Column("unconverged", "Unconverged", "d"),
    ),
)

TRUST_TABLES = (TRUST, GENERATORS, ADEQUACY, POWER)
