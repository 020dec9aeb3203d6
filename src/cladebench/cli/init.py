"""`cladebench init`."""

import re
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cladebench.cli.options import TAXA, add_matrix, matrix_settings, matrix_to_analyse
from cladebench.core.errors import InputError
from cladebench.core.files import write_files
from cladebench.core.source import WORKFLOW
from cladebench.formats.tables import listed_taxa
from cladebench.study.dataset import QuestionSettings
from cladebench.study.first_study import first_study, study_name
from cladebench.study.questions import Question
from cladebench.study.study_file import STUDY_FILE, shipped_studies

_QUESTIONS = {"outgroup": "the taxa on which to root the trees", "focal": "the taxa of interest"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    purpose = f"a shipped study: {', '.join(shipped_studies())} (default: quick)"
    parser.add_argument("--from", dest="source", metavar="NAME", help=purpose)
    add_matrix(parser, "--matrix", "write a study of this matrix, and copy it into DIR")
    for name, purpose in _QUESTIONS.items():
        parser.add_argument(f"--{name}", action="append", default=[], metavar=TAXA, help=purpose)


def _shipped(name: str) -> dict[str, bytes]:
    if name not in shipped_studies():
        raise InputError(f"--from must be one of: {', '.join(shipped_studies())}")
    text = shipped_studies()[name].read_bytes()
    named = (each.decode() for each in re.findall(rb"\bdata/[\w/-]+\.\w+", text))
    return {each: (WORKFLOW / each).read_bytes() for each in named} | {STUDY_FILE: text}


def _of_matrix(arguments: Namespace, changes: dict, asked: dict) -> dict[str, bytes]:
    path, matrix = arguments.matrix, matrix_to_analyse(arguments)
    Question(QuestionSettings(**asked), matrix)
    name = study_name(arguments.folder.resolve().name)
    text = first_study(name, path.name, matrix, changes | asked)
    return {path.name: path.read_bytes(), STUDY_FILE: text.encode()}


def main(arguments: Namespace) -> None:
    changes = matrix_settings(arguments).model_dump(mode="json", exclude_defaults=True)
    asked = {name: listed_taxa(given) for name in _QUESTIONS if (given := vars(arguments)[name])}
    if arguments.matrix and arguments.source:
        raise InputError("give --matrix or --from, not both")
    if not arguments.matrix and (unused := [*changes, *asked]):
        raise InputError(f"--{unused[0].replace('_', '-')} needs --matrix")
    if arguments.matrix:
        files = _of_matrix(arguments, changes, asked)
    else:
        files = _shipped(arguments.source or "quick")
    for name, content in files.items():
        path = arguments.folder / name
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} already exists; move it, or choose another folder")
    write_files(
        arguments.folder, {n: c for n, c in files.items() if not (arguments.folder / n).exists()}
    )
    folder = shlex.quote(str(arguments.folder))
    print(f"Wrote {arguments.folder / STUDY_FILE}. Edit it, then: cd {folder} && cladebench run")
