"""What the rules need to know: each job's inputs, outputs and settings."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cladebench.core.settings import ConstraintSettings
from cladebench.core.source import source_hash
from cladebench.formats.folders import file_digest
from cladebench.study import catalogue
from cladebench.study.jobs import (
    CombineJob,
    CompileJob,
    InferJob,
    MatricesJob,
    PlanJob,
    ScoreJob,
)
from cladebench.study.plan import Dataset, Plan, make_plan, slug
from cladebench.study.questions import variants
from cladebench.study.settings import (
    FREE,
    ORIGINAL,
    PRIOR,
    ConsensusSettings,
    FigureSettings,
    QuestionSettings,
)

BENCHMARK_TABLES = (
    *("means", "scores", "replicates", "analyses", "best"),
    *("tests", "matched", "calibration", "trends"),
)
COMPARISON_TABLES = ("analyses.tsv", "groups.tsv", "conflicts.tsv", "rogues.tsv", "hypotheses.yaml")
_ROOMS = ("core", "formats", "simulate", "parsimony", "bayes", "external", "compare", "influence")


def _source(*parts: str, stage: Sequence[str] = ()) -> str:
    return source_hash("core", "formats", *parts, *(f"study/{name}.py" for name in stage))


@cache
def _digest(name: str) -> str:
    return file_digest(Path(name))


def _strings(value: Any) -> Iterable[str]:
    if isinstance(value, Mapping | tuple | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def _names_for(
    settings: QuestionSettings, own: ConstraintSettings | None, experiment: str, hypothesis: str
) -> QuestionSettings:
    """Only those of a dataset's names that one analysis uses."""
    used: dict[str, Any] = {
        "outgroup": True,
        "hypotheses": {hypothesis},
        "experiments": {experiment},
    }
    if experiment == PRIOR:
        used |= {"focal": True, "prior_check": True}
    kept = settings.model_dump(include=used)
    needed = set(_strings([kept, own and own.model_dump()]))
    for name, listed in reversed(settings.groups.items()):
        needed |= set(listed) if name in needed else set()
    groups = {name: listed for name, listed in settings.groups.items() if name in needed}
    return QuestionSettings(**kept, groups=groups)


