"""A study with its grids expanded and its files found, and its engines chosen."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from cladebench.core.errors import InputError, concerning
from cladebench.core.files import find_files
from cladebench.core.settings import validated
from cladebench.core.slugs import slug
from cladebench.engines.protocol import Engine
from cladebench.engines.registry import engine_for, load_plugin
from cladebench.simulate.settings import for_model
from cladebench.simulate.variation import drawn_names, grid
from cladebench.study.concavities import with_each_concavity
from cladebench.study.dataset import PRIOR, DatasetSettings
from cladebench.study.settings import Heading, Study
from cladebench.study.true_trees import paired_trees
from cladebench.tables.placement import FREE, ORIGINAL
from cladebench.trust.settings import GeneratorSettings, TrustSettings


class Dataset(BaseModel):
    """A dataset of the study file, or one point of its grid.

    family: its name in the study file. point: the values that the grid gave it.
    replicates: the names of its matrices. matrices: their files, unless simulated.
    files: what each other name of a file stands for. Matrices that are read have one true tree,
    or one each.
    imitates: the slug of the lone matrix that its own are simulated to be like, if any.
    """

    name: str
    family: str
    point: dict[str, Any] = {}
    settings: DatasetSettings
    replicates: list[str]
    matrices: list[str] = []
    files: dict[str, list[str]] = {}
    imitates: str | None = None

    @property
    def has_tree(self) -> bool:
        return self.settings.tree is not None or self.imitates is not None

    @property
    def selections(self) -> list[str]:
        """The names under which its results are reported: all matrices, then those of high CI."""
        least = self.settings.reanalyse_min_ci
        return [self.name, *([f"{self.name}, CI from {least:g}"] if least else [])]

    def title(self, replicate: str) -> str:
        """What to call one of its matrices."""
        return self.name if len(self.replicates) == 1 else f"{self.name} {replicate}"

    @property
    def recipe(self) -> dict[str, Any]:
        """How it is simulated, as written: with any distributions."""
        return {"tree": self.settings.tree, "simulate": self.settings.simulate}

    @property
    def seed_name(self) -> str:
        """What its simulations' random numbers derive from, besides the study's seed."""
        return self.family if self.settings.paired else self.name

    def tree_files(self) -> list[str]:
        """If its matrices are read, the file of each one's true tree."""
        files = self.files[self.settings.tree]
        return files if len(files) > 1 else files * len(self.matrices)

    @property
    def varying(self) -> list[str]:
        """The settings that a grid or a distribution varies."""
        return list(dict.fromkeys([*self.point, *drawn_names(self.recipe)]))


class Plan(BaseModel):
    """The study, its datasets by slug, the folders of its files, and its plugins' files."""

    study: Study
    datasets: dict[str, Dataset]
    folders: list[Path] = []
    plugins: list[Path] = []

    @cached_property
    def engines(self) -> dict[str, Engine]:
        """The engine of each method that has one."""
        study = self.study
        return {
            name: engine_for(settings, self.folders)
            for name, settings in study.methods.items()
            if name not in study.combinations
        }

    @property
    def searches(self) -> list[str]:
        """The methods that give most parsimonious trees."""
        return [name for name, engine in self.engines.items() if engine.criterion]

    @property
    def samplers(self) -> list[str]:
        """The methods that give a sample from a posterior."""
        return [name for name, engine in self.engines.items() if engine.model]

    def engines_for(self, dataset: Dataset) -> dict[str, Engine]:
        """The engines as they analyse one dataset."""
        trust = self.lone_matrices[dataset.imitates][0].settings.trust if dataset.imitates else None
        return self.engines_under(trust) if trust else self.engines

    def engines_under(self, trust: TrustSettings) -> dict[str, Engine]:
        """The engines as they analyse the simulations for a matrix."""
        light = trust.effort == "light"
        return {name: each.lighter() if light else each for name, each in self.engines.items()}

    def tree_sources(self, generator: GeneratorSettings) -> list[str]:
        """The methods on whose trees a generator simulates."""
        return self.samplers if generator.trees == "bayes" else self.searches

    def imitations(self, matrix: str) -> dict[str, Dataset]:
        """By generator, the simulations like the lone matrix with some slug."""
        own = (dataset for dataset in self.datasets.values() if dataset.imitates == matrix)
        return {dataset.point["generator"]: dataset for dataset in own}

    def batches(self, dataset: Dataset) -> dict[str, slice]:
        """The batches are fixed ranges, so adding replicates disturbs only a partial last one."""
        size = self.study.batch_size if dataset.has_tree else 1
        starts = range(0, len(dataset.replicates), size)
        return {f"batch-{start // size + 1:03d}": slice(start, start + size) for start in starts}

    def select(self, *, has_tree: bool) -> list[Dataset]:
        return [dataset for dataset in self.datasets.values() if dataset.has_tree == has_tree]

    @cached_property
    def lone_matrices(self) -> dict[str, tuple[Dataset, str]]:
        """The matrices that have no true tree, by slug: each one's dataset and replicate."""
        return {
            slug(dataset.title(replicate)): (dataset, replicate)
            for dataset in self.select(has_tree=False)
            for replicate in dataset.replicates
        }


def _matches(written: str, folders: Sequence[Path]) -> list[str]:
    if found := find_files(written, folders):
        return list(map(str, found))
    raise InputError(f"there is no file {written!r} (looked in {Path.cwd()})")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _named_files(value: Any) -> list[str]:
    """The files in a setting that is one file, or a choice of them."""
    options = value.get("choice") if isinstance(value, Mapping) else value
    return [option for option in _listed(options) if isinstance(option, str)]


