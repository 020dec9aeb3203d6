"""`cladebench draw`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cladebench.cli.options import TAXA, pairs, tell
from cladebench.core.settings import validated
from cladebench.figures.settings import DrawSettings
lazy from cladebench.figures.drawing import draw_to_file

_LISTS = {"outgroup": TAXA, "focal": TAXA, "upright": TAXA, "supports": "NAME,..."}
_VALUES = {
    "width": "WIDTH",
    "title": "TEXT",
    "tree": "N",
    "consensus": "strict|majority",
    "burnin": "SHARE",
    "dpi": "N",
}
_SWITCHES = ("numbers", "cladogram")


def _meaning(name: str) -> str:
    return str(DrawSettings.model_fields[name].description).replace("`", "")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="TREE", help="a tree file, or the folder of an analysis")
    add("--out", type=Path, required=True, metavar="FILE", help="a .pdf, .svg or .png file")
    add("--matrix", type=Path, help="the matrix whose rows name TNT's numbered tips")
    for name, form in _LISTS.items():
        spellings = dict.fromkeys([f"--{name}", f"--{name.removesuffix('s')}"])
        add(*spellings, action="append", default=[], metavar=form, help=_meaning(name))
    add("--group", action="append", default=[], metavar=f"NAME={TAXA}", help=_meaning("groups"))
    for name, form in _VALUES.items():
        add(f"--{name}", metavar=form, help=_meaning(name))
    for name in _SWITCHES:
        add(f"--{name}", action="store_true", help=_meaning(name))


def main(arguments: Namespace) -> None:
    given = vars(arguments)
    values = {n: given[n] for n in (*_LISTS, *_VALUES, *_SWITCHES) if given[n] is not None}
    values["supports"] = [name.strip() for text in arguments.supports for name in text.split(",")]
    settings = validated(DrawSettings, values | {"groups": pairs("--group", arguments.group)})
    tell(draw_to_file(arguments.source, arguments.out, settings, arguments.matrix))
    print(f"Figure: {arguments.out}")
