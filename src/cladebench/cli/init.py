"""`cladebench init`."""

import re
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cladebench.cli.options import TAXA, add_matrix, matrix_settings, matrix_to_analyse
from cladebench.core.errors import InputError, concerning
from cladebench.core.files import write_files
from cladebench.core.source import WORKFLOW
from cladebench.formats.tables import listed_taxa
from cladebench.study.dataset import QuestionSettings
from cladebench.study.first_study import first_study, study_name
from cladebench.study.questions import Question
from cladebench.study.study_file import STUDY_FILE, shipped_studies
lazy from cladebench.simulate.fitting import check_fittable

_QUESTIONS = {"outgroup": "the taxa on which to root the trees", "focal": "the taxa of interest"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    purpose = f"a shipped study: {', '.join(shipped_studies())} (default: quick)"
    parser.add_argument("--from", dest="source", metavar="NAME", help=purpose)
    add_matrix(parser, "--matrix", "write a study of this matrix, and copy it into DIR")
    add_questions(parser)


def add_questions(parser: ArgumentParser) -> None:
    for name, purpose in _QUESTIONS.items():
        parser.add_argument(f"--{name}", action="append", default=[], metavar=TAXA, help=purpose)


def _shipped(name: str) -> dict[str, bytes]:
    if name not in shipped_studies():
        raise InputError(f"--from must be one of: {', '.join(shipped_studies())}")
    text = shipped_studies()[name].read_bytes()
    named = (each.decode() for each in re.findall(rb"\bdata/[\w/-]+\.\w+", text))
    return {each: (WORKFLOW / each).read_bytes() for each in named} | {STUDY_FILE: text}


def _given(arguments: Namespace) -> tuple[dict[str, Any], dict[str, Any]]:
    """The changes to the matrix file, and the questions about it."""
    changes = matrix_settings(arguments).model_dump(mode="json", exclude_defaults=True)
    asked = {name: listed_taxa(given) for name in _QUESTIONS if (given := vars(arguments)[name])}
    return changes, asked


def study_of_matrix(arguments: Namespace, replicates: int | None = None) -> dict[str, bytes]:
    """The files of a study of `arguments.matrix`. With `replicates`, it measures trust."""
    path, matrix, (changes, asked) = (
        arguments.matrix,
        matrix_to_analyse(arguments),
        _given(arguments),
    )
    Question(QuestionSettings(**asked), matrix)
    if replicates:
        with concerning(path):
            check_fittable(matrix)
    name = study_name(arguments.folder.resolve().name)
    text = first_study(name, path.name, matrix, changes | asked, replicates)
    return {path.name: path.read_bytes(), STUDY_FILE: text.encode()}


def write_study(folder: Path, files: Mapping[str, bytes], advice: str = "") -> None:
    """Write a study's files, unless that would replace any that differ."""
    for name, content in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise InputError(
                f"{folder / name} already exists; move it, or choose another folder{advice}"
            )
    write_files(folder, {n: c for n, c in files.items() if not (folder / n).exists()})


def main(arguments: Namespace) -> None:
    if arguments.matrix and arguments.source:
        raise InputError("give --matrix or --from, not both")
    if not arguments.matrix and (unused := [name for each in _given(arguments) for name in each]):
        raise InputError(f"--{unused[0].replace('_', '-')} needs --matrix")
    if arguments.matrix:
        write_study(arguments.folder, study_of_matrix(arguments))
    else:
        write_study(arguments.folder, _shipped(arguments.source or "quick"))
    folder = shlex.quote(str(arguments.folder))
    print(f"Wrote {arguments.folder / STUDY_FILE}. Edit it, then: cd {folder} && cladebench run")
