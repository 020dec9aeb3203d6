"""King's (2019) table: how much each character prefers one sample of trees to another."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from cladebench.compare.statistics import welch
from cladebench.core.matrix import Matrix
from cladebench.core.tree import Forest, members
from cladebench.engines.bayes.diagnostics import effective_size
from cladebench.engines.parsimony.scoring import character_steps
from cladebench.influence.fits import Fits, fit_rates
from cladebench.influence.leaders import LEADING, candidates, count_leaders, precision
from cladebench.influence.likeness import alike_pairs
from cladebench.models.criterion import PLAIN, Criterion
from cladebench.tables.table import Row

FIRST_TREES = 400  # of each side, before it is known how many the ranking needs
_SPARE_TREES = 1.3  # times as many as the margins so far suggest
_NOISE = 1e-4  # log likelihoods are fitted about this closely


@dataclass(frozen=True, eq=False)
class Side:
    """One hypothesis's sampled trees, fitted.

    runs: each tree's run. model_logs: (trees, characters) under the sampled model, if it is known.
    steps: (trees, characters) on the hypothesis's most parsimonious trees, or else on these.
    """

    fits: Fits
    runs: np.ndarray
    model_logs: np.ndarray | None
    steps: np.ndarray

    @classmethod
    def of(
        cls,
        matrix: Matrix,
        forest: Forest,
        runs: np.ndarray,
        model_logs: np.ndarray | None = None,
        optimal: Forest | None = None,
        criterion: Criterion = PLAIN,
    ) -> Side:
        """`criterion` is that of the `optimal` trees, and says how steps are counted."""
        steps = character_steps(matrix, optimal or forest, criterion)
        return cls(fit_rates(matrix, forest), runs, model_logs, steps)

    def __add__(self, more: Side) -> Side:
        """This side with an independent sample, whose runs carry on its own."""
        fits = Fits(*map(np.concatenate, zip(self.fits, more.fits, strict=True)))
        logs = None
        if self.model_logs is not None and more.model_logs is not None:
            logs = np.concatenate([self.model_logs, more.model_logs])
        return Side(fits, np.concatenate([self.runs, more.runs]), logs, self.steps)

    def size(self, values: np.ndarray) -> float:
        """The effective size of one value per tree."""
        return sum(effective_size(values[self.runs == run]) for run in np.unique(self.runs))

    def run_means(self) -> np.ndarray:
        """(runs, characters): the mean log likelihoods."""
        logs = self.fits.log_likelihoods
        return np.array([logs[self.runs == run].mean(axis=0) for run in np.unique(self.runs)])


def _run_differences(a: Side, b: Side) -> np.ndarray:
    """(pairs, characters), pairing each run of one side with one of the other."""
    first, second = a.run_means(), b.run_means()
    count = min(len(first), len(second))
    return np.asarray(first[:count] - second[:count])


def _letters(matrix: Matrix, leading: list[int]) -> dict[int, str]:
    """A shared letter for each set of leading characters that are scored almost alike."""
    sets: list[set[int]] = []
    for pair in map(set, alike_pairs(matrix, leading)):
        joined = pair.union(*(each for each in sets if each & pair))
        sets = [each for each in sets if not each & pair] + [joined]
    sets.sort(key=lambda each: min(map(leading.index, each)))
    return {c: letter for letter, each in zip(ascii_lowercase, sets, strict=False) for c in each}


def _focal_states(matrix: Matrix, character: int, focal: int) -> str:
    taxa = members(focal)
    states = int(np.bitwise_or.reduce(matrix.cells[taxa, character]))
    names = [matrix.state_name(character, state) for state in members(states)]
    unscored = {matrix.describe_cell(taxon, character) for taxon in taxa} & {"?", "-"}
    return ", ".join(names + ["unknown"] * ("?" in unscored) + ["inapplicable"] * ("-" in unscored))


def _statistics(a: Side, b: Side, character: int, by_run: np.ndarray) -> Row:
    x, y = (side.fits.log_likelihoods[:, character] for side in (a, b))
    flat = np.ptp(np.concatenate([x, y])) < _NOISE
    plain, careful = welch(x, y), welch(x, y, (a.size(x), b.size(y)))
    rates = np.concatenate([side.fits.rates[:, character] for side in (a, b)])
    row: Row = {"difference": 0, "low": 0, "high": 0, "p": None}
    if not flat:
        row = {"difference": plain.value, "low": careful.low, "high": careful.high, "p": plain.p}
    row |= {
        "log_likelihood_a": x.mean(),
        "log_likelihood_b": y.mean(),
        "median_rate": np.median(rates),
    }
    if len(by_run) > 1 and not flat:
        agreeing = int((np.sign(by_run) == np.sign(plain.value)).sum())
        row |= {"run_low": by_run.min(), "run_high": by_run.max(), "runs_agreeing": agreeing}
    return row


def _ranked(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["difference"] is not None]


def character_rows(matrix: Matrix, a: Side, b: Side, focal: int = 0) -> list[Row]:
    """A row for every character, the most influential first. Differences are A minus B."""
    by_run = _run_differences(a, b)
    rows = []
    for character, active in enumerate(matrix.active):
        row: Row = {"character": character + 1, "name": matrix.labels.get(character), "rank": None}
        row |= dict.fromkeys(
            ("difference", "low", "high", "p", "log_likelihood_a", "log_likelihood_b")
        )
        row |= dict.fromkeys(("median_rate", "run_low", "run_high", "runs_agreeing", "alike"))
        if active:
            row |= _statistics(a, b, character, by_run[:, character])
        if a.model_logs is not None and b.model_logs is not None:
            x, y = a.model_logs[:, character].mean(), b.model_logs[:, character].mean()
            row |= {
                "model_difference": x - y,
                "model_log_likelihood_a": x,
                "model_log_likelihood_b": y,
            }
        if character not in matrix.unsupported:
            row |= {"missing": 100 * (matrix.cells[:, character] == 0).mean()}
            row |= {
                "steps_a": a.steps[:, character].mean(),
                "steps_b": b.steps[:, character].mean(),
            }
        if focal:
            row["focal_states"] = _focal_states(matrix, character, focal)
            row["unscored_in_focal"] = not matrix.cells[members(focal), character].any()
        names = sorted(matrix.state_labels.get(character, {}))
        row["states"] = ", ".join(
            matrix.state_name(character, s) for s in names if s < len(matrix.symbols)
        )
        rows.append(
            row
            | {"ordered": matrix.ordered[character], "weight": matrix.weights[character] * active}
        )
    rows.sort(key=lambda row: (row["difference"] is None, -abs(row["difference"] or 0)))
    ranked = _ranked(rows)
    letters = _letters(matrix, [row["character"] - 1 for row in ranked[: candidates(ranked)]])
    leaders = count_leaders(ranked)
    for row in rows:
        row["leader"] = False
    for rank, row in enumerate(ranked, 1):
        row |= {"rank": rank, "alike": letters.get(row["character"] - 1), "leader": rank <= leaders}
    return rows


def side_totals(rows: list[Row], a: Side, b: Side) -> Row:
    """The total of each side, and how well independent pairs of runs agree on the ranking."""
    differences = np.array([row["difference"] or 0 for row in rows], float)
    totals: Row = {
        "for_a": differences.clip(0).sum(),
        "for_b": abs(differences.clip(None, 0).sum()),
    }
    totals |= {"trees_a": len(a.runs), "trees_b": len(b.runs)}
    by_run = np.nan_to_num(_run_differences(a, b))
    totals |= {"run_pairs": len(by_run), "run_correlation": None, "leading_shared": None}
    if len(by_run) > 1 and np.ptp(by_run, axis=1).all():
        leading = [set(np.argsort(-np.abs(each), kind="stable")[:LEADING]) for each in by_run]
        totals |= {"run_correlation": np.corrcoef(by_run).min()}
        totals |= {"leading_shared": len(set.intersection(*leading))}
    return totals | precision(_ranked(rows))


class Influence(NamedTuple):
    """King's table, and the totals of its two sides."""

    rows: list[Row]
    totals: Row


def influence(matrix: Matrix, a: Side, b: Side, focal: int = 0) -> Influence:
    rows = character_rows(matrix, a, b, focal)
    return Influence(rows, side_totals(rows, a, b))


def until_settled(table_from: Callable[[int], Influence]) -> Influence:
    """Fit more and more trees of each side, until the ranking is settled or there are no more."""
    count, fitted = FIRST_TREES, 0
    while True:
        table = table_from(count)
        totals, before = table.totals, fitted
        fitted = max(totals["trees_a"], totals["trees_b"])
        if totals["settled"] or not totals["margin"] or fitted == before or 2 * fitted < count:
            return table
        count = round(count * _SPARE_TREES * (totals["margin"] / totals["bound"]) ** 2)
