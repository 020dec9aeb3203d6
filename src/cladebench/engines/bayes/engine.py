"""Bayesian analysis as an engine: what our sampler shares with MrBayes, and then ours."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Self

from cladebench.compiled.sources import source_hash
from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint
from cladebench.core.matrix import Matrix
from cladebench.core.settings import Coding, ConstraintSettings
from cladebench.core.support import POSTERIOR, POSTERIOR_COMPATIBLE, Support
from cladebench.core.words import counted
from cladebench.engines.bayes.settings import BayesSettings
from cladebench.engines.protocol import Cost, Described, Engine, Task, tiny_matrix
from cladebench.engines.registry import register
from cladebench.formats.stored_matrix import matrix_digest
from cladebench.models.mk import MkModel, mk_characters, refuse_step_matrices
lazy from cladebench.engines.bayes.sampler import sample

_SAMPLER = "cladebench.engines.bayes.sampler"
_LIGHT_ASDSF, _LIGHT_ESS, _LIGHT_PSRF = 0.05, 50.0, 1.1  # the targets for a simulation
_USUAL_SWEEPS = 400  # for each taxon
# What the per-character correction multiplies time and memory by, when cells are missing
_CORRECTION_COST = {"all": 1, "variable": 2, "informative": 6}

# The settings in a methods paragraph
_STATES = {
    "observed": "each character having the states seen in it",
    "highest-symbol": "each character having every state up to its highest symbol",
}
_PRIORS = {
    "gamma-dirichlet": "the default priors of MrBayes 3.2.7",
    "exponential": "the default priors of MrBayes 3.2.2",
}
_CODINGS = {"variable": "variable", "informative": "parsimony-informative"}
_CORRECTIONS = {
    "per-character": " among the taxa scored for each",
    "per-class": ", as if every taxon were scored",
    "binary": ", as if every one were binary and fully scored",
}


class Bayes(Engine[BayesSettings]):
    """Sampling from the posterior under the Mk model."""

    settings_class = BayesSettings
    file_patterns = ("trace-*.log",)
    references = {
        "Lewis 2001": "Lewis PO. 2001. A likelihood approach to estimating phylogeny from discrete "
        "morphological character data. Systematic Biology 50:913-925.",
        "Ronquist et al. 2012": "Ronquist F et al. 2012. MrBayes 3.2: efficient Bayesian "
        "phylogenetic inference and model choice across a large model space. Systematic Biology "
        "61:539-542.",
    }

    def completed(self, matrix: Matrix, coding: Coding | None = None) -> Self:
        """Only the per-character correction takes its coding from the matrix. The others treat
        every taxon as scored, which does more harm under `informative` than under `variable`."""
        settings = self.settings
        if settings.step_matrices == "refuse":
            remedy = "; or, for this method alone, set step_matrices: unordered"
            refuse_step_matrices(matrix, "a Bayesian analysis", remedy)
        if not (settings.coding or coding) and settings.model.correction == "per-character":
            settings = settings.with_coding_of(matrix)
        return type(self)(settings.completed(coding), self.folders)

    def identity(self, matrix: Matrix) -> dict[str, Any]:
        """The per-character correction is the per-class one where it leaves out no taxon."""
        identity, model = super().identity(matrix), self.model
        del identity["step_matrices"]  # it decides only whether there is an analysis
        if model.correction == "per-character" and not model.leaves_out_taxa(matrix):
            identity["correction"] = "per-class"
        return identity

    @property
    def model(self) -> MkModel:
        return self.settings.model

    @property
    def constraints(self) -> ConstraintSettings:
        return self.settings.constraints

    def lighter(self) -> Self:
        """A run of fixed length is left as it is, but for the targets that it is checked by."""
        settings = self.settings
        return self.with_settings(
            runs=2,
            asdsf=max(settings.asdsf, _LIGHT_ASDSF),
            ess=min(settings.ess, _LIGHT_ESS),
            psrf=max(settings.psrf, _LIGHT_PSRF),
        )

    def supports(self) -> list[Support]:
        return [POSTERIOR, POSTERIOR_COMPATIBLE]

    @property
    def all_chains(self) -> int:
        return self.settings.runs * (self.settings.completed().chains or 1)

    def megabytes(self, taxa: int, characters: int, copies: int) -> float:
        """For the samples, and for some copies of the partial likelihoods."""
        samples = self.settings.runs * self.settings.samples_wanted
        return 5e-5 * taxa * samples + 1.2e-4 * taxa * characters * copies

    @classmethod
    @abstractmethod
    def describe_runs(cls, settings: BayesSettings, program: str) -> tuple[str, str | None]:
        """What sampled, and how long each run was, if that was fixed."""

    @classmethod
    def describe(cls, methods: Sequence[Described[BayesSettings]]) -> Iterator[str]:
        for name, given, used in methods:
            settings = given.completed()
            sampler, length = cls.describe_runs(settings, " or ".join(used["program"]))
            targets = (
                "an average standard deviation of split frequencies of at most "
                f"{settings.asdsf:g}, effective sample sizes of at least {settings.ess:g} and "
                f"potential scale reduction factors of at most {settings.psrf:g}"
            )
            until = f"were extended until they had {targets}"
            if length:
                until = f"lasted {length}, and were checked for {targets}"
            rates = "four gamma rate categories" if settings.rates == "gamma" else "equal rates"
            yield (
                f"Bayesian analysis ({name}) used {sampler} and the Mk model (Lewis 2001) with "
                f"{rates}, {_STATES[settings.states]}, and {_PRIORS[settings.priors]}."
            )
            yield "It took any inapplicable cell as missing."
            if kinds := [words for coding, words in _CODINGS.items() if coding in used["coding"]]:
                yield (
                    f"The likelihood was conditioned on characters being {' or '.join(kinds)}"
                    f"{_CORRECTIONS[settings.model.correction]}."
                )
            yield (
                f"Its {settings.runs} independent runs of {counted(settings.chains or 1, 'chain')} "
                f"{until}; the first {settings.burnin:.0%} of each was discarded."
            )
            if False in used.get("converged", ()):
                yield "Not every analysis met those targets."
            if settings.step_matrices == "unordered":
                yield "It took any character with a step matrix as unordered."


@cache
def _compile() -> None:
    NativeBayes(BayesSettings(sweeps=20, runs=2)).run(Task(tiny_matrix()))


@register
class NativeBayes(Bayes):
    """Our own sampler."""

    kernels = _SAMPLER

    @property
    def most_threads(self) -> int:
        return self.settings.runs

    def check(self, matrix: Matrix, constraints: Sequence[Constraint]) -> None:
        mk_characters(matrix, self.settings.states, "all")

    def compile(self) -> None:
        _compile()

    def run(self, task: Task) -> Analysis:
        checkpoint = None
        if task.folder:
            asked = matrix_digest(task.matrix), self.settings, task.constraints, task.seed
            digest = hashlib.sha256(repr((*asked, source_hash(_SAMPLER))).encode()).hexdigest()
            checkpoint = task.folder / f"checkpoint-{digest[:16]}.npz"
        return sample(
            task.matrix, self.settings, task.constraints, task.seed, task.threads, checkpoint
        )

    def cost(self, taxa: int, characters: int, threads: int) -> Cost:
        """The numbers are generous fits to measured jobs."""
        settings = self.settings
        sweeps = settings.sweeps or min(settings.max_sweeps, _USUAL_SWEEPS * taxa)
        seconds = self.all_chains * sweeps * 8e-8 * taxa * (characters + 40)
        factor = 1
        if self.model.correction == "per-character":
            factor = _CORRECTION_COST[settings.coding or "informative"]
        return Cost(factor * seconds, self.megabytes(taxa, characters, factor * threads))

    @classmethod
    def describe_runs(cls, settings: BayesSettings, program: str) -> tuple[str, str | None]:
        return "cladebench's sampler", f"{settings.sweeps:,} sweeps" if settings.sweeps else None