def _replicate_names(files: Sequence[str]) -> list[str]:
    for form in (lambda path: Path(path).stem, lambda path: Path(path).name, str):
        names = [form(path) for path in files]
        if len({name.casefold() for name in names}) == len(names):
            break
    return names


def numbered(count: int) -> list[str]:
    """The names of some simulated matrices."""
    return [f"{number + 1:04d}" for number in range(count)]


def setting_text(value: Any) -> int | float | str:
    """A setting's value for names and tables: a number, or a text."""
    if isinstance(value, Mapping):
        return " ".join(f"{key} {setting_text(item)}" for key, item in value.items())
    return value if isinstance(value, int | float) else "none" if value is None else str(value)


def _read(name: str, settings: DatasetSettings, folders: Sequence[Path]) -> Dataset:
    trees = _matches(settings.tree, folders) if settings.tree is not None else []
    found = {path: each for each in settings.matrices for path in _matches(each, folders)}
    not_matrices = set(trees)
    matrices = {path: found[path] for path in found if path not in not_matrices} or found
    if settings.hypotheses and len(matrices) > 1:
        raise InputError(f"hypotheses need a dataset of one matrix, not {len(matrices)}")
    paired = paired_trees(matrices, settings.tree, trees) if trees else []
    return Dataset(
        name=name,
        family=name,
        settings=settings,
        replicates=_replicate_names(list(matrices)),
        matrices=list(matrices),
        files={settings.tree: paired if len(trees) > 1 else trees} if trees else {},
    )


def _simulated(name: str, settings: DatasetSettings, folders: Sequence[Path]) -> Iterator[Dataset]:
    assert settings.simulate is not None
    given, models = settings.simulate.get("missing"), settings.simulate.get("model")
    for key in {"fossils", "blocks"} & set(given) if isinstance(given, Mapping) else ():
        if key not in str(settings.simulate["missing"].get("pattern")):
            raise InputError(f"missing.{key} applies only to pattern: {key}")
    if settings.burnin is not None and not any(map(_named_files, _listed(settings.tree))):
        raise InputError("burnin applies only to trees that are drawn from files")
    for point, recipe in grid({"tree": settings.tree, "simulate": settings.simulate}):
        if "model" in point:
            recipe["simulate"] = for_model(recipe["simulate"], _listed(models))
        missing = recipe["simulate"].get("missing")
        sources = _named_files(missing.get("matrix") if isinstance(missing, Mapping) else None)
        sources += _named_files(recipe["simulate"].get("like"))
        files = {each: _matches(each, folders) for each in _named_files(recipe["tree"]) + sources}
        for written in sources:
            if (count := len(files[written])) > 1:
                raise InputError(f"{written!r} matches {count} files, where one is expected")
        values = {key: setting_text(value) for key, value in point.items()}
        listed = ", ".join(f"{key} {value}" for key, value in values.items())
        yield Dataset(
            name=f"{name} ({listed})" if point else name,
            family=name,
            point=values,
            settings=settings.model_copy(update=recipe),
            replicates=numbered(settings.replicates or 0),
            files=files,
        )


def _imitations(dataset: Dataset) -> Iterator[Dataset]:
    """For each matrix that is to be trusted, a grid with a point for each generator."""
    if not (trust := dataset.settings.trust):
        return
    names = dataset.settings.model_dump(include={"matrices", "outgroup", "groups"})
    for title, generator in product(map(dataset.title, dataset.replicates), trust.generators):
        yield Dataset(
            name=f"like-{title}-{generator}",
            family=f"like-{title}",
            point={"generator": generator},
            settings=DatasetSettings(**names),
            replicates=numbered(trust.replicates),
            imitates=slug(title),
        )


def _check_distinct(what: str, names: Iterable[str]) -> None:
    """Some file systems ignore case."""
    for name, count in Counter(slug(name).lower() for name in names).items():
        if count > 1:
            raise InputError(f"two {what} would share the folder {name!r}; rename one")


def make_plan(config: Mapping[str, Any], study_files: Sequence[Path] = ()) -> Plan:
    """Validate a study, and find its files."""
    folders = [path.absolute().parent for path in study_files]
    named = Heading.of(config).plugins
    with concerning("plugins"):
        plugins = [Path(path).absolute() for each in named for path in _matches(each, folders)]
        for path in plugins:
            load_plugin(path)
    study = validated(Study, with_each_concavity(config))
    datasets: list[Dataset] = []
    for name, settings in study.datasets.items():
        with concerning(f"datasets.{name}"):
            if settings.simulate is None:
                datasets.append(_read(name, settings, folders))
            else:
                datasets += _simulated(name, settings, folders)
            _check_distinct("hypotheses", [*settings.hypotheses, FREE])
            _check_distinct("experiments", [*settings.experiments, ORIGINAL, PRIOR])
    datasets += [imitation for dataset in datasets for imitation in _imitations(dataset)]
    simulated = {dataset.family for dataset in datasets if dataset.imitates}
    _check_distinct("datasets", [*study.datasets, *simulated])
    _check_distinct("datasets", (name for dataset in datasets for name in dataset.selections))
    alone = (dataset for dataset in datasets if not dataset.has_tree)
    _check_distinct("matrices", (each.title(name) for each in alone for name in each.replicates))
    _check_distinct("methods", study.methods)
    by_slug = {slug(dataset.name): dataset for dataset in datasets}
    return Plan(study=study, datasets=by_slug, folders=folders, plugins=plugins)
