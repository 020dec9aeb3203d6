"""Writing a study's report, its answer and its settings."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from cladebench.core.files import write_files
from cladebench.core.source import versions
from cladebench.core.words import counted, joined
from cladebench.engines import consensus
from cladebench.engines.protocol import Described
from cladebench.formats.results import FORMAT_VERSION, read_analysis
from cladebench.report import methods, placement, ranking
from cladebench.report.page import Page, Picture, Section
from cladebench.study.figure_list import figures as figure_list
from cladebench.study.plan import Dataset, Plan
from cladebench.tables import benchmark
from cladebench.tables import placement as lone
from cladebench.workflow.names import ANSWER, REPORT, SETTINGS
from cladebench.workflow.requests import ReportRequest
from cladebench.workflow.stages.loading import StoredFiles, matrix_facts
from cladebench.workflow.store import RECEIPT, Receipt

_PACKAGES = ("snakemake", "pyvolve", "dendropy", "scipy", "pandas", "matplotlib", "mpltern")
_LONE_TABLES = (*lone.COMPARISON_TABLES, *lone.HYPOTHESIS_TABLES)


def _settings(plan: Plan) -> str:
    values = {
        "format_version": FORMAT_VERSION,
        "versions": versions(*_PACKAGES),
        "study": plan.study.model_dump(mode="json"),
    }
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _sections(plan: Plan, figures: Path) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    for entry in figure_list(plan):
        pdf, *pngs = entry.files
        png = (figures / pngs[0]).read_bytes() if pngs else None
        picture = Picture(entry.title, entry.caption, f"figures/{pdf}", png)
        sections.setdefault(entry.section, Section(entry.section)).pictures.append(picture)
    return sections


def _unconverged(dataset: Dataset, stored: StoredFiles) -> Iterator[str]:
    rows = stored.table(benchmark.ANALYSES)
    rows = rows[(rows.dataset == dataset.name) & rows.converged.eq(False)]
    for method, failed in rows.groupby("method", sort=False):
        yield (
            f"{dataset.name}: {method} DID NOT CONVERGE on {len(failed)} of "
            f"{counted(len(dataset.replicates), 'matrix', 'matrices')} "
            f"({joined(failed.replicate, 6)}). Its means include them."
        )


def _input_notes(dataset: Dataset, facts: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    files: dict[str, list[str]] = defaultdict(list)
    for name, known in zip(dataset.matrices, facts, strict=False):
        for note in known["notes"]:
            files[note].append(name)
    return (f"{joined(names, 3)}: {note}." for note, names in files.items())


def _methods_text(plan: Plan, stored: StoredFiles) -> tuple[list[str], list[str]]:
    """The sentences, and their references."""
    study, scored, used = plan.study, plan.select(has_tree=True), versions(*_PACKAGES)
    tables = [stored.table(lone.ANALYSES, matrix) for matrix in plan.lone_matrices]
    analyses = pd.concat([*tables, stored.table(benchmark.ANALYSES)] if scored else tables)
    described = [
        Described(name, engine.settings, {c: rows[c].unique().tolist() for c in rows.columns})
        for name, engine in plan.engines.items()
        for rows in [analyses[analyses.method == name]]
    ]
    releases = sorted({*analyses.release, used["cladebench"]} - {""})
    sentences = [methods.software(study.seed, releases, used)]
    for name, given in study.datasets.items():
        count = sum(len(each.replicates) for each in plan.datasets.values() if each.family == name)
        settings = given.model_dump(mode="json", exclude_defaults=True)
        sentences.append(methods.dataset(name, settings, count, used))
    sentences += methods.inference(described)
    sentences += (consensus.describe(*each) for each in study.combinations.items())
    if scored:
        sentences.append(methods.scoring(study.series == "whole"))
    if any(each.hypotheses for each in study.datasets.values()):
        sentences += methods.hypotheses(bool(plan.samplers))
    return sentences, methods.references(sentences, described)


def write_report(
    request: ReportRequest,
    out: Path,
    *,
    tables: Sequence[Path],
    figures: Path,
    matrices: Sequence[Path],
    analyses: Sequence[Path],
) -> None:
    """`matrices` has every batch of every dataset, and `analyses` those of the lone matrices."""
    plan, stored = request.plan, StoredFiles(tables)
    page, sections = Page(plan.study.name), _sections(plan, figures)
    for dataset in plan.select(has_tree=True):
        page.cautions += _unconverged(dataset, stored)
        for name in dataset.selections:
            whole = {table: stored.table(table) for table in ranking.NEEDED}
            own = {table: rows[rows.dataset == name] for table, rows in whole.items()}
            page.answers[name] = ranking.answer(own)
            sections[name].tables += ranking.excerpts(own)
    for matrix, (dataset, replicate) in plan.lone_matrices.items():
        title = dataset.title(replicate)
        own = {t: stored.table(t, matrix) for t in _LONE_TABLES if stored.has(t, matrix)}
        page.answers[title] = placement.answer(own)
        sections[title].tables += placement.excerpts(own, f"tables/{matrix}")
        if len(own[lone.CONFLICTS]) and not dataset.settings.hypotheses:
            sections[title].paste = stored[f"tables/{matrix}/hypotheses.yaml"].read_text("utf-8")
    for (matrix, variant), result in zip(request.analyses, analyses, strict=True):
        dataset, replicate = plan.lone_matrices[matrix]
        facts = read_analysis(variant.folder(result, replicate), with_trees=False).facts
        subject = f"{dataset.title(replicate)}, {variant.method}"
        if not variant.is_plain:
            subject += f" ({variant.experiment}, {variant.hypothesis})"
        page.cautions += (f"{subject}: {each}." for each in facts.cautions())
        page.notes += (f"{subject}: {each}." for each in facts.remarks())
    for receipt in filter(None, (Receipt.read(each / RECEIPT) for each in [*analyses, *tables])):
        page.cautions += (f"{receipt.place}: {each}." for each in receipt.cautions)
    for dataset, known in matrix_facts(plan, list(plan.datasets.values()), matrices):
        page.notes += _input_notes(dataset, known)
    page.sections = list(sections.values())
    page.methods, page.references = _methods_text(plan, stored)
    write_files(out, {REPORT: page.html(), SETTINGS: _settings(plan), ANSWER: page.answer_text()})
    print(page.answer_text(), file=sys.stderr)
