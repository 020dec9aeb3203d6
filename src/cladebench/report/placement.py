"""What the tables say about one matrix without a true tree."""

from collections.abc import Iterator, Mapping
from typing import Any

from pandas import DataFrame, Series, isna

from cladebench.core.captions import is_constrained, support_name, support_text, weighting
from cladebench.core.summary import SampleSummary, SearchSummary, Summary
from cladebench.core.words import capitalised, counted, joined, spoken
from cladebench.formats.tables import listed_taxa
from cladebench.report.leaders import leader_sentences
from cladebench.report.page import MOST_ROWS, Excerpt
from cladebench.tables.diagnoses import (
    ANCESTORS,
    APOMORPHIES,
    FOCAL,
    PLACES,
    REDUCED_APOMORPHIES,
    REDUCED_GROUPS,
)
from cladebench.tables.placement import (
    ANALYSES,
    CHARACTERS,
    CONFLICTS,
    FREE,
    GROUPS,
    HYPOTHESES,
    ORIGINAL,
    PAIRED_SITES,
    PRIOR_CHECK,
    SIDES,
    STEPS,
    WILDCARDS,
)
from cladebench.tables.table import Table

Tables = Mapping[Table, DataFrame]
_MOST_TAXA = 6  # to name in a sentence
_MOST_CHARACTERS = 15
_MOST_PLACES, _LIKELY = 5, 5  # the cheapest places of a taxon, and any with this percentage
_MOST_APOMORPHIES = 2000
_OPEN = (FOCAL, PLACES, HYPOTHESES, PAIRED_SITES, SIDES, PRIOR_CHECK, ANALYSES)
_FOLDED = (CONFLICTS, GROUPS, REDUCED_GROUPS, APOMORPHIES, REDUCED_APOMORPHIES, ANCESTORS, STEPS)


def _support(measure: str, value: float) -> str:
    """Such as "GC 45", or nothing if there is no value."""
    return "" if isna(value) else f"{support_name(measure)} {support_text(measure, value)}"


def lead(method: str, facts: Summary) -> str:
    """What an analysis found, in the usual words."""
    if is_constrained(facts):
        method += ", with constraints"
    if isinstance(facts, SampleSummary):
        outcome = "converged" if facts.converged else "DID NOT CONVERGE"
        return (
            f"{facts.samples:,} trees were sampled under the Mk model ({method}), in runs that "
            f"{outcome} (ASDSF {facts.asdsf:.4f})."
        )
    if not isinstance(facts, SearchSummary):
        return ""
    trees = counted(facts.trees or 1, "most parsimonious tree")
    if not facts.all_trees_kept:
        trees = f"More than {trees}"
    indices = {"CI": facts.consistency_index, "RI": facts.retention_index}
    fit = [
        counted(facts.length, "step"),
        *(f"{n} {v:.2f}" for n, v in indices.items() if v is not None),
    ]
    if facts.settings.get("concavity") is None:
        return f"{trees} of {', '.join(fit)} ({method})."
    first = "it has" if facts.trees == 1 else "the first has"
    return (
        f"{trees} under {weighting(facts)}, of score {facts.score:.5f}; "
        f"{first} {', '.join(fit)} ({method})."
    )


def _place(row: Any) -> str:
    """Where some focal taxa are, with the support of each group that puts them there."""

    def supported(value: float) -> str:
        support = _support(row.measure, value)
        return support and f" with {support}"

    if not (row.sister or row.polytomy):
        return "in the outgroup"
    where = f"in a polytomy at {row.polytomy}{supported(row.support)}"
    if row.sister:
        where = f"sister to {row.sister}{supported(row.sister_support)}"
    if row.sister and not isna(row.parent):
        where += f", together forming node {row.parent:g}{supported(row.support)}"
    return where + (f", within {row.nested_in}" if row.nested_in else "")


def _focal(tables: Tables) -> Iterator[str]:
    """Where each method puts the focal taxa."""
    for method, rows in tables[FOCAL].groupby("method", sort=False) if FOCAL in tables else ():
        places: dict[str, list[str]] = {}
        for row in rows.itertuples():
            places.setdefault(_place(row), []).append(row.placed)
        said = (f"{joined(taxa, _MOST_TAXA)} {place}" for place, taxa in places.items())
        yield f"The consensus of {method} has {'; and '.join(said)}."


def _tests(rows: DataFrame) -> Iterator[str]:
    """Templeton's test of each hypothesis that costs something."""
    costly = rows[(rows.hypothesis_b == FREE) & (rows.difference > 0)]
    for row in costly.itertuples():
        ends = dict.fromkeys(f"{p:.2g}" for p in (row.templeton_p_min, row.templeton_p_max))
        yield (
            f"Templeton's test of {row.hypothesis_a} against the best trees under {row.method}: "
            f"p = {' to '.join(ends)}"
        )


def _claim(conflict: Series, side: str) -> str:
    method, measure = conflict[f"method_{side}"], conflict[f"measure_{side}"]
    supported = _support(measure, conflict[f"support_{side}"])
    return f"node {conflict[f'node_{side}']:g} of {method}" + (
        f" ({supported})" if supported else ""
    )


def _agreement(tables: Tables) -> Iterator[str]:
    analyses, conflicts = tables[ANALYSES], tables[CONFLICTS]
    found = joined(f"{row.method} {row.groups}" for row in analyses.itertuples())
    shared = f" All share {int(tables[GROUPS].shared.sum())}." if len(analyses) > 1 else ""
    yield f"Groups in each consensus: {found}.{shared}"
    if len(conflicts):
        top = conflicts.iloc[0]
        which = f"strongest of {len(conflicts)} conflicts" if len(conflicts) > 1 else "one conflict"
        moving = joined(map(spoken, listed_taxa([top.moving])), _MOST_TAXA)
        yield (
            f"The {which} is over the place of {moving}, between {_claim(top, 'a')} and "
            f"{_claim(top, 'b')}."
        )
    elif len(analyses) > 1:
        yield "No two methods have conflicting groups."
    for method, rows in tables[WILDCARDS].groupby("method", sort=False):
        before, after = rows.groups_before.iloc[0], rows.groups_after.iloc[0]
        without = joined(map(spoken, listed_taxa(rows.taxa)), _MOST_TAXA)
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
    """Where the focal taxa go, where the methods agree, and what is found of any hypotheses."""
    sentences = [*_focal(tables), *_agreement(tables)]
    if HYPOTHESES in tables:
        for experiment, rows in tables[HYPOTHESES].groupby("experiment", sort=False):
            said = [_verdict(*each) for each in rows.groupby("method", sort=False)]
            said += _tests(tables[PAIRED_SITES].query("experiment == @experiment"))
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
    for table in (table for table in (*_OPEN, *_FOLDED) if table in tables):
        rows, most = tables[table], MOST_ROWS
        if table is PLACES:
            rows = rows[
                (rows.groupby("taxon").cumcount() < _MOST_PLACES) | (rows.posterior >= _LIKELY)
            ]
        if table in (APOMORPHIES, REDUCED_APOMORPHIES):
            rows, most = rows[rows.unambiguous.astype(bool) & rows.node.notna()], _MOST_APOMORPHIES
        yield Excerpt(
            table.title, f"{folder}/{table.file}", rows, table.columns, table in _FOLDED, most
        )
