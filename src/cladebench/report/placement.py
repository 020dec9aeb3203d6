"""What the tables say about one matrix without a true tree. `tables` holds them by name."""

from collections.abc import Iterator, Mapping
from typing import Any

from pandas import DataFrame

from cladebench.report.page import Table
from cladebench.report.words import joined

Tables = Mapping[str, DataFrame]
_ORIGINAL, _FREE = "original", "free"
_LEADING = 15


def _taxa(listed: str, most: int = 6) -> str:
    return joined(listed.split(","), most)


def _agreement(tables: Tables) -> Iterator[str]:
    analyses, conflicts = tables["analyses"], tables["conflicts"]
    found = joined(f"{row.method} {row.groups}" for row in analyses.itertuples())
    shared = f" All share {int(tables['groups'].shared.sum())}." * (len(analyses) > 1)
    yield f"Groups in each consensus: {found}.{shared}"
    if len(conflicts):
        top = conflicts.iloc[0]
        which = f"strongest of {len(conflicts)} conflicts" if len(conflicts) > 1 else "one conflict"
        yield (
            f"The {which} is over the place of "
            f"{_taxa(top.moving)}, between {top.method_a} (support {top.support_a:.0f}) and "
            f"{top.method_b} ({top.support_b:.0f})."
        )
    elif len(analyses) > 1:
        yield "No two methods have conflicting groups."
    for method, rows in tables["rogues"].groupby("method", sort=False):
        before, after = rows.groups_before.iloc[0], rows.groups_after.iloc[0]
        without = _taxa(",".join(rows.taxa))
        yield f"Without {without}, the consensus of {method} goes from {before} groups to {after}."


def _verdict(method: str, rows: DataFrame) -> str:
    rows = rows[rows.hypothesis != _FREE]
    if rows.posterior.notna().any():
        listed = joined(f"{row.hypothesis} {row.posterior:.1f}%" for row in rows.itertuples())
        return f"posterior probabilities under {method}: {listed}"
    listed = joined(f"{row.hypothesis} {row.cost:.4g}" for row in rows.itertuples())
    return f"costs over the best score under {method}: {listed}"


def _leaders(tables: Tables, experiment: str) -> Iterator[str]:
    for side in tables["sides"][tables["sides"].experiment == experiment].itertuples():
        rows = tables["characters"]
        rows = rows[(rows.experiment == experiment) & (rows.method == side.method)]
        rows = rows[(rows.hypothesis_b == side.hypothesis_b) & rows.difference.notna()]
        leading = joined(
            f"{row.character} ({abs(row.difference):.2f} for "
            f"{side.hypothesis_a if row.difference > 0 else side.hypothesis_b})"
            for row in rows.head(3).itertuples()
        )
        yield (
            f"the most influential characters under {side.method}, in log units: {leading}. "
            f"In all, {side.for_a:.1f} favour {side.hypothesis_a} and "
            f"{side.for_b:.1f} {side.hypothesis_b}"
        )
        for _, alike in rows[rows.alike != ""].groupby("alike"):
            numbers = joined(sorted(alike.character))
            yield f"characters {numbers} are scored almost alike, and may be one feature"


def answer(tables: Tables) -> list[str]:
    sentences = list(_agreement(tables))
    costs = tables.get("hypotheses", DataFrame(columns=["experiment"]))
    for experiment, rows in costs.groupby("experiment", sort=False):
        said = [_verdict(*each) for each in rows.groupby("method", sort=False)]
        said += _leaders(tables, experiment) if "sides" in tables else ()
        for each in said:
            start = "" if experiment == _ORIGINAL else f"After {experiment}, "
            sentences.append(f"{start}{each[0] if start else each[0].upper()}{each[1:]}.")
    for method, rows in tables["prior"].groupby("method") if "prior" in tables else ():
        if rows.share.notna().all():
            shares = joined(f"{row.position} {row.share:.0f}%" for row in rows.itertuples())
            sentences.append(f"With the focal taxa unknown, the prior of {method} gives: {shares}.")
    return sentences


