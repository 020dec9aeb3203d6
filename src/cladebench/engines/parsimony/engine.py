"""Parsimony as an engine: what ours shares with TNT, and then ours."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Self, get_args

from cladebench.core.analysis import Analysis
from cladebench.core.characters import with_ranges
from cladebench.core.consensus import Consensus
from cladebench.core.constraints import Constraint
from cladebench.core.files import Files
from cladebench.core.matrix import Matrix
from cladebench.core.settings import Coding, ConstraintSettings
from cladebench.core.support import BREMER, Support
from cladebench.core.words import counted, joined
from cladebench.engines.parsimony.settings import (
    JACKKNIFE_DELETION,
    SYMMETRIC_CHANGE,
    ParsimonySettings,
    Resampling,
)
from cladebench.engines.protocol import Cost, Described, Engine, Task, tiny_matrix
from cladebench.engines.registry import register
from cladebench.models.criterion import Criterion
from cladebench.models.parsimony import ParsimonyCharacters
lazy from cladebench.engines.parsimony.challenges import checked
lazy from cladebench.engines.parsimony.optima import search
lazy from cladebench.engines.parsimony.reduced import reduced_supports
lazy from cladebench.engines.parsimony.tables import parsimony_tables

_RESAMPLING = {
    "symmetric": f"symmetric resampling (p = {SYMMETRIC_CHANGE})",
    "jackknife": f"jackknifing (p = {JACKKNIFE_DELETION})",
    "bootstrap": "bootstrapping",
}
_GAPS = {
    "missing": "as missing",
    "state": "as a state",
    "inapplicable": "as inapplicable (Brazeau et al. 2019)",
}
_LIGHT = {"replicates": 100, "hits": 3, "max_trees": 100}  # the most, for a simulation
_LIGHT_WITH_GAPS = {"replicates": 50}  # where each costs several times as much
_INAPPLICABLE_COST = 3  # times the work of a search with gaps as missing


class Parsimony(Engine[ParsimonySettings]):
    """A search for the most parsimonious trees."""

    settings_class = ParsimonySettings
    results_version = 2
    file_patterns = ("characters.tsv", "trees.tsv", "synapomorphies.tsv")
    references = {
        "Brazeau et al. 2019": "Brazeau MD, Guillerme T, Smith MR. 2019. An algorithm for "
        "morphological phylogenetic analysis with inapplicable data. Systematic Biology "
        "68:619-631.",
        "Bremer 1994": "Bremer K. 1994. Branch support and tree stability. Cladistics 10:295-304.",
        "Goloboff 1993": "Goloboff PA. 1993. Estimating character weights during tree search. "
        "Cladistics 9:83-91.",
        "Goloboff 1999": "Goloboff PA. 1999. Analyzing large data sets in reasonable times: "
        "solutions for composite optima. Cladistics 15:415-428.",
        "Goloboff 2014": "Goloboff PA. 2014. Extended implied weighting. Cladistics 30:260-272.",
        "Goloboff et al. 2003": "Goloboff PA, Farris JS, Källersjö M, Oxelman B, Ramírez MJ, "
        "Szumik CA. 2003. Improvements to resampling measures of group support. Cladistics "
        "19:324-332.",
        "Goloboff et al. 2008": "Goloboff PA, Farris JS, Nixon KC. 2008. TNT, a free program for "
        "phylogenetic analysis. Cladistics 24:774-786.",
        "Nixon 1999": "Nixon KC. 1999. The parsimony ratchet, a new method for rapid parsimony "
        "analysis. Cladistics 15:407-414.",
        "Sankoff 1975": "Sankoff D. 1975. Minimal mutation trees of sequences. SIAM Journal on "
        "Applied Mathematics 28:35-42.",
    }

    @property
    def criterion(self) -> Criterion:
        return self.settings.criterion

    @property
    def constraints(self) -> ConstraintSettings:
        return self.settings.constraints

    def completed(self, matrix: Matrix, coding: Coding | None = None) -> Self:
        return type(self)(self.settings.completed(matrix), self.folders)

    def check(self, matrix: Matrix, constraints: Sequence[Constraint]) -> None:
        ParsimonyCharacters.of(matrix, self.criterion)

    def under_hypothesis(self) -> Self:
        """Only the scores and the trees are compared."""
        return self.with_settings(support=())

    def lighter(self) -> Self:
        most = _LIGHT | (_LIGHT_WITH_GAPS if self.settings.gaps == "inapplicable" else {})
        names = [name for name in most if name != "hits" or not self.outside]
        return self.with_settings(**{n: min(getattr(self.settings, n), most[n]) for n in names})

    def supports(self) -> list[Support]:
        found = []
        for kind in get_args(Resampling):
            if kind in self.settings.support:
                found += [Support.gc_of(kind), Support.frequency_of(kind)]
        if BREMER.name in self.settings.support:
            found.append(self.criterion.bremer)
        return found

    def checked(self, task: Task, analysis: Analysis) -> Analysis:
        return checked(task, analysis, self.criterion)

    def tables(self, task: Task, analysis: Analysis, outgroup: int) -> Files:
        return parsimony_tables(task, analysis, self.criterion, outgroup)

    def identity(self, matrix: Matrix) -> dict[str, Any]:
        """Settings that are not in use are left out, so that analyses older than they are match."""
        unused = self.settings.unused()
        return {key: value for key, value in super().identity(matrix).items() if key not in unused}

    def still_right(self, version: int, matrix: Matrix) -> bool:
        """Version 1 took an ordered cell like {0 2} as a set, and not as a range."""
        if version != 1:
            return super().still_right(version, matrix)
        ranges = with_ranges(matrix.cells, matrix.ordered & matrix.active)
        return bool((ranges == matrix.cells).all())

    def cost(self, taxa: int, characters: int, threads: int) -> Cost:
        """The numbers are generous fits to measured jobs, counted in random additions with TBR."""
        settings = self.settings
        seconds_each = 1.5e-7 * taxa**2 * (1 + characters / 250)
        if self.criterion.implied:
            seconds_each *= 2.5
        if self.criterion.gaps == "inapplicable":
            seconds_each *= _INAPPLICABLE_COST
        additions = settings.hits * min(taxa**2 / 30, 1500) + 50 * taxa
        additions += len(settings.resampling) * settings.replicates * settings.additions
        if BREMER.name in settings.support:
            additions += 400 * taxa
        stored = characters + settings.replicates + 4 * settings.max_trees
        return Cost(seconds_each * additions, 4e-5 * taxa * stored)

    @classmethod
    @abstractmethod
    def describe_search(cls, settings: ParsimonySettings) -> str:
        """What searched, to follow the words "searching by"."""

    @classmethod
    def describe(cls, methods: Sequence[Described[ParsimonySettings]]) -> Iterator[str]:
        """Methods that differ only in their concavity and supports are described together."""
        alike: dict[str, list[Described[ParsimonySettings]]] = {}
        for method in methods:
            rest = method.settings.model_dump_json(exclude={"concavity", "support"})
            alike.setdefault(rest, []).append(method)
        for group in alike.values():
            yield from cls._describe_alike(group)

    @classmethod
    def _describe_characters(cls, group: Sequence[Described[ParsimonySettings]]) -> Iterator[str]:
        """What was made of gaps and step matrices, which each matrix's file may have decided."""
        used = {gaps for each in group for gaps in each.used.get("gaps", ())}
        modes = [gaps for gaps in _GAPS if gaps in used] or [group[0].settings.criterion.gaps]
        by_file = ", as each matrix's file asked" if len(modes) > 1 else ""
        yield f"Gaps were treated {' or '.join(_GAPS[gaps] for gaps in modes)}{by_file}."
        if any(count > 0 for each in group for count in each.used.get("step_matrices", ())):
            yield "Characters with step matrices were scored by their costs (Sankoff 1975)."
        collapsed = "Branches of minimum length zero were collapsed"
        if "inapplicable" in modes:
            collapsed = (
                "Branches were collapsed unless some character gained a step in another resolution,"
            )
        yield f"{collapsed} before taking the strict consensus."

    @classmethod
    def _describe_alike(cls, group: Sequence[Described[ParsimonySettings]]) -> Iterator[str]:
        settings, names = group[0].settings, joined((each.name for each in group), None)
        ks = [f"{each.settings.concavity:g}" for each in group if each.settings.concavity]
        weightings = ["equal weights"] if len(ks) < len(group) else []
        if ks and settings.extended:
            weightings.append(
                f"extended implied weights (Goloboff 2014) with k = {joined(ks, None)} (unscored "
                f"cells taken to hide {settings.extended_proportion:g} of the homoplasy of scored "
                f"ones, up to a factor of {settings.extended_limit:g})"
            )
        elif ks:
            weightings.append(f"implied weights (Goloboff 1993) with k = {joined(ks, None)}")
        yield (
            f"Parsimony ({names}) used {' and '.join(weightings)}, searching by "
            f"{cls.describe_search(settings)}."
        )
        yield from cls._describe_characters(group)
        if capped := [each for each in group if False in each.used.get("all_trees_kept", ())]:
            yield (
                f"The limit of {counted(settings.max_trees, 'tree')} was reached"
                f"{_in(capped, group)}, so each group of the consensus was checked by a search "
                "for an equally parsimonious tree without it."
            )
        for kind, words in _RESAMPLING.items():
            if having := [each for each in group if kind in each.settings.support]:
                yield (
                    f"Frequencies and GC (Goloboff et al. 2003){_in(having, group)} came from "
                    f"{counted(settings.replicates, 'replicate')} of {words}, each with "
                    f"{counted(settings.additions, 'random addition')} and branch swapping."
                )
        if having := [each for each in group if BREMER.name in each.settings.support]:
            yield (
                f"Bremer support (Bremer 1994){_in(having, group)} came from searches that forbid "
                "each group."
            )


