"""Results from release 0.1, which kept them only at the manual's paths.

They are moved, untouched, to `set-aside/release-0.1/`. That release could leave an analysis beside
a matrix or a hypothesis that it was not made from, so one is used again only if it passes every
check here.
"""

import hashlib
import json
from base64 import urlsafe_b64encode
from pathlib import Path

import numpy as np
import pydantic_core
import yaml

from cladebench.core.analysis import Analysis
from cladebench.core.errors import CladebenchError
from cladebench.core.matrix import Matrix
from cladebench.core.overrides import MatrixSettings
from cladebench.core.slugs import slug
from cladebench.core.summary import SampleSummary, SearchSummary
from cladebench.engines.protocol import Engine, Task
from cladebench.formats.matrices import read_matrix
from cladebench.formats.results import read_analysis
from cladebench.formats.stored_matrix import matrix_digest
from cladebench.tables.placement import ORIGINAL
from cladebench.workflow.current import RECEIPTS, SET_ASIDE
from cladebench.workflow.requests import InferRequest
from cladebench.workflow.reuse import same_method
from cladebench.workflow.store import STORE
lazy from cladebench.engines.parsimony.scoring import Fit, score_summary
lazy from cladebench.influence.fits import sampled_model_logs

RESULTS_VERSION = 1  # of every engine in that release
OLD_FOLDER = f"{SET_ASIDE}/release-0.1"
_LAYOUT = (
    *("report.html", "settings.yaml", "figures", "tables", "trees", "scores"),
    *("matrices", "analyses", "hypotheses", RECEIPTS),
)
# Its receipts hash one of these fingerprints of its source, by the type and engine of the method.
_SOURCES = {
    ("parsimony", "native"): "a5d0259f6bb8d5d3",
    ("parsimony", "tnt"): "38b9cab6052fbbeb",
    ("bayes", "native"): "afdddf9713a63be6",
    ("bayes", "mrbayes"): "affc0b506390d3fd",
}
_OLD_NAMES = ("outgroup", "groups", "hypotheses", "focal", "influence_trees", "prior_check")
_SAME_MOMENT = 2.0  # seconds, within which files may have been copied in any order
_TREES_CHECKED = 8
_AS_WRITTEN = MatrixSettings(nine="state")


def has_old_layout(root: Path) -> bool:
    """Whether a study's folder has results, but nothing that a later release writes."""
    later = (root / STORE).exists() or any((root / RECEIPTS).rglob("*.json"))
    return not later and any((root / name).exists() for name in _LAYOUT)


def set_old_layout_aside(root: Path) -> str:
    """Move the results. Returns a clause that says where to."""
    names = [name for name in _LAYOUT if (root / name).exists()]
    folder = root / OLD_FOLDER
    while any((folder / name).exists() for name in names):
        folder = folder.with_name(f"{folder.name}+")
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (root / name).rename(folder / name)
    return (
        f"the results of an earlier release, in {folder} (analyses that are still right are used)"
    )


