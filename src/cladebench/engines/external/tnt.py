"""TNT as an engine. Each task is one run of TNT, with a script and a log of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.characters import binary_columns
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.errors import EngineError, InputError
from cladebench.core.files import write_file
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.seeds import program_seed
from cladebench.core.summary import OrderedFit, SearchSummary
from cladebench.core.support import BREMER, Support
from cladebench.core.tree import Forest, Tree, members
from cladebench.engines.external.programs import (
    find_program,
    last_words,
    reading_output,
    run_program,
    with_safe_names,
)
from cladebench.engines.parsimony.engine import Parsimony
from cladebench.engines.parsimony.scoring import Fit, score_summary
from cladebench.engines.parsimony.settings import ParsimonySettings, Resampling
from cladebench.engines.protocol import Cost, Task
from cladebench.engines.registry import register
from cladebench.formats.matrix_writers import tnt_matrix
from cladebench.formats.text import read_text
from cladebench.formats.tnt_tags import parse_tags
from cladebench.formats.trees import read_trees
from cladebench.models.criterion import Criterion
from cladebench.models.parsimony import ParsimonyCharacters

_DAY = 86_400
_MAX_WEIGHT = 1000
_SLOWER = 20  # how many times as long as the native engine to allow for
_SLACK = 40  # spare memory for sectorial searches, without which they fail on 200 taxa
_END = "cladebench_finished"
_RESAMPLING = {"symmetric": "sym", "jackknife": "jak", "bootstrap": "boot"}
_LICENCE = "If TNT has never been run here, start it once yourself to read and accept its licence"


def _as_told(matrix: Matrix, criterion: Criterion) -> Matrix:
    """The matrix with its ranges filled, and with any state for gaps written as a state."""
    read = ParsimonyCharacters.of(matrix, criterion)
    return Matrix.from_cells(
        matrix.taxa,
        read.cells,
        ordered=read.ordered,
        step_matrices={c: each for c, each in read.step_matrices.items() if matrix.active[c]},
        weights=matrix.weights,
        excluded=matrix.excluded,
    )


def _is_odd(values: np.ndarray) -> np.ndarray:
    return (values % 1 > 0) | (values > _MAX_WEIGHT)


def check(matrix: Matrix, constraints: Sequence[Constraint]) -> None:
    """Refuse what TNT cannot be told."""
    odd = matrix.active & _is_odd(matrix.weights)
    if odd.any():
        raise InputError(
            f"TNT needs whole weights up to {_MAX_WEIGHT}, which characters "
            f"{as_ranges(np.flatnonzero(odd).tolist())} lack; set weights, or use engine: native"
        )
    costs = {
        character: np.array(matrix.step_matrices[character].costs) for character in matrix.stepped
    }
    if odd_costs := [c for c, each in costs.items() if _is_odd(each).any()]:
        raise InputError(
            f"TNT needs whole costs up to {_MAX_WEIGHT}, which the step matrices of characters "
            f"{as_ranges(odd_costs)} lack; change them, or use engine: native"
        )
    if any(not (each.inside | each.outside) & 1 for each in constraints):
        raise InputError(
            f"TNT roots its trees on the first taxon, so {matrix.taxa[0]!r} cannot float"
        )


def _force(constraints: Sequence[Constraint], n: int) -> list[str]:
    groups = []
    for each in constraints:
        inside = each.outside if each.inside & 1 else each.inside
        floating = members(((1 << n) - 1) ^ each.inside ^ each.outside)
        taxa = " ".join(map(str, members(inside)))
        loose = f" ({' '.join(map(str, floating))})" if floating else ""
        groups.append(f"{'+' if each.required else '-'} [{taxa}{loose}]")
    return [f"force {' '.join(groups)}", "constrain="] if groups else []


def _extension(criterion: Criterion) -> list[str]:
    if (constants := criterion.extension) is None:
        return []
    return [f"xpiwe(*{constants.proportion:g} <{constants.limit:g}"]


def _by_columns(matrix: Matrix) -> Matrix:
    """The matrix with each ordered character replaced by its binary columns."""
    ordered, weights = matrix.ordered, matrix.weights * matrix.active
    columns, owner = binary_columns(matrix.cells[:, ordered])
    place = np.cumsum(~ordered) - 1
    return Matrix.from_cells(
        matrix.taxa,
        np.hstack([matrix.cells[:, ~ordered], columns]),
        weights=np.concatenate([weights[~ordered], weights[ordered][owner]]),
        step_matrices={int(place[c]): each for c, each in matrix.step_matrices.items()},
    )


@dataclass(eq=False)
class _Session:
    """The runs of one analysis.

    It is not known how TNT fits an ordered character under implied weights. `ordered_fits` has
    the ways that have given all of its scores so far.
    """

    matrix: Matrix
    settings: ParsimonySettings
    constraints: tuple[Constraint, ...]
    seed: int
    folder: Path
    program: Path
    ordered_fits: list[OrderedFit] = field(default_factory=lambda: list(get_args(OrderedFit)))
    printed: dict[str, float] = field(default_factory=dict)  # TNT's own score, by task

    def run(self, task: str, commands: Sequence[str], extra: Sequence[Constraint] = ()) -> str:
        """Run a task's commands on the matrix, and return its log."""
        settings, matrix = self.settings, self.matrix
        memory = 256 + matrix.n_taxa * (matrix.n_characters + settings.max_trees) // 10_000
        script = [
            f"log {task}.log",
            f"mxram {memory}",
            "piwe-" if settings.concavity is None else f"piwe={settings.concavity:f}",
            "proc matrix.tnt",
            *_extension(settings.criterion),
            "taxname-",
            f"rseed {program_seed(self.seed, task)}",
            f"hold {settings.max_trees + 1}",
            "collapse 3",
            f"sectsch: slack {_SLACK}",
            *_force([*self.constraints, *extra], matrix.n_taxa),
            *commands,
            f"quote {_END}",
            "log/",
            "quit",
        ]
        write_file(self.folder / f"{task}.run", "".join(f"{line};\n" for line in script))
        arguments = [str(self.program), "bground", "proc", f"{task}.run,"]
        log = self.folder / f"{task}.log"
        try:
            run_program(arguments, self.folder, settings.time_limit or _DAY, log.name)
            with reading_output("TNT"):
                text = read_text(log)
        except EngineError as error:
            raise EngineError(str(error) if log.exists() else f"{error}. {_LICENCE}") from None
        if _END not in text:
            raise EngineError(f"TNT stopped early: {last_words(self.folder, log.name)}")
        return text

    def trees(self, name: str) -> list[Tree]:
        with reading_output("TNT"):
            trees = read_trees(self.folder / name, self.matrix.taxa)
            return [tree.with_taxa(self.matrix.taxa) for tree in trees]

    def search(
        self, task: str, after: Sequence[str], extra: Sequence[Constraint] = ()
    ) -> tuple[Forest, float]:
        """Search, and return the trees that TNT saved, and their score."""
        saving = [f"tsave *{task}.tre", "save", "tsave/"]
        log = self.run(task, [f"xmult={self.settings.xmult}", *after, *saving], extra)
        forest = Forest.of(self.trees(f"{task}.tre"), self.matrix.taxa)
        printed = re.findall(r"Best score[^:\n]*:\s*(\d+(?:\.\d+)?)", log)
        if not printed:
            raise EngineError(f"TNT reported no best score in {task}.log")
        return forest, self._checked_score(task, forest, min(printed, key=float))

    def _checked_score(self, task: str, forest: Forest, printed: str) -> float:
        """Check that our own code gives TNT's score for every tree, and give it in full.

        Under extended weights, TNT's totals are higher than the published formula gives, for no
        known reason. Then its trees must only have the same score as each other.
        """
        criterion, self.printed[task] = self.settings.criterion, float(printed)
        places = len(printed.partition(".")[2])
        allowed = 10.0 ** -(places or 5) if criterion.implied else 0
        scores, wrong = {}, {}
        for way in self.ordered_fits:
            matrix = self.matrix if way == "whole" else _by_columns(self.matrix)
            scores[way] = Fit.of(matrix, forest, criterion).score
            expected = scores[way].min() if criterion.extension else float(printed)
            wrong[way] = np.abs(scores[way] - expected) > allowed + 1e-9
        agreeing = [way for way in self.ordered_fits if not wrong[way].any()]
        if not agreeing:
            way = self.ordered_fits[0]
            tree = np.argmax(wrong[way])
            said = f"TNT reported a score of {printed}"
            if criterion.extension:
                said = f"TNT's best tree scores {scores[way].min():.6f}"
            raise EngineError(
                f"{said}, but its tree {tree + 1} in {task}.tre scores {scores[way][tree]:.6f}"
            )
        self.ordered_fits = agreeing
        return round(float(scores[agreeing[0]][0]), 10)

    def resample(self, kind: Resampling, splits: Sequence[int]) -> dict[str, np.ndarray]:
        search = f"[mult=replic {self.settings.additions} hold 1;]"
        options = f"replications {self.settings.replicates} gc frequency from 0 {search}"
        commands = [
            "proc consensus.tre",
            "ttag=",
            f"resample={_RESAMPLING[kind]} {options}",
            "ttag/",
        ]
        log = self.run(kind, commands)
        with reading_output("TNT"):
            tags = parse_tags(log, self.matrix.taxa)
            frequency, gc = np.array([tags[split] for split in splits]).reshape(-1, 2).T
        return {Support.frequency_of(kind).name: frequency, Support.gc_of(kind).name: gc}

    def best_without(self, number: int, split: int) -> float:
        """The best score of a tree that lacks a split."""
        banned = Constraint(split, split ^ ((1 << self.matrix.n_taxa) - 1), required=False)
        sides = banned.inside, banned.outside
        if any(
            each.required and each.inside in sides and each.outside in sides
            for each in self.constraints
        ):
            return np.inf
        forest, score = self.search(f"without{number}", [], [banned])
        if not all(each.allows(forest[0]) for each in (banned, *self.constraints)):
            raise EngineError(f"a tree in without{number}.tre breaks the constraints given to TNT")
        return score


