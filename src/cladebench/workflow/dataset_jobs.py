"""The jobs of one dataset, with what each is asked and what it reads."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product

from cladebench.core.overrides import MatrixSettings
from cladebench.core.slugs import slug
from cladebench.study.dataset import PRIOR, QuestionSettings
from cladebench.study.plan import Dataset, Plan
from cladebench.study.questions import names_for, variants
from cladebench.tables import diagnoses, placement
from cladebench.tables.placement import FREE, ORIGINAL
from cladebench.workflow.jobs import Job
from cladebench.workflow.requests import (
    BatchRequest,
    CombineRequest,
    CompareRequest,
    InferRequest,
    LoneMatrixRequest,
    MatricesRequest,
    MethodsRequest,
    ScoreRequest,
    Variant,
)

_TREES = "trees/"  # starts a lone matrix's file that goes among its trees, and not its tables
_THREADS = 8  # that a job which makes many small searches can keep busy


def matrices_job(plan: Plan, dataset: Dataset, batch: str, rows: slice) -> Job:
    settings = dataset.settings
    named = [(written, path) for written, paths in dataset.files.items() for path in paths]
    if dataset.matrices and len(named) > 1:
        named = named[rows]
    request = MatricesRequest(
        dataset=dataset.name,
        replicates=dataset.replicates[rows],
        named=[written for written, _ in named],
        paired_as=dataset.family if settings.paired else None,
        burnin=settings.burnin,
        score_on=settings.scored,
    )
    if dataset.matrices:
        changes = settings.model_dump(include=set(MatrixSettings.model_fields))
        request.changes = MatrixSettings(**changes)
    else:
        request.recipe, request.seed = dataset.recipe, plan.study.seed
    place = f"matrices/{slug(dataset.name)}/{batch}"
    files = {"matrices": dataset.matrices[rows], "named": [path for _, path in named]}
    return Job("prepare_matrices", place, request, files=files, shown_in=place, shows=[place])


def infer_job(
    plan: Plan, dataset: Dataset, variant: Variant, matrices: Job, conda: bool = False
) -> Job:
    """`conda`: whether Snakemake provides the environments that engines name."""
    assert isinstance(matrices.request, BatchRequest)
    study, engine = plan.study, plan.engines_for(dataset)[variant.method]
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


class DatasetJobs:
    """The jobs that make and analyse one dataset's matrices: a list of each, by batch.

    `matrices` are given if they are made from the results of another dataset.
    """

    def __init__(
        self, plan: Plan, dataset: Dataset, conda: bool, matrices: Sequence[Job] = ()
    ) -> None:
        self.plan, self.dataset, self.conda = plan, dataset, conda
        self.batches = plan.batches(dataset)
        self.matrices = matrices or [
            matrices_job(plan, dataset, *batch) for batch in self.batches.items()
        ]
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

    @cached_property
    def scores(self) -> list[Job]:
        """For each method, the job that compares its trees with the true ones."""
        return [self._score(method) for method in self.plan.study.methods]

    def _score(self, method: str) -> Job:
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

    def lone(
        self,
        rule: str,
        kind: str,
        index: int,
        used: Iterable[Variant],
        files: Sequence[str],
        settings: Iterable[str],
    ) -> Job:
        """A job on the matrix at some place in the dataset, which writes some files.

        Of the dataset's questions it is told only `settings`, so that others may change freely.
        """
        dataset, analyses = self.dataset, list(dict.fromkeys(used))
        names = dataset.settings.model_dump(include={"outgroup", "groups", *settings})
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
        tables = (file for file in files if not file.startswith(_TREES))
        shows = [f"tables/{matrix}/{file}" for file in tables]
        shows += [f"trees/{matrix}/{f.removeprefix(_TREES)}" for f in files if f.startswith(_TREES)]
        return Job(rule, f"{kind}/{matrix}", request, inputs, shows=shows)

    @property
    def plain(self) -> list[Variant]:
        return [Variant(method) for method in self.plan.study.methods]

    def descriptions(self, index: int) -> Iterator[Job]:
        """The jobs that compare and diagnose the methods' trees of one matrix."""
        study, settings = self.plan.study, self.dataset.settings
        supports = {method: study.supports(method)[0] for method in study.methods}
        files = [diagnoses.APOMORPHIES.file]
        files += [f"{_TREES}{slug(method)}.optimised.nex" for method in self.plan.engines]
        if settings.ancestral:
            files.append(diagnoses.ANCESTORS.file)
        yield self.lone("diagnose_trees", "diagnoses", index, self.plain, files, ["ancestral"])
        if settings.focal:
            files = [diagnoses.FOCAL.file, diagnoses.PLACES.file]
            job = self.lone("place_focal_taxa", "places", index, self.plain, files, ["focal"])
            job.request, job.threads = (
                MethodsRequest(**dict(job.request), supports=supports),
                _THREADS,
            )
            yield job
        files = [*(table.file for table in placement.COMPARISON_TABLES), "hypotheses.yaml"]
        files += [diagnoses.REDUCED_GROUPS.file, diagnoses.REDUCED_APOMORPHIES.file]
        asked = ["prune", "majority_rule"]
        job = self.lone("compare_methods", "comparison", index, self.plain, files, asked)
        job.request = request = CompareRequest(
            **dict(job.request),
            supports=supports,
            has_focal=bool(settings.focal),
            combined=list(study.combinations),
            collapse_gc=study.thresholds.collapse_gc,
        )
        job.shows, job.threads = [*job.shows, f"trees/{slug(request.title)}"], _THREADS
        yield job

    def questions(self, index: int) -> Iterator[Job]:
        """The jobs that compare hypotheses about one matrix, and map its characters."""
        plan, settings = self.plan, self.dataset.settings
        experiments, compared = [ORIGINAL, *settings.experiments], settings.compared
        tested = "hypotheses", "experiments"

        def under(*choices: Sequence[str]) -> list[Variant]:
            return [Variant(*each) for each in product(*choices)]

        if settings.hypotheses:
            used = self.plain + under(plan.searches, experiments, [FREE, *compared])
            used += under(plan.samplers, experiments, [FREE])
            used += under(plan.samplers, [ORIGINAL], compared)
            tables = placement.HYPOTHESES, placement.PAIRED_SITES, placement.STEPS
            files = [*(table.file for table in tables), f"{_TREES}constrained"]
            yield self.lone("cost_hypotheses", "costs", index, used, files, tested)
        if settings.hypotheses and plan.samplers:
            equal = [n for n, e in plan.engines.items() if e.criterion and not e.criterion.implied]
            counting = (equal or plan.searches)[:1]  # whose optimal trees give the steps
            used = under([*plan.samplers, *counting], experiments, compared)
            files = [placement.CHARACTERS.file, placement.SIDES.file]
            asked = [*tested, "focal", "influence_trees"]
            job = self.lone("weigh_characters", "characters", index, used, files, asked)
            job.threads = max(plan.engines[name].most_threads for name in plan.samplers)
            yield job
        if settings.prior_check:
            used, files = under(plan.samplers, [PRIOR], [FREE]), [placement.PRIOR_CHECK.file]
            yield self.lone("check_prior", "prior", index, used, files, ["focal", "prior_check"])
        if settings.map:
            used = self.plain + under(plan.samplers, [ORIGINAL], compared)
            files = [placement.CHANGES.file, "maps.json"]
            asked = ["hypotheses", "map", "influence_trees"]
            yield self.lone("map_characters", "maps", index, used, files, asked)
