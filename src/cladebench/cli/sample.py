"""`cladebench sample`."""

from argparse import ArgumentParser, Namespace

from cladebench.cli.inference import add_inference, analyse, method_values
from cladebench.core.settings import validated
from cladebench.engines.bayes.settings import BayesSettings

_OPTIONS = ("engine", "states", "coding", "correction", "ess")


def add_arguments(parser: ArgumentParser) -> None:
    add_inference(parser, BayesSettings, *_OPTIONS)


def main(arguments: Namespace) -> None:
    analyse(arguments, validated(BayesSettings, method_values(arguments, *_OPTIONS)))
