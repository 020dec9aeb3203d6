"""What the tables say about how far a lone matrix's trees can be trusted."""

from collections.abc import Iterator, Mapping

from pandas import DataFrame

from cladebench.compare.statistics import SIGNIFICANT
from cladebench.core.words import counted, joined
from cladebench.report import grids
from cladebench.report.page import Excerpt
from cladebench.tables.placement import FREE
from cladebench.tables.table import Table
from cladebench.tables.trust import ADEQUACY, GENERATORS, POWER, TRUST

Tables = Mapping[Table, DataFrame]
_SAFE, _EVEN = 90, 50  # per cent
_UNCERTAIN = 40, 95  # per cent; docs/validation.md shows where these fail
_WIDE = 25  # points between the generators
_POWERFUL = 80  # per cent of simulations


def _unlike(adequacy: DataFrame, generator: str) -> str:
    """The statistic in which a generator is furthest from the real matrix."""
    rows = adequacy[adequacy.generator == generator]
    away = (rows.real - rows["median"]).abs() / (rows.high - rows.low + 1e-9)
    row = rows.assign(away=-away).sort_values(["p", "away"]).iloc[0]
    label = row.label[0].lower() + row.label[1:]
    return f"{generator} ({label} {row['median']:.3g}, against {row.real:.3g})"


def cautions(tables: Tables) -> Iterator[str]:
    generators = tables[GENERATORS]
    if not generators.resembles.any():
        yield (
            "NO GENERATOR gives matrices that resemble the real one, so the trust in its clades "
            "and the advice on methods may be wrong, beyond their ranges."
        )
    if (real := generators.real_agreement.iloc[0]) < (least := generators.agreement_min.min()):
        yield (
            f"The methods share {real:.0f}% of their clades, and at least {least:.0f}% in every "
            "simulation. So the matrix has conflict that the simulations lack, and the trust in "
            "disputed clades is doubtful."
        )
    if POWER in tables and (failed := tables[POWER][tables[POWER].unconverged > 0]).size:
        names = joined(failed.method.unique())
        yield f"{names} DID NOT CONVERGE on some of the matrices simulated under hypotheses."


def _adequacy(tables: Tables) -> Iterator[str]:
    generators = tables[GENERATORS]
    like, unlike = (generators.generator[generators.resembles == each] for each in (True, False))
    if len(like):
        yield f"Generators whose matrices resemble the real one: {joined(like, None)}."
    if len(unlike):
        listed = "; ".join(_unlike(tables[ADEQUACY], name) for name in unlike)
        yield f"{'Those that do not' if len(like) else 'No generator resembles it'}: {listed}."
    sources = generators.trees[generators.resembles] if len(like) else generators.trees
    if sources.nunique() == 1:
        kind = "Bayesian" if sources.iloc[0] == "bayes" else "parsimony"
        yield f"Trust rests mainly on the {kind} trees, which may flatter that kind of method."


def _clades(trust: DataFrame, method: str) -> str:
    rows = trust[trust.method == method].dropna(subset="trust")
    if rows.empty:
        return f"{method} has no clade to test."
    sentence = (
        f"Of the {counted(len(rows), 'clade')} of {method}, the simulations put the number that "
        f"are true at about {rows.trust.sum() / 100:.0f}. "
    )
    parts = [f"Trust is at least {_SAFE}% under every generator for {(rows.low >= _SAFE).sum()}"]
    if len(doubtful := rows.node[rows.trust < _EVEN]):
        nodes = "node" if len(doubtful) == 1 else "nodes"
        parts.append(f"it is under {_EVEN}% for {len(doubtful)} ({nodes} {joined(doubtful, 8)})")
    if wide := (rows.high - rows.low > _WIDE).sum():
        parts.append(f"the generators differ by over {_WIDE} points on {wide}")
    return f"{sentence}{'; '.join(parts)}."


def _named(hypothesis: str) -> str:
    return "the free analysis" if hypothesis == FREE else hypothesis


def _power(power: DataFrame) -> Iterator[str]:
    for (truth, rival), rows in power.groupby(["truth", "rival"], sort=False):
        start = f"Simulated under {_named(truth)} ({rows.replicates.iloc[0]} matrices)"
        if truth == FREE:
            listed = joined(
                f"{row.method} in {row.prefers_truth:.0f}%" for row in rows.itertuples()
            )
            yield f"{start}, {rival} is disfavoured by {listed}."
            continue
        listed = "; ".join(
            f"{row.method} recovers it in {row.recovered:.0f}% and prefers {_named(rival)} in "
            f"{row.prefers_rival:.0f}%"
            for row in rows.itertuples()
        )
        yield f"{start}: {listed}."
        if (behind := rows[rows.real_lead > 0]).size:
            listed = "; ".join(
                f"{'unusual' if row.p < SIGNIFICANT else 'not unusual'} for {row.method} "
                f"({row.real_lead:.3g}, p = {row.p:.2g})"
                for row in behind.itertuples()
            )
            yield f"If {truth} were true, the real lead of {_named(rival)} would be {listed}."


def _told_apart(power: DataFrame) -> Iterator[str]:
    """A method tells two hypotheses apart if it mostly prefers whichever is true."""
    pairs = power.assign(
        pair=[frozenset(each) for each in zip(power.truth, power.rival, strict=True)]
    )
    for _, rows in pairs.groupby("pair", sort=False):
        rows = rows[rows.method.duplicated(keep=False)]  # tried under both
        if rows.empty:
            continue
        # No hypothesis can score better than a free search, so a tie with that is a success.
        right = rows.prefers_truth + rows.tied * (rows.rival == FREE)
        able = right.groupby(rows.method, sort=False).min() >= _POWERFUL
        both = f"{_named(rows.truth.iloc[0])} from {_named(rows.rival.iloc[0])}"
        rule = f"in {_POWERFUL}% of simulations whichever is true"
        if able.any():
            yield f"A matrix like this can tell {both}, {rule}, by {joined(able.index[able])}."
        else:
            tried = joined(able.index)
            yield f"A matrix like this cannot tell {both}, {rule}, by any of {tried}."


def on_hypotheses(power: DataFrame) -> list[str]:
    """A free analysis that does not disfavour a hypothesis is no alternative to it."""
    power = power[(power.truth != FREE) | (power.real_lead < 0)]
    return [*_power(power), *_told_apart(power)]


def answer(tables: Tables, overall: DataFrame, methods: list[str]) -> list[str]:
    """`overall` has the rows of `overall.tsv` for the simulations."""
    sentences = [*_adequacy(tables), *grids.answer(overall, "generator")]
    sentences += (_clades(tables[TRUST], method) for method in methods)
    if tables[TRUST].trust.between(*_UNCERTAIN).any():
        sentences.append(
            f"Trust from {_UNCERTAIN[0]}% to {_UNCERTAIN[1]}% assumes that change is gradual. If "
            "lineages changed either much or not at all between splits, it can be far too high."
        )
    if POWER in tables:
        sentences += on_hypotheses(tables[POWER])
    return sentences


def excerpts(tables: Tables, folder: str) -> Iterator[Excerpt]:
    """The parts of the tables that the page shows."""
    for table in (GENERATORS, POWER, TRUST, ADEQUACY):
        if table in tables:
            folded = table in (TRUST, ADEQUACY)
            yield Excerpt(
                table.title, f"{folder}/{table.file}", tables[table], table.columns, folded
            )
