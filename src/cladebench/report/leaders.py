"""What King's table says, for the report and for `cladebench influence`."""

from collections.abc import Iterator, Mapping
from typing import Any

from pandas import DataFrame

from cladebench.core.words import joined


def _leader(row: Mapping[str, Any], a: str, b: str) -> str:
    favoured = a if row["difference"] > 0 else b
    unscored = "; unscored in every focal taxon" if row.get("unscored_in_focal") else ""
    return f"{row['character']} ({abs(row['difference']):.2f} for {favoured}{unscored})"


def leader_sentences(
    rows: DataFrame, totals: Mapping[str, Any], a: str, b: str, under: str = ""
) -> Iterator[str]:
    """Clauses on one comparison's rows and totals. `a` and `b` are its hypotheses."""
    leaders = rows[rows.leader].to_dict("records")
    if leaders:
        listed = joined(_leader(row, a, b) for row in leaders)
        yield f"the characters that stand clear of the rest{under}, in log units: {listed}"
    else:
        yield f"no character stands clear of the rest{under}, so their order may be chance"
    yield f"in all, {totals['for_a']:.1f} log units favour {a} and {totals['for_b']:.1f} {b}"
    if totals["settled"]:
        yield f"the first ten differences are settled to within {totals['bound']:.2g}"
    else:
        yield (
            f"the ranking is NOT SETTLED to within {totals['bound']:.2g} log units; it needs more "
            "trees, or longer runs"
        )
    for _, alike in rows[rows.alike != ""].groupby("alike"):
        numbers = joined(sorted(alike.character))
        yield f"characters {numbers} are scored almost alike, and may be one feature"
