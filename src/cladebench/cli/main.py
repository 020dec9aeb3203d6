"""The command line. Nothing heavy is imported until a command needs it."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Any, cast

from cladebench.core.errors import CladebenchError, explain

_CHANGES = {
    "ordered": "treat these characters as ordered, like '1-5 9' or all",
    "unordered": "treat these characters as unordered",
    "exclude": "leave these characters out",
    "include": "use these characters although the file excludes them",
}
_TAXA = "TAXON,..."


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _command(commands: Any, name: str, module: str, purpose: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=purpose, description=purpose, allow_abbrev=False
    )
    parser.set_defaults(module=module, command=name)
    return parser


def _add_matrix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("matrix", type=Path, help="a NEXUS, TNT, PHYLIP, CSV or TSV file")
    add = parser.add_argument_group("changes to the file's assumptions").add_argument
    for name, purpose in _CHANGES.items():
        add(f"--{name}", action="append", default=[], metavar="RANGES", help=purpose)
    add("--weight", action="append", default=[], metavar="RANGES=W", help="weight characters")
    add("--delete", action="append", default=[], metavar=_TAXA, help="leave taxa out")
    add("--restore", action="append", default=[], metavar=_TAXA, help="undo the file's deletion")


def _add_inference(parser: argparse.ArgumentParser, outside: str) -> None:
    _add_matrix(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add("--seed", type=int, default=1, help="default: 1")
    add("--threads", type=_positive, default=1, help="default: 1; it does not change the results")
    add("--engine", choices=("native", outside), help="default: native")
    add("--outgroup", metavar="TAXON", help="default: the first taxon")
    for name, purpose in (
        ("require", "a clade that every tree must have"),
        ("forbid", "a clade that no tree may have"),
        ("floating", "taxa that may fall inside or outside those clades"),
    ):
        add(f"--{name}", action="append", default=[], metavar=_TAXA, help=purpose)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="any setting of a method")


def _add_study_commands(commands: Any) -> None:
    study = "a study file, its folder, or the name of a shipped study (default: study.yaml)"
    run = _command(commands, "run", "studies", "run a study, with results in this folder")
    run.usage = "%(prog)s [STUDY] [snakemake options]"
    run.epilog = f"STUDY is {study}. Every core is used unless you give --cores."
    add = _command(commands, "init", "studies", "write a commented study to edit").add_argument
    add("folder", type=Path, metavar="DIR")
    add("--from", dest="source", default="quick", metavar="NAME", help="a shipped study")
    add = _command(commands, "estimate", "studies", "project a study's CPU and disk").add_argument
    add("study", nargs="?", help=study)
    add("--matrices", type=_positive, default=3, help="how many to try per dataset (default: 3)")


def _add_analysis_commands(commands: Any) -> None:
    parser = _command(commands, "inspect", "inspection", "say what was read from a matrix file")
    _add_matrix(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")

    parser = _command(commands, "search", "inference", "find the most parsimonious trees")
    _add_inference(parser, "tnt")
    add, supports = parser.add_argument, ("symmetric", "jackknife", "bootstrap", "bremer")
    add("--concavity", type=float, metavar="K", help="implied weights (default: equal weights)")
    add(
        "--support",
        action="append",
        choices=supports,
        help="may be repeated (default: none, or symmetric with --replicates)",
    )
    add("--replicates", type=_positive, metavar="N", help="of each resampling (default: 1000)")

    parser = _command(commands, "sample", "inference", "sample trees under the Mk model")
    _add_inference(parser, "mrbayes")
    add = parser.add_argument
    add("--states", choices=("observed", "highest-symbol"), help="default: observed")
    add("--coding", choices=("all", "variable", "informative"), help="default: variable")
    add("--correction", choices=("per-class", "binary"), help="default: per-class, if native")
    add("--ess", type=float, metavar="N", help="effective sample size to reach (default: 400)")

    add = _command(commands, "score", "scoring", "compare trees with a reference").add_argument
    add("trees", type=Path, help="a Newick, NEXUS or TNT file")
    add("--reference", type=Path, required=True, metavar="TREE", help="a file with one tree")
    add("--matrix", type=Path, help="the matrix whose rows a TNT tree's numbers stand for")

    parser = _command(commands, "influence", "influence", "rank characters on two tree samples")
    _add_matrix(parser)
    add = parser.add_argument
    add("trees_a", help="trees with lengths: a file, a folder from sample, or 'a.run*.t' in quotes")
    add("trees_b", help="the same for the other hypothesis")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add("--burnin", type=float, help="share to discard (default: 0.25 of MrBayes files, else 0)")
    add("--trees", type=_positive, default=1000, help="most to use of each side (default: 1000)")
    add("--focal", action="append", default=[], metavar=_TAXA, help="taxa whose states to list")


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="cladebench",
        description="Compare tree-inference methods on morphological characters, and find out "
        "why they disagree.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    _add_study_commands(commands)
    _add_analysis_commands(commands)
    if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
        return parser.parse_args(["run"], argparse.Namespace(words=list(words[1:])))
    arguments = parser.parse_args(words)
    if arguments.version:
        from importlib.metadata import version

        print(f"cladebench {version('cladebench')}")
        parser.exit()
    if "command" not in arguments:
        parser.error("give a command")
    return arguments


def main(words: Sequence[str] | None = None) -> None:
    arguments = _parse(sys.argv[1:] if words is None else list(words))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small for more
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        getattr(import_module(f"cladebench.cli.{arguments.module}"), arguments.command)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (CladebenchError, OSError, MemoryError) as error:
        sys.exit(f"Error: {explain(error)}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
