"""`cladebench trust`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from pathlib import Path

import psutil

from cladebench.cli import run
from cladebench.cli.init import add_questions, study_of_matrix, write_study
from cladebench.cli.options import add_matrix, positive
from cladebench.core.settings import validated
from cladebench.core.words import counted
from cladebench.study.plan import make_plan
from cladebench.study.study_file import STUDY_FILE, read_study_file
from cladebench.trust.settings import TrustSettings
lazy from cladebench.workflow.estimate import trust_projections

_REAL_ANALYSIS = 10  # it costs about as much as so many simulations
_HARDER = 2  # the simulations may be so many times as slow as the real matrix, which is timed
_LAST_JOBS = 45  # seconds for the figures and the report, which use one core


def add_arguments(parser: ArgumentParser) -> None:
    add_matrix(parser)
    add = parser.add_argument
    purpose = f"the folder in which to write {STUDY_FILE} and run it (default: MATRIX-trust)"
    add("--out", dest="folder", type=Path, metavar="DIR", help=purpose)
    purpose = "simulations for each generator (default: %(default)s)"
    add(
        "--replicates", type=positive, default=TrustSettings().replicates, metavar="N", help=purpose
    )
    cores = len(psutil.Process().cpu_affinity()) if sys.platform == "linux" else os.cpu_count()
    add("--cores", type=positive, default=cores, metavar="N", help="how many to use (default: all)")
    add(
        "--estimate", action="store_true", help="write the study and estimate it, but do not run it"
    )
    add_questions(parser)


def _estimate(cores: int) -> str:
    plan = make_plan(read_study_file(Path(STUDY_FILE)), [Path(STUDY_FILE)])
    [(dataset, _)] = plan.lone_matrices.values()
    with ProcessPoolExecutor(min(cores, len(plan.engines)), get_context("spawn")) as pool:
        rows = list(trust_projections(plan, dataset, 0, pool.map))
    count = sum(len(each.replicates) for each in plan.select(has_tree=True))
    seconds = 3600 * sum(row.cpu_hours for row in rows) * (1 + _REAL_ANALYSIS / count)
    minutes = (seconds / min(cores, len(plan.engines) * len(plan.datasets)) + _LAST_JOBS) / 60
    return (
        f"Estimate: {count} simulations by {counted(len(plan.engines), 'method')} take about "
        f"{round(minutes)} to {round(_HARDER * minutes)} minutes on {counted(cores, 'core')}, and "
        f"{sum(row.megabytes for row in rows):.0f} MB."
    )


def main(arguments: Namespace) -> None:
    validated(TrustSettings, {"replicates": arguments.replicates})
    arguments.folder = arguments.folder or Path(f"{arguments.matrix.stem}-trust")
    advice = ". To change that study, edit it, and type there: cladebench run"
    write_study(arguments.folder, study_of_matrix(arguments, arguments.replicates), advice)
    print(f"Wrote {arguments.folder / STUDY_FILE}. Timing one short analysis by each method.")
    sys.stdout.flush()
    with chdir(arguments.folder):
        print(_estimate(arguments.cores), flush=True)
        if not arguments.estimate:
            run.run_study([STUDY_FILE, f"--cores={arguments.cores}"], arguments.folder)
