"""What `cladebench search` and `cladebench sample` share."""

import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from cladebench.cli.options import (
    TAXA,
    add_matrix,
    add_out,
    matrix_to_analyse,
    pairs,
    positive,
    tell,
)
from cladebench.cli.setting_options import add_settings, given_settings
from cladebench.core.constraints import build_constraints
from cladebench.core.errors import EngineError, concerning
from cladebench.engines.infer import infer
from cladebench.engines.protocol import MethodSettings, Task
from cladebench.engines.registry import engine_for
from cladebench.figures.analysis_folder import TaxonChoices, folder_files, folder_patterns
from cladebench.formats.folders import claim_folder, publish
from cladebench.formats.tables import listed_taxa

_CONSTRAINTS = {
    "require": "a clade that every tree must have",
    "forbid": "a clade that no tree may have",
    "floating": "taxa that may fall inside or outside those clades",
}
_KEPT = (".nex", ".tnt", ".run", ".log")  # of an outside program's files


def add_inference(parser: ArgumentParser, settings: type[MethodSettings], *names: str) -> None:
    """The options of any analysis, and one for each of some settings."""
    add_matrix(parser)
    add_out(parser)
    add = parser.add_argument
    add("--seed", type=int, default=Task.seed, help="default: %(default)s")
    threads = "default: %(default)s; it does not change the results"
    add("--threads", type=positive, default=Task.threads, help=threads)
    add("--outgroup", action="append", default=[], metavar=TAXA, help="default: the first taxon")
    prune = "taxa to leave out of reduced.nex; default: any wildcards that are found"
    add("--prune", action="append", default=[], metavar=TAXA, help=prune)
    add("--no-figure", action="store_true", help="leave out tree.pdf, which saves under a second")
    for name, purpose in _CONSTRAINTS.items():
        add(f"--{name}", action="append", default=[], metavar=TAXA, help=purpose)
    add_settings(parser, settings, *names)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="any setting of a method")


def method_values(arguments: Namespace, *names: str) -> dict[str, Any]:
    """The settings that the options give."""
    constraints = {
        "require": [listed_taxa([clade]) for clade in arguments.require],
        "forbid": [listed_taxa([clade]) for clade in arguments.forbid],
        "floating": listed_taxa(arguments.floating),
    }
    values = given_settings(arguments, *names) | {"constraints": constraints}
    return values | pairs("--set", arguments.set)


def analyse(arguments: Namespace, settings: MethodSettings) -> None:
    """Run a method on the matrix, write its files, and say how it went."""
    matrix, out = matrix_to_analyse(arguments), arguments.out
    engine = engine_for(settings).completed(matrix)
    choices = TaxonChoices.named(matrix.taxa, arguments.outgroup, arguments.prune)
    constraints = build_constraints(engine.constraints, matrix.taxa)
    engine.programs()
    with concerning(arguments.matrix):
        engine.check(matrix, constraints)
    claim_folder(out, folder_patterns(engine))
    folder = Path(tempfile.mkdtemp(prefix=f"{engine.name}-", dir=out)) if engine.outside else out
    task = Task(matrix, constraints, arguments.seed, arguments.threads, folder)
    try:
        analysis = engine.checked(task, infer(engine, task))
    except EngineError as error:
        raise EngineError(f"{arguments.matrix}: {error}\nIts files and log: {folder}") from None
    files, notes = folder_files(engine, task, analysis, choices, not arguments.no_figure)
    if engine.outside:
        kept = (path for path in folder.iterdir() if path.suffix in _KEPT)
        files |= {f"engine-{path.name}": path.read_bytes() for path in kept}
    publish(out, files, folder_patterns(engine))
    if engine.outside:
        shutil.rmtree(folder)
    tell([*analysis.facts.warnings(), *notes])
    groups = len(analysis.reported.splits)
    print(f"{analysis.facts.headline()} Groups in their consensus: {groups}. Results: {out}")
