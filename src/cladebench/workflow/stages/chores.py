"""The jobs that make no result, but prepare for those that do."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cladebench.engines.registry import engine_from, load_plugin
from cladebench.workflow import upgrade
from cladebench.workflow.current import show_only
from cladebench.workflow.runner import say_set_aside


def compile_kernels(methods: Iterable[Mapping[str, Any]], plugins: Iterable[Path]) -> None:
    """Compile what some methods need, so that their jobs do not each do so."""
    for path in plugins:
        load_plugin(path)
    for settings in methods:
        engine_from(settings).compile()


def set_aside(root: Path, current: Iterable[Path]) -> None:
    """Leave only the results in some folders of the store at the manual's paths."""
    clauses = [upgrade.set_old_layout_aside(root)] if upgrade.has_old_layout(root) else []
    say_set_aside(clauses + show_only(root, current))
