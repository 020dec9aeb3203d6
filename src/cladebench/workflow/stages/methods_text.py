"""Gathering the methods paragraph of a study's report."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from cladebench.core.slugs import slug
from cladebench.core.source import versions
from cladebench.engines import consensus
from cladebench.engines.protocol import Described
from cladebench.formats.stored_matrix import load_matrix
from cladebench.report import datasets, methods
from cladebench.study.plan import Plan
from cladebench.tables import benchmark
from cladebench.tables import placement as lone
from cladebench.tables.trust import GENERATORS
from cladebench.workflow.stages.loading import MATRIX, StoredFiles, matrix_facts
from cladebench.workflow.stages.stored_trees import StoredTrees

PACKAGES = ("snakemake", "pyvolve", "dendropy", "scipy", "pandas", "matplotlib", "mpltern")


def _dataset_sentences(
    plan: Plan, stored: StoredFiles, matrices: Sequence[Path], pyvolve: str
) -> Iterator[str]:
    """`matrices` has every batch of every dataset."""
    recoded = any(e.criterion and e.criterion.gaps == "inapplicable" for e in plan.engines.values())
    batches, described = iter(matrices), set()
    for dataset, facts in matrix_facts(plan, list(plan.datasets.values()), matrices):
        folders = [next(batches) for _ in plan.batches(dataset)]
        if dataset.imitates:
            continue
        given = plan.study.datasets[dataset.family]
        if not dataset.has_tree:
            for each in zip(dataset.matrices, dataset.replicates, folders, facts, strict=True):
                file, replicate, folder, known = each
                matrix = load_matrix(folder / slug(replicate) / MATRIX)
                nodes = StoredTrees(plan, stored, slug(dataset.title(replicate))).nodes
                yield from datasets.lone_matrix(file, matrix, known, nodes.outgroup, recoded)
        elif given.simulate is None:
            yield datasets.read_matrices(dataset.name, dataset.matrices, facts, given.tree)
            yield from datasets.scored_on(given.scored)
        elif dataset.family not in described:
            described.add(dataset.family)
            points = (each for each in plan.datasets.values() if each.family == dataset.family)
            count = sum(len(each.replicates) for each in points)
            sampled = any("true_tree" in each for each in facts)
            yield from datasets.simulation(
                dataset.family, given.tree, given.simulate, count, pyvolve, sampled
            )
            if given.paired:
                yield "The cells of its grid shared their random numbers, replicate by replicate."
            yield from datasets.scored_on(given.scored)


def methods_text(
    plan: Plan, stored: StoredFiles, matrices: Sequence[Path]
) -> tuple[list[str], list[str]]:
    """The sentences, and their references."""
    study, scored, used = plan.study, plan.select(has_tree=True), versions(*PACKAGES)
    tables = [stored.table(lone.ANALYSES, matrix) for matrix in plan.lone_matrices]
    analyses = pd.concat([*tables, stored.table(benchmark.ANALYSES)] if scored else tables)
    described = [
        Described(name, engine.settings, {c: rows[c].unique().tolist() for c in rows.columns})
        for name, engine in plan.engines.items()
        for rows in [analyses[analyses.method == name]]
    ]
    releases = sorted({*analyses.release, used["cladebench"]} - {""})
    sentences = list(_dataset_sentences(plan, stored, matrices, used["pyvolve"]))
    sentences += methods.inference(described)
    sentences += (consensus.describe(*each) for each in study.combinations.items())
    if scored:
        sentences.append(methods.scoring(study.series == "whole"))
    kinds = bool(plan.searches), bool(plan.samplers)
    if asked := [dataset.settings for dataset in plan.select(has_tree=False)]:
        reduced = any(len(stored.table(lone.WILDCARDS, matrix)) for matrix in plan.lone_matrices)
        focal, ancestral = any(e.focal for e in asked), any(e.ancestral for e in asked)
        sentences += methods.diagnoses(*kinds, reduced, focal, ancestral)
    for each in (each for each in asked if each.hypotheses):
        sentences += methods.hypotheses(each.hypotheses, *kinds)
    for matrix, (dataset, replicate) in plan.lone_matrices.items():
        if trust := dataset.settings.trust:
            rows = stored.table(GENERATORS, matrix).iterrows()
            used_as = [dict(trust.generators[r.generator]) | dict(r.dropna()) for _, r in rows]
            title, light = dataset.title(replicate), trust.effort == "light"
            tested = bool(dataset.settings.hypotheses)
            sentences += methods.trust(title, used_as, trust.replicates, light, tested)
    for each in study.datasets.values():
        rules = [
            *each.hypotheses.values(),
            *(engine.constraints for engine in plan.engines.values()),
        ]
        sentences += methods.groups(rules, {name: each.expanded(name) for name in each.groups})
    sentences.append(methods.software(study.seed, releases, used))
    return sentences, methods.references(sentences, described)
