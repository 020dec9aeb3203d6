# Validates the study and its files before any job starts, and plans its jobs.

import os
import re
from contextlib import contextmanager
from functools import cache

from cladebench.core.errors import CladebenchError, explain
from cladebench.core.slugs import slug
from cladebench.study.figure_list import figures
from cladebench.workflow import resources as estimates
from cladebench.workflow.schedule import Schedule
from cladebench.workflow.store import PLACES, STORE
from snakemake.settings.types import DeploymentMethod


def is_forced(rule):
    """Whether the user asked for a rule's jobs again. A module's rules may have a prefix."""
    asked = workflow.dag_settings
    return asked.forceall or any(str(name).endswith(rule) for name in asked.forcerun)


@contextmanager
def plain_errors():
    try:
        yield
    except (CladebenchError, OSError) as problem:
        sys.exit(f"Error: {explain(problem)}")


with plain_errors():
    USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    STUDY_FILES = [Path(file) for file in workflow.config_settings.configfiles or ()]
    STUDY = Schedule(config, STUDY_FILES, USES_CONDA)
    if workflow.is_main_process:
        STUDY.check()


@cache
def schedule():
    """The study, once its stored results are checked. Snakemake says what is forced only by now."""
    if workflow.is_main_process:
        with plain_errors():
            STUDY.take_stock(is_forced)
        # A killed run may have left its mark, and copies that Snakemake would fail to make again.
        workflow.dag.forcefiles.update(filter(os.path.exists, STUDY.tidying))
        workflow.persistence.cleanup_backup(STUDY.root)
    return STUDY


ROOT = str(STUDY.root)


wildcard_constraints:
    batch=r"batch-\d+",
    dataset="[^/]+",
    experiment="[^/]+",
    hypothesis="[^/]+",
    kernels="[^/.]+",
    key=r"[0-9a-f]+(\.\w+)*",
    matrix="[^/]+",
    method="[^/]+",


class Jobs:
    """The jobs whose results are of one kind. Its methods take a job's wildcards."""

    def __init__(self, kind):
        self.place = str(Path(kind, *(f"{{{name}}}" for name in PLACES[kind])))
        self.result = f"{ROOT}/{STORE}/{self.place}/{{key}}"
        self.log = f"{ROOT}/logs/{self.place}-{{key}}.log"
        self.benchmark = f"{ROOT}/logs/benchmarks/{self.place}-{{key}}.tsv"

    def job(self, wildcards):
        return STUDY.jobs[self.place.format(**wildcards)]

    def input(self, name):
        """A function that lists one of a job's inputs."""
        return lambda wildcards: schedule().inputs(self.job(wildcards), name)

    def chores(self, wildcards):
        return schedule().before(self.job(wildcards))

    def request(self, wildcards):
        return self.job(wildcards).request.model_dump_json()

    def order(self, wildcards):
        with plain_errors():
            return schedule().order(self.job(wildcards), wildcards.key)

    def environment(self, wildcards):
        return self.job(wildcards).environment

    def threads(self, wildcards):
        return self.job(wildcards).threads

    def priority(self, wildcards):
        return estimates.priority(self.job(wildcards))

    def memory(self, wildcards, input, threads, attempt):
        return estimates.megabytes(attempt, self.job(wildcards), input.matrices[0], threads)

    def time(self, wildcards, input, attempt):
        return estimates.minutes(attempt, self.job(wildcards), input.matrices[0])


def stored(folder):
    """A result in the store. Snakemake must not delete it, whatever reason it has to run its job.

    Its key says whether it is current, so dates do not count, and results and users' files are
    `ancient` inputs. Chores are not: Snakemake would overlook a job that only waits for one.
    """
    return update(directory(folder))


def stored_tables(folder):
    return report(stored(folder), patterns=["tables/{table}.tsv"], category="Tables")


def shown(wildcards):
    """The inputs of a path of the manual. Snakemake would take it for current if it were there."""
    if not schedule().up_to_date:
        workflow.dag.forcefiles.add(f"{ROOT}/{wildcards.path}")
    with plain_errors():
        return schedule().showing(wildcards.path)


def any_of(names):
    """A regular expression for the folders of some methods or datasets."""
    return "|".join(re.escape(slug(name)) for name in names) or "(?!)"


def captions(wildcards):
    return {entry.name: entry.caption for entry in figures(STUDY.plan)}


def usual_memory(wildcards, attempt):
    return estimates.megabytes(attempt)


def usual_time(wildcards, attempt):
    return estimates.minutes(attempt)
