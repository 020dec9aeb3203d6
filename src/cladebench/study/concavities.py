"""A method whose `concavity` is a list stands for one method with each value."""

from collections.abc import Mapping
from typing import Any

from cladebench.core.errors import InputError


def _name(method: str, concavity: Any) -> str:
    if concavity is None:
        return f"{method}-equal"
    if isinstance(concavity, bool) or not isinstance(concavity, int | float):
        raise InputError(f"methods.{method}.concavity: {concavity!r} is not a number")
    return f"{method}-k{concavity:g}"


def _each(name: str, method: Any) -> dict[str, Any]:
    """The methods that one stands for, by name."""
    values = method.get("concavity") if isinstance(method, Mapping) else None
    if not isinstance(values, list):
        return {name: method}
    methods = {_name(name, value): {**method, "concavity": value} for value in values}
    if not values or len(methods) < len(values):
        raise InputError(f"methods.{name}.concavity: a list needs one or more different values")
    return methods


def with_each_concavity(study: Mapping[str, Any]) -> dict[str, Any]:
    """A study as it is written, with each such method replaced wherever it is defined or listed.

    >>> study = {"methods": {"iw": {"concavity": [3, 10]}, "both": {"of": "iw"}}}
    >>> with_each_concavity(study)["methods"]
    {'iw-k3': {'concavity': 3}, 'iw-k10': {'concavity': 10}, 'both': {'of': ['iw-k3', 'iw-k10']}}
    """
    if not isinstance(study.get("methods"), Mapping):
        return dict(study)
    made = {name: _each(name, method) for name, method in study["methods"].items()}

    def with_names(settings: Any, key: str) -> Any:
        if not isinstance(settings, Mapping) or not isinstance(settings.get(key), str | list):
            return settings
        listed = settings[key] if isinstance(settings[key], list) else [settings[key]]
        each = (made.get(name, [name]) if isinstance(name, str) else [name] for name in listed)
        return {**settings, key: [name for names in each for name in names]}

    methods = {}
    for name, method in (pair for each in made.values() for pair in each.items()):
        if name in methods:
            raise InputError(f"methods: a list of concavities makes a second {name!r}; rename one")
        methods[name] = with_names(method, "of")
    figures = {"figures": with_names(study["figures"], "supports_of")} if "figures" in study else {}
    return {**study, "methods": methods, **figures}
