"""Drawing a study's figures from its tables."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from matplotlib.figure import Figure
from pandas import DataFrame

from cladebench.compare.scores import Scores
from cladebench.core.files import write_file
from cladebench.figures import curves, influence, maps, ternary, trust
from cladebench.figures.catalogue import TREE_KINDS, Entry
from cladebench.figures.style import as_pdf, as_png, as_svg, house_style
from cladebench.formats.results import consensus_from, read_versioned_json
from cladebench.study.figure_list import figures
from cladebench.study.plan import Plan
from cladebench.tables import placement
from cladebench.tables.benchmark import BEST, CALIBRATION, MATCHED, MEANS, REPLICATES, TRENDS
from cladebench.tables.table import Table
from cladebench.tables.trust import ADEQUACY, GENERATORS, TRUST
from cladebench.workflow.requests import StudyRequest
from cladebench.workflow.runner import working_on
from cladebench.workflow.stages.loading import StoredFiles
from cladebench.workflow.stages.score import scores_file
from cladebench.workflow.stages.stored_trees import StoredTrees
from cladebench.workflow.stages.tree_figures import TreeArtist


class _Artist:
    """Gives each kind of figure its rows. The arguments are those in `Entry.about`."""

    def __init__(self, plan: Plan, stored: StoredFiles) -> None:
        self.plan, self.stored, self.names = plan, stored, list(plan.study.methods)
        self.kinds: dict[str, Callable[..., Figure | Iterator[Figure] | None]] = {
            "guide": ternary.guide,
            "methods": self.methods,
            "grid": self.grid,
            "supports": self.supports,
            "accuracy": self.accuracy,
            "calibration": self.calibration,
            "trend": self.trend,
            "per-matrix": self.per_matrix,
            "influence": self.influence,
            "missing": self.missing,
            "map": self.map,
            "adequacy": lambda matrix: trust.adequacy(stored.table(ADEQUACY, matrix)),
            "trust-by-support": lambda matrix: trust.by_support(
                stored.table(TRUST, matrix), stored.table(GENERATORS, matrix), self.names
            ),
        }
        self._tree_artist = cache(lambda matrix: TreeArtist(StoredTrees(plan, stored, matrix)))

    def draw(self, entry: Entry) -> Figure | Iterator[Figure] | None:
        """None if the figure would show nothing."""
        if entry.kind not in TREE_KINDS:
            return self.kinds[entry.kind](**entry.about)
        about = dict(entry.about)
        return self._tree_artist(about.pop("matrix")).kinds[entry.kind](**about)

    def _rows(self, table: Table, *datasets: str) -> DataFrame:
        rows = self.stored.table(table)
        return rows[rows.dataset.isin(datasets)]

    def _main(self, *datasets: str) -> DataFrame:
        return ternary.main_series(self._rows(MEANS, *datasets), self._rows(BEST, *datasets))

    def methods(self, dataset: str) -> Figure:
        return ternary.methods(self._main(dataset), self.names)

    def grid(self, datasets: list[str]) -> Figure:
        return ternary.grid(self._main(*datasets), datasets, self.names)

    def supports(self, dataset: str, methods: list[str]) -> Figure:
        return ternary.supports(self._rows(MEANS, dataset), methods)

    def accuracy(self, dataset: str) -> Figure:
        return curves.accuracy(self._rows(MATCHED, dataset), self.names)

    def calibration(self, dataset: str) -> Figure:
        return curves.calibration(self._rows(CALIBRATION, dataset), self.names)

    def trend(self, family: str, setting: str) -> Figure:
        rows = self.stored.table(TRENDS)
        chosen = (rows.family == family) & (rows.setting == setting)
        return curves.trend(rows[chosen], setting, self.names)

    def per_matrix(self, dataset: str) -> Iterator[Figure]:
        chosen = self.plan.datasets[dataset]
        best = self._rows(BEST, chosen.name)
        counts = {}
        for row in best[best.main & (best.unit == "quartets")].itertuples():
            scores = Scores.load(self.stored[scores_file(chosen.name, row.method)])
            counts[row.method] = scores.counts[row.support][:, :, 0]
        failed = self._rows(REPLICATES, chosen.name).unconverged.tolist()
        return ternary.per_matrix(counts, chosen.replicates, failed)

    def _comparisons(self, matrix: str, method: str) -> dict[str, influence.Comparison]:
        table, found = self.stored.table(placement.CHARACTERS, matrix), {}
        keys = ["experiment", "hypothesis_a", "hypothesis_b"]
        for (experiment, a, b), rows in table[table.method == method].groupby(keys, sort=False):
            mark = "" if rows.converged.all() else " (NOT CONVERGED)"
            found[f"{a} against {b}: {experiment}{mark}"] = influence.Comparison(rows, a, b)
        return found

    def influence(self, matrix: str, method: str) -> Figure:
        return influence.ranked_bars(self._comparisons(matrix, method))

    def missing(self, matrix: str, method: str) -> Figure:
        return influence.against_missing(self._comparisons(matrix, method))

    def map(self, matrix: str, method: str, character: int) -> Figure:
        stored = read_versioned_json(self.stored[f"tables/{matrix}/maps.json"])
        chosen = [m for m in stored["maps"] if (m["method"], m["character"]) == (method, character)]
        shapes = [consensus_from(each["consensus"]).tree(stored["outgroup"]) for each in chosen]
        return maps.character_map(chosen, shapes, stored["outgroup"])


def draw_figures(
    request: StudyRequest, out: Path, *, tables: Sequence[Path], scores: Sequence[Path]
) -> None:
    """Write each figure in each of its formats."""
    artist = _Artist(request.plan, StoredFiles([*tables, *scores]))
    for entry in figures(request.plan):
        with working_on(f"figure {entry.name}"), house_style():
            if (drawn := artist.draw(entry)) is None:
                continue
            pdf, *others = entry.files
            write_file(out / pdf, as_pdf([drawn] if isinstance(drawn, Figure) else drawn))
            for file in others:
                assert isinstance(drawn, Figure)
                dpi = request.plan.study.figures.dpi
                write_file(
                    out / file, as_svg(drawn) if file.endswith("svg") else as_png(drawn, dpi)
                )
