"""`cladebench search`."""

from argparse import ArgumentParser, Namespace

from cladebench.cli.inference import add_inference, analyse, method_values
from cladebench.core.errors import InputError
from cladebench.core.settings import validated
from cladebench.engines.parsimony.settings import CRITERION_SETTINGS, ParsimonySettings

_OPTIONS = ("engine", *CRITERION_SETTINGS, "support", "replicates")


def add_arguments(parser: ArgumentParser) -> None:
    add_inference(parser, ParsimonySettings, *_OPTIONS)
    parser.epilog = "Supports are computed only if --support or --replicates is given."


def main(arguments: Namespace) -> None:
    values = method_values(arguments, *_OPTIONS)
    if "replicates" not in values:
        values.setdefault("support", [])
    settings = validated(ParsimonySettings, values)
    if "replicates" in values and not settings.resampling:
        raise InputError("--replicates needs a --support that resamples")
    analyse(arguments, settings)
