"""`cladebench search` and `cladebench sample`."""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from cladebench.cli.options import matrix_to_analyse, pairs, taxon_names, tell
from cladebench.core.analysis import Analysis
from cladebench.core.constraints import build_constraints
from cladebench.core.errors import EngineError, InputError, concerning
from cladebench.core.names import find_taxa
from cladebench.core.settings import BayesSettings, ParsimonySettings, validated
from cladebench.formats.folders import claim_folder, publish
from cladebench.study.infer import check_matrix, check_program, infer
from cladebench.study.outputs import FILE_PATTERNS, full_files, warnings_about


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    """The settings that the options name."""
    values = {name: getattr(arguments, name) for name in ("engine", *names)}
    values["constraints"] = {
        "require": [taxon_names([clade]) for clade in arguments.require],
        "forbid": [taxon_names([clade]) for clade in arguments.forbid],
        "floating": taxon_names(arguments.floating),
    }
    return {k: v for k, v in values.items() if v is not None} | pairs("--set", arguments.set)


def _analyse(arguments: Namespace, settings: ParsimonySettings | BayesSettings) -> Analysis:
    matrix, out = matrix_to_analyse(arguments), arguments.out
    with concerning("--outgroup"):
        outgroup = find_taxa([arguments.outgroup or matrix.taxa[0]], matrix.taxa)[0]
    constraints = build_constraints(settings.constraints, matrix.taxa)
    check_program(settings)
    with concerning(arguments.matrix):
        check_matrix(matrix, settings, constraints)
    claim_folder(out, FILE_PATTERNS[settings.type])
    native = settings.engine == "native"
    folder = out if native else Path(tempfile.mkdtemp(prefix=f"{settings.engine}-", dir=out))
    try:
        analysis = infer(
            matrix,
            settings,
            constraints,
            seed=arguments.seed,
            threads=arguments.threads,
            folder=folder,
        )
    except EngineError as error:
        raise EngineError(f"{arguments.matrix}: {error}\nIts files and log: {folder}") from None
    files = full_files(matrix, analysis, outgroup)
    for path in () if native else folder.iterdir():
        if path.suffix in (".nex", ".tnt", ".run", ".log"):
            files[f"engine-{path.name}"] = path.read_bytes()
    publish(out, files, FILE_PATTERNS[settings.type])
    if not native:
        shutil.rmtree(folder)
    tell(warnings_about(analysis))
    return analysis


def search(arguments: Namespace) -> None:
    values = _given(arguments, "concavity", "support", "replicates")
    values.setdefault("support", ["symmetric"] if "replicates" in values else [])
    settings = validated(ParsimonySettings, values)
    if "replicates" in values and not settings.resampling:
        raise InputError("--replicates needs --support symmetric, jackknife or bootstrap")
    analysis = _analyse(arguments, settings)
    summary = analysis.summary
    print(
        f"Best score: {summary['score']:.10g}. Trees: {summary['trees']}. "
        f"Groups in their consensus: {len(analysis.reported.splits)}. Results: {arguments.out}"
    )


def sample(arguments: Namespace) -> None:
    values = _given(arguments, "states", "coding", "correction", "ess")
    analysis = _analyse(arguments, validated(BayesSettings, values))
    summary = analysis.summary
    print(
        f"{'Converged' if summary['converged'] else 'NOT CONVERGED'}: ASDSF "
        f"{summary['asdsf']:.4f}, least ESS {min(summary['ess'].values()):.0f}. "
        f"Trees: {summary['samples']}. Groups in their consensus: "
        f"{len(analysis.reported.splits)}. Results: {arguments.out}"
    )
