"""Write docs/settings.md and config/schema.json from the settings' declarations."""

import json
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from cladebench.core.settings import ConstraintSettings
from cladebench.figures.settings import FigureSettings
from cladebench.simulate import settings as simulation
from cladebench.study import dataset
from cladebench.study.settings import Heading, Study, method_types
from cladebench.study.thresholds import ThresholdSettings
from cladebench.trust.settings import GeneratorSettings, TrustSettings

ROOT = Path(__file__).resolve().parent.parent
SECTIONS: dict[str, type[BaseModel]] = {
    "The study": Study,
    "A dataset": dataset.DatasetSettings,
    "`simulate`": simulation.SimulationSettings,
    "`simulate.missing`": simulation.MissingSettings,
    "`simulate.hierarchy`": simulation.HierarchySettings,
    "A `tree` to make": simulation.TreeSettings,
    "A hypothesis, or a method's `constraints`": ConstraintSettings,
    "`prior_check`": dataset.PriorCheckSettings,
    "An experiment": dataset.ExperimentSettings,
    "An experiment's `blank`": dataset.BlankSettings,
    "`trust`": TrustSettings,
    "One of `trust.generators`": GeneratorSettings,
    **{f"A method of `type: {name}`": model for name, model in method_types().items()},
    "`thresholds`": ThresholdSettings,
    "`figures`": FigureSettings,
}
HEAD = """# Settings

<!-- Written by `uv run python docs/generate.py`. Edit the settings' declarations instead. -->

A study file stands alone, and an unknown key is an error. Characters count from 1, and are written
like `1-5 9` or `all`. Supports and probabilities are percentages. Where a list is expected, one
value will do. A file is looked for in the folder where you run and beside the study file, and is
refused if the two differ; failing those, among cladebench's own (`data/...`).
[which-method.md](which-method.md#grids-and-distributions)
explains lists and distributions in `simulate`. Editors can use `config/schema.json`.

`cladebench search` and `cladebench sample` take a method's settings as `--set KEY=VALUE`.
"""
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _limits(schema: dict[str, Any]) -> list[str]:
    found = [
        f"`{value}`" for value in schema.get("enum", [schema["const"]] if "const" in schema else ())
    ]
    found += [f"{sign} {schema[key]:,.10g}" for key, sign in BOUNDS.items() if key in schema]
    inner = schema.get("anyOf", [schema["items"]] if "items" in schema else ())
    return found + [limit for each in inner for limit in _limits(each)]


def _default(schema: dict[str, Any], required: bool) -> str:
    value = schema.get("default")
    if required or value in (None, "", [], {}) or "$ref" in schema or len(str(value)) > 50:
        return "required" if required else ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`".replace('"', "")


def page() -> str:
    lines = [HEAD]
    for heading, model in SECTIONS.items():
        schema = model.model_json_schema()
        lines += [f"## {heading}\n\n{schema['description']}\n"]
        lines += ["| Key | Default | Values | Meaning |", "|---|---|---|---|"]
        own = [*Heading.model_fields, *model.__annotations__]
        for key, each in sorted(schema["properties"].items(), key=lambda item: item[0] not in own):
            if key != "type":
                default = _default(each, key in schema.get("required", ()))
                meaning = " ".join(each["description"].split())
                lines.append(f"| `{key}` | {default} | {', '.join(_limits(each))} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


def _lenient(schema: Any) -> Any:
    """Allow the short forms: one value for a list, and numbers or a list for a text."""
    if isinstance(schema, list):
        return list(map(_lenient, schema))
    if not isinstance(schema, dict):
        return schema
    schema = {key: value if key == "default" else _lenient(value) for key, value in schema.items()}
    if schema.get("type") == "array":
        return {"anyOf": [schema, schema["items"]], "description": schema.get("description", "")}
    if schema.get("type") == "string" and not {"enum", "const"} & set(schema):
        return schema | {"type": ["string", "integer", "array"]}
    return schema


def json_schema() -> str:
    any_method = Annotated[reduce(or_, method_types().values()), Field(discriminator="type")]
    methods = dict[dataset.Name, any_method], Study.model_fields["methods"]
    whole = create_model("Study", __base__=Study, __doc__=Study.__doc__, methods=methods)
    schema = _lenient(whole.model_json_schema())
    keys = simulation.SimulationSettings.model_fields.items()
    schema["$defs"]["DatasetSettings"]["properties"]["simulate"] = {
        "properties": {name: {"description": field.description} for name, field in keys},
        "additionalProperties": False,
    }
    concavity = schema["$defs"]["ParsimonySettings"]["properties"]["concavity"]
    concavity["anyOf"].append({"type": "array", "items": {"anyOf": list(concavity["anyOf"])}})
    return json.dumps(schema, indent=1) + "\n"


FILES = {"docs/settings.md": page, "config/schema.json": json_schema}

if __name__ == "__main__":
    for name, write in FILES.items():
        (ROOT / name).write_text(write(), "utf-8")
