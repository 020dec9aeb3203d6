"""How settings are declared and checked, once for the workflow, the commands and the API."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from cladebench.core.errors import InputError


class Settings(BaseModel):
    """Frozen settings in which an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _no_yes_for_numbers(cls, values: Any) -> Any:
        for name, value in values.items() if isinstance(values, Mapping) else ():
            field = cls.model_fields.get(name)
            if isinstance(value, bool) and field and field.annotation not in (bool, bool | None):
                raise ValueError(f"{str(value).lower()} is not a value of {name}")
        return values

    def refuse_unless(self, applies: bool, where: str, *names: str) -> None:
        """Refuse changes to settings that would be ignored."""
        for name in names:
            if not applies and getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} applies only to {where}")


def validated[Model: BaseModel](model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build settings, or raise one message that names each bad key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        errors = error.errors()
        # Of a union's complaints, drop those that only say that the value is the other kind.
        telling = [e for e in errors if e["type"] not in ("string_type", "model_type")] or errors
        raise InputError("; ".join(_explain(each, values) for each in telling)) from None


def _explain(error: Any, values: Any) -> str:
    path = []
    for key in error["loc"]:  # follow the user's own keys, skipping the tags of unions
        if (isinstance(values, Mapping) and key in values) or (
            isinstance(values, list) and isinstance(key, int)
        ):
            values = values[key]
        elif error["type"] != "missing" or key != error["loc"][-1]:
            continue
        path.append(str(key + 1 if isinstance(key, int) else key))
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "unknown setting"
    elif error["type"] != "value_error" and not isinstance(error["input"], Mapping | list):
        message += f", not {error['input']!r}"
    return f"{'.'.join(path)}: {message}" if path else message


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _clades(value: Any) -> Any:
    value = _listed(value)
    return value if all(isinstance(item, list | tuple) for item in value) else [value]


def _ranges(value: Any) -> Any:
    text = re.sub(r"\s*-\s*", "-", " ".join(map(str, _listed(value))).replace(",", " "))
    for item in text.split():
        if not re.fullmatch(r"all|[0-9]{1,9}(-[0-9]{1,9})?", item):
            raise ValueError(f"{item!r} is not a character number, a range such as 3-7, or all")
    return " ".join(text.split())


OneOrMore = BeforeValidator(_listed)
Names = Annotated[tuple[str, ...], OneOrMore]
Characters = Annotated[str, BeforeValidator(_ranges)]
Coding = Literal["all", "variable", "informative"]


class ConstraintSettings(Settings):
    """Clades that trees must or must not have. Each clade is a list of taxa or groups."""

    require: Annotated[tuple[tuple[str, ...], ...], BeforeValidator(_clades)] = ()
    """Clades that every tree must have."""
    forbid: Annotated[tuple[tuple[str, ...], ...], BeforeValidator(_clades)] = ()
    """Clades that no tree may have."""
    floating: Names = ()
    """Taxa that may fall inside or outside any clade that does not name them."""
