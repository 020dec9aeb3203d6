"""Running one of the workflow's jobs: its log, its errors, and outputs that appear whole."""

import hashlib
import importlib
import logging
import os
import shutil
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import get_type_hints

from cladebench.core.errors import CladebenchError, explain

_logger = logging.getLogger("cladebench")
log = _logger.info


@contextmanager
def working_on(subject: str) -> Iterator[None]:
    """Log a subject, and name it in the message for anything that goes wrong meanwhile."""
    log(subject)
    try:
        yield
    except Exception as error:
        error.add_note(subject)
        raise


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _digest(job: str) -> bytes:
    return hashlib.sha256(job.encode()).hexdigest().encode()


def is_done(job: str, receipt: str) -> bool:
    """Whether a job's results were made as it now asks.

    Snakemake's own record of that can be lost, or be about other results than a restored copy.
    """
    return Path(receipt).is_file() and Path(receipt).read_bytes() == _digest(job)


def run_job(
    stage: str, job: str, outputs: Sequence[str], log_file: str, receipt: str, threads: int
) -> None:
    """Call `module.function` of the study's stages with a job's JSON, and exit if it fails.

    The function writes to a temporary path. That becomes the output, if there is one. If there are
    several, it is a folder that stands for the deepest one that holds them all.
    """
    logging.raiseExceptions = False  # a full disk must not hide the message about it
    _logger.setLevel(logging.INFO)
    module, name = stage.split(".")
    staged = Path(log_file).with_suffix(".partial")
    try:
        Path(receipt).parent.mkdir(exist_ok=True)
        Path(receipt).unlink(missing_ok=True)
        _logger.addHandler(logging.FileHandler(log_file, "w", "utf-8"))
        function = getattr(importlib.import_module(f"cladebench.study.stage_{module}"), name)
        _remove(staged)
        function(get_type_hints(function)["job"].model_validate_json(job), staged, threads)
        common = os.path.commonpath(outputs)
        for output in outputs:
            Path(output).parent.mkdir(parents=True, exist_ok=True)
            (staged / Path(output).relative_to(common)).replace(output)
        _remove(staged)
        Path(receipt).write_bytes(_digest(job))
        log("done")
    except Exception as error:
        _remove(staged)
        log(explain(error) if isinstance(error, CladebenchError) else traceback.format_exc())
        sys.exit(f"Error: {explain(error)}\nLog: {log_file}")
