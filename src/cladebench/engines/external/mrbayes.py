"""MrBayes as an engine."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cladebench.core.analysis import Analysis
from cladebench.core.constraints import Constraint
from cladebench.core.errors import EngineError, InputError
from cladebench.core.matrix import Matrix, as_ranges
from cladebench.core.seeds import derive_seed, program_seed
from cladebench.core.settings import BayesSettings
from cladebench.core.tree import Forest
from cladebench.core.work import progress
from cladebench.engines.bayes.diagnostics import Samples, samples_wanted
from cladebench.engines.external.programs import (
    LOG,
    find_program,
    named_safely,
    reading_output,
    run_program,
    safe_names,
    weights_as_copies,
)
from cladebench.formats.folders import write_file
from cladebench.formats.matrix_writers import nexus_data
from cladebench.formats.samples import read_mrbayes_run
from cladebench.models.mk import MkCharacters, mk_characters

_WEEK = 7 * 86_400
_FIRST_SAMPLES = 500


def locate(settings: BayesSettings) -> str:
    advice = "Install MrBayes (apt install mrbayes, or envs/mrbayes.yaml), or use engine: native"
    return find_program(settings.program or "mb", advice)


def checked_characters(matrix: Matrix, settings: BayesSettings) -> MkCharacters:
    """The characters to give MrBayes, once it is known to be able to take them."""
    characters = mk_characters(matrix, settings.states, str(settings.coding))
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


def _read_runs(folder: Path, taxa: tuple[str, ...], settings: BayesSettings, last: int) -> Samples:
    forests, traces = [], []
    with reading_output("MrBayes"):
        for run in range(1, settings.runs + 1):
            path = folder / f"out.run{run}.t"
            forest, trace = read_mrbayes_run(path, safe_names(len(taxa)), samples_wanted(settings))
            if not trace or len(forest) < 4 or trace["step"][-1] < 0.9 * last:
                raise EngineError(f"MrBayes left too few samples in {path.name}")
            forests.append(Forest(taxa, forest.parents, forest.lengths))
            traces.append(trace)
        return Samples.after_burnin(forests, traces, settings.burnin)


def sample(
    matrix: Matrix,
    settings: BayesSettings,
    constraints: Sequence[Constraint],
    seed: int,
    folder: Path,
) -> Analysis:
    """Run MrBayes in an empty folder, extending its runs until they agree."""
    program = locate(settings)
    check_constraints(constraints, matrix.n_taxa)
    characters = checked_characters(matrix, settings)
    last = settings.generations or settings.max_generations
    usual = max(100, (settings.generations or 0) // samples_wanted(settings))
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
            write_file(folder / "job.nex", script(data, [*commands, chain]))
            run_program([program, "job.nex"], folder, settings.time_limit or _WEEK)
            bar.update(until - done)
            samples = _read_runs(folder, matrix.taxa, settings, until)
            summary = samples.diagnose(settings)
            if summary["converged"] or until == last:
                break
            done, until = until, min(2 * until, last)
    version = re.search(rb"MrBayes v?(\d\S*)", (folder / LOG).read_bytes())
    summary |= {
        "generations": until,
        "program": f"MrBayes {version[1].decode()}" if version else "MrBayes",
    }
    return samples.analysis(summary, characters)
