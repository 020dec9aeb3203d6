"""Opening the results that a stage is given."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

lazy from pandas import DataFrame

from cladebench.compare.agreement import Opinion
from cladebench.compare.nodes import Nodes
from cladebench.core.analysis import Analysis
from cladebench.core.consensus import Consensus
from cladebench.core.slugs import slug
from cladebench.core.support import Support
from cladebench.engines.protocol import Engine, Task
from cladebench.engines.registry import engine_from, settings_classes
from cladebench.formats.results import read_analysis, read_versioned_json
from cladebench.formats.stored_matrix import load_matrix
from cladebench.formats.tree_writers import consensus_nexus
from cladebench.study.plan import Dataset, Plan
from cladebench.study.questions import Question
from cladebench.tables.table import Table
from cladebench.workflow.requests import LoneMatrixRequest, Variant

MATRIX, FACTS, TRUE_TREE = "matrix.npz", "facts.json", "true-tree.nwk"
GENERATOR, POWER_ROWS = "generator.json", "power.json"


def matrix_facts(
    plan: Plan, datasets: Sequence[Dataset], folders: Sequence[Path]
) -> Iterator[tuple[Dataset, list[dict[str, Any]]]]:
    """Each dataset with the facts of its matrices, from the folders of all their batches."""
    batches = iter(folders)
    for dataset in datasets:
        facts = []
        for rows, folder in zip(plan.batches(dataset).values(), batches, strict=False):
            facts += [
                read_versioned_json(folder / slug(r) / FACTS) for r in dataset.replicates[rows]
            ]
        yield dataset, facts


class LoneMatrix:
    """A matrix without a true tree, and the analyses of it that a job was given."""

    def __init__(
        self, request: LoneMatrixRequest, matrices: Path, analyses: Sequence[Path]
    ) -> None:
        self.request = request
        self.question = Question(
            request.names, load_matrix(matrices / slug(request.replicate) / MATRIX)
        )
        self.folders = {
            variant: variant.folder(result, request.replicate)
            for variant, result in zip(request.analyses, analyses, strict=True)
        }
        self.tables, self.trees = f"tables/{slug(request.title)}", f"trees/{slug(request.title)}"

    @cached_property
    def engines(self) -> dict[str, Engine]:
        """By method, the engine that made its analyses."""
        known = settings_classes()  # a method that combines others has none
        settings = {
            variant.method: read_analysis(folder, with_trees=False).facts.settings
            for variant, folder in self.folders.items()
        }
        return {name: engine_from(each) for name, each in settings.items() if each["type"] in known}

    @cached_property
    def plain(self) -> dict[str, Analysis]:
        """By method, its plain analysis, without its trees."""
        folders = {v.method: folder for v, folder in self.folders.items() if v.is_plain}
        return {name: read_analysis(each, with_trees=False) for name, each in folders.items()}

    @cached_property
    def nodes(self) -> Nodes:
        """The numbered groups. A job that uses them is given every method's plain analysis."""
        trees = {method: analysis.reported for method, analysis in self.plain.items()}
        return Nodes(trees, self.question.outgroups, self.question.groups)

    def opinions(self, supports: Mapping[str, Support]) -> dict[str, Opinion]:
        """`supports` has each method's first."""
        return {
            method: Opinion(analysis.reported, supports[method], analysis.facts.unconverged)
            for method, analysis in self.plain.items()
        }

    def tree_file(self, consensus: Consensus, unconverged: bool = False) -> str:
        """A tree of all or some of the taxa, with the numbers of its nodes, for FigTree."""
        rooted, remark = self.nodes.root(consensus), "NOT CONVERGED" if unconverged else ""
        numbers = self.nodes.numbers_on(consensus)
        if rooted.outgroup < len(consensus.taxa):  # one taxon, from which the tree can hang
            return consensus_nexus(consensus, rooted.outgroup, remark, numbers)
        return consensus_nexus(consensus, 0, remark, numbers, rooted)

    def analysis(self, variant: Variant, samples: int | None = None) -> Analysis:
        """`samples` thins a Bayesian analysis to about so many trees."""
        return read_analysis(self.folders[variant], samples=samples)

    def task(self, variant: Variant, analysis: Analysis, threads: int = 1) -> Task:
        """What one of the analyses was asked."""
        question, own = self.question, self.engines[variant.method].constraints
        constraints = question.constraints(own, variant.experiment, variant.hypothesis)
        return Task(question.changed(variant.experiment), constraints, analysis.facts.seed, threads)


class StoredFiles:
    """The files of some results, by the paths that the manual gives them."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._paths = {
            path.relative_to(folder).as_posix(): path
            for folder in folders
            for path in folder.rglob("*.*")
        }
        self._tables: dict[str, DataFrame] = {}

    def __getitem__(self, name: str) -> Path:
        return self._paths[name]

    def has(self, table: Table, matrix: str = "") -> bool:
        return Path("tables", matrix, table.file).as_posix() in self._paths

    def table(self, table: Table, matrix: str = "") -> DataFrame:
        """A table of the study, or of the lone matrix with some slug."""
        name = Path("tables", matrix, table.file).as_posix()
        if name not in self._tables:
            self._tables[name] = table.read(self[name].parent)
        return self._tables[name]
