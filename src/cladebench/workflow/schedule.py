"""What the rules ask of a study: the folder of each result, and what must happen before it."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from cladebench.compiled.sources import source_hash
from cladebench.core.errors import InputError, concerning
from cladebench.core.source import release
from cladebench.study.plan import make_plan
from cladebench.study.study_file import read_study_file
from cladebench.workflow import store
from cladebench.workflow.current import RECEIPTS, Survey
from cladebench.workflow.graph import in_order, report_job
from cladebench.workflow.jobs import Job
from cladebench.workflow.names import REFRESH, RESULTS_ARE_IN
from cladebench.workflow.runner import Order
from cladebench.workflow.store import RECEIPT, STORE, Receipt
lazy from cladebench.study.preflight import preflight

_LEAST_FREE_BYTES = 200_000  # for Snakemake's own locks and records
_MOST_NOTES = 10


def check_folder(root: Path) -> None:
    """Refuse a results folder that is somebody else's, or that has no room."""
    ours = any((root / name).is_dir() for name in ("logs", RECEIPTS, STORE, "analyses"))
    if root.is_file() or (root.is_dir() and any(root.iterdir()) and not ours):
        raise InputError(f"{root} has files that are not a study's; move them, or change name")
    if shutil.disk_usage(root if root.exists() else ".").free < _LEAST_FREE_BYTES:
        raise InputError(f"the disk is full; make room for {root.absolute()}")


class Schedule:
    """A study's jobs, and which of them have their results already.

    `conda` says whether Snakemake provides the environments that engines name.
    A cluster's node needs only its own job, and takes the results that it reads as they are. The
    process that directs the run first calls `check` and `take_stock`.
    """

    def __init__(
        self, config: Mapping[str, Any], study_files: Sequence[Path] = (), conda: bool = False
    ) -> None:
        for path in study_files:
            read_study_file(path)
        self.plan = make_plan(config, study_files)
        self.conda = conda
        self.root = Path(self.plan.study.root)
        self.jobs = {job.place: job for job in in_order(report_job(self.plan, conda))}
        self.report = self.jobs["report"]
        self.current: dict[Job, Receipt] = {}
        self.tidying: list[str] = []  # the mark of the job that sets outdated files aside
        self._folders: dict[Job, Path] = {}
        self._stock_taken = False

    def check(self) -> None:
        """Raise an error for the first thing wrong, and print notes on the matrix files."""
        check_folder(self.root)
        for method, engine in self.plan.engines.items():
            if not (self.conda and engine.environment):
                with concerning(f"methods.{method}"):
                    engine.programs()
        notes = preflight(self.plan)
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = ["the report lists the rest"]
        for note in notes:
            print(f"Note: {note}", file=sys.stderr)

    def _is_current(self, job: Job, folder: Path, receipt: Receipt) -> bool:
        inputs = [self.current.get(before) for before in job.upstream()]
        from_these = None not in inputs and receipt.made_from == store.made_from(inputs)
        return from_these and receipt.name == folder.name and receipt.is_whole(folder)

    def take_stock(self, forced: Callable[[str], bool] = lambda rule: False) -> None:
        """Find the results that can stay, and choose a folder for each that must be made.

        forced: whether the user asked for a rule's jobs to run again.
        """
        self._stock_taken = True
        refresh = bool(os.environ.get(REFRESH))
        for job in self.jobs.values():
            place = self.root / STORE / job.place
            folder = store.latest(place, job.key)
            receipt = Receipt.read(folder / RECEIPT) if folder else None
            redo = forced(job.rule) or (
                refresh and (not receipt or receipt.releases != [release()])
            )
            if folder and receipt and not redo and self._is_current(job, folder, receipt):
                self.current[job], self._folders[job] = receipt, folder
            else:
                self._folders[job] = store.unused(place, job.key, afresh=redo)
        if self.report not in self.current or any(Survey.of(self.root, self.current_folders)):
            self.tidying = [f"{self.root}/logs/tidied"]
        print(f"{RESULTS_ARE_IN}{self.root}", file=sys.stderr)

    @property
    def current_folders(self) -> list[Path]:
        return [self._folders[job] for job in self.current]

    @property
    def up_to_date(self) -> bool:
        """Whether the manual's paths have every result of the study."""
        return not self.tidying

    @property
    def last_chores(self) -> list[str]:
        """The chores that are left when no job has to run, and so none waits for them."""
        return self.tidying if self.report in self.current else []

    def folder(self, job: Job) -> str:
        """The folder of a job's result."""
        if job not in self._folders:
            place = self.root / STORE / job.place
            self._folders[job] = store.latest(place, job.key) or place / job.key
        return str(self._folders[job])

    def inputs(self, job: Job, name: str) -> list[str]:
        """The files or folders of one of a job's inputs."""
        return list(job.files[name] if name in job.files else map(self.folder, job.inputs[name]))

    @cached_property
    def kernels(self) -> dict[str, list[Job]]:
        """The jobs that use each set of kernels, by a name that changes with its source."""
        users: dict[str, list[Job]] = {}
        for job in self.jobs.values():
            if job.engine and (module := job.engine.kernels):
                users.setdefault(f"{job.engine.settings.type}-{source_hash(module)}", []).append(
                    job
                )
        return users

    def before(self, job: Job) -> list[str]:
        """The marks of the chores that must be done before a job runs."""
        if not self._stock_taken or job in self.current:
            return []
        names = (name for name, users in self.kernels.items() if job in users)
        return [*self.tidying, *(f"{self.root}/logs/compiled/{name}" for name in names)]

    def to_compile(self, kernels: str) -> list[dict[str, Any]]:
        """The different settings with which a set of kernels is used."""
        engines = (job.engine for job in self.kernels[kernels] if job.engine)
        return [each.model_dump(mode="json") for each in dict.fromkeys(e.settings for e in engines)]

    def order(self, job: Job, name: str) -> str:
        """What the runner must know of a job whose folder in the store is called `name`."""
        if name.partition(".")[0] != job.key:
            raise InputError(f"the study or its files changed while {job.place} waited; run again")
        return Order(
            root=self.root,
            place=job.place,
            name=name,
            shown_in=job.shown_in,
            contents=job.contents,
            folders=self.plan.folders,
            plugins=self.plan.plugins,
        ).model_dump_json()

    def showing(self, path: str) -> list[str]:
        """The folder of the result that a path of the manual shows."""
        for job in self.jobs.values():
            if any(path == each or path.startswith(f"{each}/") for each in job.shows):
                return [self.folder(job)]
        raise InputError(f"this study makes no {path}")
