"""The figures that a study gets. They follow from its settings alone."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from cladebench.core.matrix import MAX_CHARACTERS
from cladebench.core.overrides import select_characters
from cladebench.core.slugs import slug
from cladebench.core.support import NO_SUPPORT
from cladebench.figures.catalogue import Entry
from cladebench.study.plan import Dataset, Plan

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
        points = [point for point in points if not point.imitates]
        for name in (name for point in points for name in point.selections):
            yield _figure("methods", name, dataset=name)
            if methods := _compared_supports(plan):
                yield _figure("supports", name, dataset=name, methods=methods)
            yield _figure("accuracy", name, dataset=name)
            if any(plan.study.supports(method) != [NO_SUPPORT] for method in plan.study.methods):
                yield _figure("calibration", name, dataset=name)
        for point in points if plan.study.figures.per_matrix else ():
            yield _figure("per-matrix", point.name, dataset=slug(point.name))


def _numbers(ranges: str) -> list[int]:
    """The characters that a setting names one by one, from 1."""
    chosen = select_characters(ranges.replace("all", ""), MAX_CHARACTERS)
    return (chosen.nonzero()[0] + 1).tolist()


def _matrix_figures(plan: Plan, matrix: str, title: str, dataset: Dataset) -> Iterator[Entry]:
    study, settings, methods = plan.study, dataset.settings, list(plan.study.methods)
    engines = [name for name in methods if name in (*plan.searches, *plan.samplers)]

    def figure(kind: str, *subject: str, **about: Any) -> Entry:
        return _figure(kind, title, *subject, matrix=matrix, **about)

    if settings.trust:
        yield from (figure("trust", method, method=method) for method in methods)
        yield from map(figure, ("trust-by-support", "adequacy"))
    for method in methods:
        kinds = ["tree", "reduced", "collapsed"]
        if settings.majority_rule and method in plan.searches:
            kinds.append("majority")
        yield from (figure(kind, method, method=method) for kind in kinds)
    if len(methods) > 1:
        pairs = study.figures.side_by_side
        for left, right in [(methods[0], methods[-1])] if pairs is None else pairs:
            yield figure("versus", left, right, left=left, right=right)
        yield figure("clades")
    for taxon in settings.expanded(settings.focal) if engines else ():
        yield figure("places", taxon, taxon=taxon)
    for method, changes in product(plan.engines, study.figures.apomorphies):
        yield figure("apomorphies", method, changes, method=method, changes=changes)
        if method in plan.searches:
            about = {"method": method, "changes": changes, "reduced": True}
            yield figure("apomorphies", method, changes, "reduced", **about)
    for number, method in product(_numbers(settings.ancestral), engines):
        yield figure("ancestors", method, f"character-{number}", method=method, character=number)
    for name, method in product(settings.hypotheses, engines):
        yield figure("constrained", method, name, method=method, hypothesis=name)
    for method in plan.samplers:
        if settings.hypotheses:
            yield from (figure(kind, method, method=method) for kind in ("influence", "missing"))
        for number in _numbers(settings.map):
            yield figure("map", method, f"character-{number}", method=method, character=number)


def figures(plan: Plan) -> list[Entry]:
    """Some are drawn only if they have something to show, such as a reduced consensus."""
    found: list[Entry] = []
    for matrix, (dataset, replicate) in plan.lone_matrices.items():
        found += _matrix_figures(plan, matrix, dataset.title(replicate), dataset)
    if all(dataset.imitates for dataset in plan.select(has_tree=True)):
        return [*found, *_benchmark_figures(plan)]
    return [*_benchmark_figures(plan), *found]
