"""The figures that a study gets. They follow from its settings alone."""

from collections.abc import Iterator
from typing import Any

from cladebench.core.matrix import MAX_CHARACTERS
from cladebench.core.overrides import select_characters
from cladebench.core.slugs import slug
from cladebench.core.support import NO_SUPPORT
from cladebench.figures.catalogue import Entry
from cladebench.study.plan import Plan

_MOST_GRID_PANELS = 4
_USUAL_CONCAVITY = 3


def _figure(kind: str, *subject: str, **about: Any) -> Entry:
    return Entry(kind, subject, about)


def _compared_supports(plan: Plan) -> list[str]:
    """The methods whose support measures are drawn side by side."""
    if plan.study.figures.supports_of:
        return list(plan.study.figures.supports_of)
    equal, implied = [], {}
    for name, engine in plan.engines.items():
        if engine.criterion and len(engine.supports()) > 1:
            if engine.criterion.concavity:
                implied[name] = abs(engine.criterion.concavity - _USUAL_CONCAVITY)
            else:
                equal.append(name)
    return equal[:1] + sorted(implied, key=implied.__getitem__)[:1]


def _benchmark_figures(plan: Plan) -> Iterator[Entry]:
    datasets = plan.select(has_tree=True)
    if datasets:
        yield _figure("guide")
    for family in dict.fromkeys(dataset.family for dataset in datasets):
        points = [dataset for dataset in datasets if dataset.family == family]
        if 1 < len(points) <= _MOST_GRID_PANELS:
            yield _figure("grid", family, datasets=[point.name for point in points])
        for setting in dict.fromkeys(name for point in points for name in point.varying):
            yield _figure("trend", family, setting, family=family, setting=setting)
        for name in (name for point in points for name in point.selections):
            yield _figure("methods", name, dataset=name)
            if methods := _compared_supports(plan):
                yield _figure("supports", name, dataset=name, methods=methods)
            yield _figure("accuracy", name, dataset=name)
            if any(plan.study.supports(method) != [NO_SUPPORT] for method in plan.study.methods):
                yield _figure("calibration", name, dataset=name)
        for point in points if plan.study.figures.per_matrix else ():
            yield _figure("per-matrix", point.name, dataset=slug(point.name))


def _matrix_figures(plan: Plan) -> Iterator[Entry]:
    for matrix, (dataset, replicate) in plan.lone_matrices.items():
        title = dataset.title(replicate)
        for method in plan.study.methods:
            yield _figure("tree", title, method, matrix=matrix, method=method)
        for method in plan.samplers if dataset.settings.hypotheses else ():
            yield _figure("influence", title, method, matrix=matrix, method=method)
            yield _figure("missing", title, method, matrix=matrix, method=method)
            ranges = dataset.settings.map
            for index in select_characters(ranges, MAX_CHARACTERS).nonzero()[0].tolist():
                about = {"matrix": matrix, "method": method, "character": index + 1}
                yield _figure("map", title, method, f"character-{index + 1}", **about)


def figures(plan: Plan) -> list[Entry]:
    return [*_benchmark_figures(plan), *_matrix_figures(plan)]
