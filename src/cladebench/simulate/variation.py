"""Settings that vary: lists, which make a grid, and distributions, drawn for each replicate."""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise, product
from typing import Any

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.seeds import derive_seed

MAX_GRID = 1000
_WHOLE = (
    *("characters", "tips", "states", "gamma_categories", "group_size"),
    *("blocks", "controlling", "dependent"),
)
_PAIRS: dict[str, tuple[str, Callable[[np.random.Generator, float, float], float]]] = {
    "uniform": ("[low, high]", lambda rng, a, b: rng.uniform(a, b)),
    "log-uniform": ("[low, high]", lambda rng, a, b: np.exp(rng.uniform(np.log(a), np.log(b)))),
    "log-normal": ("[median, sd of the log]", lambda rng, a, b: rng.lognormal(np.log(a), b)),
    "gamma": ("[mean, shape]", lambda rng, a, b: rng.gamma(b, a / b)),
}
DISTRIBUTIONS = (*_PAIRS, "choice", "quantiles")

Place = tuple[str, ...]


def _is_distribution(value: Any) -> bool:
    return isinstance(value, Mapping) and len(value) == 1 and next(iter(value)) in DISTRIBUTIONS


def _places(
    values: Any, wanted: Callable[[Any], bool], at: Place = ()
) -> Iterator[tuple[Place, Any]]:
    if wanted(values):
        yield at, values
    elif isinstance(values, Mapping) and not _is_distribution(values):
        for key, value in values.items():
            yield from _places(value, wanted, (*at, key))


def _with(values: Any, place: Place, value: Any) -> Any:
    return {**values, place[0]: _with(values[place[0]], place[1:], value)} if place else value


def _name(place: Place) -> str:
    return ".".join(map(str, place)).removeprefix("simulate.")


def grid(recipe: Mapping[str, Any]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Every combination of the lists in a recipe: the values chosen, and the recipe with them.

    >>> [chosen for chosen, _ in grid({"simulate": {"characters": [100, 350], "rate": 1}})]
    [{'characters': 100}, {'characters': 350}]
    """
    axes = dict(_places(recipe, lambda value: isinstance(value, list)))
    for place, values in axes.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"{_name(place)}: a list needs one or more different values")
    if np.prod([float(len(values)) for values in axes.values()]) > MAX_GRID:
        raise InputError(f"the lists make a grid past the limit of {MAX_GRID:,} points")
    points = []
    for combination in product(*axes.values()):
        point = dict(recipe)
        for place, value in zip(axes, combination, strict=True):
            point = _with(point, place, value)
        points.append((dict(zip(map(_name, axes), combination, strict=True)), point))
    return points


def _draw(kind: str, given: Any, whole: bool, rng: np.random.Generator) -> Any:
    if kind == "choice":
        if not isinstance(given, list) or not given:
            raise InputError("choice needs a list of values")
        return given[rng.integers(len(given))]
    try:
        if kind == "quantiles":
            points, values = zip(
                *sorted((float(p), float(v)) for p, v in given.items()), strict=True
            )
            if (points[0], points[-1]) != (0, 100) or any(a > b for a, b in pairwise(values)):
                raise ValueError
            value = np.interp(rng.uniform(0, 100), points, values)
        else:
            a, b = map(float, given if isinstance(given, list) else ())
            if (kind != "uniform" and min(a, b) <= 0) or (kind.endswith("uniform") and a > b):
                raise ValueError
            widening = 0.4999 * (whole and kind == "uniform")  # the two ends are as likely as any
            value = _PAIRS[kind][1](rng, a - widening, b + widening)
        return round(value) if whole else float(f"{value:.6g}")
    except ValueError, TypeError, AttributeError, OverflowError:
        form = _PAIRS[kind][0] if kind in _PAIRS else "{0: lowest, 50: median, 100: highest}"
        raise InputError(f"{kind} needs numbers in the form {form}") from None


def drawn(recipe: Mapping[str, Any], seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """A draw from each distribution in a recipe: the values, and the recipe with them."""
    values, result = {}, dict(recipe)
    for place, distribution in _places(recipe, _is_distribution):
        name = _name(place)
        rng = np.random.default_rng(derive_seed(seed, "draw", name))
        try:
            [(kind, given)] = distribution.items()
            values[name] = _draw(kind, given, place[-1] in _WHOLE, rng)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        result = _with(result, place, values[name])
    return values, result


def drawn_names(recipe: Mapping[str, Any]) -> list[str]:
    """The settings of a recipe that are distributions."""
    return [_name(place) for place, _ in _places(recipe, _is_distribution)]
