"""The stages that record a study's settings and write its report."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from cladebench.core.settings import BayesSettings
from cladebench.formats.folders import write_file
from cladebench.formats.results import FORMAT_VERSION, read_versioned_json
from cladebench.report import methods, placement, ranking
from cladebench.report.page import Page, Picture, Section
from cladebench.report.words import counted, joined
from cladebench.study import catalogue
from cladebench.study.infer import versions
from cladebench.study.jobs import PlanJob
from cladebench.study.outputs import cautions_about, notes_about
from cladebench.study.plan import Dataset, Plan
from cladebench.study.questions import variants
from cladebench.study.stored_tables import stored_table

_PACKAGES = ("snakemake", "pyvolve", "dendropy", "scipy", "pandas", "matplotlib", "mpltern")


def record_settings(job: PlanJob, path: Path, threads: int) -> None:
    """Write every setting, and remove the tables and figures of earlier settings."""
    root, wanted = Path(job.plan.root), job.extra["files"]
    record = root / "logs" / "outputs.json"
    for stale in set(json.loads(record.read_bytes()) if record.exists() else ()) - set(wanted):
        Path(stale).unlink(missing_ok=True)
        with suppress(OSError):
            Path(stale).parent.rmdir()
    write_file(path, json.dumps(wanted))
    path.replace(record)
    values = {
        "format_version": FORMAT_VERSION,
        "versions": versions(*_PACKAGES),
        "study": job.plan.study.model_dump(mode="json"),
    }
    write_file(
        path, yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None)
    )


def _benchmark_cautions(plan: Plan, dataset: Dataset) -> Iterator[str]:
    rows = stored_table(plan.root, "analyses")
    rows = rows[rows.dataset == dataset.name]
    for method, failed in rows[rows.converged.eq(False)].groupby("method", sort=False):
        yield (
            f"{dataset.name}: {method} DID NOT CONVERGE on {len(failed)} of "
            f"{counted(len(dataset.replicates), 'matrix', 'matrices')} "
            f"({joined(failed.replicate, 6)}). Its means include them."
        )


def _add_warnings(page: Page, plan: Plan, dataset: Dataset, replicate: str) -> None:
    for method, settings in plan.study.methods.items():
        folders = {method: str(plan.places(dataset, method)[replicate])}
        for variant in variants(dataset.settings, settings.type):
            folders[f"{method} ({', '.join(variant)})"] = plan.variant_folder(
                dataset, *variant, method
            )
        for name, folder in folders.items():
            summary = read_versioned_json(Path(folder, "summary.json"))
            subject = f"{dataset.title(replicate)}, {name}"
            page.cautions += (f"{subject}: {each}." for each in cautions_about(summary))
            page.notes += (f"{subject}: {each}." for each in notes_about(summary))


def _input_notes(plan: Plan, dataset: Dataset) -> Iterator[str]:
    files: dict[str, list[str]] = defaultdict(list)
    for path, folder in zip(dataset.matrices, plan.places(dataset).values(), strict=False):
        for note in read_versioned_json(folder / "facts.json")["notes"]:
            files[note].append(Path(path).name)
    return (f"{joined(names, 3)}: {note}." for note, names in files.items())


def _methods_text(plan: Plan) -> tuple[list[str], list[str]]:
    study = plan.study
    tables = [stored_table(plan.root, "analyses", subject) for subject in plan.subjects]
    tables += [stored_table(plan.root, "analyses")] if plan.select(has_tree=True) else []

    def used(method: str, column: str) -> str:
        values = (value for rows in tables for value in rows[rows.method == method][column])
        return " or ".join(dict.fromkeys(values))

    settings: dict[str, Any] = {}
    for name, method in study.methods.items():
        settings[name] = method.model_dump(mode="json")
        if isinstance(method, BayesSettings):
            settings[name] = method.completed().model_dump(mode="json")
            settings[name]["coding"] = used(name, "coding")
    datasets = {
        name: (
            given.model_dump(mode="json", exclude_defaults=True),
            sum(len(each.replicates) for each in plan.datasets.values() if each.family == name),
        )
        for name, given in study.datasets.items()
    }
    programs = {name: used(name, "program") for name in study.methods}
    return methods.paragraph(study.seed, datasets, settings, programs, versions(*_PACKAGES))


def run(job: PlanJob, path: Path, threads: int) -> None:
    plan, root = job.plan, Path(job.plan.root)
    page = Page(plan.study.name)
    sections: dict[str, Section] = {}
    for entry in catalogue.figures(plan):
        png = root / "figures" / entry.files[-1]
        content = png.read_bytes() if png.suffix == ".png" else None
        picture = Picture(entry.title, entry.caption, f"figures/{entry.files[0]}", content)
        sections.setdefault(entry.section, Section(entry.section)).pictures.append(picture)
    for dataset in plan.select(has_tree=True):
        page.cautions += _benchmark_cautions(plan, dataset)
        for view in dataset.views:
            whole = (stored_table(plan.root, name) for name in ("best", "tests", "matched"))
            rows = [table[table.dataset == view] for table in whole]
            page.answers[view] = ranking.answer(*rows)
            sections[view].tables += ranking.tables(*rows)
    for subject, (dataset, replicate) in plan.subjects.items():
        title, folder = dataset.title(replicate), root / "tables" / subject
        names = (Path(file) for file in job.extra["files"] if Path(file).parent == folder)
        tables = {
            file.stem: stored_table(plan.root, file.stem, subject)
            for file in names
            if file.suffix == ".tsv"
        }
        page.answers[title] = placement.answer(tables)
        sections[title].tables += placement.tables_of(tables, f"tables/{subject}")
        if len(tables["conflicts"]) and not dataset.settings.hypotheses:
            sections[title].paste = (folder / "hypotheses.yaml").read_text("utf-8")
            print(f"{title}: {page.answers[title][1]}\n{sections[title].paste}")
        _add_warnings(page, plan, dataset, replicate)
    page.notes += [note for each in plan.datasets.values() for note in _input_notes(plan, each)]
    page.sections = list(sections.values())
    page.methods, page.references = _methods_text(plan)
    write_file(path, page.html())
