"""Finding a study file, and reading it."""

import re
from pathlib import Path
from typing import Any

import yaml

from cladebench.core.errors import InputError, concerning
from cladebench.core.source import WORKFLOW
from cladebench.formats.text import read_text

STUDY_FILE = "study.yaml"
STUDY_HELP = f"a study file, its folder, or the name of a shipped study (default: {STUDY_FILE})"


def shipped_studies() -> dict[str, Path]:
    studies = sorted((WORKFLOW / "config" / "studies").glob("*.yaml"))
    return {"quick": WORKFLOW / "config" / "config.yaml"} | {path.stem: path for path in studies}


def find_study(written: str | None) -> Path:
    """From a study file, its folder, or the name of a shipped study."""
    path = Path(written or ".")
    path = path / STUDY_FILE if path.is_dir() else path
    found = path if path.is_file() else shipped_studies().get(written or "")
    if found is None:
        raise InputError(
            f"there is no study file {path}. Write one with `cladebench init DIR`, or name a "
            f"shipped study: {', '.join(shipped_studies())}"
        )
    return found.absolute()


class _StrictLoader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        is_alias = isinstance(event, yaml.AliasEvent) and event.anchor in self.anchors
        if is_alias and self.anchors[event.anchor].end_mark is None:  # it has not ended yet
            raise InputError(
                f"line {event.start_mark.line + 1}: *{event.anchor} is used inside itself"
            )
        return super().compose_node(parent, index)

    def construct_scalar(self, node: Any) -> Any:
        if node.tag.endswith((":int", ":float")) and re.search(r":|^[-+]?0\d+$", node.value):
            raise InputError(
                f"line {node.start_mark.line + 1}: YAML would read {node.value} in base 60 or 8. "
                "Write a range like 1-5, a number without leading zeros, or a name in quotes"
            )
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value if isinstance(key.value, str)]
        for index, (key, _) in enumerate(node.value):
            if key.value != "<<" and key.value in keys[:index]:
                raise InputError(f"line {key.start_mark.line + 1}: {key.value!r} is set twice")
        return super().construct_mapping(node, deep)


def read_study_file(path: Path) -> dict[str, Any]:
    """A study file's values. A key given twice is an error, since YAML would drop the first."""
    with concerning(path):
        try:
            values = yaml.load(read_text(path), _StrictLoader)
            path.read_text("utf-8")  # Snakemake reads it too, and takes no other encoding
        except UnicodeDecodeError:
            raise InputError("a study file must be saved as UTF-8") from None
        except yaml.MarkedYAMLError as error:
            line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
            pasted = "\N{NO-BREAK SPACE}" in read_text(path)
            hint = ". The file has non-breaking spaces, which must be plain ones" if pasted else ""
            raise InputError(f"{line}this is not valid YAML: {error.problem}{hint}") from None
        except (yaml.YAMLError, ValueError) as error:
            raise InputError(f"this is not valid YAML: {error}") from None
        if not isinstance(values, dict):
            raise InputError("a study file needs name, datasets and methods")
    return values
