"""Which engine runs a method."""

import importlib
import importlib.util
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cladebench.core.errors import InputError
from cladebench.core.files import file_digest
from cladebench.engines.protocol import NATIVE, Engine, EngineChoice, MethodSettings

_BUILT_IN = (
    "parsimony.engine",
    "bayes.engine",
    "external.tnt",
    "external.mrbayes",
    "external.command",
)
_PLUGIN = "cladebench_plugin_"  # starts the name of a plugin's module
_ENGINES: dict[tuple[str, str], type[Engine]] = {}  # by type and name


def register[EngineClass: type[Engine]](engine: EngineClass) -> EngineClass:
    """A class decorator that makes an engine available to studies."""
    _ENGINES[engine.settings_class.model_fields["type"].default, engine.name] = engine
    return engine


def _engines() -> Mapping[tuple[str, str], type[Engine]]:
    for module in _BUILT_IN:
        importlib.import_module(f"cladebench.engines.{module}")
    return _ENGINES


@cache
def load_plugin(path: Path) -> None:
    """Run a Python file that registers engines."""
    name = f"{_PLUGIN}{file_digest(path)[:16]}"
    specification = importlib.util.spec_from_file_location(name, path)
    if specification is None or specification.loader is None:
        raise InputError(f"the plugin {path} is not a Python file")
    sys.modules[name] = module = importlib.util.module_from_spec(specification)
    try:
        specification.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"the plugin {path} failed: {type(error).__name__}: {error}") from None


def plugin_files(engine: Engine) -> list[Path]:
    """The file that defines an engine, if it is a plugin's."""
    module = sys.modules[type(engine).__module__]
    return [Path(str(module.__file__))] if module.__name__.startswith(_PLUGIN) else []


def settings_classes() -> dict[str, type[MethodSettings]]:
    """The settings of each type of method that an engine runs."""
    return {kind: engine.settings_class for (kind, _), engine in sorted(_engines().items())}


def engine_for(settings: MethodSettings, folders: Sequence[Path] = ()) -> Engine:
    """The engine that runs a method. `folders` are where to look for its files."""
    name = settings.engine if isinstance(settings, EngineChoice) else NATIVE
    return _engines()[settings.type, name](settings, folders)


def engine_from(values: Mapping[str, Any], folders: Sequence[Path] = ()) -> Engine:
    """The same, for settings that were stored as plain values."""
    return engine_for(settings_classes()[values["type"]].model_validate(values), folders)
