"""The tables of a matrix that has no true tree. docs/outputs.md explains their columns."""

from cladebench.tables.analyses import ANALYSIS, CONVERGED, METHOD
from cladebench.tables.table import Column, Table, extremes, interval, taxa, text

ORIGINAL, FREE = "original", "free"  # the matrix without an experiment, and no hypothesis

_EXPERIMENT = text("experiment", "Matrix")
_PAIR = (_EXPERIMENT, METHOD, text("hypothesis_a", "A"), text("hypothesis_b", "B"))
CHARACTER = (Column("character", "Character", "d"), text("name", "Name"))
_UNCONVERGED = text("unconverged", "Unconverged")

ANALYSES = Table("analyses", "The analyses", ANALYSIS)
GROUPS = Table(
    "groups",
    "Every group, starting with those that all methods share",
    (
        taxa("group"),
        Column("taxa"),
        Column("shared"),
        text("methods", "Found by"),
        text("negative_gc", "Negative GC in"),
        _UNCONVERGED,
        text("bremer_upper_bound", "Bremer support is an upper bound in", optional=True),
        Column("node", "Node", "g", leads=True),
        text("label", "Group", leads=True),
    ),
    open_ended=True,
)
CONFLICTS = Table(
    "conflicts",
    "Conflicts, strongest first",
    (
        Column("strength", "Strength", ".0f"),
        taxa("moving", "Taxa that move"),
        text("method_a", "Method"),
        Column("support_a", "Support", ".3g"),
        taxa("group_a"),
        text("method_b", "Method"),
        Column("support_b", "Support", ".3g"),
        taxa("group_b"),
        _UNCONVERGED,
        text("measure_a", "First support is"),
        text("measure_b", "Second support is"),
        Column("node_a", "First node", "g"),
        Column("node_b", "Second node", "g"),
    ),
)
WILDCARDS = Table(
    "rogues",
    "Taxa whose removal resolves a consensus",
    (METHOD, taxa("taxa"), Column("groups_before"), Column("groups_after"), CONVERGED),
)
HYPOTHESES = Table(
    "hypotheses",
    "The cost and the posterior probability of each hypothesis",
    (
        _EXPERIMENT,
        METHOD,
        text("hypothesis", "Hypothesis"),
        Column("score", "Score", ".6g"),
        Column("cost", "Cost", ".4g"),
        Column("posterior", "Posterior (%)", ".1f"),
        *interval(".1f"),
        CONVERGED,
    ),
)
STEPS = Table(
    "steps",
    "Characters whose steps differ between the hypotheses' optimal trees",
    (
        *_PAIR,
        *CHARACTER,
        Column("min_a", "Least under A", "g"),
        Column("max_a", "Most", "g"),
        Column("min_b", "Least under B", "g"),
        Column("max_b", "Most", "g"),
        text("always_shorter_under", "Always shorter under"),
    ),
)
# King's table, for one pair of samples
INFLUENCE = Table(
    "characters",
    "The leading characters",
    (
        *CHARACTER,
        Column("rank"),
        Column("difference", "Difference", ".3f"),
        *interval(".3f"),
        Column("p", "p", ".1g"),
        Column("log_likelihood_a"),
        Column("log_likelihood_b"),
        Column("median_rate", "Rate", ".2g"),
        Column("run_low"),
        Column("run_high"),
        Column("runs_agreeing", "Runs that agree", "g"),
        text("alike", "Alike"),
        Column("model_difference", "Under the sampled model", ".3f", optional=True),
        Column("model_log_likelihood_a", optional=True),
        Column("model_log_likelihood_b", optional=True),
        Column("missing", "Missing (%)", ".0f"),
        Column("steps_a", "Steps A", ".3g"),
        Column("steps_b", "Steps B", ".3g"),
        text("focal_states", "In the focal taxa", optional=True),
        text("states"),
        Column("ordered"),
        Column("weight"),
        Column("leader", "Stands clear"),
        Column("unscored_in_focal", optional=True),
    ),
)
CHARACTERS = Table(
    INFLUENCE.name,
    INFLUENCE.title,
    (*(text(column.name) for column in _PAIR), *INFLUENCE.columns, CONVERGED),
)
SIDES = Table(
    "sides",
    "The total of each side, and how well independent runs agree",
    (
        *_PAIR,
        Column("for_a", "For A", ".2f"),
        Column("for_b", "For B", ".2f"),
        Column("trees_a", "Trees of A", "d"),
        Column("trees_b", "of B", "d"),
        Column("run_pairs", "Pairs of runs", "d"),
        Column("run_correlation", "Least correlation", ".3f"),
        Column("leading_shared", "Of the top 10, in all", "g"),
        text("steps_from"),
        CONVERGED,
        Column("margin", "Widest margin", ".3f"),
        Column("bound", "Its bound", ".3f"),
        Column("settled", "Settled"),
    ),
)
PRIOR_CHECK = Table(
    "prior",
    "Where the prior alone puts the focal taxa",
    (
        METHOD,
        text("position", "Position"),
        Column("share", "Share (%)", ".1f"),
        *interval(".1f"),
        Column("samples", "Samples", "d"),
        CONVERGED,
    ),
)
CHANGES = Table(
    "changes",
    "Where each mapped character changes",
    (
        METHOD,
        text("hypothesis"),
        Column("character"),
        CONVERGED,
        taxa("branch_to"),
        *map(Column, ("probability_of_change", "mean_changes", "trees", "node")),
    ),
)
PAIRED_SITES = Table(
    "paired-sites",
    "Templeton and winning-sites tests, as ranges over pairs of optimal trees",
    (
        *_PAIR,
        Column("difference", "Score of A less B", ".4g"),
        *extremes("favour_a", "Characters for A", "d"),
        *extremes("favour_b", "Characters for B", "d"),
        *extremes("templeton_p", "Templeton p", ".2g"),
        *extremes("winning_sites_p", "Winning-sites p", ".2g"),
        Column("pairs", "Pairs", "d"),
    ),
)

COMPARISON_TABLES = (ANALYSES, GROUPS, CONFLICTS, WILDCARDS)
HYPOTHESIS_TABLES = (HYPOTHESES, PAIRED_SITES, STEPS, CHARACTERS, SIDES, PRIOR_CHECK)
