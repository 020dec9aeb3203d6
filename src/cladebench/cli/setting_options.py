"""Options made from the declarations of settings, which give their choices, defaults and help."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any, Literal, get_args, get_origin

from cladebench.core.settings import Settings


def _choices(kind: Any) -> list[str]:
    """Every value of the `Literal`s within a type."""
    if get_origin(kind) is Literal:
        return list(map(str, get_args(kind)))
    return [choice for part in get_args(kind) for choice in _choices(part)]


def add_settings(parser: ArgumentParser, settings: type[Settings], *names: str) -> None:
    """Give each of some settings an option. One that takes a list may be repeated."""
    for name in names:
        field = settings.model_fields[name]
        meaning = " ".join(str(field.description).split()).replace("`", "").replace("%", "%%")
        option: dict[str, Any] = {"help": meaning, "dest": name}
        if field.annotation in (bool, bool | None):
            option["action"] = BooleanOptionalAction
        else:
            option["choices"] = _choices(field.annotation) or None
            if isinstance(field.default, tuple):
                option |= {"action": "append", "help": f"{meaning} May be repeated."}
            elif field.default not in (None, ""):
                option["help"] = f"{meaning} Default: {field.default}."
        parser.add_argument(f"--{name.replace('_', '-')}", **option)


def given_settings(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Those of some settings for which an option was given."""
    values = vars(arguments)
    return {name: values[name] for name in names if values[name] is not None}
