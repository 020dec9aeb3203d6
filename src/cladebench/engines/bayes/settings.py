"""The settings of a Bayesian method, for our own sampler and for MrBayes."""

from typing import Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from cladebench.core.matrix import Matrix
from cladebench.core.settings import Coding
from cladebench.engines.bayes.coding import coding_of
from cladebench.engines.protocol import EngineChoice
from cladebench.models.mk import Correction, MkModel, Rates, States

_SPLIT_VARIANCE = 0.3  # independent samples meet an ASDSF once they number this over its square
_USUAL_ASDSF = 0.01
_SAMPLES_PER_EFFECTIVE = 4


class BayesSettings(EngineChoice):
    """A Bayesian analysis under the Mk model."""

    type: Literal["bayes"] = "bayes"
    engine: Literal["native", "mrbayes"] = "native"
    """The program that samples."""
    states: States = "observed"
    """A character's number of states: those seen in it (lowest to highest, if ordered), or its
    highest symbol plus one, as in MrBayes."""
    coding: Coding | None = None
    """Which characters could have been collected. Unset: a simulation's `keep`. For a matrix that
    is read, `variable`; but under the per-character correction, `informative` if at most 5% of its
    variable characters are uninformative."""
    correction: Correction | None = None
    """Condition each character on its own states, ordering and scored taxa; on its states and
    ordering, as if every taxon were scored; or as if it were also binary, as MrBayes does. Unset:
    `per-character`, but `binary` for MrBayes, which has no other."""
    step_matrices: Literal["refuse", "unordered"] = "refuse"
    """The Mk model has no costs: refuse characters that have step matrices, or take them as
    unordered in this method alone."""
    rates: Rates = "gamma"
    """Rates among characters: four gamma categories, or one rate."""
    priors: Literal["gamma-dirichlet", "exponential"] = "gamma-dirichlet"
    """MrBayes 3.2.7's priors, or the exponential ones of 3.2.2."""
    runs: int = Field(default=4, ge=2, le=64)
    """Independent runs, each from its own random tree."""
    chains: int | None = Field(default=None, ge=1, le=32)
    """Chains in a run; all but one are heated. Unset: 1, but 4 for MrBayes."""
    heat: float = Field(default=0.1, gt=0, le=10)
    """Chain i, from 0, is heated to the power 1 / (1 + i * heat)."""
    burnin: float = Field(default=0.25, ge=0, le=0.5)
    """The share of each run to discard."""
    asdsf: float = Field(default=0.01, ge=0.002, le=1)
    """Converged needs this average standard deviation of split frequencies, or less."""
    ess: float = Field(default=400, ge=1, le=100_000)
    """Converged needs this effective sample size, summed over runs, for each parameter."""
    psrf: float = Field(default=1.01, gt=1)
    """Converged needs this potential scale reduction factor, or less, for each parameter."""
    sweeps: int | None = Field(default=None, ge=20)
    """Native engine: run exactly this many sweeps, converged or not."""
    max_sweeps: int = Field(default=1_000_000, ge=20)
    """Native engine: give up, marked as unconverged, after this many sweeps."""
    generations: int | None = Field(default=None, ge=1000, le=2_000_000_000)
    """MrBayes: run exactly this many generations, converged or not."""
    max_generations: int = Field(default=20_000_000, ge=1000, le=2_000_000_000)
    """MrBayes: give up, marked as unconverged, after this many generations."""
    sample_every: int | None = Field(default=None, ge=1)
    """MrBayes: generations between samples. Unset: 100, or more in a long fixed run."""
    consensus: Literal["majority", "all-compatible"] = "majority"
    """The consensus written to `consensus.nex` and `splits.tsv`, and drawn."""
    _coding_reason: str = PrivateAttr("")

    @model_validator(mode="after")
    def _engine_can_honour(self) -> Self:
        self.refuse_unless(self.engine == "native", "engine: native", "sweeps", "max_sweeps")
        self.refuse_unless(
            self.engine == "mrbayes",
            "engine: mrbayes",
            "generations",
            "max_generations",
            "sample_every",
        )
        if self.engine == "mrbayes" and self.correction not in (None, "binary"):
            raise ValueError("MrBayes has only correction: binary")
        if (
            self.sample_every
            and (self.generations or self.max_generations) < 10 * self.sample_every
        ):
            raise ValueError("sample_every leaves fewer than 10 samples in a run")
        return self

    def completed(self, coding: Coding | None = None) -> Self:
        """These settings with the unset choices made."""
        native = self.engine == "native"
        return self.model_copy(
            update={
                "coding": self.coding or coding or "variable",
                "correction": self.correction or ("per-character" if native else "binary"),
                "chains": self.chains or (1 if native else 4),
            }
        )

    def with_coding_of(self, matrix: Matrix) -> Self:
        """These settings with the coding that a matrix suggests, and the reason for it."""
        coding, reason = coding_of(matrix)
        chosen = self.model_copy(update={"coding": coding})
        chosen._coding_reason = reason
        return chosen

    @property
    def coding_reason(self) -> str:
        """Why the coding was chosen, if that was from the matrix."""
        return self._coding_reason

    @property
    def model(self) -> MkModel:
        chosen = self.completed()
        assert chosen.coding and chosen.correction
        return MkModel(self.states, chosen.coding, chosen.correction, self.rates)

    @property
    def samples_wanted(self) -> int:
        """The most samples to keep of a run: enough for independent ones to meet the targets."""
        for_splits = _SPLIT_VARIANCE / min(self.asdsf, _USUAL_ASDSF) ** 2
        for_parameters = _SAMPLES_PER_EFFECTIVE * self.ess / self.runs
        return round(max(for_splits, for_parameters) / (1 - self.burnin))
