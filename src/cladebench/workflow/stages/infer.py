"""Analysing a batch of matrices by one method, and combining methods."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from cladebench.core.analysis import Analysis
from cladebench.core.files import Files, remove, write_files
from cladebench.core.names import find_taxa
from cladebench.core.seeds import derive_seed
from cladebench.core.slugs import slug
from cladebench.engines.consensus import combine
from cladebench.engines.infer import full_files, infer
from cladebench.engines.protocol import Task
from cladebench.engines.registry import engine_for
from cladebench.formats.results import analysis_files, read_analysis, read_versioned_json
from cladebench.formats.stored_matrix import load_matrix
from cladebench.study.questions import Question
from cladebench.workflow import upgrade
from cladebench.workflow.requests import CombineRequest, InferRequest
from cladebench.workflow.reuse import ORIGIN, Origin, earlier_analyses, question_key
from cladebench.workflow.runner import Order, log, working_on
from cladebench.workflow.stages.loading import FACTS, MATRIX
from cladebench.workflow.store import AFRESH, STORE

# The analysis itself. Every other file is written from these.
_RECORDS = ("summary.json", "consensus.json", "trees.nwk", "trace-*.log")


class _OneMatrix:
    """The analysis of one replicate."""

    def __init__(
        self, request: InferRequest, order: Order, replicate: str, matrices: Path, threads: int
    ) -> None:
        self.request, self.order, self.replicate = request, order, replicate
        variant, source = request.variant, matrices / slug(replicate)
        self.matrix = replace(load_matrix(source / MATRIX), notes=())  # the report has those
        question = Question(request.names, self.matrix)
        coding = read_versioned_json(source / FACTS).get("coding")
        self.engine = engine_for(request.settings, order.folders).completed(self.matrix, coding)
        self.outgroup = question.outgroup
        purpose = () if variant.is_plain else (variant.experiment, variant.hypothesis)
        names = request.dataset, variant.method, *purpose, replicate
        self.task = Task(
            question.changed(variant.experiment),
            question.constraints(self.engine.constraints, variant.experiment, variant.hypothesis),
            derive_seed(request.seed, request.dataset, replicate, variant.method, *purpose),
            threads,
            order.root.joinpath("logs", "engines", *map(slug, names)),
        )
        self.question = question_key(self.engine, self.task, request.keep_trees)

    def _stored(self, folders: list[Path]) -> Path | None:
        found = earlier_analyses(folders, self.engine, self.task.matrix, self.question)
        return next((folder for folder, _ in found), None)

    def _earlier(self) -> Path | None:
        """The folder of an analysis that another job, or the last release, made of this task."""
        request, root = self.request, self.order.root
        place = root / STORE / self.order.place
        results = place.parent.glob("*/*") if request.variant.is_plain else place.glob("*")
        if found := self._stored(
            [request.variant.folder(each, self.replicate) for each in results]
        ):
            return found
        return upgrade.old_analysis(
            root, request, self.replicate, self.matrix, self.engine, self.task
        )

    def _run(self) -> Analysis:
        folder = self.task.folder
        assert folder is not None
        if self.engine.outside:
            if folder.exists():
                names = (folder.with_name(f"{folder.name}~{number}") for number in count(1))
                folder.rename(next(name for name in names if not name.exists()))
            log(f"the program works in {folder}")
        return infer(self.engine, self.task)

    def _files(self, analysis: Analysis) -> Files:
        if self.request.keep_trees:
            return analysis_files(analysis, self.outgroup, self.request.keep_trees)
        return full_files(self.engine, self.task, analysis, self.outgroup)

    def _files_again(self, earlier: Path) -> tuple[Analysis, Files]:
        log(f"no inference is needed: the analysis is that in {earlier}")
        outgroup = read_analysis(earlier, with_trees=False).facts.outgroup
        rerooted = outgroup != self.matrix.taxa[self.outgroup]
        analysis = read_analysis(earlier, with_trees=rerooted or not self.request.keep_trees)
        if set(self.request.compatible) - set(analysis.compatible):
            log("it lacks the consensus of its resampled trees, so they are made again")
            analysis = replace(analysis, compatible=self._run().compatible)
        groups = analysis.consensus.splits
        if not self.request.keep_trees:
            analysis = self.engine.checked(self.task, analysis)
        if rerooted or analysis.consensus.splits != groups:
            return analysis, self._files(analysis)
        records = (p for p in earlier.iterdir() if any(fnmatch(p.name, each) for each in _RECORDS))
        return analysis, self._files(analysis) | {path.name: path.read_bytes() for path in records}

    def save(self, folder: Path) -> Sequence[str]:
        """Fill a folder, unless an unfinished attempt has. Returns the releases that made it."""
        if not self._stored([folder]):
            earlier = None if self.order.name.endswith(AFRESH) else self._earlier()
            if earlier:
                analysis, files = self._files_again(earlier)
            else:
                files = self._files(analysis := self._run())
            for warning in analysis.facts.warnings():
                log(warning)
            remove(folder)
            write_files(folder, files)
            Origin.of(
                folder,
                [analysis.facts.versions["cladebench"]],
                question=self.question,
                settings=self.engine.settings.model_dump(mode="json"),
                results_version=self.engine.results_version,
            ).write(folder / ORIGIN)
        origin = Origin.read(folder / ORIGIN)
        assert origin is not None
        return origin.releases


def infer_trees(
    request: InferRequest, out: Path, *, order: Order, matrices: Path, threads: int
) -> list[str]:
    """Give each replicate a folder with its analysis. Returns the releases that made them."""
    releases: list[str] = []
    for replicate in request.replicates:
        subject = f"dataset {request.dataset}, matrix {replicate}, method {request.variant.method}"
        with working_on(subject):
            one = _OneMatrix(request, order, replicate, matrices, threads)
            releases += one.save(request.variant.folder(out, replicate))
    return releases


def combine_methods(request: CombineRequest, out: Path, *, parts: Sequence[Path]) -> None:
    """Give each replicate a folder with the splits that several methods share."""
    for name in map(slug, request.replicates):
        analyses = [read_analysis(part / name, with_trees=False) for part in parts]
        analysis = combine(request.settings, analyses, request.supports)
        [outgroup] = find_taxa([str(analyses[0].facts.outgroup)], analysis.consensus.taxa)
        write_files(out / name, analysis_files(analysis, outgroup))
