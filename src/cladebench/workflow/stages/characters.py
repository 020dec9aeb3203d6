"""King's table for one matrix: how much each character prefers one hypothesis to another."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

from cladebench.core.analysis import Analysis
from cladebench.core.files import write_files
from cladebench.core.seeds import derive_seed
from cladebench.engines.infer import infer
from cladebench.formats.results import read_analysis
from cladebench.influence.fits import sampled_model_logs
from cladebench.influence.table import Influence, Side, influence, until_settled
from cladebench.models.criterion import PLAIN
from cladebench.tables.placement import (
    CHARACTERS,
    SIDES,
)
from cladebench.tables.table import Row
from cladebench.workflow.requests import LoneMatrixRequest, Variant
from cladebench.workflow.runner import log
from cladebench.workflow.stages.hypotheses import experiments_and_methods
from cladebench.workflow.stages.loading import LoneMatrix

_MOST_EXTRA_SAMPLES = 8  # whole analyses, shared between the two sides


class _Sides:
    """The fitted samples of one Bayesian method and experiment, by hypothesis."""

    def __init__(self, lone: LoneMatrix, free: Variant, counting: str | None, threads: int) -> None:
        self.lone, self.free, self.counting, self.threads = lone, free, counting, threads
        self.engine, self.matrix = lone.engines[free.method], lone.question.changed(free.experiment)
        self.fitted: dict[str, Side] = {}  # the most trees so far
        self._thinned = cache(self._stored)

    def _fit(self, hypothesis: str, sample: Analysis) -> Side:
        """A sample's side, with the steps on the optimal trees of the method `counting`."""
        assert self.engine.model and sample.trees is not None and sample.trace is not None
        trees, runs, optimal, criterion = sample.trees, sample.trace["run"], None, None
        logs = sampled_model_logs(self.matrix, trees, sample.trace.get("shape"), self.engine.model)
        if self.counting:
            variant = self.free._replace(method=self.counting, hypothesis=hypothesis)
            optimal, criterion = (
                self.lone.analysis(variant).trees,
                self.lone.engines[self.counting].criterion,
            )
        return Side.of(self.matrix, trees, runs, logs, optimal, criterion or PLAIN)

    def _stored(self, hypothesis: str, count: int | None) -> Side:
        return self._fit(
            hypothesis, self.lone.analysis(self.free._replace(hypothesis=hypothesis), count)
        )

    def _analysis(self, hypothesis: str) -> Analysis:
        return read_analysis(
            self.lone.folders[self.free._replace(hypothesis=hypothesis)], with_trees=False
        )

    def converged(self, pair: Sequence[str]) -> bool:
        return not any(self._analysis(name).facts.unconverged for name in pair)

    def _table(self, pair: Sequence[str]) -> Influence:
        a, b = (self.fitted[name] for name in pair)
        return influence(self.matrix, a, b, self.lone.question.focal)

    def table_from(self, pair: Sequence[str], count: int) -> Influence:
        """From about so many of each side's stored trees."""
        self.fitted |= {name: self._thinned(name, count) for name in pair}
        return self._table(pair)

    def settled(self, pair: Sequence[str]) -> Influence:
        """From as many trees as settle the ranking, sampling more if the stored ones do not."""
        table = until_settled(partial(self.table_from, pair))
        for turn in range(
            _MOST_EXTRA_SAMPLES if self.converged(pair) and not self.engine.outside else 0
        ):
            if table.totals["settled"] or not table.totals["margin"]:
                break
            name = min(pair, key=lambda name: len(self.fitted[name].runs))
            log(f"the ranking is not settled, so {name} is sampled again")
            task = self.lone.task(
                self.free._replace(hypothesis=name), self._analysis(name), self.threads
            )
            more = infer(self.engine, replace(task, seed=derive_seed(task.seed, "more", turn)))
            if not more.facts.unconverged:
                self.fitted[name] += self._fit(name, more)
                table = self._table(pair)
        return table


def weigh_characters(
    request: LoneMatrixRequest, out: Path, *, matrices: Path, analyses: Sequence[Path], threads: int
) -> None:
    """King's table, for each Bayesian method and experiment."""
    lone, count = LoneMatrix(request, matrices, analyses), request.names.influence_trees
    counting = next((name for name, engine in lone.engines.items() if engine.criterion), None)
    first, *others = request.names.compared
    totals, rows = [], []
    for experiment, method in experiments_and_methods(lone):
        sides = _Sides(lone, Variant(method, experiment), counting, threads)
        for pair in product([first], others if method != counting else ()):
            table = sides.table_from(pair, count) if count else sides.settled(pair)
            names: Row = {"experiment": experiment, "method": method}
            names |= {"hypothesis_a": first, "hypothesis_b": pair[1]}
            names["converged"] = sides.converged(pair)
            totals.append(names | table.totals | {"steps_from": counting or method})
            rows += [names | row for row in table.rows]
    files = {CHARACTERS.file: CHARACTERS.text(rows), SIDES.file: SIDES.text(totals)}
    write_files(out / lone.tables, files)
