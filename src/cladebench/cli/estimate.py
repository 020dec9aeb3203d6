"""`cladebench estimate`."""

from argparse import ArgumentParser, Namespace

from cladebench.cli.options import positive
from cladebench.formats.tables import tsv_lines
from cladebench.study.study_file import STUDY_HELP, find_study, read_study_file
from cladebench.workflow.estimate import Projection, projections
from cladebench.workflow.schedule import Schedule


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", help=STUDY_HELP)
    purpose = "how many to try per dataset (default: %(default)s)"
    parser.add_argument("--matrices", type=positive, default=3, help=purpose)


def _show(row: Projection) -> None:
    rounded = (float(f"{value:.3g}") for value in (row.cpu_hours, row.megabytes))
    print(tsv_lines([[row.dataset, row.step, row.jobs, *rounded]]), end="", flush=True)


def main(arguments: Namespace) -> None:
    study = find_study(arguments.study)
    schedule = Schedule(read_study_file(study), [study])
    schedule.check()
    print(*Projection._fields, sep="\t")
    rows = []
    for row in projections(schedule.plan, arguments.matrices):
        rows.append(row)
        _show(row)
    jobs = sum(row.jobs for row in rows)
    hours, megabytes = sum(row.cpu_hours for row in rows), sum(row.megabytes for row in rows)
    _show(Projection("(all)", "(all)", jobs, hours, megabytes))
