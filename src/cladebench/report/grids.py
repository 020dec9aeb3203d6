"""What the tables say about a whole grid. The rows are those of one family."""

from collections.abc import Iterator

from pandas import DataFrame, Series, notna

from cladebench.compare.statistics import SIGNIFICANT
from cladebench.core.support import NO_SUPPORT
from cladebench.core.words import counted, joined
from cladebench.report.page import Excerpt
from cladebench.report.ranking import TIE, UNRESOLVED, keeping, quartets
from cladebench.tables.benchmark import CONTRASTS, OVERALL

_MOST_CONTRASTS = 4  # in a sentence


def _thresholds(row: Series, cell: str) -> str:
    if row.support == NO_SUPPORT.name or row.cells < 2:
        return keeping(row)
    if not notna(row.everywhere_low):
        return f"{keeping(row)}, though no one threshold suits every {cell}"
    span = f"{row.everywhere_low:.3g} to {row.everywhere_high:.3g}"
    if row.everywhere_low == row.everywhere_high:
        span = f"{row.everywhere_low:.3g}"
    return f"{keeping(row)} ({span} is as good as any for every {cell})"


def _agreement(rows: DataFrame, cell: str) -> Iterator[str]:
    """Which methods are never significantly worse than another."""
    always = rows.could_be_best_in == rows.cells
    if always.any():
        yield f"Could be best for every {cell}: {joined(rows.method[always], None)}."
    else:
        yield f"The {cell}s disagree: every method is significantly worse than another for some."
    if not always.all():
        worse = (
            f"{row.method} for {row.cells - row.could_be_best_in} of {row.cells} (by up to "
            f"{row.shortfall:.3f}, in {row.worst_cell})"
            for row in rows[~always].itertuples()
        )
        yield f"Significantly worse than the best: {'; '.join(worse)}."


def answer(overall: DataFrame, cell: str = "cell") -> list[str]:
    """One answer for the grid. `cell` is what to call each of its points."""
    rows = quartets(overall)
    top = rows.iloc[0]
    start = f"Counting quartets over {counted(top.cells, cell)}"
    if top.similarity <= UNRESOLVED:
        return [f"{start}, no method does better than a wholly unresolved tree."]
    tied = (rows.similarity > top.similarity - TIE).sum() > 1
    verb = f"{'ties for' if tied else 'has'} the highest mean" if len(rows) > 1 else "has a mean"
    sentences = [
        f"{start}, {top.method} {verb} similarity to the true tree, {top.similarity:.3f}, "
        f"{_thresholds(top, cell)}."
    ]
    if len(rows) > 1 and top.replicates > 1:
        others = (
            f"{row.method} {row.similarity:.3f}"
            + ("" if row.could_be_best else " (significantly worse)")
            + f", {_thresholds(row, cell)}"
            for _, row in rows.iloc[1:].iterrows()
        )
        sentences.append(f"The others: {'; '.join(others)}.")
        sentences += _agreement(rows, cell) if top.cells > 1 else ()
    return sentences


def effects(contrasts: DataFrame) -> Iterator[str]:
    """For each setting, its largest effects that are significant."""
    for setting, rows in quartets(contrasts).dropna(subset="p").groupby("setting", sort=False):
        clear = rows[rows.p_holm < SIGNIFICANT]
        if clear.empty:
            yield f"No method's similarity changes significantly with {setting}."
            continue
        largest = clear.sort_values("difference", key=abs, ascending=False, kind="stable")
        listed = (
            f"{row.method} {row.difference:+.3f} at {row.value}"
            + (f" with {row.other_settings}" if row.other_settings else "")
            for row in largest.head(_MOST_CONTRASTS).itertuples()
        )
        yield (
            f"Against {setting} {rows.against.iloc[0]}, the similarity changes significantly in "
            f"{len(clear)} of {counted(len(rows), 'comparison')}, most for: {'; '.join(listed)}."
        )


def excerpts(overall: DataFrame, contrasts: DataFrame) -> Iterator[Excerpt]:
    yield Excerpt(OVERALL.title, f"tables/{OVERALL.file}", overall, OVERALL.columns)
    rows = quartets(contrasts)
    yield Excerpt(CONTRASTS.title, f"tables/{CONTRASTS.file}", rows, CONTRASTS.columns, True)
