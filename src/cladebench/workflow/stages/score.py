"""Scoring one method's trees against the true ones."""

from collections.abc import Sequence
from pathlib import Path

from cladebench.compare.counts import Reference
from cladebench.compare.scores import Scores
from cladebench.core.files import write_file
from cladebench.core.slugs import slug
from cladebench.formats.results import analysis_row, read_analysis, read_versioned_json
from cladebench.formats.trees import read_tree
from cladebench.workflow.requests import ScoreRequest
from cladebench.workflow.runner import working_on
from cladebench.workflow.stages.loading import FACTS, TRUE_TREE


def scores_file(dataset: str, method: str) -> str:
    return f"scores/{slug(dataset)}/{slug(method)}.npz"


def score_trees(
    request: ScoreRequest, out: Path, *, matrices: Sequence[Path], analyses: Sequence[Path]
) -> None:
    """`matrices` and `analyses` have a folder for each batch."""
    scores = []
    for replicates, truths, results in zip(request.batches, matrices, analyses, strict=True):
        for replicate in replicates:
            with working_on(
                f"dataset {request.dataset}, method {request.method}, matrix {replicate}"
            ):
                folder = results / slug(replicate)
                analysis = read_analysis(folder, with_trees=False)
                true = read_tree(truths / slug(replicate) / TRUE_TREE)
                true = true.with_taxa(analysis.consensus.taxa)
                scored = read_versioned_json(truths / slug(replicate) / FACTS).get("scored")
                reference = Reference(true.without(set(true.taxa) - set(scored or true.taxa)))
                facts = analysis_row(analysis, folder)
                scores.append(Scores.of(analysis, reference, dict(request.thresholds), facts))
    write_file(out / scores_file(request.dataset, request.method), Scores.joined(scores).as_bytes())
