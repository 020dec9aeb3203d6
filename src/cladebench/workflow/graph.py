"""Every job of a study, with what each is asked and what it reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from cladebench.core.overrides import MatrixSettings
from cladebench.core.slugs import slug
from cladebench.core.source import release
from cladebench.figures.settings import FigureSettings
from cladebench.study.dataset import PRIOR, QuestionSettings
from cladebench.study.figure_list import figures
from cladebench.study.plan import Dataset, Plan
from cladebench.study.questions import names_for, variants
from cladebench.tables import benchmark, placement
from cladebench.tables.placement import FREE, ORIGINAL
from cladebench.workflow.jobs import Job
from cladebench.workflow.names import ANSWER, REPORT, SETTINGS
from cladebench.workflow.requests import (
    CombineRequest,
    CompareRequest,
    InferRequest,
    LoneMatrixRequest,
    MatricesRequest,
    ReportRequest,
    ScoreRequest,
    StudyRequest,
    Variant,
)


def matrices_job(plan: Plan, dataset: Dataset, batch: str, rows: slice) -> Job:
    request = MatricesRequest(
        dataset=dataset.name, replicates=dataset.replicates[rows], named=list(dataset.files)
    )
    if dataset.matrices:
        changes = dataset.settings.model_dump(include=set(MatrixSettings.model_fields))
        request.changes = MatrixSettings(**changes)
    else:
        request.recipe, request.seed = dataset.recipe, plan.study.seed
    place = f"matrices/{slug(dataset.name)}/{batch}"
    files = {"matrices": dataset.matrices[rows], "named": list(dataset.files.values())}
    return Job("prepare_matrices", place, request, files=files, shown_in=place, shows=[place])


def infer_job(
    plan: Plan, dataset: Dataset, variant: Variant, matrices: Job, conda: bool = False
) -> Job:
    """`conda`: whether Snakemake provides the environments that engines name."""
    assert isinstance(matrices.request, MatricesRequest)
    study, engine = plan.study, plan.engines[variant.method]
    batch = matrices.place.rpartition("/")[2]
    rule, place = "infer_trees", ["analyses", dataset.name, variant.method, batch]
    if not variant.is_plain:
        engine, rule = engine.under_hypothesis(), "infer_under_hypothesis"
        place = ["hypotheses", dataset.name, variant.experiment, variant.hypothesis, variant.method]
    scored = study.supports(variant.method) if dataset.has_tree else []
    request = InferRequest(
        dataset=dataset.name,
        replicates=matrices.request.replicates,
        variant=variant,
        settings=engine.settings,
        names=names_for(dataset.settings, engine.constraints, *variant[1:]),
        seed=study.seed,
        keep_trees=study.keep_trees if dataset.has_tree else None,
        compatible=[support.name for support in scored if support.own_consensus],
    )
    folder = "/".join(map(slug, place))
    job = Job(rule, folder, request, {"matrices": [matrices]}, shown_in=folder, shows=[folder])
    job.engine, job.environment = engine, engine.environment if conda else None
    if len(dataset.replicates) == 1:  # otherwise it is the batches that run side by side
        job.threads = engine.most_threads
    return job


class _DatasetJobs:
    """The jobs that make and analyse one dataset's matrices: a list of each, by batch."""

    def __init__(self, plan: Plan, dataset: Dataset, conda: bool) -> None:
        self.plan, self.dataset = plan, dataset
        self.batches = plan.batches(dataset)
        self.matrices = [matrices_job(plan, dataset, *batch) for batch in self.batches.items()]
        self.analyses: dict[Variant, list[Job]] = {}
        for method, engine in plan.engines.items():
            for pair in [(ORIGINAL, FREE), *variants(dataset.settings, engine)]:
                variant = Variant(method, *pair)
                self.analyses[variant] = [
                    infer_job(plan, dataset, variant, batch, conda) for batch in self.matrices
                ]
        for method in plan.study.combinations:
            self.analyses[Variant(method)] = list(self._combined(method))

    def _combined(self, method: str) -> Iterator[Job]:
        study, dataset = self.plan.study, self.dataset
        settings = study.combinations[method]
        supports = [s for s in study.supports(method) if dataset.has_tree or not s.own_consensus]
        for index, (batch, rows) in enumerate(self.batches.items()):
            replicates = dataset.replicates[rows]
            request = CombineRequest(replicates=replicates, settings=settings, supports=supports)
            parts = [self.analyses[Variant(part)][index] for part in settings.of]
            place = f"analyses/{slug(dataset.name)}/{slug(method)}/{batch}"
            yield Job(
                "combine_methods", place, request, {"parts": parts}, shown_in=place, shows=[place]
            )

    def score(self, method: str) -> Job:
        dataset = self.dataset
        request = ScoreRequest(
            dataset=dataset.name,
            method=method,
            batches=[dataset.replicates[rows] for rows in self.batches.values()],
            thresholds=list(self.plan.study.collapse_series(method).items()),
        )
        place = f"scores/{slug(dataset.name)}/{slug(method)}"
        inputs = {"matrices": self.matrices, "analyses": self.analyses[Variant(method)]}
        return Job("score_trees", place, request, inputs, shows=[f"{place}.npz"])

    def _lone(
        self, rule: str, kind: str, index: int, used: Iterable[Variant], files: Sequence[str]
    ) -> Job:
        """A job on the matrix at some place in the dataset, which writes some tables."""
        dataset, analyses = self.dataset, list(used)
        names = dataset.settings.model_dump(include=set(QuestionSettings.model_fields))
        replicate = dataset.replicates[index]
        request = LoneMatrixRequest(
            title=dataset.title(replicate),
            replicate=replicate,
            names=QuestionSettings(**names),
            analyses=analyses,
        )
        inputs = {
            "matrices": [self.matrices[index]],
            "analyses": [self.analyses[variant][index] for variant in analyses],
        }
        matrix = slug(request.title)
        shows = [f"tables/{matrix}/{file}" for file in files]
        return Job(rule, f"{kind}/{matrix}", request, inputs, shows=shows)

    def comparison(self, index: int) -> Job:
        study = self.plan.study
        files = [*(table.file for table in placement.COMPARISON_TABLES), "hypotheses.yaml"]
        job = self._lone("compare_methods", "comparison", index, map(Variant, study.methods), files)
        job.request = request = CompareRequest(
            **dict(job.request),
            supports={method: study.supports(method)[0] for method in study.methods},
            combined=list(study.combinations),
            collapse_gc=study.thresholds.collapse_gc,
        )
        request.names = request.names.model_copy(update=_ONLY_FOR_HYPOTHESES)
        job.shows = [*job.shows, f"trees/{slug(request.title)}"]
        return job

    def questions(self) -> Iterator[Job]:
        """The jobs that compare the hypotheses about the dataset's one matrix."""
        plan, settings = self.plan, self.dataset.settings
        experiments, hypotheses = [ORIGINAL, *settings.experiments], list(settings.hypotheses)

        def under(*choices: Sequence[str]) -> list[Variant]:
            return [Variant(*each) for each in product(*choices)]

        used = under(plan.searches, experiments, [FREE, *hypotheses])
        used += under(plan.samplers, experiments, [FREE])
        files = [placement.HYPOTHESES.file, placement.STEPS.file]
        yield self._lone("cost_hypotheses", "costs", 0, used, files)
        if plan.samplers:
            equal = [n for n, e in plan.engines.items() if e.criterion and not e.criterion.implied]
            counting = (equal or plan.searches)[:1]  # whose optimal trees give the steps
            used = under([*plan.samplers, *counting], experiments, hypotheses)
            files = [placement.CHARACTERS.file, placement.SIDES.file]
            yield self._lone("weigh_characters", "characters", 0, used, files)
        if settings.prior_check:
            used = under(plan.samplers, [PRIOR], [FREE])
            yield self._lone("check_prior", "prior", 0, used, [placement.PRIOR_CHECK.file])
        if settings.map:
            used = under(plan.samplers, [ORIGINAL], hypotheses)
            files = [placement.CHANGES.file, "maps.json"]
            yield self._lone("map_characters", "maps", 0, used, files)


