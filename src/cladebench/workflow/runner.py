"""Running one of the workflow's jobs: its log, its errors, and a result that appears whole."""

import gc
import json
import logging
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from cladebench.core.errors import CladebenchError, CladebenchWarning, InputError, explain
from cladebench.core.files import atomically
from cladebench.core.source import release
from cladebench.engines.registry import load_plugin
from cladebench.workflow import store
from cladebench.workflow.current import Mover, originals
from cladebench.workflow.store import RECEIPT, Receipt

_logger = logging.getLogger("cladebench")
log = _logger.info


class Order(BaseModel):
    """What a job is told besides its request. None of it affects the result.

    Attributes
    ----------
    root
        The study's folder of results.
    place, name, shown_in
        As in `Receipt`.
    contents
        The digests that the job's key gives to the user's files and programs.
    folders, plugins
        As in `Plan`.
    """

    root: Path
    place: str
    name: str
    shown_in: str
    contents: dict[str, str] = {}
    folders: list[Path] = []
    plugins: list[Path] = []

    @classmethod
    def of(cls, snakemake: Any) -> Order:
        return cls.model_validate_json(snakemake.params.order)


@contextmanager
def working_on(subject: str) -> Iterator[None]:
    """Log a subject, and name it in the message for anything that goes wrong meanwhile."""
    log(subject)
    try:
        yield
    except Exception as error:
        error.add_note(subject)
        raise


@contextmanager
def logged(log_file: str) -> Iterator[None]:
    """Keep a log, and end the process with one message if anything goes wrong."""
    logging.raiseExceptions = False  # a full disk must not hide the message about it
    _logger.setLevel(logging.INFO)
    try:
        _logger.addHandler(logging.FileHandler(log_file, "w", "utf-8"))
        yield
        log("done")
        gc.freeze()  # the process is about to end, and need not look for garbage first
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
    except Exception as error:
        if not isinstance(error, CladebenchError):
            log(traceback.format_exc())
        log(f"Error: {explain(error)}")
        sys.exit(f"Error: {explain(error)}\nLog: {log_file}")


def say_set_aside(clauses: Sequence[str]) -> None:
    if clauses:
        line = f"Note: set aside {'; and '.join(clauses)}"
        log(line)
        print(line, file=sys.stderr)


def _check_unchanged(order: Order) -> None:
    for path, digest in order.contents.items():
        if not store.has_content(path, digest):
            raise InputError(f"{path} was changed during the run; run again")


def _undo_future_dates(results: Sequence[Path]) -> None:
    """Snakemake fails a job if an input is dated after its output, as a restored one can be."""
    for folder in results:
        for path in (folder, folder / ".snakemake_timestamp"):
            if path.exists() and path.stat().st_mtime > time.time():
                os.utime(path)


def run_job[Request: BaseModel](
    snakemake: Any,
    kind: type[Request],
    stage: Callable[[Request, Path], Sequence[str] | None],
    *,
    resume: bool = False,
) -> None:
    """Have a stage fill a job's output folder, and show the result at the manual's paths.

    Parameters
    ----------
    snakemake
        The object that Snakemake gives to a script.
    kind
        The type of the job's request.
    stage
        It returns the releases that made the result, unless that was just this one.
    resume
        Whether the stage can go on from what an unfinished attempt left.
    """
    with logged(snakemake.log[0]):
        order, result = Order.of(snakemake), Path(snakemake.output[0])
        inputs = [Path(name) for name in snakemake.input if Path(name).is_dir()]
        _undo_future_dates([each for each in inputs if order.root in each.parents])
        if (result / RECEIPT).exists():
            log("the result is already made; Snakemake asked for it again for reasons of its own")
            return
        for path in order.plugins:
            load_plugin(path)
        request = kind.model_validate_json(snakemake.params.request)
        _check_unchanged(order)
        with atomically(result, resume=resume) as draft:
            draft.mkdir(exist_ok=True)
            with warnings.catch_warnings(record=True) as raised:
                releases = stage(request, draft) or [release()]
            for warning in raised:
                log(str(warning.message))
            ours = (w.message for w in raised if issubclass(w.category, CladebenchWarning))
            _check_unchanged(order)
            Receipt.of(
                draft,
                releases,
                place=order.place,
                name=order.name,
                shown_in=order.shown_in,
                made_from=store.made_from([Receipt.read(each / RECEIPT) for each in inputs]),
                asked=json.loads(snakemake.params.request),
                cautions=list(dict.fromkeys(map(str, ours))),
            ).write(draft / RECEIPT)
            mover = Mover(order.root)
            mover.show(originals(draft))
        say_set_aside(mover.clauses())


def paths(names: Sequence[str]) -> list[Path]:
    """One of a script's inputs."""
    return [Path(name) for name in names]
