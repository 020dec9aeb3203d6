"""Writing a study's report, its answer and its settings."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from cladebench.core.captions import NodeSupports
from cladebench.core.files import write_files
from cladebench.core.source import versions
from cladebench.core.words import counted, joined
from cladebench.formats.results import FORMAT_VERSION, read_analysis
from cladebench.report import grids, placement, ranking, trust
from cladebench.report.explorer import ApomorphyRow, ExploredTree, Explorer
from cladebench.report.page import Page, Picture, Section
from cladebench.study.figure_list import figures as figure_list
from cladebench.study.plan import Dataset, Plan
from cladebench.tables import benchmark
from cladebench.tables import placement as lone
from cladebench.tables.diagnoses import DIAGNOSIS_TABLES
from cladebench.tables.trust import TRUST_TABLES
from cladebench.workflow.names import ANSWER, REPORT, SETTINGS
from cladebench.workflow.requests import ReportRequest
from cladebench.workflow.stages.loading import StoredFiles, matrix_facts
from cladebench.workflow.stages.methods_text import PACKAGES, methods_text
from cladebench.workflow.stages.stored_trees import WHOLE, StoredTrees
from cladebench.workflow.store import RECEIPT, Receipt

_LONE_TABLES = (*lone.COMPARISON_TABLES, *lone.HYPOTHESIS_TABLES, *DIAGNOSIS_TABLES)


def _settings(plan: Plan) -> str:
    values = {
        "format_version": FORMAT_VERSION,
        "versions": versions(*PACKAGES),
        "study": plan.study.model_dump(mode="json"),
    }
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _sections(plan: Plan, figures: Path) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    for entry in figure_list(plan):
        pdf, *pngs = entry.files
        if not (figures / pdf).exists():
            continue
        png = (figures / pngs[0]).read_bytes() if pngs else None
        picture = Picture(entry.title, entry.caption, f"figures/{pdf}", png)
        sections.setdefault(entry.section, Section(entry.section)).pictures.append(picture)
    return sections


def _changes(rows: pd.DataFrame) -> dict[int, list[ApomorphyRow]]:
    """Some rows of the table of apomorphies, by split."""
    changes = defaultdict(list)
    for row in rows.to_dict("records"):
        kinds = [name for name in ("ACCTRAN", "DELTRAN") if row[name.lower()]]
        kind = "unambiguous" if row["unambiguous"] else " and ".join(kinds)
        change = row["character"], row["name"], row["from"], row["to"], kind, row["unique"]
        changes[row["split"]].append(ApomorphyRow(*change))
    return changes


def _explorer(trees: StoredTrees) -> Explorer:
    explored = []
    for method, forms in trees.forms.items():
        (tree, caption), rooted = forms[WHOLE], trees.nodes.rooted[method]
        supports = NodeSupports.of(tree, list(tree.supports))
        own = _changes(trees.apomorphies(method)) or None
        explored.append(ExploredTree(method, rooted, caption, supports, own))
    return Explorer(explored, trees.nodes.numbers, trees.focal, trees.plan.study.figures.upright)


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


def _grid_rows(stored: StoredFiles, family: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    overall, contrasts = stored.table(benchmark.OVERALL), stored.table(benchmark.CONTRASTS)
    return overall[overall.dataset == family], contrasts[contrasts.family == family]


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
    for family, points in groupby(plan.select(has_tree=True), lambda dataset: dataset.family):
        first, *others = points
        if others or first.imitates:
            overall, contrasts = _grid_rows(stored, family)
            sections[family].tables += grids.excerpts(overall, contrasts)
        if others and not first.imitates:
            page.answers[family] = [*grids.answer(overall), *grids.effects(contrasts)]
        for dataset in (first, *others):
            page.cautions += _unconverged(dataset, stored)
        for name in (n for each in (first, *others) if not each.imitates for n in each.selections):
            whole = {table: stored.table(table) for table in ranking.NEEDED}
            own = {table: rows[rows.dataset == name] for table, rows in whole.items()}
            page.answers[name] = ranking.answer(own)
            sections[name].tables += ranking.excerpts(own)
    for matrix, (dataset, replicate) in plan.lone_matrices.items():
        title = dataset.title(replicate)
        own = {t: stored.table(t, matrix) for t in _LONE_TABLES if stored.has(t, matrix)}
        page.answers[title] = placement.answer(own)
        sections[title].tables += placement.excerpts(own, f"tables/{matrix}")
        sections[title].explorer = _explorer(StoredTrees(plan, stored, matrix))
        if len(own[lone.CONFLICTS]) and not dataset.settings.hypotheses:
            sections[title].paste = stored[f"tables/{matrix}/hypotheses.yaml"].read_text("utf-8")
        if imitations := plan.imitations(matrix):
            own = {t: stored.table(t, matrix) for t in TRUST_TABLES if stored.has(t, matrix)}
            overall = _grid_rows(stored, next(iter(imitations.values())).family)[0]
            page.cautions += (f"{title}: {each}" for each in trust.cautions(own))
            page.answers[f"How far to trust {title}"] = trust.answer(
                own, overall, list(plan.study.methods)
            )
            sections[title].tables[:0] = trust.excerpts(own, f"tables/{matrix}")
    for (matrix, variant), result in zip(request.analyses, analyses, strict=True):
        dataset, replicate = plan.lone_matrices[matrix]
        facts = read_analysis(variant.folder(result, replicate), with_trees=False).facts
        subject = f"{dataset.title(replicate)}, {variant.method}"
        if variant.is_plain and (sentence := placement.lead(variant.method, facts)):
            page.leads.setdefault(dataset.title(replicate), []).append(sentence)
        if not variant.is_plain:
            subject += f" ({variant.experiment}, {variant.hypothesis})"
        page.cautions += (f"{subject}: {each}." for each in facts.cautions())
        page.notes += (f"{subject}: {each}." for each in facts.remarks())
    for receipt in filter(None, (Receipt.read(each / RECEIPT) for each in [*analyses, *tables])):
        page.cautions += (f"{receipt.place}: {each}." for each in receipt.cautions)
    for dataset, known in matrix_facts(plan, list(plan.datasets.values()), matrices):
        page.notes += _input_notes(dataset, known)
    page.sections = list(sections.values())
    page.methods, page.references = methods_text(plan, stored, matrices)
    write_files(out, {REPORT: page.html(), SETTINGS: _settings(plan), ANSWER: page.answer_text()})
    print(page.answer_text(), file=sys.stderr)
