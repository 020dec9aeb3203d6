"""Finding an analysis that was made before, whatever job it was part of.

A job's key covers its whole batch, and the files from which that was read. Each analysis also
records just what it answered, so it is never repeated because its neighbours changed, a comment was
added to its matrix, or the files written from it took a new form.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cladebench.core.files import file_digest
from cladebench.core.matrix import Matrix
from cladebench.engines.protocol import Engine, Task
from cladebench.engines.registry import engine_from, plugin_files
from cladebench.formats.stored_matrix import matrix_digest
from cladebench.workflow.store import Sealed, key_of

ORIGIN = ".origin.json"


class Origin(Sealed):
    """The record of one finished analysis.

    Attributes
    ----------
    question
        From `question_key`.
    settings
        The engine's, completed. They are compared as settings, so a later release may add more.
    results_version
        The engine's.
    """

    question: str
    settings: dict[str, Any]
    results_version: int


def question_key(engine: Engine, task: Task, keep_trees: int | None) -> str:
    """A hash of all but the settings that decides a stored analysis."""
    constraints = [(f"{c.inside:x}", f"{c.outside:x}", c.required) for c in task.constraints]
    files = [*engine.programs(), *engine.data_files(), *plugin_files(engine)]
    contents = list(map(file_digest, files))
    gaps_count = engine.criterion is not None and engine.criterion.gaps != "missing"
    digest = matrix_digest(task.matrix, gaps_count)
    return key_of(digest, constraints, task.seed, contents, keep_trees)


def same_method(engine: Engine, settings: Mapping[str, Any], version: int, matrix: Matrix) -> bool:
    """Whether an analysis with some stored settings is the one that an engine would make."""
    if settings.get("type") != engine.settings.type or not engine.still_right(version, matrix):
        return False
    return engine_from(settings).identity(matrix) == engine.identity(matrix)


def earlier_analyses(
    folders: list[Path], engine: Engine, matrix: Matrix, question: str
) -> Iterator[tuple[Path, Origin]]:
    """Those of some folders that have a whole answer to a question, the latest first."""
    origins = {folder: origin for folder in folders if (origin := Origin.read(folder / ORIGIN))}
    for folder, origin in sorted(origins.items(), key=lambda item: -item[1].finished):
        if (
            origin.question == question
            and same_method(engine, origin.settings, origin.results_version, matrix)
            and origin.is_whole(folder)
        ):
            yield folder, origin
