"""The stage that draws the figures in the catalogue, from the tables."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from pandas import DataFrame

from cladebench.core.consensus import Consensus
from cladebench.core.names import listing
from cladebench.figures import curves, influence, maps, ternary, trees
from cladebench.figures.style import as_pdf, as_png, house_style
from cladebench.formats.folders import write_file
from cladebench.formats.results import consensus_from, read_versioned_json
from cladebench.study import catalogue
from cladebench.study.jobs import PlanJob
from cladebench.study.plan import Plan
from cladebench.study.running import working_on
from cladebench.study.stored_tables import stored_table


class _Artist:
    """Has a method for each kind of figure, which takes what the catalogue says it is about."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.root = plan, plan.root
        self.main = {name: next(iter(plan.study.supports(name))) for name in plan.study.methods}

    def _rows(self, table: str, view: str) -> DataFrame:
        rows = stored_table(self.root, table)
        return rows[rows.dataset == view]

    def guide(self) -> Figure:
        return ternary.guide()

    def methods(self, view: str) -> Figure:
        return ternary.methods(self._rows("means", view), self.main)

    def grid(self, views: list[str]) -> Figure:
        return ternary.grid(stored_table(self.root, "means"), views, self.main)

    def supports(self, view: str, methods: list[str]) -> Figure:
        return ternary.supports(self._rows("means", view), methods)

    def accuracy(self, view: str) -> Figure:
        return curves.accuracy(self._rows("matched", view), list(self.main))

    def calibration(self, view: str) -> Figure:
        return curves.calibration(self._rows("calibration", view), list(self.main))

    def trend(self, family: str, setting: str) -> Figure:
        rows = stored_table(self.root, "trends")
        chosen = (rows.family == family) & (rows.setting == setting)
        return curves.trend(rows[chosen], setting, list(self.main))

    def per_matrix(self, dataset: str) -> Iterator[Figure]:
        from cladebench.study.stage_tables import load_scores

        chosen = self.plan.datasets[dataset]
        scores = load_scores(self.plan, chosen)
        counts = {name: each.counts[self.main[name]][:, :, 0] for name, each in scores.items()}
        failed = self._rows("replicates", chosen.name).unconverged.tolist()
        return ternary.per_matrix(counts, chosen.replicates, failed)

    def tree(self, subject: str, method: str) -> Figure:
        stored = read_versioned_json(Path(self.root, "trees", subject, "drawings.json"))
        forms = {form: consensus_from(each) for form, each in stored["methods"][method].items()}
        whole = forms.pop("")
        panels: dict[str, Consensus] = {f"Consensus of {method}": whole}
        for form, each in forms.items():
            if gone := [taxon for taxon in whole.taxa if taxon not in each.taxa]:
                panels[f"Without {listing(gone, 4)}"] = each
            elif form == ".collapsed" and each.splits != whole.splits:
                panels[f"Collapsed below GC {self.plan.study.thresholds.collapse_gc:g}"] = each
        analyses = stored_table(self.root, "analyses", subject)
        failed = analyses[analyses.method == method].converged.eq(False).any()
        return trees.consensus_trees(panels, stored["outgroup"], self.main[method], not failed)

    def _comparisons(self, subject: str, method: str) -> dict[str, influence.Comparison]:
        table = stored_table(self.root, "characters", subject)
        keys = ["experiment", "hypothesis_a", "hypothesis_b"]
        return {
            f"{a} against {b}: {experiment}" + " (NOT CONVERGED)" * (not rows.converged.all()): (
                influence.Comparison(rows, a, b)
            )
            for (experiment, a, b), rows in table[table.method == method].groupby(keys, sort=False)
        }

    def influence(self, subject: str, method: str) -> Figure:
        return influence.ranked_bars(self._comparisons(subject, method))

    def missing(self, subject: str, method: str) -> Figure:
        return influence.against_missing(self._comparisons(subject, method))

    def map(self, subject: str, method: str, character: int) -> Figure:
        stored = read_versioned_json(Path(self.root, "tables", subject, "maps.json"))
        chosen = [m for m in stored["maps"] if (m["method"], m["character"]) == (method, character)]
        shapes = [consensus_from(each["consensus"]).tree(stored["outgroup"]) for each in chosen]
        return maps.character_map(chosen, shapes, stored["outgroup"])


def run(job: PlanJob, folder: Path, threads: int) -> None:
    artist = _Artist(job.plan)
    for entry in catalogue.figures(job.plan):
        with working_on(f"figure {entry.name}"), house_style():
            drawn: Any = getattr(artist, entry.kind.replace("-", "_"))(**entry.about)
            pages = [drawn] if isinstance(drawn, Figure) else drawn
            write_file(folder / entry.files[0], as_pdf(pages))
            for name in entry.files[1:]:
                write_file(folder / name, as_png(drawn, job.plan.study.figures.dpi))
