"""`cladebench run`, `init` and `estimate`."""

import re
import shlex
import sys
from argparse import Namespace
from itertools import pairwise
from pathlib import Path

from cladebench.core.errors import InputError
from cladebench.core.source import WORKFLOW
from cladebench.formats.folders import write_file

STUDY_FILE = "study.yaml"
_SETS_CORES = re.compile(r"-[nkpqFf]*[cj]|--(cores|jobs|profile)")


def _shipped() -> dict[str, Path]:
    studies = sorted((WORKFLOW / "config" / "studies").glob("*.yaml"))
    return {"quick": WORKFLOW / "config" / "config.yaml"} | {path.stem: path for path in studies}


def _find_study(written: str | None) -> Path:
    path = Path(written or ".")
    path = path / STUDY_FILE if path.is_dir() else path
    found = path if path.is_file() else _shipped().get(written or "")
    if found is None:
        raise InputError(
            f"there is no study file {path}. Write one with `cladebench init DIR`, or name a "
            f"shipped study: {', '.join(_shipped())}"
        )
    return found.absolute()


def init(arguments: Namespace) -> None:
    if arguments.source not in _shipped():
        raise InputError(f"--from must be one of: {', '.join(_shipped())}")
    text = _shipped()[arguments.source].read_bytes()
    named = (name.decode() for name in re.findall(rb"\bdata/[\w/-]+\.\w+", text))
    files = {name: (WORKFLOW / name).read_bytes() for name in named} | {STUDY_FILE: text}
    for name, content in files.items():
        path = arguments.folder / name
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} already exists; move it, or choose another folder")
    for name, content in files.items():
        write_file(arguments.folder / name, content)
    folder = shlex.quote(str(arguments.folder))
    print(f"Wrote {arguments.folder / STUDY_FILE}. Edit it, then: cd {folder} && cladebench run")


def run(arguments: Namespace) -> None:
    from snakemake.cli import main as snakemake

    from cladebench.study.preflight import read_study_file

    words = list(arguments.words)
    study = _find_study(words.pop(0) if words and not words[0].startswith("-") else None)
    read_study_file(study)
    for index, (option, value) in enumerate(pairwise(words), 1):
        profile = WORKFLOW / "profiles" / Path(value).name
        if option == "--profile" and not Path(value).exists() and profile.is_dir():
            words[index] = str(profile)
    cores = [] if any(map(_SETS_CORES.match, words)) else ["--cores=all"]
    try:
        snakemake(
            [f"--snakefile={WORKFLOW / 'Snakefile'}", f"--configfile={study}", *cores, *words]
        )
    except SystemExit as end:
        if end.code and any(Path(".snakemake", "locks").glob("*")):
            named = arguments.words[: len(arguments.words) - len(words)]
            unlock = shlex.join(["cladebench", "run", *named, "--unlock"])
            print(
                "This folder is locked, by a study that is running or was killed. If none is "
                f"running, type this and then run again:\n  {unlock}",
                file=sys.stderr,
            )
        raise


def estimate(arguments: Namespace) -> None:
    from cladebench.formats.tables import tsv_lines
    from cladebench.study.estimate import Cost, costs
    from cladebench.study.preflight import read_study_file

    def show(cost: Cost) -> None:
        rounded = (float(f"{value:.3g}") for value in cost[3:])
        print(tsv_lines([[*cost[:3], *rounded]]), end="", flush=True)

    study = _find_study(arguments.study)
    found: list[Cost] = []
    for cost in costs(read_study_file(study), [study], arguments.matrices):
        if not found:
            print(*Cost._fields, sep="\t")
        found.append(cost)
        show(cost)
    jobs, hours, megabytes = (sum(column) for column in list(zip(*found, strict=True))[2:])
    show(Cost("(all)", "(all)", jobs, hours, megabytes))
