"""The tables of what a paper says of one matrix. docs/outputs.md explains their columns."""

from cladebench.tables.analyses import CONVERGED, METHOD
from cladebench.tables.placement import CHARACTER
from cladebench.tables.table import Column, Table, taxa, text

_NODE = Column("node", "Node", "g")

APOMORPHIES = Table(
    "apomorphies",
    "Unambiguous apomorphies of the groups",
    (
        METHOD,
        _NODE,
        text("taxon", "Taxon"),
        *CHARACTER,
        text("from", "From"),
        text("to", "To"),
        *map(Column, ("unambiguous", "acctran", "deltran")),
        Column("unique", "Unique"),
        Column("changes_again", "Changes again"),
        text("state"),
    ),
)
REDUCED_GROUPS = Table(
    "reduced-groups",
    "The groups of each reduced consensus",
    (METHOD, _NODE, text("label", "Group"), taxa("group")),
    open_ended=True,
)
REDUCED_APOMORPHIES = Table(
    "reduced-apomorphies", "The same without the wildcards", APOMORPHIES.columns
)
ANCESTORS = Table(
    "ancestral-states",
    "Ancestral states",
    (
        METHOD,
        *CHARACTER,
        _NODE,
        text("group", "Group"),
        text("state", "State"),
        text("state_name", "Its name"),
        Column("probability", "Probability (%)", ".1f"),
        CONVERGED,
    ),
)
FOCAL = Table(
    "focal",
    "Where each method puts the focal taxa",
    (
        METHOD,
        taxa("taxa"),
        Column("node"),
        text("placed", "Taxa"),
        text("sister", "Sister to"),
        Column("sister_support", "Its support", ".3g"),
        text("polytomy", "In a polytomy at"),
        Column("parent", "Together, node", "g"),
        Column("support", "Its support", ".3g"),
        text("measure"),
        text("nested_in", "Nested in"),
        CONVERGED,
    ),
)
PLACES = Table(
    "places",
    "The best places for each focal taxon",
    (
        text("taxon", "Taxon"),
        text("sister", "Sister to"),
        Column("node"),
        Column("cost", "Extra score", ".4g"),
        Column("posterior", "Posterior (%)", ".1f"),
        Column("on_tree", "In the figure"),
        text("cost_from"),
        text("posterior_from"),
        CONVERGED,
        taxa("sister_taxa"),
    ),
)

DIAGNOSIS_TABLES = (FOCAL, PLACES, APOMORPHIES, REDUCED_GROUPS, REDUCED_APOMORPHIES, ANCESTORS)
