"""One method on one matrix, with any engine. The workflow, commands and API all come here."""

import os
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.errors import EngineError
from cladebench.core.files import Files
from cladebench.core.source import versions
from cladebench.engines.protocol import Engine, Task
from cladebench.formats.results import ANALYSIS_FILES, analysis_files
lazy from cladebench.core.splits import meeting


def cpu_seconds() -> float:
    """The CPU time so far of this process and of the programs that it has run."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _check_constraints(analysis: Analysis, task: Task) -> None:
    if not task.constraints or analysis.trees is None:
        return
    for constraint in task.constraints:
        if broken := int((~meeting(analysis.trees, [constraint])).sum()):
            raise EngineError(f"{broken} of the engine's trees break: {constraint.name}")


def infer(engine: Engine, task: Task) -> Analysis:
    """Run an engine, check its trees, and record how it was run.

    If the task has no folder, nothing is left behind.
    """
    matrix = task.matrix
    engine = engine.completed(matrix)
    engine.compile()
    with ExitStack() as stack:
        if engine.outside:
            folder = task.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
            folder.mkdir(parents=True, exist_ok=True)
            task = replace(task, folder=folder)
        started = cpu_seconds()
        analysis = engine.run(task)
        seconds = cpu_seconds() - started
    _check_constraints(analysis, task)
    scored = matrix.cells.any(axis=1, where=matrix.active)
    record = {
        "cpu_seconds": round(seconds, 4),
        "seed": task.seed,
        "settings": engine.settings.model_dump(mode="json"),
        "notes": list(matrix.notes),
        "unscored_taxa": [matrix.taxa[taxon] for taxon in np.flatnonzero(~scored)],
        "versions": versions(),
    }
    return replace(analysis, facts=analysis.facts.model_copy(update=record))


def full_files(engine: Engine, task: Task, analysis: Analysis, outgroup: int) -> Files:
    """Every file of a lone matrix's analysis."""
    analysis = engine.checked(task, analysis)
    return engine.tables(task, analysis, outgroup) | analysis_files(analysis, outgroup)


def file_patterns(engine: Engine) -> tuple[str, ...]:
    """The names of all the files that a command may write for an engine's analysis."""
    return (*ANALYSIS_FILES, "engine-*", *engine.file_patterns)
