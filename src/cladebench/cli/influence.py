"""`cladebench influence`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pandas import DataFrame

from cladebench.cli.options import (
    TAXA,
    add_matrix,
    add_out,
    matrix_to_analyse,
    positive,
    tell,
)
from cladebench.core.constraints import named_taxa
from cladebench.core.files import Files
from cladebench.core.words import capitalised
from cladebench.figures.influence import Comparison, against_missing, ranked_bars
from cladebench.figures.settings import FigureSettings
from cladebench.figures.style import as_pdf, as_png, house_style
from cladebench.formats.folders import claim_folder, publish
from cladebench.formats.results import versioned_json
from cladebench.formats.tables import listed_taxa
from cladebench.influence.samples import USUAL_BURNIN, compare_samples
from cladebench.report.leaders import leader_sentences
from cladebench.tables.placement import INFLUENCE

_FIGURES = {"influence": ranked_bars, "missing": against_missing}


def _short_name(source: str) -> str:
    path = Path(source).absolute()
    return path.parent.name if path.name == "trees.nwk" else path.name


def add_arguments(parser: ArgumentParser) -> None:
    add_matrix(parser)
    add = parser.add_argument
    add("trees_a", help="trees with lengths: a file, a folder from sample, or 'a.run*.t' in quotes")
    add("trees_b", help="the same for the other hypothesis")
    add_out(parser)
    burnin = f"share to discard (default: {USUAL_BURNIN} from MrBayes, BEAST or RevBayes, else 0)"
    add("--burnin", type=float, help=burnin)
    most = "most to use of each side (default: as many as the ranking needs)"
    add("--trees", type=positive, help=most)
    add("--focal", action="append", default=[], metavar=TAXA, help="taxa whose states to list")


def main(arguments: Namespace) -> None:
    matrix = matrix_to_analyse(arguments)
    focal = named_taxa(listed_taxa(arguments.focal), matrix.taxa, {})
    pictures = [f"{name}.{kind}" for name in _FIGURES for kind in ("pdf", "png")]
    claim_folder(arguments.out, [INFLUENCE.file, "summary.json", *pictures])
    sources = arguments.trees_a, arguments.trees_b
    (rows, totals), notes = compare_samples(
        matrix, *sources, arguments.burnin, arguments.trees, focal, settle=arguments.trees is None
    )
    summary = {"a": sources[0], "b": sources[1], **totals, "notes": [*matrix.notes, *notes]}
    files: Files = {INFLUENCE.file: INFLUENCE.text(rows), "summary.json": versioned_json(summary)}
    numbers = dict.fromkeys(("difference", "low", "high"), float)
    table = DataFrame(rows).fillna({"name": "", "alike": ""}).astype(numbers)
    comparison = Comparison(table, f"A: {_short_name(sources[0])}", f"B: {_short_name(sources[1])}")
    with house_style():
        for name, draw in _FIGURES.items():
            figure = draw({arguments.matrix.name: comparison})
            files |= {
                f"{name}.pdf": as_pdf([figure]),
                f"{name}.png": as_png(figure, FigureSettings().dpi),
            }
    publish(arguments.out, files, list(files))
    tell(notes)
    for sentence in leader_sentences(table, totals, "A", "B"):
        print(capitalised(sentence))
    print(f"Results: {arguments.out}")
