"""Whether independent runs agree. One code serves the native sampler and MrBayes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.matrix import as_ranges
from cladebench.core.splits import SplitTable, posterior_consensus
from cladebench.core.summary import Diagnostics, SampleSummary
from cladebench.core.tree import Forest
from cladebench.engines.bayes.settings import BayesSettings
from cladebench.models.mk import MkCharacters

_COMMON = 0.1  # a split counts towards the ASDSF once some run has it this often


def effective_size(values: np.ndarray) -> float:
    """The effective size of one run's samples, by Geyer's (1992) initial positive sequence.

    It is never more than the number of samples, which is also the answer for constant values.
    """
    count = len(values)
    if count < 4 or np.ptp(values) == 0:
        return float(count)
    spectrum = np.fft.rfft(values - values.mean(), 2 << count.bit_length())
    covariances = np.fft.irfft(spectrum * spectrum.conj())[:count]
    pairs = covariances[: count // 2 * 2].reshape(-1, 2).sum(axis=1)
    positive = pairs[: np.argmax(np.append(pairs, 0) <= 0)]
    return float(count / max(2 * positive.sum() / covariances[0] - 1, 1))


def scale_reduction(runs: np.ndarray) -> float:
    """Gelman & Rubin's (1992) potential scale reduction factor, for (runs, samples) values."""
    count, length = runs.shape
    within, between = runs.var(axis=1, ddof=1).mean(), runs.mean(axis=1).var(ddof=1)
    if within < 1e-12:
        return 1.0 if between < 1e-12 else 1e6
    return float(np.sqrt((length - 1) / length + (count + 1) / count * between / within))


def split_deviations(forest: Forest, runs: int) -> np.ndarray:
    """The standard deviation between runs of each common split's frequency."""
    counts, length = SplitTable.of(forest).counts_by_run(runs), len(forest) // runs
    common = counts[:, counts.max(axis=0) >= _COMMON * length] / length
    return np.asarray(common.std(axis=0, ddof=1))


@dataclass(frozen=True, eq=False)
class Samples:
    """The samples of all runs after burn-in, run by run. `trace` is as in `Analysis`."""

    forest: Forest
    trace: Mapping[str, np.ndarray]

    @classmethod
    def after_burnin(
        cls, forests: Sequence[Forest], traces: Sequence[Mapping[str, np.ndarray]], burnin: float
    ) -> Samples:
        """Pool runs of equal length."""
        kept = slice(int(burnin * len(forests[0])), None)
        parents = np.concatenate([forest.parents[kept] for forest in forests])
        lengths = np.concatenate([np.asarray(forest.lengths)[kept] for forest in forests])
        trace = {"run": np.repeat(np.arange(len(forests)) + 1, len(parents) // len(forests))}
        trace |= {name: np.concatenate([each[name][kept] for each in traces]) for name in traces[0]}
        return cls(Forest(forests[0].taxa, parents, lengths), trace)

    def diagnose(self, settings: BayesSettings) -> Diagnostics:
        """The diagnostics, and whether they meet the settings' targets."""
        parameters = {
            name: values.reshape(settings.runs, -1)
            for name, values in self.trace.items()
            if name not in ("run", "step")
        }
        ess = {name: sum(map(effective_size, runs)) for name, runs in parameters.items()}
        psrf = {name: scale_reduction(runs) for name, runs in parameters.items()}
        deviations = split_deviations(self.forest, settings.runs)
        asdsf = float(deviations.mean()) if len(deviations) else 0.0
        met = asdsf <= settings.asdsf and min(ess.values()) >= settings.ess
        return Diagnostics(
            converged=bool(met and max(psrf.values()) <= settings.psrf),
            asdsf=asdsf,
            max_sdsf=float(deviations.max(initial=0)),
            ess=ess,
            psrf=psrf,
            samples=len(self.forest),
        )

    def analysis(self, diagnostics: Diagnostics, characters: MkCharacters, **more: Any) -> Analysis:
        """`more` are the fields of `SampleSummary` that only the engine knows."""
        facts = SampleSummary(
            **diagnostics.model_dump(),
            characters_used=len(characters.columns),
            dropped_by_coding=as_ranges(characters.dropped.tolist()),
            **more,
        )
        return Analysis(posterior_consensus(self.forest), facts, self.forest, self.trace)