# Adding these to a study does not repeat the comparison of its methods.
_ONLY_FOR_HYPOTHESES = {
    name: QuestionSettings.model_fields[name].default
    for name in ("hypotheses", "focal", "influence_trees", "prior_check", "experiments", "map")
}


def _portable(plan: Plan) -> Plan:
    """The plan without any trace of where its files are."""
    datasets = {
        key: each.model_copy(
            update={"matrices": [Path(p).name for p in each.matrices], "files": {}}
        )
        for key, each in plan.datasets.items()
    }
    return Plan(study=plan.study, datasets=datasets)


def _tables_job(plan: Plan, scored: Sequence[_DatasetJobs]) -> Job:
    study = plan.study.model_copy(update={"figures": FigureSettings()})
    request = StudyRequest(plan=_portable(plan.model_copy(update={"study": study})))
    inputs = {
        "matrices": [job for dataset in scored for job in dataset.matrices],
        "scores": [dataset.score(method) for dataset in scored for method in study.methods],
    }
    shows = [f"tables/{table.file}" for table in (benchmark.SCORES, *benchmark.SMALL_TABLES)]
    return Job("tabulate_scores", "tables", request, inputs, shows=shows)


def report_job(plan: Plan, conda: bool = False) -> Job:
    """The last job of a study, from which every other can be reached."""
    datasets = [_DatasetJobs(plan, dataset, conda) for dataset in plan.datasets.values()]
    tables: list[Job] = []
    scores: list[Job] = []
    lone: dict[tuple[str, Variant], Job] = {}
    if scored := [each for each in datasets if each.dataset.has_tree]:
        tables.append(_tables_job(plan, scored))
        scores += tables[0].inputs["scores"]
    for each in (each for each in datasets if not each.dataset.has_tree):
        for index, replicate in enumerate(each.dataset.replicates):
            tables.append(each.comparison(index))
            matrix = slug(each.dataset.title(replicate))
            lone |= {(matrix, variant): jobs[index] for variant, jobs in each.analyses.items()}
        if each.dataset.settings.hypotheses:
            tables += each.questions()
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
