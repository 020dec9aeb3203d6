"""What the tables say about methods on matrices with a true tree. `tables` are one dataset's."""

from collections.abc import Iterator, Mapping

from pandas import DataFrame, Series

from cladebench.compare.statistics import SIGNIFICANT
from cladebench.core.support import NO_SUPPORT, Support
from cladebench.core.words import counted, joined
from cladebench.report.page import Excerpt
from cladebench.tables.benchmark import BEST, MATCHED, PUBLISHED, TESTS, VERDICT
from cladebench.tables.table import Column, Table

Tables = Mapping[Table, DataFrame]
NEEDED = (BEST, VERDICT, PUBLISHED, TESTS, MATCHED)
UNRESOLVED = 0.5  # the similarity of a tree with no groups
TIE = 1e-9


def quartets(table: DataFrame) -> DataFrame:
    return table[table.unit == "quartets"]


def keeping(row: Series) -> str:
    """A row's support and threshold."""
    if row.support == NO_SUPPORT.name:
        return "with nothing collapsed"
    bound = "above" if Support.named(row.support).is_bremer else "of at least"
    return f"keeping groups with {row.support} {bound} {row.threshold:.3g}"


def _threshold(row: Series) -> str:
    text, asides = keeping(row), []
    if row.replicates > 1 and row.threshold_low < row.threshold_high:
        span = f"{row.threshold_low:.3g} to {row.threshold_high:.3g}"
        asides.append(f"thresholds from {span} cannot be told apart")
    if row.end_of_series:
        asides.append(f"none does better than the {row.end_of_series} of its series")
    return f"{text} ({'; '.join(asides)})" if asides else text


def _leader(best: DataFrame, unit: str) -> str:
    rows = best[best.main & (best.unit == unit)]
    rows = rows.sort_values("similarity", ascending=False, kind="stable")
    top, tied = rows.iloc[0], rows.method[rows.similarity > rows.similarity.max() - TIE]
    start = f"Counting {unit} on {counted(top.replicates, 'matrix', 'matrices')}"
    if top.similarity <= UNRESOLVED:
        return f"{start}, no method does better than a wholly unresolved tree."
    measure = f"similarity to the true tree, {top.similarity:.3f}"
    if len(tied) > 1:
        return f"{start}, {joined(tied)} tie for the highest mean {measure}."
    verb = "has the highest mean" if len(rows) > 1 else "has a mean"
    return f"{start}, {top.method} {verb} {measure}, {_threshold(top)}."


def _could_be_best(verdict: DataFrame, replicates: int) -> str:
    if replicates < 2:
        return "One matrix is too few to test the differences."
    rows = quartets(verdict)
    gaps = rows.similarity - rows.similarity.max()
    worse = [f"{rows.method[i]} ({gaps[i]:+.3f})" for i in rows.index[~rows.could_be_best]]
    sentences = [f"Could be best: {joined(rows.method[rows.could_be_best], None)}."]
    if worse:
        sentences.append(f"Significantly worse: {joined(worse, None)}.")
    test = f"(Paired t-tests with Holm's correction over all pairs, p < {SIGNIFICANT}.)"
    return " ".join([*sentences, test])


def _at_equal_resolution(matched: DataFrame) -> Iterator[str]:
    rows = quartets(matched)
    shared = rows.groupby("resolution").method.nunique()
    if len(shared) and shared.max() > 1:
        level = shared[shared == shared.max()].index.max()
        rows = rows[rows.resolution == level]
        rows = rows.sort_values("accuracy", ascending=False, kind="stable")
        listed = joined(f"{row.method} {row.accuracy:.1%}" for row in rows.itertuples())
        yield f"With {level:.0%} of quartets resolved, the share that are right is: {listed}."


def _as_published(published: DataFrame) -> str:
    """Each kind of tree, and the gap between two methods that their summaries change most."""
    rows = quartets(published)
    kinds = (
        f"{tree}, {joined(f'{row.method} {row.similarity:.3f}' for row in each.itertuples())}"
        for tree, each in rows.groupby("tree", sort=False)
    )
    sentence = f"As trees are usually published, the similarities are: {'; '.join(kinds)}."
    first, others = rows.iloc[0], rows.drop_duplicates("method").iloc[1:]
    if others.empty:
        return sentence
    other = others.loc[others.due_to_summary.abs().idxmax()]
    remaining = f"leads by {other.gap_at_best:.3f}"
    if other.gap_at_best < 0:
        remaining = f"trails by {-other.gap_at_best:.3f}"
    return (
        f"{sentence} So published, {first.method} ({first.tree}) leads {other.method} "
        f"({other.tree}) by {other.gap:.3f}. With each at its best it {remaining}, so the summary "
        f"alone {'adds' if other.due_to_summary >= 0 else 'hides'} "
        f"{abs(other.due_to_summary):.3f}."
    )


def answer(tables: Tables) -> list[str]:
    """Which methods could be best, at what threshold, and what their summaries cost them."""
    best = tables[BEST]
    sentences = [_leader(best, "quartets")]
    if best.method.nunique() > 1:
        sentences.append(_could_be_best(tables[VERDICT], best.replicates.max()))
        sentences += _at_equal_resolution(tables[MATCHED])
    sentences.append(_as_published(tables[PUBLISHED]))
    return [*sentences, _leader(best, "information"), _leader(best, "splits")]


def _excerpt(table: Table, rows: DataFrame, title: str = "", folded: bool = False) -> Excerpt:
    return Excerpt(title or table.title, f"tables/{table.file}", rows, table.columns, folded)


def _matched_excerpt(matched: DataFrame) -> Excerpt:
    """A column for each tenth of resolution."""
    rows = quartets(matched)
    rows = rows[(100 * rows.resolution).round() % 10 == 0]
    wide = rows.pivot(index="method", columns="resolution", values="accuracy")
    wide.columns = [f"{level:.0%}" for level in wide.columns]
    method, unconverged = (c for c in MATCHED.columns if c.name in ("method", "unconverged"))
    columns = [method, *(Column(name, name, ".3f") for name in wide.columns), unconverged]
    wide["unconverged"] = rows.groupby("method").unconverged.max()
    wide = wide.loc[rows.method.unique()].reset_index()
    return Excerpt(MATCHED.title, f"tables/{MATCHED.file}", wide, columns)


def excerpts(tables: Tables) -> Iterator[Excerpt]:
    """The parts of the tables that the page shows."""
    best = tables[BEST].sort_values(["unit", "similarity"], ascending=[True, False], kind="stable")
    yield _excerpt(VERDICT, tables[VERDICT])
    yield _excerpt(PUBLISHED, tables[PUBLISHED])
    yield _excerpt(BEST, best, folded=True)
    for comparison, rows in tables[TESTS].groupby("comparison"):
        yield _excerpt(TESTS, rows, f"Differences between {comparison}: {TESTS.title}", folded=True)
    if len(tables[MATCHED]):
        yield _matched_excerpt(tables[MATCHED])
