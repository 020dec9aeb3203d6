"""`cladebench init`."""

import re
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cladebench.core.errors import InputError
from cladebench.core.files import write_files
from cladebench.core.source import WORKFLOW
from cladebench.study.study_file import STUDY_FILE, shipped_studies


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    purpose = f"a shipped study: {', '.join(shipped_studies())} (default: %(default)s)"
    parser.add_argument("--from", dest="source", default="quick", metavar="NAME", help=purpose)


def main(arguments: Namespace) -> None:
    if arguments.source not in shipped_studies():
        raise InputError(f"--from must be one of: {', '.join(shipped_studies())}")
    text = shipped_studies()[arguments.source].read_bytes()
    named = (name.decode() for name in re.findall(rb"\bdata/[\w/-]+\.\w+", text))
    files = {name: (WORKFLOW / name).read_bytes() for name in named} | {STUDY_FILE: text}
    for name, content in files.items():
        path = arguments.folder / name
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} already exists; move it, or choose another folder")
    write_files(arguments.folder, files)
    folder = shlex.quote(str(arguments.folder))
    print(f"Wrote {arguments.folder / STUDY_FILE}. Edit it, then: cd {folder} && cladebench run")
