"""A study with its grids expanded and its files found, and where its results go."""

import glob
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from cladebench.core.errors import InputError, concerning
from cladebench.core.overrides import MatrixSettings
from cladebench.core.seeds import derive_seed
from cladebench.core.settings import validated
from cladebench.core.source import WORKFLOW
from cladebench.simulate.settings import Recipe
from cladebench.simulate.variation import drawn, grid
from cladebench.study.settings import FREE, ORIGINAL, PRIOR, DatasetSettings, Study


def slug(name: str) -> str:
    """A name that is safe in paths and commands. One that has to change gains a hash.

    >>> slug("k3"), slug("it's; $HOME")[:-6]
    ('k3', 'it-s-HOME-')
    """
    if re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,58}[A-Za-z0-9])?", name):
        return name
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = re.findall(r"[A-Za-z0-9]+", plain[:50])
    return "-".join([*words, hashlib.sha256(name.encode()).hexdigest()[:6]])


class Dataset(BaseModel):
    """A dataset of the study file, or one point of its grid.

    family: its name in the study file. point: the values that the grid gave it.
    replicates: the names of its matrices. matrices: their files, unless simulated.
    files: where each other file that it names was found.
    """

    name: str
    family: str
    point: dict[str, Any] = {}
    settings: DatasetSettings
    replicates: list[str]
    matrices: list[str] = []
    files: dict[str, str] = {}

    @property
    def has_tree(self) -> bool:
        return self.settings.tree is not None

    @property
    def views(self) -> list[str]:
        """The names under which its results are reported: all matrices, then those of high CI."""
        least = self.settings.reanalyse_min_ci
        return [self.name, *([f"{self.name}, CI from {least:g}"] if least else [])]

    def title(self, replicate: str) -> str:
        """What to call one of its matrices."""
        return self.name if len(self.replicates) == 1 else f"{self.name} {replicate}"

    def recipe(self, seed: int, replicate: str) -> tuple[dict[str, Any], Recipe]:
        """A simulated replicate's drawn values, and its settings with them."""
        written = {"tree": self.settings.tree, "simulate": self.settings.simulate}
        values, recipe = drawn(written, derive_seed(seed, self.name, replicate))
        return values, validated(Recipe, recipe)

    def part(self, rows: slice) -> "Dataset":
        """Some of its matrices, with only the settings that decide what is in them."""
        settings, matrices = self.settings, self.matrices[rows]
        if matrices:
            kept = settings.model_dump(include=set(MatrixSettings.model_fields)) | {
                "matrices": matrices
            }
        else:
            kept = {"tree": settings.tree, "simulate": settings.simulate, "replicates": 1}
        changes = {"replicates": self.replicates[rows], "matrices": matrices}
        files = {} if matrices else self.files
        return self.model_copy(
            update=changes | {"settings": DatasetSettings.model_validate(kept), "files": files}
        )


class Plan(BaseModel):
    """The study, and its datasets by slug."""

    study: Study
    datasets: dict[str, Dataset]

    @property
    def root(self) -> str:
        return f"results/{self.study.name}"

    def batches(self, dataset: Dataset) -> dict[str, slice]:
        """The batches are fixed ranges, so adding replicates disturbs only a partial last one."""
        size = self.study.batch_size if dataset.has_tree else 1
        starts = range(0, len(dataset.replicates), size)
        return {f"batch-{start // size + 1:03d}": slice(start, start + size) for start in starts}

    def batch_folder(self, dataset: Dataset, batch: str, method: str | None = None) -> str:
        """Where a batch's matrices are, or one method's analyses of them."""
        if method is None:
            return f"{self.root}/matrices/{slug(dataset.name)}/{batch}"
        return f"{self.root}/analyses/{slug(dataset.name)}/{slug(method)}/{batch}"

    def places(self, dataset: Dataset, method: str | None = None) -> dict[str, Path]:
        """Each replicate's own folder within those."""
        return {
            replicate: Path(self.batch_folder(dataset, batch, method), slug(replicate))
            for batch, rows in self.batches(dataset).items()
            for replicate in dataset.replicates[rows]
        }

    def variant_folder(
        self, dataset: Dataset, experiment: str, hypothesis: str, method: str
    ) -> str:
        """Where an analysis of a dataset's one matrix is, under a hypothesis and an experiment."""
        if (experiment, hypothesis) == (ORIGINAL, FREE):
            return str(self.places(dataset, method)[dataset.replicates[0]])
        names = map(slug, (dataset.name, experiment, hypothesis, method))
        return f"{self.root}/hypotheses/{'/'.join(names)}"

    def select(self, *, has_tree: bool) -> list[Dataset]:
        return [dataset for dataset in self.datasets.values() if dataset.has_tree == has_tree]

    @property
    def subjects(self) -> dict[str, tuple[Dataset, str]]:
        """The matrices that have no true tree, by slug: each one's dataset and replicate."""
        return {
            slug(dataset.title(replicate)): (dataset, replicate)
            for dataset in self.select(has_tree=False)
            for replicate in dataset.replicates
        }

    @property
    def questions(self) -> list[Dataset]:
        return [dataset for dataset in self.datasets.values() if dataset.settings.hypotheses]


