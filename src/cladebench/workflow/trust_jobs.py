"""The jobs that simulate matrices like a lone one, and say how far to trust its trees."""

from collections.abc import Iterator
from itertools import product

from cladebench.core.seeds import derive_seed
from cladebench.core.slugs import slug
from cladebench.study.plan import Dataset
from cladebench.tables.placement import FREE, ORIGINAL
from cladebench.tables.trust import POWER, TRUST_TABLES
from cladebench.trust.calibration import calibrated_support
from cladebench.workflow.dataset_jobs import DatasetJobs
from cladebench.workflow.jobs import Job
from cladebench.workflow.requests import (
    GeneratorRequest,
    ImitationRequest,
    PowerRequest,
    TrustRequest,
    Variant,
)


class TrustJobs:
    """Those for the matrix at some place in a dataset.

    Attributes
    ----------
    generators, imitations
        For each generator: the job that fits it, and those that make and analyse its matrices.
    """

    def __init__(self, real: DatasetJobs, index: int) -> None:
        assert real.dataset.settings.trust
        self.real, self.index, self.plan = real, index, real.plan
        self.settings, self.replicate = real.dataset.settings.trust, real.dataset.replicates[index]
        self.matrix = slug(real.dataset.title(self.replicate))
        self.datasets = self.plan.imitations(self.matrix)
        self.generators = [self._generator(*each) for each in self.datasets.items()]
        self.imitations = [
            DatasetJobs(self.plan, dataset, real.conda, list(self._matrices(dataset, generator)))
            for dataset, generator in zip(self.datasets.values(), self.generators, strict=True)
        ]

    def _generator(self, name: str, dataset: Dataset) -> Job:
        settings = self.settings.generators[name]
        used = map(Variant, self.plan.tree_sources(settings))
        job = self.real.lone("fit_generator", "generators", self.index, used, [], [])
        seed = derive_seed(self.plan.study.seed, dataset.name, "generator")
        job.request = GeneratorRequest(**dict(job.request), settings=settings, seed=seed)
        job.place = job.shown_in = f"generators/{slug(dataset.name)}"
        job.shows = [job.place]
        return job

    def _matrices(self, dataset: Dataset, generator: Job) -> Iterator[Job]:
        inputs = {"matrices": [self.real.matrices[self.index]], "generator": [generator]}
        for batch, rows in self.plan.batches(dataset).items():
            request = ImitationRequest(
                dataset=dataset.name,
                replicates=dataset.replicates[rows],
                real=self.replicate,
                seed=derive_seed(self.plan.study.seed, dataset.name, "matrices"),
            )
            place = f"matrices/{slug(dataset.name)}/{batch}"
            yield Job("imitate_matrix", place, request, inputs, shown_in=place, shows=[place])

    def _power(self, method: str, truth: str) -> Job:
        hypotheses = [FREE, *self.real.dataset.settings.hypotheses]
        engine = self.plan.engines_under(self.settings)[method].under_hypothesis()
        sources = [self.plan.tree_sources(each) for each in self.settings.generators.values()]
        searched = hypotheses if engine.criterion else [FREE]
        used = [Variant(method, ORIGINAL, name) for name in searched]
        used += (Variant(source, ORIGINAL, truth) for each in sources for source in each)
        job = self.real.lone("measure_power", "power", self.index, used, [], ["hypotheses"])
        job.request = PowerRequest(
            **dict(job.request),
            method=method,
            settings=engine.settings,
            truth=truth,
            sources=sources,
            replicates=self.settings.replicates,
            seed=derive_seed(self.plan.study.seed, self.matrix, "power", truth),
        )
        job.place = job.shown_in = f"{job.place}/{slug(truth)}/{slug(method)}"
        job.shows = [job.place]
        job.inputs = {**job.inputs, "generators": self.generators}
        job.engine, job.environment = engine, engine.environment if self.real.conda else None
        job.repeats = self.settings.replicates * len(searched)
        return job

    def calibration(self) -> Job:
        """The job that writes the tables."""
        plan, asked, first = self.plan, self.real.dataset.settings, self.imitations[0]
        testing = [*plan.searches, *plan.samplers] if asked.hypotheses else []
        power = [self._power(*each) for each in product(testing, asked.compared)]
        files = [table.file for table in TRUST_TABLES if power or table is not POWER]
        job = self.real.lone("calibrate_clades", "trust", self.index, self.real.plain, files, [])
        job.request = TrustRequest(
            **dict(job.request),
            supports={m: calibrated_support(plan.study.supports(m)) for m in plan.study.methods},
            generators=list(self.datasets),
            batches=[first.dataset.replicates[rows] for rows in first.batches.values()],
            constraints=[engine.constraints for engine in plan.engines.values()],
        )
        simulations = [
            jobs[batch]
            for each in self.imitations
            for batch in range(len(each.batches))
            for jobs in [each.matrices, *map(each.analyses.__getitem__, each.plain)]
        ]
        more = {"generators": self.generators, "simulations": simulations, "power": power}
        job.inputs = {**job.inputs, **more}
        return job
