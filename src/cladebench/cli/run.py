"""`cladebench run`."""

import io
import os
import re
import shlex
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import Any

import psutil
lazy from snakemake.cli import args_to_api, parse_args

from cladebench.cli.watching import Watcher, watched
from cladebench.core.source import WORKFLOW
from cladebench.study.study_file import STUDY_HELP, find_study, read_study_file
from cladebench.workflow.names import ANSWER, REFRESH, REPORT

_SETS_CORES = re.compile(r"-[nkpqFf]*[cj]|--(cores|jobs|profile)")
_OWN_OPTIONS = {
    "--verbose": "show Snakemake's output, which otherwise goes to logs/snakemake.log",
    "--refresh": "recompute the results that another release made",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = f"%(prog)s [STUDY] [{'] ['.join(_OWN_OPTIONS)}] [snakemake options]"
    parser.epilog = f"STUDY is {STUDY_HELP}. Every core is used unless you give --cores."
    for option, purpose in _OWN_OPTIONS.items():
        parser.add_argument(option, action="store_true", help=purpose)


def _with_shipped_profiles(words: Sequence[str]) -> Iterator[str]:
    """The words, with the name of one of our profiles turned into its folder."""
    separate = (
        part
        for word in words
        for part in (word.split("=", 1) if word.startswith("--profile=") else [word])
    )
    previous = ""
    for word in separate:
        profile = WORKFLOW / "profiles" / Path(word).name
        ours = previous == "--profile" and not Path(word).exists() and profile.is_dir()
        yield str(profile) if ours else word
        previous = word


@contextmanager
def _interruptible() -> Iterator[None]:
    """Pass Ctrl-C on to the jobs, and raise it again here, since Snakemake swallows it."""
    interrupted = []

    def interrupt(*_: Any) -> None:
        interrupted.append(True)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.send_signal(signal.SIGINT)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        if interrupted:
            raise KeyboardInterrupt


def _take_study(words: list[str]) -> list[str]:
    """Remove the study from the words: the first, or a YAML file that is no option's value."""
    for index, word in enumerate(words):
        is_value = index and words[index - 1].startswith("-") and "=" not in words[index - 1]
        is_file = word.endswith((".yaml", ".yml")) and not word.startswith("results/")
        if not word.startswith("-") and (index == 0 or (is_file and not is_value)):
            return [words.pop(index)]
    return []


def _fail(watcher: Watcher, named: Sequence[str]) -> None:
    if watcher.locked:
        unlock = shlex.join(["cladebench", "run", *named, "--unlock"])
        sys.exit(
            "Error: this folder is locked, by a study that is running or was killed. If none is "
            f"running, type this and then run again:\n  {unlock}"
        )
    sys.exit(watcher.failure())


def run_study(typed: Sequence[str], folder: Path = Path()) -> None:
    """`folder` is the working folder, as the user would name it."""
    words = [word for word in typed if word not in _OWN_OPTIONS]
    named = _take_study(words)
    study = find_study(named[0] if named else None)
    read_study_file(study)
    if "--refresh" in typed:
        os.environ[REFRESH] = "1"
    given = [f"--snakefile={WORKFLOW / 'Snakefile'}", f"--configfile={study}"]
    if not any(map(_SETS_CORES.match, words)):
        given.append("--cores=all")
    with redirect_stderr(io.StringIO()) as said:  # which profiles it uses, or what is wrong
        try:
            parser, options = parse_args([*given, *_with_shipped_profiles(words)])
        except SystemExit:
            sys.exit(f"Error: {said.getvalue().rpartition('error: ')[2].strip()}")
    with _interruptible(), watched("--verbose" in typed) as watcher:
        succeeded = args_to_api(options, parser)
    if not succeeded:
        _fail(watcher, named)
    if not watcher.ran:
        print(watcher.unshown(), end="", file=sys.stderr)
    elif watcher.root and not (options.targets or options.until or options.omit_from):
        print((watcher.root / ANSWER).read_text("utf-8"), end="")
        print(f"Report: {folder / watcher.root / REPORT}")


def main(arguments: Namespace) -> None:
    run_study(arguments.words)
