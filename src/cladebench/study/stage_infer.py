"""The stages that analyse matrices: compiling, one method on a batch, and the shared consensus."""

import shutil
from dataclasses import replace
from pathlib import Path

from cladebench.core.analysis import Analysis
from cladebench.core.consensus import shared_consensus
from cladebench.core.names import find_taxa
from cladebench.core.seeds import derive_seed
from cladebench.core.settings import BayesSettings
from cladebench.formats.folders import write_file, write_files
from cladebench.formats.matrices import read_matrix
from cladebench.formats.results import analysis_files, read_analysis, read_versioned_json
from cladebench.study.infer import infer, load_kernels
from cladebench.study.jobs import CombineJob, CompileJob, InferJob
from cladebench.study.outputs import full_files, warnings_about
from cladebench.study.plan import slug
from cladebench.study.questions import Question
from cladebench.study.running import log, working_on
from cladebench.study.settings import FREE, ORIGINAL

_BULKY = ("*.t", "*.p", "*.ckp", "*.ckp~", "*.t~", "*.p~")  # MrBayes's samples, once they are read


def compile_kernels(job: CompileJob, path: Path, threads: int) -> None:
    """Compile an engine once, so that the jobs that need it do not each do so."""
    load_kernels(job.engine, ("symmetric", "bremer") if job.engine == "parsimony" else ())
    write_file(path, "")


def _analyse(job: InferJob, replicate: str, folder: Path, threads: int) -> None:
    source = Path(job.matrices, slug(replicate))
    facts = read_versioned_json(source / "facts.json")
    matrix = replace(read_matrix(source / "matrix.nex"), notes=tuple(facts["notes"]))
    question = Question(job.names, matrix)
    settings = job.settings
    if isinstance(settings, BayesSettings):
        settings = settings.completed(facts["coding"])
    variant = (job.experiment, job.hypothesis)
    purpose = () if variant == (ORIGINAL, FREE) else variant
    seed = derive_seed(job.seed, job.dataset, replicate, job.method, *purpose)
    scratch = Path(job.scratch, slug(replicate))
    if getattr(settings, "engine", None) != "native":
        shutil.rmtree(scratch, ignore_errors=True)
        log(f"the program works in {scratch}")
    matrix = question.changed(job.experiment)
    constraints = question.constraints(settings, *variant)
    analysis = infer(matrix, settings, constraints, seed=seed, threads=threads, folder=scratch)
    for warning in warnings_about(analysis):
        log(warning)
    if job.keep_trees:
        write_files(folder, analysis_files(analysis, question.outgroup, job.keep_trees))
    else:
        write_files(folder, full_files(matrix, analysis, question.outgroup))
    if getattr(settings, "engine", None) == "mrbayes":
        for path in (path for pattern in _BULKY for path in scratch.glob(pattern)):
            path.unlink()


def run(job: InferJob, folder: Path, threads: int) -> None:
    """Give each replicate a folder with its analysis. A variant's one analysis fills the folder."""
    plain = (job.experiment, job.hypothesis) == (ORIGINAL, FREE)
    for replicate in job.replicates:
        with working_on(f"dataset {job.dataset}, matrix {replicate}, method {job.method}"):
            _analyse(job, replicate, folder / slug(replicate) if plain else folder, threads)


def combine(job: CombineJob, folder: Path, threads: int) -> None:
    """Give each replicate a folder with the splits that several methods share."""
    for name in map(slug, job.replicates):
        parts = [read_analysis(Path(part, name), with_trees=False) for part in job.parts]
        consensus = shared_consensus([part.consensus for part in parts])
        supports = {
            key: values for key, values in consensus.supports.items() if key in job.supports
        }
        analysis = Analysis(
            replace(consensus, supports=supports), {"settings": job.settings.model_dump()}
        )
        outgroup = find_taxa([parts[0].summary["outgroup"]], consensus.taxa)[0]
        write_files(folder / name, analysis_files(analysis, outgroup))
