"""What the tables say about methods on matrices with a true tree. Each frame is one dataset's."""

from pandas import DataFrame

from cladebench.report.page import Table
from cladebench.report.words import counted, joined

SIGNIFICANT = 0.05
_UNCONVERGED = {"unconverged": ("Unconverged", "d")}
_INTERVAL = {"low": ("95% from", ".4f"), "high": ("to", ".4f")}


def _at(row: DataFrame) -> str:
    if row.support == "none":
        return "with nothing collapsed"
    bound = "above" if row.support == "bremer" else "of at least"
    return f"keeping groups with {row.support} {bound} {row.threshold:.3g}"


def _differences(tests: DataFrame) -> list[str]:
    paired = tests[(tests.comparison == "methods") & (tests.test == "paired")]
    paired = paired[paired.unit == "quartets"].sort_values("difference", ascending=False)
    if paired.p_holm.isna().any():
        return ["One matrix is too few to test the differences."]
    significant = paired.p_holm < SIGNIFICANT
    worse = [f"{row.method} ({row.difference:+.3f})" for row in paired[significant].itertuples()]
    sentences = [f"Significantly worse: {joined(worse)}."] * bool(worse)
    if not significant.all():
        sentences.append(f"Not significantly worse: {joined(paired.method[~significant])}.")
    test = f"(Paired t-tests with Holm's correction, p < {SIGNIFICANT}.)"
    return [" ".join([*sentences, test])]


def _at_equal_resolution(matched: DataFrame) -> list[str]:
    rows = matched[matched.unit == "quartets"]
    shared = rows.groupby("resolution").method.nunique()
    if shared.max() < 2:
        return []
    level = shared[shared == shared.max()].index.max()
    rows = rows[rows.resolution == level].sort_values("accuracy", ascending=False, kind="stable")
    listed = joined(f"{row.method} {row.accuracy:.1%}" for row in rows.itertuples())
    return [
        f"With {level:.0%} of quartets resolved, the share of those that are right is: {listed}."
    ]


def _leader(main: DataFrame, unit: str) -> str:
    rows = main[main.unit == unit].sort_values("similarity", ascending=False, kind="stable")
    top, tied = rows.iloc[0], rows.method[rows.similarity > rows.similarity.max() - 1e-9]
    start = f"Counting {unit} on {counted(top.replicates, 'matrix', 'matrices')}"
    if top.similarity <= 0.5:
        return f"{start}, no method does better than a wholly unresolved tree."
    measure = f"a mean similarity to the true tree of {top.similarity:.3f}"
    if len(tied) > 1:
        return f"{start}, {joined(tied)} tie for best, with {measure}."
    verb = "does best, with" if len(rows) > 1 else "has"
    return f"{start}, {top.method} {verb} {measure}, {_at(top)}."


def answer(best: DataFrame, tests: DataFrame, matched: DataFrame) -> list[str]:
    """Which method recovers most, at what threshold, and which differences are significant."""
    sentences = [_leader(best[best.main], "quartets")]
    if best.method.nunique() > 1:
        sentences += _differences(tests) + (_at_equal_resolution(matched) if len(matched) else [])
    return [*sentences, _leader(best[best.main], "splits")]


def tables(best: DataFrame, tests: DataFrame, matched: DataFrame) -> list[Table]:
    names = {"method": ("Method", ""), "support": ("Support", ""), "unit": ("Unit", "")}
    peaks = names | {"threshold": ("Threshold", ".3g"), "similarity": ("Similarity", ".4f")}
    peaks |= _INTERVAL | {"resolution": ("Resolution", ".3f"), "accuracy": ("Accuracy", ".3f")}
    tested = names | {"test": ("Test", ""), "best_method": ("Against", "")}
    tested |= {"best_support": ("Its support", ""), "difference": ("Difference", ".4f")} | _INTERVAL
    tested |= {"p": ("p", ".2g"), "p_holm": ("p (Holm)", ".2g")}
    if best.unconverged.any():
        peaks, tested = peaks | _UNCONVERGED, tested | _UNCONVERGED
    best = best.sort_values(["unit", "similarity"], ascending=[True, False], kind="stable")
    found = [
        Table("Each method at its best threshold", "tables/best.tsv", best[best.main], peaks),
        Table("Every support at its best threshold", "tables/best.tsv", best, peaks, folded=True),
    ]
    for comparison in ("methods", "supports") if len(tests) else ():
        title = (
            f"Differences between {comparison}: paired, at one threshold for all matrices; and "
            "Welch's, at each matrix's own best"
        )
        rows = tests[tests.comparison == comparison]
        found.append(Table(title, "tables/tests.tsv", rows, tested, folded=True))
    if len(matched):
        rows = matched[(matched.unit == "quartets") & (round(100 * matched.resolution) % 10 == 0)]
        wide = rows.pivot(index="method", columns="resolution", values="accuracy")
        columns = {"method": ("Method", "")} | {c: (f"{c:.0%}", ".3f") for c in wide.columns}
        wide["unconverged"] = rows.groupby("method").unconverged.max()
        columns |= _UNCONVERGED if wide.unconverged.any() else {}
        wide = wide.loc[rows.method.unique()].reset_index()
        title = "Accuracy at matched resolution, counting quartets"
        found.append(Table(title, "tables/matched.tsv", wide, columns))
    return found
