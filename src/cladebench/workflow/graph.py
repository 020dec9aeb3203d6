"""Every job of a study: those of its datasets, and those that bring them together."""

from collections.abc import Sequence
from pathlib import Path

from cladebench.core.slugs import slug
from cladebench.core.source import release
from cladebench.figures.settings import FigureSettings
from cladebench.study.figure_list import figures
from cladebench.study.plan import Plan
from cladebench.tables import benchmark
from cladebench.workflow.dataset_jobs import DatasetJobs
from cladebench.workflow.jobs import Job
from cladebench.workflow.names import ANSWER, REPORT, SETTINGS
from cladebench.workflow.requests import (
    ReportRequest,
    StudyRequest,
    Variant,
)
from cladebench.workflow.trust_jobs import TrustJobs


def _portable(plan: Plan) -> Plan:
    """The plan without any trace of where its files are."""
    datasets = {
        key: each.model_copy(
            update={"matrices": [Path(p).name for p in each.matrices], "files": {}}
        )
        for key, each in plan.datasets.items()
    }
    return Plan(study=plan.study, datasets=datasets)


def _tables_job(plan: Plan, scored: Sequence[DatasetJobs]) -> Job:
    study = plan.study.model_copy(update={"figures": FigureSettings()})
    request = StudyRequest(plan=_portable(plan.model_copy(update={"study": study})))
    inputs = {
        "matrices": [job for dataset in scored for job in dataset.matrices],
        "scores": [job for dataset in scored for job in dataset.scores],
    }
    shows = [f"tables/{table.file}" for table in (benchmark.SCORES, *benchmark.SMALL_TABLES)]
    return Job("tabulate_scores", "tables", request, inputs, shows=shows)


def report_job(plan: Plan, conda: bool = False) -> Job:
    """The last job of a study, from which every other can be reached."""
    given = (dataset for dataset in plan.datasets.values() if not dataset.imitates)
    datasets = [DatasetJobs(plan, dataset, conda) for dataset in given]
    trusted = [
        TrustJobs(each, index)
        for each in datasets
        if each.dataset.settings.trust
        for index in range(len(each.dataset.replicates))
    ]
    datasets += (imitation for each in trusted for imitation in each.imitations)
    tables: list[Job] = []
    scores: list[Job] = []
    lone: dict[tuple[str, Variant], Job] = {}
    if scored := [each for each in datasets if each.dataset.has_tree]:
        tables.append(_tables_job(plan, scored))
        scores += tables[0].inputs["scores"]
    for each in (each for each in datasets if not each.dataset.has_tree):
        for index, replicate in enumerate(each.dataset.replicates):
            tables += [*each.questions(index), *each.descriptions(index)]
            matrix = slug(each.dataset.title(replicate))
            lone |= {(matrix, variant): jobs[index] for variant, jobs in each.analyses.items()}
    tables += (each.calibration() for each in trusted)
    drawing = Job(
        "draw_figures",
        "figures",
        StudyRequest(plan=_portable(plan), release=release()),
        {"tables": tables, "scores": scores},
        shown_in="figures",
        shows=[f"figures/{file}" for entry in figures(plan) for file in entry.files],
    )
    inputs = {
        "tables": tables,
        "figures": [drawing],
        "matrices": [job for each in datasets for job in each.matrices],
        "analyses": list(lone.values()),
    }
    request = ReportRequest(plan=_portable(plan), release=release(), analyses=list(lone))
    return Job("write_report", "report", request, inputs, shows=[REPORT, SETTINGS, ANSWER])


def in_order(last: Job) -> list[Job]:
    """A job and all that it needs, each after its inputs."""
    found: dict[Job, None] = {}

    def visit(job: Job) -> None:
        if job not in found:
            for before in job.upstream():
                visit(before)
            found[job] = None

    visit(last)
    return list(found)