def _matches(written: str, folders: Sequence[Path]) -> list[str]:
    """The files that a name, folder or pattern gives, from the first folder that has any."""
    for folder in folders:
        path = folder / Path(written).expanduser()
        if path.is_file():
            return [str(path)]
        pattern = Path(glob.escape(str(path)), "*") if path.is_dir() else None
        pattern = pattern or Path(glob.escape(str(folder))) / Path(written).expanduser()
        if found := sorted(
            filter(lambda name: Path(name).is_file(), glob.glob(str(pattern), recursive=True))
        ):
            return found
    raise InputError(f"there is no file {written!r} (looked in {Path.cwd()})")


def _named_files(value: Any) -> Iterator[str]:
    """The files in a setting that is one file, or a choice of them."""
    options = value.get("choice", ()) if isinstance(value, Mapping) else [value]
    return (
        option
        for option in (options if isinstance(options, list) else ())
        if isinstance(option, str)
    )


def _replicate_names(files: Sequence[str]) -> list[str]:
    for form in (lambda path: Path(path).stem, lambda path: Path(path).name, str):
        names = [form(path) for path in files]
        if len({name.casefold() for name in names}) == len(names):
            break
    return names


def setting_text(value: Any) -> int | float | str:
    """A setting's value for names and tables: a number, or a text."""
    if isinstance(value, Mapping):
        return " ".join(f"{key} {setting_text(item)}" for key, item in value.items())
    return value if isinstance(value, int | float) else "none" if value is None else str(value)


def _expand(name: str, settings: DatasetSettings, folders: Sequence[Path]) -> Iterator[Dataset]:
    def find(names: Iterable[str]) -> dict[str, str]:
        found = {written: _matches(written, folders) for written in names}
        for written, paths in found.items():
            if len(paths) > 1:
                raise InputError(f"{written!r} matches {len(paths)} files, where one is expected")
        return {written: paths[0] for written, paths in found.items()}

    if settings.simulate is None:
        files = find(_named_files(settings.tree))
        paths = [path for written in settings.matrices for path in _matches(written, folders)]
        matrices = [path for path in dict.fromkeys(paths) if path not in files.values()] or paths
        if settings.hypotheses and len(matrices) > 1:
            raise InputError(f"hypotheses need a dataset of one matrix, not {len(matrices)}")
        replicates = _replicate_names(matrices)
        yield Dataset(
            name=name,
            family=name,
            settings=settings,
            replicates=replicates,
            matrices=matrices,
            files=files,
        )
        return
    given = settings.simulate.get("missing")
    for key in {"fossils", "blocks"} & set(given) if isinstance(given, Mapping) else ():
        if key not in str(settings.simulate["missing"].get("pattern")):
            raise InputError(f"missing.{key} applies only to pattern: {key}")
    for point, recipe in grid({"tree": settings.tree, "simulate": settings.simulate}):
        missing = recipe["simulate"].get("missing")
        source = missing.get("matrix") if isinstance(missing, Mapping) else None
        values = {key: setting_text(value) for key, value in point.items()}
        listed = ", ".join(f"{key} {value}" for key, value in values.items())
        yield Dataset(
            name=f"{name} ({listed})" if point else name,
            family=name,
            point=values,
            settings=settings.model_copy(update=recipe),
            replicates=[f"{number + 1:04d}" for number in range(settings.replicates or 0)],
            files=find([*_named_files(recipe["tree"]), *_named_files(source)]),
        )


def _check_distinct(what: str, names: Iterable[str]) -> None:
    """Some file systems ignore case."""
    for name, count in Counter(slug(name).lower() for name in names).items():
        if count > 1:
            raise InputError(f"two {what} would share the folder {name!r}; rename one")


def make_plan(config: Mapping[str, Any], study_files: Sequence[Path] = ()) -> Plan:
    """Validate a study. A file is looked for here, beside the study file, then among our own."""
    study = validated(Study, config)
    folders = [Path(), *(path.parent for path in study_files), WORKFLOW]
    datasets: list[Dataset] = []
    for name, settings in study.datasets.items():
        with concerning(f"datasets.{name}"):
            datasets += _expand(name, settings, folders)
            _check_distinct("hypotheses", [*settings.hypotheses, FREE])
            _check_distinct("experiments", [*settings.experiments, ORIGINAL, PRIOR])
    _check_distinct("datasets", (view for dataset in datasets for view in dataset.views))
    alone = (dataset for dataset in datasets if not dataset.has_tree)
    _check_distinct("matrices", (each.title(name) for each in alone for name in each.replicates))
    _check_distinct("methods", study.methods)
    return Plan(study=study, datasets={slug(dataset.name): dataset for dataset in datasets})
