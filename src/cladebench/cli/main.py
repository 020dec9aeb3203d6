"""The command line. A command's module is imported only when it is asked for."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import cast
lazy from importlib.metadata import version

from cladebench.core.errors import CladebenchError, explain
from cladebench.core.startup import spare_the_collector

# Each has a module of its name, with the functions `add_arguments` and `main`.
COMMANDS = {
    "run": "run a study, with results in this folder",
    "init": "write a commented study to edit",
    "trust": "measure how far the trees of a matrix can be trusted",
    "estimate": "project a study's CPU and disk",
    "clean": "list, or delete, a study's superseded results",
    "inspect": "say what was read from a matrix file",
    "search": "find the most parsimonious trees",
    "length": "score given trees by parsimony",
    "sample": "sample trees under the Mk model",
    "draw": "draw a tree file or an analysis as PDF, SVG or PNG",
    "score": "compare trees with a reference",
    "influence": "rank characters on two tree samples",
}


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="cladebench",
        description="Compare tree-inference methods on morphological characters, and find out "
        "why they disagree.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name in words[:1]:
            module = import_module(f"cladebench.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    if "run" in words[:1] and not {"-h", "--help"} & set(words):  # the options are Snakemake's
        return parser.parse_args(["run"], argparse.Namespace(words=list(words[1:])))
    arguments = parser.parse_args(words)
    if arguments.version:
        print(f"cladebench {version('cladebench')}")
        parser.exit()
    if "main" not in arguments:
        parser.error("give a command")
    return arguments


def main(words: Sequence[str] | None = None) -> None:
    spare_the_collector()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small for more
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"Caution: {message}\n"
    try:
        arguments = _parse(sys.argv[1:] if words is None else list(words))
        arguments.main(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (CladebenchError, OSError, MemoryError) as error:
        sys.exit(f"Error: {explain(error)}")
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
