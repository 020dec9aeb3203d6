"""One method on one matrix, with any engine. The workflow, commands and API all come here."""

import hashlib
import os
import platform
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint
from cladebench.core.errors import EngineError
from cladebench.core.matrix import Matrix
from cladebench.core.settings import (
    BayesSettings,
    CommandSettings,
    InferenceSettings,
    ParsimonySettings,
)
from cladebench.core.source import source_hash
from cladebench.models.mk import mk_characters


@cache
def versions(*more: str) -> dict[str, str]:
    """The versions of Python and of the packages that compute."""
    packages = ("cladebench", "numba", "numpy", *more)
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def check_program(settings: InferenceSettings) -> None:
    """Refuse a method whose program is missing."""
    if isinstance(settings, CommandSettings):
        from cladebench.engines.external import command

        command.locate(settings)
    elif isinstance(settings, BayesSettings) and settings.engine == "mrbayes":
        from cladebench.engines.external import mrbayes

        mrbayes.locate(settings)
    elif isinstance(settings, ParsimonySettings) and settings.engine == "tnt":
        from cladebench.engines.external import tnt

        tnt.locate(settings)


def check_matrix(
    matrix: Matrix, settings: InferenceSettings, constraints: Sequence[Constraint]
) -> None:
    """Refuse a matrix or constraints that a method's engine cannot honour."""
    if isinstance(settings, CommandSettings):
        from cladebench.engines.external import command

        command.given_matrix(matrix, settings)
    elif isinstance(settings, BayesSettings) and settings.engine == "mrbayes":
        from cladebench.engines.external import mrbayes

        mrbayes.checked_characters(matrix, settings.completed())
        mrbayes.check_constraints(constraints, matrix.n_taxa)
    elif isinstance(settings, BayesSettings):
        mk_characters(matrix, settings.states, "all")
    elif settings.engine == "tnt":
        from cladebench.engines.external import tnt

        tnt.check(matrix, constraints)


def _native(
    matrix: Matrix,
    settings: ParsimonySettings | BayesSettings,
    constraints: Sequence[Constraint],
    seed: int,
    threads: int,
    checkpoints: Path | None,
) -> Analysis:
    if isinstance(settings, ParsimonySettings):
        from cladebench.engines.parsimony.engine import search

        return search(matrix, settings, constraints, seed, threads)
    from cladebench.engines.bayes.sampler import sample

    key = repr((matrix.taxa, settings, constraints, seed, source_hash("core", "bayes")))
    digest = hashlib.sha256(key.encode())
    for array in (matrix.cells, matrix.ordered, matrix.weights, matrix.excluded):
        digest.update(array.tobytes())
    checkpoint = checkpoints and checkpoints / f"checkpoint-{digest.hexdigest()[:16]}.npz"
    return sample(matrix, settings, constraints, seed, threads, checkpoint)


@cache
def load_kernels(kind: str, support: tuple[str, ...] = ()) -> None:
    """Compile or load an engine's kernels, by running it on a tiny matrix."""
    matrix = Matrix.from_cells("abcde", np.array([[1, 1], [1, 1], [2, 1], [2, 2], [2, 2]]))
    settings: ParsimonySettings | BayesSettings = (
        ParsimonySettings.model_validate({"support": support, "replicates": 1, "hits": 1})
        if kind == "parsimony"
        else BayesSettings.model_validate({"sweeps": 20, "runs": 2})
    )
    _native(matrix, settings, (), 0, 1, None)


def _outside(
    matrix: Matrix,
    settings: InferenceSettings,
    constraints: Sequence[Constraint],
    seed: int,
    threads: int,
    folder: Path,
) -> Analysis:
    from cladebench.engines.external import command, mrbayes, tnt

    if isinstance(settings, CommandSettings):
        return command.run(matrix, settings, seed, threads, folder)
    if isinstance(settings, BayesSettings):
        return mrbayes.sample(matrix, settings, constraints, seed, folder)
    return tnt.search(matrix, settings, constraints, seed, folder)


def cpu_seconds() -> float:
    """The CPU time so far of this process and of the programs that it has run."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def infer(
    matrix: Matrix,
    settings: InferenceSettings,
    constraints: Sequence[Constraint] = (),
    *,
    seed: int = 1,
    threads: int = 1,
    folder: Path | None = None,
) -> Analysis:
    """Analyse a matrix that `Matrix.for_analysis` has passed.

    folder: where an outside program works (it must be empty), or where the native sampler keeps
    the checkpoint from which it resumes. Without one, nothing is left behind.
    """
    if isinstance(settings, BayesSettings):
        settings = settings.completed()
    if not isinstance(settings, CommandSettings) and settings.engine == "native":
        load_kernels(settings.type, getattr(settings, "support", ()))
        started = cpu_seconds()
        analysis = _native(matrix, settings, constraints, seed, threads, folder)
    else:
        with ExitStack() as stack:
            folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
            folder.mkdir(parents=True, exist_ok=True)
            started = cpu_seconds()
            analysis = _outside(matrix, settings, constraints, seed, threads, folder)
    seconds = cpu_seconds() - started
    if constraints and analysis.trees is not None:
        from cladebench.core.splits import meeting

        for constraint in constraints:
            if broken := int((~meeting(analysis.trees, [constraint])).sum()):
                raise EngineError(f"{broken} of the engine's trees break: {constraint.name}")
    scored = matrix.cells.any(axis=1, where=matrix.active)
    summary = {
        **analysis.summary,
        "cpu_seconds": round(seconds, 4),
        "seed": seed,
        "settings": settings.model_dump(mode="json"),
        "notes": list(matrix.notes),
        "unscored_taxa": [matrix.taxa[taxon] for taxon in np.flatnonzero(~scored)],
        "versions": versions(),
    }
    return Analysis(analysis.consensus, summary, analysis.trees, analysis.trace)