def _columns(*entries: str) -> dict[str, tuple[str, str]]:
    """From texts of the form `name|heading|format`."""
    parts = (entry.split("|") for entry in entries)
    return {name: (heading, "".join(form)) for name, heading, *form in parts}


_WHICH = "experiment|Matrix", "method|Method"
_PAIR = "hypothesis_a|A", "hypothesis_b|B"
_INTERVAL = "low|95% from|.1f", "high|to|.1f", "converged|Converged"
_LAYOUTS: dict[str, tuple[Any, ...]] = {
    "hypotheses": (
        "The cost and the posterior probability of each hypothesis",
        (*_WHICH, "hypothesis|Hypothesis", "score|Score|.6g", "cost|Cost|.4g"),
        ("posterior|Posterior (%)|.1f", *_INTERVAL),
    ),
    "sides": (
        "The total of each side, and how well independent runs agree",
        (*_WHICH, *_PAIR, "for_a|For A|.2f", "for_b|For B|.2f", "run_pairs|Pairs of runs|d"),
        ("run_correlation|Least correlation|.3f", "leading_shared|Of the top 10, in all|g"),
        ("converged|Converged",),
    ),
    "prior": (
        "Where the prior alone puts the focal taxa",
        ("method|Method", "position|Position", "share|Share (%)|.1f", *_INTERVAL),
        ("samples|Samples|d",),
    ),
    "conflicts": (
        "Conflicts, strongest first",
        ("strength|Strength|.0f", "moving|Taxa that move", "method_a|Method", "group_a|Its group"),
        ("support_a|Support|.0f", "method_b|Method", "group_b|Its group", "support_b|Support|.0f"),
        ("unconverged|Unconverged",),
    ),
    "groups": (
        "Every group, starting with those that all methods share",
        ("group|Group", "methods|Found by", "negative_gc|Negative GC in"),
        ("unconverged|Unconverged",),
    ),
    "steps": (
        "Characters whose steps differ between the hypotheses' optimal trees",
        (*_WHICH, *_PAIR, "character|Character|d", "name|Name", "min_a|Least under A|d"),
        ("max_a|Most|d", "min_b|Least under B|d", "max_b|Most|d"),
        ("always_shorter_under|Always shorter under",),
    ),
    "analyses": (
        "The analyses",
        ("method|Method", "groups|Groups|d", "score|Score|.6g", "trees|Optimal trees|g"),
        ("all_trees_kept|All kept", "converged|Converged", "asdsf|ASDSF|.4f"),
        ("least_ess|Least ESS|.0f", "greatest_psrf|Greatest PSRF|.3f", "program|Program"),
    ),
}
_CHARACTERS = _columns(
    *("character|Character|d", "name|Name", "difference|Difference|.3f", "low|95% from|.3f"),
    *("high|to|.3f", "p|p|.1g", "runs_agreeing|Runs that agree|g", "median_rate|Rate|.2g"),
    *("model_difference|Under the sampled model|.3f", "missing|Missing (%)|.0f"),
    *("steps_a|Steps A|.3g", "steps_b|Steps B|.3g", "focal_states|In the focal taxa"),
    *("alike|Alike", "converged|Converged"),
)


def tables_of(tables: Tables, folder: str) -> list[Table]:
    found = []
    keys = ["experiment", "method", "hypothesis_a", "hypothesis_b"]
    characters = tables.get("characters", DataFrame(columns=keys))
    for (experiment, method, a, b), rows in characters.groupby(keys, sort=False):
        title = f"The leading characters: {a} (A) minus {b} (B), {method}, {experiment} matrix"
        found.append(Table(title, f"{folder}/characters.tsv", rows, _CHARACTERS, most=_LEADING))
    for name, (title, *entries) in _LAYOUTS.items():
        if name in tables:
            lists = {"moving", "group", "group_a", "group_b"} & set(tables[name])
            rows = (
                tables[name].replace(dict.fromkeys(lists, ","), ", ", regex=True)
                if lists
                else tables[name]
            )
            columns = _columns(*(entry for line in entries for entry in line))
            folded = name in ("conflicts", "groups", "steps")
            found.append(Table(title, f"{folder}/{name}.tsv", rows, columns, folded))
    return found