def search(
    matrix: Matrix,
    settings: ParsimonySettings,
    constraints: Sequence[Constraint],
    seed: int,
    folder: Path,
    program: Path,
) -> Analysis:
    """Run TNT in an empty folder."""
    check(matrix, constraints)
    given, matrix = matrix, _as_told(matrix, settings.criterion)
    session = _Session(with_safe_names(matrix), settings, tuple(constraints), seed, folder, program)
    write_file(folder / "matrix.tnt", tnt_matrix(session.matrix))
    forest, score = session.search("search", ["bbreak=tbr"])
    session.run(
        "consensus", ["proc search.tre", "nelsen *", "tsave *consensus.tre", "save /", "tsave/"]
    )
    splits = sorted(session.trees("consensus.tre")[0].splits())
    if not all(set(splits) <= tree.splits() for tree in forest):
        raise EngineError("TNT's consensus has a group that one of its trees lacks")
    complete = len(forest) < settings.max_trees
    gaps = {}
    if BREMER.name in settings.support or not complete:
        gaps = {s: session.best_without(i, s) - score for i, s in enumerate(splits)}
        if min(gaps.values(), default=0) < -1e-8:
            raise EngineError("TNT found a better tree under a constraint; give xmult more effort")
        splits = [split for split in splits if gaps[split] > 1e-8]
    supports: dict[str, np.ndarray] = {}
    for kind in settings.resampling:
        supports |= session.resample(kind, splits)
    if BREMER.name in settings.support:
        supports[BREMER.name] = np.array([round(gaps[split], 8) for split in splits])
    trees = Forest(matrix.taxa, forest.parents[: settings.max_trees])
    complete &= len(splits) == len(gaps) or not gaps
    summary = score_summary(Fit.of(given, forest.take(slice(1)), settings.criterion))
    summary["score"] = score
    if len(session.ordered_fits) == 1:
        summary["ordered_fit"] = session.ordered_fits[0]
    if given.stepped:
        summary["step_matrices"] = len(given.stepped)
    if settings.extended:
        summary["program_score"] = session.printed["search"]
    facts = SearchSummary(**summary, trees=len(trees), all_trees_kept=complete, program="TNT")
    return Analysis(Consensus(matrix.taxa, tuple(splits), supports), facts, trees)


@register
class Tnt(Parsimony):
    """TNT, which the user installs."""

    name = "tnt"
    outside = True

    def programs(self) -> list[Path]:
        advice = "Install TNT from its authors and accept its licence, or use engine: native"
        return [find_program(self.settings.program or "tnt", self.folders, advice)]

    def check(self, matrix: Matrix, constraints: Sequence[Constraint]) -> None:
        super().check(matrix, constraints)
        check(matrix, constraints)

    def run(self, task: Task) -> Analysis:
        assert task.folder is not None
        [program] = self.programs()
        return search(task.matrix, self.settings, task.constraints, task.seed, task.folder, program)

    def cost(self, taxa: int, characters: int, threads: int) -> Cost:
        seconds, megabytes = super().cost(taxa, characters, threads)
        return Cost(_SLOWER * seconds, megabytes)

    @classmethod
    def describe_search(cls, settings: ParsimonySettings) -> str:
        return f"TNT (Goloboff et al. 2008; xmult = {settings.xmult})"
