"""The tables of datasets that have a true tree. docs/outputs.md explains their columns."""

from cladebench.tables.analyses import ANALYSIS, METHOD
from cladebench.tables.table import Column, Table, interval, text

_DATASET = text("dataset")
_SUPPORT = text("support", "Support")
_UNIT = text("unit", "Unit")
_SERIES = (_DATASET, METHOD, _SUPPORT, _UNIT)
_THRESHOLD = Column("threshold", "Threshold", ".3g")
_COUNTS = (Column("s"), Column("d"), Column("r"))
_SIMILARITY = Column("similarity", "Similarity", ".4f")
_RESOLUTION = Column("resolution", "Resolution", ".3f")
_ACCURACY = Column("accuracy", "Accuracy", ".3f")
_COVERAGE = (Column("replicates"), Column("unconverged", "Unconverged", "d"))

MEANS = Table(
    "means",
    "Mean counts at each threshold",
    (*_SERIES, _THRESHOLD, *_COUNTS, _SIMILARITY, _RESOLUTION, _ACCURACY, *_COVERAGE),
)
SCORES = Table(
    "scores",
    "Each matrix's counts at each threshold",
    (*_SERIES, text("replicate"), _THRESHOLD, *_COUNTS, _SIMILARITY, Column("converged")),
)
REPLICATES = Table(
    "replicates",
    "The matrices",
    (
        _DATASET,
        text("replicate"),
        *map(Column, ("taxa", "characters", "informative", "missing", "ci", "ri")),
        text("unconverged"),
        text("true_tree", optional=True),
    ),
    open_ended=True,
)
ANALYSES = Table("analyses", "The analyses", (_DATASET, text("replicate"), *ANALYSIS))
BEST = Table(
    "best",
    "Every support at its best threshold",
    (
        *_SERIES,
        Column("main"),
        _THRESHOLD,
        _SIMILARITY,
        *interval(".4f"),
        _RESOLUTION,
        _ACCURACY,
        Column("own_best_similarity"),
        Column("own_best_fully_resolved"),
        *_COVERAGE,
        Column("threshold_low", "Thresholds as good: from", ".3g"),
        Column("threshold_high", "to", ".3g"),
        text("end_of_series", "End of its series"),
    ),
)
VERDICT = Table(
    "verdict",
    "The methods that could be best",
    (
        _DATASET,
        _UNIT,
        METHOD,
        _SUPPORT,
        _THRESHOLD,
        _SIMILARITY,
        Column("could_be_best", "Could be best"),
    ),
)
PUBLISHED = Table(
    "published",
    "Trees as people publish them",
    (
        _DATASET,
        _UNIT,
        METHOD,
        text("tree", "Tree"),
        _SIMILARITY,
        *interval(".4f"),
        _RESOLUTION,
        _ACCURACY,
        Column("gap", "Gap to the first", ".4f"),
        Column("gap_at_best", "Gap at each method's best", ".4f"),
        Column("due_to_summary", "Due to the summary", ".4f"),
        *_COVERAGE,
    ),
)
TESTS = Table(
    "tests",
    "paired, at one threshold for all matrices; and Welch's, at each matrix's own best",
    (
        *_SERIES,
        text("comparison"),
        text("test", "Test"),
        text("best_method", "Against"),
        text("best_support", "Its support"),
        Column("difference", "Difference", ".4f"),
        *interval(".4f"),
        Column("p", "p", ".2g"),
        Column("p_holm", "p (Holm)", ".2g"),
        *_COVERAGE,
    ),
)
MATCHED = Table(
    "matched",
    "Accuracy at matched resolution, counting quartets",
    (*_SERIES, _RESOLUTION, _ACCURACY, *interval(".3f"), *_COVERAGE),
)
CALIBRATION = Table(
    "calibration",
    "How often splits are true, by their support",
    (
        _DATASET,
        METHOD,
        _SUPPORT,
        *map(Column, ("from", "to", "mean_support", "splits", "true")),
        *_COVERAGE,
        *interval(".1f"),
    ),
)
TRENDS = Table(
    "trends",
    "Similarity by the value of a setting",
    (
        *_SERIES,
        text("setting"),
        text("value"),
        _SIMILARITY,
        *interval(".4f"),
        *_COVERAGE,
        text("family"),
        text("other_settings"),
    ),
)
OVERALL = Table(
    "overall",
    "Each method over the whole grid",
    (
        _DATASET,
        _UNIT,
        METHOD,
        _SUPPORT,
        _THRESHOLD,
        _SIMILARITY,
        *interval(".4f"),
        Column("could_be_best", "Could be best"),
        Column("cells"),
        Column("could_be_best_in", "Cells in which it could be", "d"),
        Column("shortfall", "Furthest behind", ".4f"),
        text("worst_cell", "In"),
        *map(Column, ("threshold_low", "threshold_high")),
        Column("everywhere_low", "Thresholds as good in every cell: from", ".3g"),
        Column("everywhere_high", "to", ".3g"),
        *_COVERAGE,
    ),
)
CONTRASTS = Table(
    "contrasts",
    "What each setting does to the similarity, counting quartets",
    (
        text("family"),
        text("unit"),
        METHOD,
        text("setting", "Setting"),
        text("value", "Value"),
        text("against", "Against"),
        text("other_settings", "With"),
        Column("difference", "Difference", ".4f"),
        *interval(".4f"),
        Column("p", "p", ".2g"),
        Column("p_holm", "p (Holm)", ".2g"),
    ),
)

SMALL_TABLES = (
    *(MEANS, REPLICATES, ANALYSES, BEST, VERDICT),
    *(PUBLISHED, TESTS, MATCHED, CALIBRATION, TRENDS, OVERALL, CONTRASTS),
)