class _OldResults:
    """One folder of that release's results."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.study = yaml.safe_load((folder / "settings.yaml").read_text("utf-8"))["study"]
        self.root = f"results/{self.study['name']}"

    def _times(self, *jobs: Path) -> tuple[list[float], float]:
        """When some jobs' folders were made, and how closely that is known.

        Snakemake's records say exactly, however they are copied. Without them, dates must do.
        """
        names = (f"{self.root}/{job.relative_to(self.folder).as_posix()}" for job in jobs)
        records = [
            Path(".snakemake/metadata", urlsafe_b64encode(n.encode()).decode()) for n in names
        ]
        try:
            return [float(json.loads(path.read_bytes())["endtime"]) for path in records], 0
        except OSError, ValueError, KeyError, TypeError:
            return [
                max(p.stat().st_mtime for p in job.rglob("*.json")) for job in jobs
            ], _SAME_MOMENT

    def _in_order(self, prepared: Path, job: Path, engine: Engine, has_trees: bool) -> bool:
        """Whether a job's analyses were made after their matrix, and any change to a command.

        Trees are checked by their fit, which alone tells any two simulated matrices apart.
        """
        (made, analysed), doubt = self._times(prepared.parent, job)
        fit_decides = has_trees and (prepared / "true-tree.nwk").exists()
        if made > analysed + doubt and not (doubt and fit_decides):
            return False
        files = [] if has_trees else [*engine.programs(), *engine.data_files()]
        return all(path.stat().st_ctime <= analysed + doubt for path in files)

    def _asked_the_same(self, request: InferRequest, replicates: list[str], batch: str) -> bool:
        """Whether the job's receipt is for the same groups, hypothesis and experiment."""
        method, experiment, hypothesis = request.variant
        dataset, settings = slug(request.dataset), dict(self.study["methods"][method])
        wildcards, scratch = [batch, dataset, slug(method)], [dataset, slug(method)]
        if not request.variant.is_plain:
            wildcards = [dataset, slug(experiment), slug(hypothesis), slug(method)]
            scratch += wildcards[1:3]
            if "support" in settings:
                settings["support"] = []
        names = request.names.model_dump(mode="json") | {"influence_trees": 400}
        job = {
            "source": _SOURCES[settings["type"], settings["engine"]],
            "dataset": request.dataset,
            "replicates": replicates,
            "method": method,
            "settings": settings,
            "names": {name: names[name] for name in (*_OLD_NAMES, "experiments", "map")},
            "seed": request.seed,
            "matrices": f"{self.root}/matrices/{dataset}/{batch}",
            "scratch": f"{self.root}/logs/engines/{'/'.join(scratch)}",
            "keep_trees": request.keep_trees,
            "experiment": experiment,
            "hypothesis": hypothesis,
        }
        receipt = self.folder / RECEIPTS / "+".join(["infer.run", *wildcards])
        return receipt.read_text() == hashlib.sha256(pydantic_core.to_json(job)).hexdigest()

    def find(
        self, request: InferRequest, replicate: str, matrix: Matrix, engine: Engine, task: Task
    ) -> Path | None:
        dataset, variant = slug(request.dataset), request.variant
        for prepared in self.folder.glob(f"matrices/{dataset}/*/{slug(replicate)}"):
            batch = prepared.parent.name
            job = self.folder.joinpath("analyses", dataset, slug(variant.method), batch)
            if not variant.is_plain:
                names = variant.experiment, variant.hypothesis, variant.method
                job = self.folder.joinpath("hypotheses", dataset, *map(slug, names))
            folder = variant.folder(job, replicate)
            if not folder.is_dir():
                continue
            analysis = read_analysis(folder, samples=_TREES_CHECKED)
            uses_names = task.constraints or variant.experiment != ORIGINAL
            if (
                matrix_digest(read_matrix(prepared / "matrix.nex", _AS_WRITTEN))
                == matrix_digest(matrix)
                and analysis.facts.seed == task.seed
                and same_method(engine, analysis.facts.settings, RESULTS_VERSION, task.matrix)
                and _has_the_trees(folder, analysis, request.keep_trees)
                and self._in_order(prepared, job, engine, bool(analysis.trees))
                and (not uses_names or self._asked_the_same(request, request.replicates, batch))
                and _fits(analysis, engine, task.matrix)
            ):
                return folder
        return None


def _has_the_trees(folder: Path, analysis: Analysis, keep_trees: int | None) -> bool:
    """Whether as many trees were stored as are now asked for."""
    if not isinstance(facts := analysis.facts, SampleSummary | SearchSummary):
        return True
    made = facts.samples if isinstance(facts, SampleSummary) else facts.trees or 0
    return (folder / "trees.nwk").read_bytes().count(b"\n") == min(made, keep_trees or made)


def _fits(analysis: Analysis, engine: Engine, matrix: Matrix) -> bool:
    """Whether the stored trees have, on this matrix, the scores or likelihoods that were stored."""
    trees, trace = analysis.trees, analysis.trace
    if engine.criterion and trees:
        fit = Fit.of(matrix, trees, engine.criterion)
        again = score_summary(fit)
        tied = np.allclose(fit.score, again["score"], rtol=0, atol=1e-4)
        return tied and again == {name: analysis.summary[name] for name in again}
    if engine.model and trees and trace:
        logs = sampled_model_logs(matrix, trees, trace.get("shape"), engine.model).sum(axis=1)
        return np.allclose(logs, trace["log_likelihood"], rtol=2e-5, atol=1e-3)
    return True


def old_analysis(
    root: Path, request: InferRequest, replicate: str, matrix: Matrix, engine: Engine, task: Task
) -> Path | None:
    """The folder of an analysis from that release that is right for a task.

    `matrix` is the dataset's, before any experiment.
    """
    for folder in sorted(root.glob(f"{OLD_FOLDER}*"), reverse=True):
        try:
            if found := _OldResults(folder).find(request, replicate, matrix, engine, task):
                return found
        except CladebenchError, OSError, ValueError, KeyError, yaml.YAMLError:
            continue  # it is damaged, so it proves nothing
    return None