class Workflow:
    """A planned study. Methods that take `wildcards` describe the job that has them."""

    def __init__(self, config: Mapping[str, Any], study_files: Sequence[Path], check: bool) -> None:
        self.plan = plan = make_plan(config, study_files)
        self.study, self.root = plan.study, plan.root
        self.methods = {slug(name): name for name in self.study.methods}
        self.subjects = plan.subjects
        if check:
            from cladebench.study.preflight import preflight

            notes = preflight(plan, study_files)
            for note in notes[:10] + ["the report lists the rest"] * (len(notes) > 10):
                print(f"Note: {note}", file=sys.stderr)

    def method_pattern(self, *types: str) -> str:
        """A regular expression for the folders of the methods of some types."""
        names = [slug(name).replace(".", r"\.") for name in self.study.of_type(*types)]
        return "|".join(names) or "(?!)"

    @cached_property
    def _batches(self) -> dict[str, dict[str, slice]]:
        return {name: self.plan.batches(dataset) for name, dataset in self.plan.datasets.items()}

    def _batch(self, wildcards: Any) -> tuple[Dataset, str, slice]:
        batch = wildcards.get("batch", "batch-001")
        return self.plan.datasets[wildcards.dataset], batch, self._batches[wildcards.dataset][batch]

    def _folders(self, dataset: Dataset, method: str | None = None) -> list[str]:
        batches = self._batches[slug(dataset.name)]
        return [self.plan.batch_folder(dataset, batch, method) for batch in batches]

    def compile_job(self, wildcards: Any) -> CompileJob:
        return CompileJob(source=source_hash("core", wildcards.engine), engine=wildcards.engine)

    def matrices_job(self, wildcards: Any) -> MatricesJob:
        dataset, _, rows = self._batch(wildcards)
        rooms = () if dataset.matrices else ("simulate", "parsimony/scoring.py")
        source = _source(*rooms, stage=["stage_matrices"])
        seed = 0 if dataset.matrices else self.study.seed
        contents = [_digest(name) for name in self.matrices_inputs(wildcards)]
        return MatricesJob(source=source, dataset=dataset.part(rows), contents=contents, seed=seed)

    def matrices_inputs(self, wildcards: Any) -> list[str]:
        dataset, _, rows = self._batch(wildcards)
        return dataset.matrices[rows] or list(dataset.files.values())

    def infer_job(self, wildcards: Any) -> InferJob:
        dataset, batch, rows = self._batch(wildcards)
        method = self.methods[wildcards.method]
        settings = self.study.methods[method]
        assert not isinstance(settings, ConsensusSettings)
        named = {(slug(e), slug(h)): (e, h) for e, h in variants(dataset.settings, settings.type)}
        asked = wildcards.get("experiment"), wildcards.get("hypothesis")
        experiment, hypothesis = named[asked] if asked[0] else (ORIGINAL, FREE)
        if asked[0] and settings.type == "parsimony":  # only its scores and trees are compared
            settings = settings.model_copy(update={"support": ()})
        rooms = {"parsimony": ["parsimony"], "bayes": ["bayes"], "command": []}[settings.type]
        rooms += ["external"] * (getattr(settings, "engine", None) != "native")
        own = getattr(settings, "constraints", None)
        place = "/".join([wildcards.dataset, wildcards.method, *filter(None, asked)])
        return InferJob(
            source=_source(*rooms, stage=["infer", "outputs", "questions", "stage_infer"]),
            dataset=dataset.name,
            replicates=dataset.replicates[rows],
            method=method,
            settings=settings,
            names=_names_for(dataset.settings, own, experiment, hypothesis),
            seed=self.study.seed,
            matrices=self.plan.batch_folder(dataset, batch),
            scratch=f"{self.root}/logs/engines/{place}",
            keep_trees=self.study.keep_trees if dataset.has_tree else None,
            experiment=experiment,
            hypothesis=hypothesis,
        )

    def kernels(self, wildcards: Any) -> list[str]:
        """The marks of the compiled kernels that a method needs."""
        settings = self.study.methods[self.methods[wildcards.method]]
        native = getattr(settings, "engine", None) == "native"
        return [f"{self.root}/logs/compiled-{settings.type}"] * native

    def threads(self, wildcards: Any) -> int:
        """Batches run side by side, but a lone matrix may use as many cores as it can."""
        dataset = self.plan.datasets[wildcards.dataset]
        settings = self.study.methods[self.methods[wildcards.method]]
        if len(dataset.replicates) > 1 or getattr(settings, "engine", "native") != "native":
            return 1
        return int(getattr(settings, "runs", 8))

    def combine_job(self, wildcards: Any) -> CombineJob:
        dataset, batch, rows = self._batch(wildcards)
        method = self.methods[wildcards.method]
        settings = self.study.methods[method]
        assert isinstance(settings, ConsensusSettings)
        return CombineJob(
            source=_source(stage=["stage_infer"]),
            replicates=dataset.replicates[rows],
            settings=settings,
            supports=list(self.study.supports(method)),
            parts=[self.plan.batch_folder(dataset, batch, part) for part in settings.of],
        )

    def score_job(self, wildcards: Any) -> ScoreJob:
        dataset, method = self.plan.datasets[wildcards.dataset], self.methods[wildcards.method]
        return ScoreJob(
            source=_source("compare", stage=["stage_score"]),
            subject=f"dataset {dataset.name}, method {method}",
            supports=self.study.supports(method),
            tree=dataset.files[dataset.settings.tree] if dataset.matrices else None,
            contents=[_digest(name) for name in dataset.files.values()],
            matrices={name: str(path) for name, path in self.plan.places(dataset).items()},
            analyses={name: str(path) for name, path in self.plan.places(dataset, method).items()},
        )

    def score_inputs(self, wildcards: Any) -> list[str]:
        dataset, method = self.plan.datasets[wildcards.dataset], self.methods[wildcards.method]
        return [*self._folders(dataset), *self._folders(dataset, method), *dataset.files.values()]

    def tabulate_inputs(self) -> list[str]:
        return [
            f"{self.root}/scores/{slug(dataset.name)}/{method}.npz"
            for dataset in self.plan.select(has_tree=True)
            for method in self.methods
        ]

    def subject_inputs(self, wildcards: Any, *types: str, prior: bool | None = None) -> list[str]:
        """A lone matrix and its analyses. With `prior`, also that check's or the hypotheses'."""
        dataset, replicate = self.subjects[wildcards.subject]
        found = [str(self.plan.places(dataset)[replicate].parent)]
        for method in self.study.of_type(*types) if types else self.study.methods:
            found.append(str(self.plan.places(dataset, method)[replicate].parent))
            found += [
                self.plan.variant_folder(dataset, *variant, method)
                for variant in variants(dataset.settings, self.study.methods[method].type)
                if (variant[0] == PRIOR) == prior
            ]
        return found

    def comparison_files(self, subject: str) -> list[str]:
        trees = ["drawings.json", *(f"{method}.nex" for method in self.methods)]
        trees += [f"{slug(name)}.reduced.nex" for name in self.study.of_type("parsimony", "bayes")]
        trees += [
            f"{method}.collapsed.nex"
            for method, name in self.methods.items()
            if next(iter(self.study.supports(name))).endswith("-gc")
        ]
        return [
            *(f"{self.root}/tables/{subject}/{name}" for name in COMPARISON_TABLES),
            *(f"{self.root}/trees/{subject}/{name}" for name in trees),
        ]

    def benchmark_files(self) -> list[str]:
        return [f"{self.root}/tables/{name}.tsv" for name in BENCHMARK_TABLES]

    def table_files(self) -> list[str]:
        """Every table and tree of the study."""
        files = self.benchmark_files() if self.plan.select(has_tree=True) else []
        files += [name for subject in self.subjects for name in self.comparison_files(subject)]
        for dataset in self.plan.questions:
            names = ["hypotheses.tsv", "steps.tsv"]
            names += ["characters.tsv", "sides.tsv"] * bool(self.study.of_type("bayes"))
            names += ["prior.tsv"] * bool(dataset.settings.prior_check)
            names += ["changes.tsv", "maps.json"] * bool(dataset.settings.map)
            files += [f"{self.root}/tables/{slug(dataset.name)}/{name}" for name in names]
        return files

    @cached_property
    def figures(self) -> dict[str, catalogue.Figure]:
        """Each figure's file."""
        listed = catalogue.figures(self.plan)
        return {f"{self.root}/figures/{file}": each for each in listed for file in each.files}

    def plan_job(self, subject: str = "", *, drawn: bool = False) -> PlanJob:
        """A job for one subject or for the whole study. Figure settings count only if `drawn`."""
        study, datasets = self.study, self.plan.datasets
        if not drawn:
            study = study.model_copy(update={"figures": FigureSettings()})
        if subject:
            dataset = self.subjects[subject][0]
            datasets = {slug(dataset.name): dataset}
        rooms = (*_ROOMS, "study", *(("figures", "report") if drawn else ()))
        plan = Plan(study=study, datasets=datasets)
        return PlanJob(source=source_hash(*rooms), plan=plan, subject=subject)

    def report_job(self) -> PlanJob:
        """A job for the whole study that also lists its tables and figures."""
        job = self.plan_job(drawn=True)
        return job.model_copy(update={"extra": {"files": [*self.table_files(), *self.figures]}})