def _in(some: Sequence[Described], group: Sequence[Described]) -> str:
    """Words that narrow a sentence to some of the methods that are described together."""
    return "" if len(some) == len(group) else f" under {joined((each.name for each in some), None)}"


@cache
def _compile(inapplicable: bool) -> None:
    """The kernels for step matrices are compiled only once a matrix has some."""
    given = {"support": BREMER.name, "hits": 1}  # which uses every large kernel
    matrix = tiny_matrix()
    if inapplicable:
        given["gaps"] = "inapplicable"
        matrix.cells[0, 0], matrix.gaps[0, 0] = 0, True
        matrix.cells[2, 0] = matrix.cells[1, 0]
    NativeParsimony(ParsimonySettings.model_validate(given)).run(Task(matrix))


@register
class NativeParsimony(Parsimony):
    """Our own search."""

    kernels = "cladebench.engines.parsimony.optima"

    @property
    def most_threads(self) -> int:
        return 8

    def supports(self) -> list[Support]:
        return [*super().supports(), *map(Support.compatible_of, self.settings.resampling)]

    def compile(self) -> None:
        _compile(self.criterion.gaps == "inapplicable")

    def run(self, task: Task) -> Analysis:
        return search(task.matrix, self.settings, task.constraints, task.seed, task.threads)

    def reduced_supports(
        self, task: Task, analysis: Analysis, reduced: Consensus, remaining: int
    ) -> Consensus:
        return reduced_supports(task, self.settings, analysis, reduced, remaining)

    @classmethod
    def describe_search(cls, settings: ParsimonySettings) -> str:
        return (
            "random addition, TBR, the ratchet (Nixon 1999), and annealing, sectorial search and "
            f"fusing (Goloboff 1999), aiming at {counted(settings.hits, 'independent hit')} of "
            "the best score"
        )
