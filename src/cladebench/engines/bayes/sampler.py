"""The native sampler: independent runs, extended until they agree."""

import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint
from cladebench.core.files import atomically
from cladebench.core.matrix import Matrix
from cladebench.core.seeds import derive_seed
from cladebench.core.tree import Forest
from cladebench.core.work import progress
from cladebench.engines.bayes.chain import Run, new_run, new_target
from cladebench.engines.bayes.diagnostics import Samples
from cladebench.engines.bayes.guide import new_guide
from cladebench.engines.bayes.model import Data, lay_out
from cladebench.engines.bayes.run_kernels import advance
from cladebench.engines.bayes.settings import BayesSettings
from cladebench.engines.bayes.workspace import new_work
from cladebench.models.mk import MkCharacters

WARM_UP = 200  # sweeps that tune the moves, before any is sampled
CHECKPOINT_SECONDS = 10.0
_FIRST_CHECK = 500  # sweeps
_GROWTH = 1.25  # of the runs, from one check to the next
_BLOCK_COST = 3e7  # nodes times floats in a call of the kernel: about a second
_NODE_COST = 400  # the work at a node that does not grow with the matrix, as so many floats


class _Scratch(threading.local):
    """Each thread's own workspace, shared by all the runs and chains that it advances."""

    def __init__(
        self,
        characters: MkCharacters,
        data: Data,
        settings: BayesSettings,
        constraints: Sequence[Constraint],
    ) -> None:
        self.work = new_work(data)
        self.guide = new_guide(characters, data)
        self.target = new_target(len(data.tips), settings, constraints)


class Sampler:
    """Runs that advance together. When their samples fill the store, every other one is dropped."""

    def __init__(
        self, matrix: Matrix, settings: BayesSettings, constraints: Sequence[Constraint], seed: int
    ) -> None:
        self.taxa = matrix.taxa
        self.settings = settings = settings.completed()
        model = settings.model
        self.characters = model.characters(matrix)
        self.data = lay_out(self.characters, model)
        self.scratch = _Scratch(self.characters, self.data, settings, constraints)
        patterns = len(self.data.model.weights)
        self.runs = [
            new_run(matrix.taxa, patterns, settings, constraints, derive_seed(seed, "run", run))
            for run in range(settings.runs)
        ]
        self.done, self.every = -WARM_UP, 1
        shape = (settings.runs, settings.samples_wanted, 2 * matrix.n_taxa - 2)
        self.parents, self.lengths = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        self.trace = np.zeros((*shape[:2], 3))

    @property
    def count(self) -> int:
        """Samples in each run."""
        return max(self.done, 0) // self.every

    def _make_room(self, until: int) -> None:
        """Thin the samples until those up to some sweep will fit."""
        while until // self.every > self.trace.shape[1]:
            for store in (self.parents, self.lengths, self.trace):
                for run in store:
                    run[: self.count // 2] = run[1 : self.count : 2]
            self.every *= 2

    def step(self, until: int, pool: ThreadPoolExecutor) -> None:
        """Take every run a block of sweeps nearer to `until`."""
        self._make_room(until)
        floats = self.data.model.width + 2 * self.data.tip_rows.shape[1]  # a row is float64
        cost = len(self.taxa) * (floats + _NODE_COST) * len(self.runs[0].chains)
        until = min(until, self.done + max(1, int(_BLOCK_COST / cost)))

        def go(index: int) -> None:
            stores = self.parents[index], self.lengths[index], self.trace[index]
            own = self.scratch
            arguments = own.target, self.data.model, own.work, own.guide, self.runs[index]
            advance(*arguments, self.done, until, self.every, *stores)

        list(pool.map(go, range(len(self.runs))))
        self.done = until

    def samples(self) -> Samples:
        names = ["log_likelihood", "tree_length", "shape"][: 2 + (self.settings.rates == "gamma")]
        steps = self.every * (1 + np.arange(self.count))
        kept = slice(self.count)
        forests = [
            Forest(self.taxa, parents[kept], lengths[kept])
            for parents, lengths in zip(self.parents, self.lengths, strict=True)
        ]
        traces = [{"step": steps, **dict(zip(names, t[kept].T, strict=False))} for t in self.trace]
        return Samples.after_burnin(forests, traces, self.settings.burnin)

    def _state(self) -> dict[str, np.ndarray]:
        """Views of every array that changes."""
        state = {
            name: getattr(self, name)[:, : self.count] for name in ("parents", "lengths", "trace")
        }
        for index, run in enumerate(self.runs):
            state |= {f"{name}-{index}": getattr(run, name) for name in Run._fields}
        return state

    def save(self, path: Path) -> None:
        with atomically(path) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, position=[self.done, self.every], **self._state())
            file.flush()
            os.fsync(file.fileno())

    def restore(self, path: Path) -> None:
        with np.load(path) as saved:
            self.done, self.every = saved["position"].tolist()
            for name, array in self._state().items():
                array[...] = saved[name]


def sample(
    matrix: Matrix,
    settings: BayesSettings,
    constraints: Sequence[Constraint],
    seed: int,
    threads: int,
    checkpoint: Path | None = None,
) -> Analysis:
    """Sample the posterior.

    `checkpoint` must be particular to these arguments. The run resumes from it if it exists, with
    the result that an uninterrupted run would have had, and removes it on finishing.
    """
    sampler = Sampler(matrix, settings, constraints, seed)
    if checkpoint and checkpoint.exists():
        sampler.restore(checkpoint)
    last = settings.sweeps or settings.max_sweeps
    until = settings.sweeps or min(_FIRST_CHECK, last)
    while until < sampler.done:
        until = min(int(until * _GROWTH), last)
    saved = time.monotonic()
    with (
        progress("Sampling", "sweeps", settings.sweeps) as bar,
        ThreadPoolExecutor(threads) as pool,
    ):
        while True:
            while sampler.done < until:
                sampler.step(until, pool)
                bar.update(max(sampler.done, 0) - bar.n)
                if checkpoint and time.monotonic() - saved > CHECKPOINT_SECONDS:
                    sampler.save(checkpoint)
                    saved = time.monotonic()
            samples = sampler.samples()
            diagnostics = samples.diagnose(settings)
            if diagnostics.converged or until == last:
                break
            del samples
            reached = f"ASDSF {diagnostics.asdsf:.4f}, ESS {diagnostics.least_ess:.0f}"
            bar.set_postfix_str(reached, refresh=False)
            until = min(int(until * _GROWTH), last)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    chosen = {"coding_reason": settings.coding_reason} if settings.coding_reason else {}
    return samples.analysis(diagnostics, sampler.characters, sweeps=until, **chosen)
