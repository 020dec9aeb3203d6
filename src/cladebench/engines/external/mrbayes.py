"""MrBayes as an engine."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint
from cladebench.core.errors import EngineError, InputError
from cladebench.core.files import write_file
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.seeds import derive_seed, program_seed
from cladebench.core.source import WORKFLOW
from cladebench.core.work import progress
from cladebench.engines.bayes.engine import Bayes
from cladebench.engines.bayes.settings import BayesSettings
from cladebench.engines.external.programs import (
    LOG,
    find_program,
    named_safely,
    reading_output,
    run_program,
    safe_names,
    weights_as_copies,
)
from cladebench.engines.protocol import Cost, Task
from cladebench.engines.registry import register
from cladebench.formats.matrix_writers import nexus_data
from cladebench.formats.samples import read_mrbayes_run
from cladebench.models.mk import MkCharacters
lazy from cladebench.engines.bayes.diagnostics import Samples

_WEEK = 7 * 86_400
_FIRST_SAMPLES = 500
_BULKY = ("*.t", "*.p", "*.ckp", "*.ckp~", "*.t~", "*.p~")  # its samples, once they are read
_USUAL_GENERATIONS = 40_000  # for each taxon
_BOILERPLATE = re.compile(  # what it prints after the cause of any error
    "Deleting previously defined|The error occurred when reading|in the file '|Returning execution"
    '|Error in command "Execute"|Will exit with signal|If you want control|use .mb -i'
)


def checked_characters(matrix: Matrix, settings: BayesSettings) -> MkCharacters:
    """The characters to give MrBayes, once it is known to be able to take them."""
    characters = settings.model.characters(matrix)
    too_many = characters.states > np.where(characters.ordered, 6, 10)
    if too_many.any():
        raise InputError(
            "MrBayes allows 10 states, or 6 when ordered, and these characters have more: "
            f"{as_ranges(characters.columns[too_many].tolist())}. "
            "Use engine: native, or exclude them"
        )
    if not len(characters.columns):
        raise InputError(f"no character is left for MrBayes under coding: {settings.coding}")
    return characters


def model_script(
    characters: MkCharacters, settings: BayesSettings, constraints: Sequence[Constraint], seed: int
) -> tuple[str, list[str]]:
    """A DATA block, and the commands that set up the model."""
    matrix = weights_as_copies(characters.cells, characters.ordered, characters.weights)
    seeds = f"seed={program_seed(seed)} swapseed={program_seed(seed, 'swap')}"
    commands = [f"set autoclose=yes nowarnings=yes precision=9 {seeds}"]
    if matrix.ordered.any():
        ordered = as_ranges(np.flatnonzero(matrix.ordered).tolist())
        commands.append(f"ctype ordered: {ordered}")
        if not matrix.ordered.all():  # or MrBayes merges equal columns, whatever their ordering
            unordered = as_ranges(np.flatnonzero(~matrix.ordered).tolist())
            commands += [f"partition kinds = 2: {unordered}, {ordered}", "set partition=kinds"]
    commands.append(f"lset applyto=(all) coding={settings.coding} rates={settings.rates}")
    priors = ("exp(10)", 2) if settings.priors == "exponential" else ("gammadir(1,0.1,1,1)", 1)
    commands.append(
        f"prset applyto=(all) brlenspr=unconstrained:{priors[0]} shapepr=exp({priors[1]})"
    )
    n = matrix.n_taxa
    for index, constraint in enumerate(constraints):
        inside, outside = named_safely(constraint.inside, n), named_safely(constraint.outside, n)
        if not constraint.required:
            commands.append(f"constraint c{index} negative = {inside}")
        elif (constraint.inside | constraint.outside).bit_count() < n:
            commands.append(f"constraint c{index} partial = {inside} : {outside}")
        else:
            commands.append(f"constraint c{index} = {inside}")
    if constraints:
        names = ",".join(f"c{index}" for index in range(len(constraints)))
        commands.append(f"prset applyto=(all) topologypr=constraints({names})")
    return nexus_data(matrix), commands


def check_constraints(constraints: Sequence[Constraint], n_taxa: int) -> None:
    for constraint in constraints:
        if (
            not constraint.required
            and (constraint.inside | constraint.outside).bit_count() < n_taxa
        ):
            raise InputError(
                f"MrBayes cannot forbid a clade that has floating taxa ({constraint.name}); "
                "use engine: native"
            )


def script(data: str, commands: Sequence[str]) -> str:
    return data + "".join(f"{line};\n" for line in ("BEGIN MRBAYES", *commands, "END"))


def run_script(program: Path | str, text: str, folder: Path, time_limit: float) -> None:
    """Have MrBayes execute a script in a folder."""
    write_file(folder / "job.nex", text)
    run_program([program, "job.nex"], folder, time_limit, boilerplate=_BOILERPLATE)


def _read_runs(
    folder: Path, taxa: tuple[str, ...], settings: BayesSettings, last: int, every: int
) -> Samples:
    forests, traces = [], []
    with reading_output("MrBayes"):
        for run in range(1, settings.runs + 1):
            path = folder / f"out.run{run}.t"
            forest, trace = read_mrbayes_run(path, safe_names(len(taxa)), settings.samples_wanted)
            if not trace or len(forest) < 4 or trace["step"][-1] < 0.9 * last:
                raise EngineError(f"MrBayes left too few samples in {path.name}")
            # It also samples its last generation, on the grid or not. Tracer needs even steps.
            kept = np.flatnonzero(trace["step"] % every == 0)
            forests.append(replace(forest.take(kept), taxa=taxa))
            traces.append({name: values[kept] for name, values in trace.items()})
        return Samples.after_burnin(forests, traces, settings.burnin)


def sample(
    matrix: Matrix,
    settings: BayesSettings,
    constraints: Sequence[Constraint],
    seed: int,
    folder: Path,
    program: Path | str = "mb",
) -> Analysis:
    """Run MrBayes in an empty folder, extending its runs until they agree."""
    check_constraints(constraints, matrix.n_taxa)
    characters = checked_characters(matrix, settings)
    last = settings.generations or settings.max_generations
    usual = max(100, (settings.generations or 0) // settings.samples_wanted)
    every = settings.sample_every or min(usual, last // 20)
    last -= 0 if settings.generations else last % every
    until = settings.generations or min(_FIRST_SAMPLES * every, last)
    done = 0
    with progress("MrBayes", "generations", settings.generations) as bar:
        while True:
            chain = (
                f"mcmc ngen={until} nruns={settings.runs} nchains={settings.chains} "
                f"temp={settings.heat:f} samplefreq={every} printfreq={until} mcmcdiagn=no "
                f"checkfreq={until} "
                f"append={'yes' if done else 'no'} filename=out"
            )
            # Each extension gets new seeds, or it would replay the same random numbers.
            data, commands = model_script(
                characters, settings, constraints, derive_seed(seed, done)
            )
            run_script(
                program, script(data, [*commands, chain]), folder, settings.time_limit or _WEEK
            )
            bar.update(until - done)
            samples = _read_runs(folder, matrix.taxa, settings, until, every)
            diagnostics = samples.diagnose(settings)
            if diagnostics.converged or until == last:
                break
            done, until = until, min(2 * until, last)
    version = re.search(rb"MrBayes v?(\d\S*)", (folder / LOG).read_bytes())
    named = f"MrBayes {version[1].decode()}" if version else "MrBayes"
    return samples.analysis(diagnostics, characters, generations=until, program=named)


@register
class MrBayes(Bayes):
    """MrBayes 3.2.7."""

    name = "mrbayes"
    outside = True

    @property
    def environment(self) -> Path | None:
        return None if self.settings.program else WORKFLOW / "envs" / "mrbayes.yaml"

    def programs(self) -> list[Path]:
        advice = "Install MrBayes (apt install mrbayes, or --sdm conda), or use engine: native"
        return [find_program(self.settings.program or "mb", self.folders, advice)]

    def check(self, matrix: Matrix, constraints: Sequence[Constraint]) -> None:
        checked_characters(matrix, self.settings)
        check_constraints(constraints, matrix.n_taxa)

    def run(self, task: Task) -> Analysis:
        assert task.folder is not None
        [program] = self.programs()
        found = sample(
            task.matrix, self.settings, task.constraints, task.seed, task.folder, program
        )
        for pattern in _BULKY:
            for path in task.folder.glob(pattern):
                path.unlink()
        return found

    def cost(self, taxa: int, characters: int, threads: int) -> Cost:
        settings = self.settings
        usual = min(settings.max_generations, _USUAL_GENERATIONS * taxa)
        proposals = self.all_chains * (settings.generations or usual)
        seconds = proposals * 1.5e-8 * taxa * (characters + 20)
        return Cost(seconds, self.megabytes(taxa, characters, 2 * self.all_chains))

    @classmethod
    def describe_runs(cls, settings: BayesSettings, program: str) -> tuple[str, str | None]:
        length = f"{settings.generations:,} generations" if settings.generations else None
        return f"{program} (Ronquist et al. 2012)", length
