"""Any tree file or analysis as a PDF, SVG or PNG file."""

from collections.abc import Sequence
from pathlib import Path

from cladebench.core.analysis import Analysis
from cladebench.core.errors import InputError, concerning
from cladebench.core.files import write_file
from cladebench.core.rooting import RootedTree, number_groups
from cladebench.core.tree import members
from cladebench.core.words import capitalised, joined
from cladebench.figures.lettering import lacking
from cladebench.figures.settings import DrawSettings
from cladebench.figures.style import as_pdf, as_png, as_svg, house_style
from cladebench.figures.tree_panel import TreeStyle
from cladebench.figures.tree_sources import TreeToDraw, from_analysis, from_file
from cladebench.figures.trees import tree_figure
from cladebench.formats.matrices import read_matrix
from cladebench.formats.results import read_analysis
from cladebench.formats.tables import taxa_named

_SUFFIXES = (".pdf", ".svg", ".png")


def stray_note(rooted: RootedTree) -> list[str]:
    """What to say, if anything, of an outgroup that the tree does not keep together."""
    if not rooted.stray:
        return []
    names = joined(rooted.tree.taxa[taxon] for taxon in members(rooted.stray))
    return [f"no branch parts the whole outgroup from the rest, so the root leaves out {names}"]


def _style(taxa: Sequence[str], settings: DrawSettings) -> TreeStyle:
    def named(what: str, names: Sequence[str]) -> list[str]:
        with concerning(what):
            return [taxa[taxon] for taxon in taxa_named(names, taxa)]

    groups = {name: named(f"group {name}", each) for name, each in settings.groups.items()}
    if empty := [name for name, each in groups.items() if not each]:
        raise InputError(f"group {empty[0]}: it has no taxa")
    focal, upright = named("focal", settings.focal), named("upright", settings.upright)
    return TreeStyle(focal, groups, upright, settings.width)


def picture(tree: TreeToDraw, suffix: str, settings: DrawSettings) -> bytes:
    """The content of a file with some suffix."""
    with house_style():
        figure = tree_figure(
            tree.rooted,
            supports=tree.supports,
            numbers=(tree.numbers or number_groups([tree.rooted])) if settings.numbers else None,
            style=_style(tree.rooted.tree.taxa, settings),
            title=tree.title if settings.title is None else settings.title,
            key=" ".join(map(capitalised, stray_note(tree.rooted))),
            with_lengths=not settings.cladogram,
        )
        if suffix == ".png":
            return as_png(figure, settings.dpi)
        return as_svg(figure) if suffix == ".svg" else as_pdf([figure])


def _read(source: Path, matrix: Path | None, settings: DrawSettings) -> TreeToDraw:
    if source.is_dir():
        if not (source / "consensus.json").is_file():
            raise InputError(f"{source} is not the folder of an analysis: it has no consensus.json")
        analysis = read_analysis(source, with_trees=False)
        with concerning(source):
            return from_analysis(analysis, settings)
    taxa = read_matrix(matrix).taxa if matrix else None
    with concerning(source):
        return from_file(source, taxa, settings)


def draw_to_file(
    source: Path | Analysis, out: Path, settings: DrawSettings, matrix: Path | None = None
) -> list[str]:
    """Write the figure, and return any notes on it. See `cladebench.draw`."""
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{out}: the figure's name must end in one of {', '.join(_SUFFIXES)}")
    if out.is_dir():
        raise InputError(f"{out} is a folder")
    inputs = [path for path in (source, matrix) if isinstance(path, Path) and path.exists()]
    if out.exists() and any(map(out.samefile, inputs)):
        raise InputError(f"{out} is an input; choose another name for the figure")
    if isinstance(source, Analysis):
        tree = from_analysis(source, settings)
    else:
        tree = _read(source, matrix, settings)
    suffix, notes = out.suffix.lower(), stray_note(tree.rooted)
    try:
        write_file(out, picture(tree, suffix, settings))
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    letters = lacking("".join([*tree.rooted.tree.taxa, *settings.groups, settings.title or ""]))
    if letters and suffix != ".svg":
        notes.append(f"the font lacks {joined(letters)}; an SVG would use your own fonts for them")
    return notes
