"""`cladebench clean`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cladebench.core.files import remove
from cladebench.core.words import counted
from cladebench.study.settings import Heading
from cladebench.study.study_file import STUDY_HELP, find_study, read_study_file
from cladebench.workflow.superseded import size_of, superseded


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", help=STUDY_HELP)
    purpose = "delete them, with any files of yours that were set aside"
    parser.add_argument("--yes", action="store_true", help=purpose)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.2f} MB"


def main(arguments: Namespace) -> None:
    root = Path(Heading.of(read_study_file(find_study(arguments.study))).root)
    sizes = {path: size_of(path) for path in superseded(root)}
    if not sizes:
        print(f"Nothing in {root} is superseded.")
        return
    for path, size in sizes.items():
        print(f"{_megabytes(size):>12}  {path}")
    total = f"{counted(len(sizes), 'superseded item')}, {_megabytes(sum(sizes.values()))} in all"
    if arguments.yes:
        for path in sizes:
            remove(path)
        print(f"Deleted {total}.")
    else:
        print(f"There are {total}. To delete them, add --yes.")
