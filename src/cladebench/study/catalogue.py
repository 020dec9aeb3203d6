"""The figures that a study gets. They follow from its settings alone."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cladebench.core.matrix import MAX_CHARACTERS
from cladebench.core.overrides import select_characters
from cladebench.core.source import WORKFLOW
from cladebench.simulate.variation import drawn_names
from cladebench.study.plan import Dataset, Plan, slug

_TITLES = {
    "guide": "The triangle",
    "methods": "The methods",
    "grid": "The grid",
    "supports": "Support measures",
    "accuracy": "Accuracy",
    "calibration": "Calibration",
    "trend": "Trend",
    "per-matrix": "Each matrix",
    "tree": "Consensus",
    "influence": "Influential characters",
    "missing": "Influence and missing data",
    "map": "Map",
}


class Figure(NamedTuple):
    """`subject` is the dataset or matrix and then any details, and `about` says what to draw."""

    kind: str
    subject: tuple[str, ...]
    about: dict[str, Any]

    @property
    def name(self) -> str:
        return "--".join([self.kind, *map(slug, self.subject)])

    @property
    def section(self) -> str:
        return self.subject[0] if self.subject else "How to read the triangles"

    @property
    def title(self) -> str:
        return ", ".join([_TITLES[self.kind], *self.subject[1:]])

    @property
    def caption(self) -> str:
        return (WORKFLOW / "rules" / "captions" / f"{self.kind}.rst").read_text("utf-8")

    @property
    def files(self) -> list[str]:
        """A PDF and, unless it has many pages, a PNG."""
        return [f"{self.name}.pdf", *[f"{self.name}.png"] * (self.kind != "per-matrix")]


def _figure(kind: str, *parts: str, **about: Any) -> Figure:
    return Figure(kind, parts, about)


def compared_supports(plan: Plan) -> list[str]:
    """The methods whose support measures are drawn side by side."""
    study = plan.study
    if study.figures.supports_of:
        return list(study.figures.supports_of)
    k = {
        name: study.parts(name)[0].concavity
        for name in study.of_type("parsimony")
        if len(study.supports(name)) > 1
    }
    implied = sorted((name for name in k if k[name]), key=lambda name: abs((k[name] or 0) - 3))
    return [name for name in k if not k[name]][:1] + implied[:1]


def varying(dataset: Dataset) -> list[str]:
    """The settings of a dataset that a grid or a distribution varies."""
    recipe = {"tree": dataset.settings.tree, "simulate": dataset.settings.simulate}
    return list(dict.fromkeys([*dataset.point, *drawn_names(recipe)]))


def _benchmark_figures(plan: Plan) -> Iterator[Figure]:
    datasets = plan.select(has_tree=True)
    if datasets:
        yield _figure("guide")
    for family in dict.fromkeys(dataset.family for dataset in datasets):
        points = [dataset for dataset in datasets if dataset.family == family]
        if 1 < len(points) <= 4:
            yield _figure("grid", family, views=[point.name for point in points])
        for setting in dict.fromkeys(name for point in points for name in varying(point)):
            yield _figure("trend", family, setting, family=family, setting=setting)
        for view in (view for point in points for view in point.views):
            yield _figure("methods", view, view=view)
            if methods := compared_supports(plan):
                yield _figure("supports", view, view=view, methods=methods)
            yield _figure("accuracy", view, view=view)
            if any("none" not in plan.study.supports(name) for name in plan.study.methods):
                yield _figure("calibration", view, view=view)
        for point in points if plan.study.figures.per_matrix else ():
            yield _figure("per-matrix", point.name, dataset=slug(point.name))


def _matrix_figures(plan: Plan) -> Iterator[Figure]:
    for subject, (dataset, replicate) in plan.subjects.items():
        title = dataset.title(replicate)
        for method in plan.study.methods:
            yield _figure("tree", title, method, subject=subject, method=method)
        for method in plan.study.of_type("bayes") if dataset.settings.hypotheses else ():
            yield _figure("influence", title, method, subject=subject, method=method)
            yield _figure("missing", title, method, subject=subject, method=method)
            ranges = dataset.settings.map
            for index in select_characters(ranges, MAX_CHARACTERS).nonzero()[0].tolist():
                about = {"subject": subject, "method": method, "character": index + 1}
                yield _figure("map", title, method, f"character-{index + 1}", **about)


def figures(plan: Plan) -> list[Figure]:
    return [*_benchmark_figures(plan), *_matrix_figures(plan)]
