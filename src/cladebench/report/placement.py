"""What the tables say about one matrix without a true tree."""

from collections.abc import Iterator, Mapping

from pandas import DataFrame, Series

from cladebench.core.support import NO_SUPPORT
from cladebench.core.words import capitalised, joined
from cladebench.formats.tables import listed_taxa
from cladebench.report.leaders import leader_sentences
from cladebench.report.page import Excerpt
from cladebench.tables.placement import (
    ANALYSES,
    CHARACTERS,
    CONFLICTS,
    FREE,
    GROUPS,
    HYPOTHESES,
    ORIGINAL,
    PRIOR_CHECK,
    SIDES,
    STEPS,
    WILDCARDS,
)
from cladebench.tables.table import Table

Tables = Mapping[Table, DataFrame]
_MOST_TAXA = 6  # to name in a sentence
_MOST_CHARACTERS = 15
_OPEN = (HYPOTHESES, SIDES, PRIOR_CHECK, ANALYSES)
_FOLDED = (CONFLICTS, GROUPS, STEPS)


def _claim(conflict: Series, side: str) -> str:
    method, measure = conflict[f"method_{side}"], conflict[f"measure_{side}"]
    if measure == NO_SUPPORT.name:
        return str(method)
    return f"{method} ({measure} {conflict[f'support_{side}']:.3g})"


def _agreement(tables: Tables) -> Iterator[str]:
    analyses, conflicts = tables[ANALYSES], tables[CONFLICTS]
    found = joined(f"{row.method} {row.groups}" for row in analyses.itertuples())
    shared = f" All share {int(tables[GROUPS].shared.sum())}." if len(analyses) > 1 else ""
    yield f"Groups in each consensus: {found}.{shared}"
    if len(conflicts):
        top = conflicts.iloc[0]
        which = f"strongest of {len(conflicts)} conflicts" if len(conflicts) > 1 else "one conflict"
        moving = joined(listed_taxa([top.moving]), _MOST_TAXA)
        yield (
            f"The {which} is over the place of {moving}, between {_claim(top, 'a')} and "
            f"{_claim(top, 'b')}."
        )
    elif len(analyses) > 1:
        yield "No two methods have conflicting groups."
    for method, rows in tables[WILDCARDS].groupby("method", sort=False):
        before, after = rows.groups_before.iloc[0], rows.groups_after.iloc[0]
        without = joined(listed_taxa(rows.taxa), _MOST_TAXA)
        yield f"Without {without}, the consensus of {method} goes from {before} groups to {after}."


def _verdict(method: str, rows: DataFrame) -> str:
    rows = rows[rows.hypothesis != FREE]
    if rows.posterior.notna().any():
        listed = joined(f"{row.hypothesis} {row.posterior:.1f}%" for row in rows.itertuples())
        return f"posterior probabilities under {method}: {listed}"
    listed = joined(f"{row.hypothesis} {row.cost:.4g}" for row in rows.itertuples())
    return f"costs over the best score under {method}: {listed}"


def _leaders(tables: Tables, experiment: str) -> Iterator[str]:
    sides, characters = tables[SIDES], tables[CHARACTERS]
    for totals in sides[sides.experiment == experiment].to_dict("records"):
        keys = ["experiment", "method", "hypothesis_b"]
        rows = characters[(characters[keys] == [totals[key] for key in keys]).all(axis=1)]
        pair = totals["hypothesis_a"], totals["hypothesis_b"]
        first, *more = leader_sentences(rows, totals, *pair, f" under {totals['method']}")
        yield " ".join([f"{first}.", *map(capitalised, more)]).removesuffix(".")


def answer(tables: Tables) -> list[str]:
    """Where the methods agree, and then what is found of any hypotheses."""
    sentences = list(_agreement(tables))
    if HYPOTHESES in tables:
        for experiment, rows in tables[HYPOTHESES].groupby("experiment", sort=False):
            said = [_verdict(*each) for each in rows.groupby("method", sort=False)]
            if SIDES in tables:
                said += _leaders(tables, experiment)
            start = "" if experiment == ORIGINAL else f"after {experiment}, "
            sentences += (capitalised(start + each) for each in said)
    for method, rows in tables[PRIOR_CHECK].groupby("method") if PRIOR_CHECK in tables else ():
        if rows.share.notna().all():
            shares = joined(f"{row.position} {row.share:.0f}%" for row in rows.itertuples())
            sentences.append(f"With the focal taxa unknown, the prior of {method} gives: {shares}.")
    return sentences


def excerpts(tables: Tables, folder: str) -> Iterator[Excerpt]:
    """The parts of the tables that the page shows. Their files are in `folder`."""
    if CHARACTERS in tables:
        keys = ["experiment", "method", "hypothesis_a", "hypothesis_b"]
        file = f"{folder}/{CHARACTERS.file}"
        for (experiment, method, a, b), rows in tables[CHARACTERS].groupby(keys, sort=False):
            title = f"{CHARACTERS.title}: {a} (A) minus {b} (B), {method}, {experiment} matrix"
            yield Excerpt(title, file, rows, CHARACTERS.columns, most=_MOST_CHARACTERS)
    for table in (*_OPEN, *_FOLDED):
        if table in tables:
            file = f"{folder}/{table.file}"
            yield Excerpt(table.title, file, tables[table], table.columns, table in _FOLDED)
